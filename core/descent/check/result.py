"""The outcome of a check."""

from dataclasses import dataclass
from enum import Enum, auto
from typing import Literal, NamedTuple

from descentlab.core.descent.check.matching import StepComparison
from descentlab.core.descent.check.printed_run import Reading

type Verdict = Literal["match", "consistent", "mismatch"]  # "consistent": nothing contradicts it.


class NoteKind(Enum):
    REORDERED_COLUMNS = auto()
    MISSING_START = auto()
    OWN_START = auto()
    WRONG_START = auto()
    FINAL_VALUES_ONLY = auto()
    LOSSES_ONLY = auto()
    LOSS_SCALE = auto()  # The factor.
    OMITTED_ROWS = auto()
    PRINT_INTERVAL = auto()  # The steps or epochs between two rows.
    OTHER_LENGTH = auto()  # The last printed step.
    PARTLY_CHECKED = auto()  # The last checked step.
    SINGLE_PRECISION = auto()
    AMPLIFIED_ROUNDING = auto()  # From this step.
    OTHER_ORDER = auto()
    REPEATED_ROWS = auto()  # At this step.
    AMBIGUOUS_ROWS = auto()  # From this step.
    UNKNOWN_ORDER = auto()
    OTHER_RATE = auto()  # The rate.
    FAULTS_NOT_REPLAYED = auto()


class Note(NamedTuple):
    kind: NoteKind
    value: float = 0.0


@dataclass(frozen=True, eq=False)
class RunCheck:
    verdict: Verdict
    reading: Reading
    mismatch: StepComparison | None = None  # The first.
    # Each reproduces the printed run: one fault's code, or two that act together. Likeliest first.
    explanations: tuple[tuple[str, ...], ...] = ()
    undetectable_faults: tuple[str, ...] = ()  # Of a correct run: they would print the same.
    samples: tuple[int, ...] = ()  # Of each step, if SGD's rows were identified.
    notes: tuple[Note, ...] = ()

    @property
    def matches(self) -> bool:
        return self.verdict != "mismatch"

    @property
    def first_mismatch_step(self) -> int | None:
        return self.mismatch.step if self.mismatch else None

    @property
    def diagnosis(self) -> list[str]:
        """The codes of all `explanations`."""
        return list(dict.fromkeys(code for codes in self.explanations for code in codes))
