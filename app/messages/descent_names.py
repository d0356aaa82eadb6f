"""The translated names of a run's choices and statuses."""

from descentlab.app.messages.i18n import _
from descentlab.core.descent.analysis.convergence import Status
from descentlab.core.descent.config import TrainingConfig


def get_choice_title(config: TrainingConfig, key: str) -> str:
    """Return the title of the choice that `config` has for the setting `key`."""
    return _(config.get_specs()[key].choice_titles[str(config.get_values()[key])])


def get_status_name(status: Status) -> str:
    names = {
        "diverged": _("Diverged"),
        "no_optimum": _("No optimum"),
        "converged": _("Converged"),
        "oscillating": _("Oscillating"),
        "descending": _("Still descending"),
        "local_minimum": _("Local minimum"),
        "saddle": _("Saddle point"),
        "plateau": _("Plateau"),
    }
    return names[status]
