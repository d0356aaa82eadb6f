"""The registry of losses. Each module of this package that defines `LOSS` adds one."""

from importlib import import_module
from pkgutil import iter_modules

from descentlab.core.dataset import Task
from descentlab.core.descent.losses.base import Loss, MultiOutputLoss

_modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
_losses: list[Loss] = [module.LOSS for module in _modules if hasattr(module, "LOSS")]
LOSSES = {loss.key: loss for loss in sorted(_losses, key=lambda loss: loss.sort_order)}

__all__ = ["LOSSES", "Loss", "MultiOutputLoss", "get_losses"]


def get_losses(task: Task) -> dict[str, Loss]:
    """Return the losses that support `task`, by key. The first is the task's default."""
    return {key: loss for key, loss in LOSSES.items() if task in loss.tasks}
