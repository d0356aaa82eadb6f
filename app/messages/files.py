"""Messages for files that an export or a save refuses to replace."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.registry import format_message
from descentlab.data import output_paths
from descentlab.data.read_options import get_source_name


@format_message.register
def _describe_protected_file(error: output_paths.ProtectedFileError) -> str:
    templates = {
        output_paths.ReadOnlyFileError: _("“{name}” is read-only. Choose another name."),
        output_paths.InputFileError: _(
            "“{name}” is the file that the data came from. Choose another name."
        ),
        output_paths.UserTableError: _(
            "“{name}” is an existing table, not an export of this app, so it is not replaced. "
            "Choose another name."
        ),
        output_paths.FileTypeMismatchError: _(
            "“{name}” is a special file or a link to another type of file. Choose another name."
        ),
    }
    return templates[type(error)].format(name=get_source_name(error.path))
