"""Messages for lesson records that cannot be read."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.registry import format_message
from descentlab.data.lessons.record import NoRecordsError, NotARecordError


@format_message.register
def _describe_non_record(error: NotARecordError) -> str:
    return _(
        "{name} is not a lesson record, or it is damaged, or a newer Descent Lab saved it."
    ).format(name=error.name)


@format_message.register
def _describe_missing_records(error: NoRecordsError) -> str:
    return _("There is no .record file in {folder}.").format(folder=error.directory)
