"""Errors in a descent problem or its configuration."""

from dataclasses import dataclass

from descentlab.core.errors import DescentLabError


@dataclass(eq=False)
class WrongLengthError(DescentLabError):
    template = "{setting} must have {expected_length} values, got {length}"
    setting: str
    length: int
    expected_length: int


@dataclass(eq=False)
class NewtonNeedsBatchError(DescentLabError):
    template = "optimizer 'newton' requires mode 'batch', got {mode!r}"
    mode: str


@dataclass(eq=False)
class NewtonNeedsCurvatureError(DescentLabError):
    template = "optimizer 'newton' requires an objective with a nonzero Hessian, got {objective!r}"
    objective: str


@dataclass(eq=False)
class TooManyParametersError(DescentLabError):
    template = "parameter_count must be at most {limit}, got {parameter_count}"
    parameter_count: int
    limit: int
    is_newton_limit: bool = False


@dataclass(eq=False)
class ProblemTooLargeError(DescentLabError):
    template = "the design matrix must have at most {limit} elements, got {shape}"
    shape: tuple[int, int]
    limit: int


@dataclass(eq=False)
class ValuesTooLargeError(DescentLabError):
    template = "feature magnitudes must be at most {limit}, got {magnitude}"
    magnitude: float
    limit: float


@dataclass(eq=False)
class TargetTooLargeError(DescentLabError):
    template = "target magnitudes must be at most {limit}, got {magnitude}"
    magnitude: float
    limit: float


@dataclass(eq=False)
class TooFewTrainingRowsError(DescentLabError):
    template = "training requires at least 2 rows, got {row_count}"
    row_count: int


class NewtonNeedsSmoothPenaltyError(DescentLabError):
    template = "optimizer 'newton' requires penalty 'none' or 'l2', got 'l1'"


@dataclass(eq=False)
class UnorderedRateChangesError(DescentLabError):
    template = "the steps of rate_changes must increase, from 1 to 10¹⁵, got {steps}"
    steps: tuple[int, ...]


@dataclass(eq=False)
class InvalidHiddenLayersError(DescentLabError):
    template = "hidden must be at most {max_layers} integers from 1 to {max_units}, got {sizes}"
    sizes: tuple[int, ...]
    max_layers: int
    max_units: int


class NetworkNeedsFirstOrderError(DescentLabError):
    template = "model 'network' requires a first-order optimizer, got 'newton'"


@dataclass(eq=False)
class NotInPyTorchError(DescentLabError):
    template = "a PyTorch script cannot reproduce this run's setting {setting!r}"
    setting: str
