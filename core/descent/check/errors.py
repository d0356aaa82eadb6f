"""Errors in the numbers that are given to be checked."""

from dataclasses import dataclass

from descentlab.core.errors import DescentLabError


@dataclass(eq=False)
class WrongColumnCountError(DescentLabError):
    template = (
        "each row must have {parameter_count} weights or one loss, got {column_count} values. "
        "The count includes the bias, so the data must have no column of ones"
    )
    column_count: int
    parameter_count: int


class RandomGradientError(DescentLabError):
    template = "a run with dropout or gradient_noise cannot be checked"


@dataclass(eq=False)
class TooLongToCheckError(DescentLabError):
    template = "the first row must be at most at step {limit}, got step {step}"
    step: int
    limit: int


class NoNumbersError(DescentLabError):
    template = "the run must contain weights or losses, and has no numbers"


@dataclass(eq=False)
class RaggedRowError(DescentLabError):
    template = "row {row} must have {expected_count} numbers like the others, got {count}"
    row: int
    count: int
    expected_count: int


class OmittedColumnsError(DescentLabError):
    template = "the rows must be complete, and '...' replaces some of their numbers"


@dataclass(eq=False)
class NotNumericArrayError(DescentLabError):
    template = "the run must be an array of real numbers with equal rows: {reason}"
    reason: str


@dataclass(eq=False)
class RunTooLargeError(DescentLabError):
    template = "the run must have at most {limit} characters"
    limit: int
