"""What an exercise can ask, and why a question may not apply to a run."""

from dataclasses import dataclass
from enum import StrEnum, auto

from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.losses.base import MultiOutputLoss
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.optimizers import OPTIMIZERS, plain
from descentlab.core.descent.penalties import PENALTIES
from descentlab.core.errors import DescentLabError

MAX_VARIANTS = 1000


class Question(StrEnum):
    WEIGHTS = auto()  # After one step.
    LOSS = auto()
    GRADIENT = auto()
    RATE = auto()  # The largest stable one.


class Exclusion(StrEnum):
    NO_DESCENT = auto()
    NOT_QUADRATIC = auto()
    NOT_PLAIN_BATCH = auto()
    SINGULAR_HESSIAN = auto()


@dataclass(eq=False)
class NoVariantError(DescentLabError):
    template = "variant {variant_number} of question {question} was not found for {title!r}"
    question: Question
    variant_number: int
    title: str = ""


def find_exclusion(
    question: Question, config: TrainingConfig, function: Objective | None
) -> Exclusion | None:
    """Return why `question` does not apply to a run on `function`, or on data if that is None."""
    optimizer, loss = OPTIMIZERS[config.optimizer], config.get_loss()
    if question is Question.WEIGHTS:
        is_singular = function is None and isinstance(loss, MultiOutputLoss)
        return Exclusion.SINGULAR_HESSIAN if optimizer.uses_hessian and is_singular else None
    if question is not Question.RATE:
        return None
    if function is None:
        has_l1 = PENALTIES[config.penalty].l1_ratio > 0
        is_quadratic = loss.is_quadratic and not (config.is_network or has_l1)
    else:
        is_quadratic = function.has_constant_hessian
    if not is_quadratic:
        return Exclusion.NOT_QUADRATIC
    is_plain = optimizer.rule is plain and not (optimizer.uses_hessian or config.uses_line_search)
    is_batch = function is not None or config.mode == "batch"
    return None if is_plain and is_batch else Exclusion.NOT_PLAIN_BATCH
