"""Messages for saved experiments that cannot be opened."""

from descentlab.app.messages.i18n import _
from descentlab.app.messages.registry import format_message
from descentlab.data.experiments import errors


@format_message.register
def _describe_invalid_entry(error: errors.InvalidEntryError) -> str:
    return _("The entry “{entry}” is missing, unknown or wrong.").format(entry=error.entry)


@format_message.register
def _describe_non_experiment(error: errors.NotAnExperimentError) -> str:
    return _(
        "{name} is not a saved experiment, or it is damaged or cut short. Try another copy of it."
    ).format(name=error.name)


@format_message.register
def _describe_newer_version(error: errors.ExperimentVersionError) -> str:
    return _(
        "{name} was saved by a newer Descent Lab, in format {version}. Update the app to open it."
    ).format(name=error.name, version=error.version)


@format_message.register
def _describe_corrupt_experiment(error: errors.CorruptExperimentError) -> str:
    return _("{name} is damaged. {cause}").format(
        name=error.name, cause=format_message(error.cause)
    )


@format_message.register
def _describe_missing_tab(error: errors.TabNotSavedError) -> str:
    if error.tab == "descent":
        return _("{name} holds no run of gradient descent.").format(name=error.name)
    return _("{name} holds no comparison of classifiers.").format(name=error.name)
