"""The caller's own function and derivatives as the source of a run."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from numpy.typing import ArrayLike

from descentlab.app.library.keywords import create_type_error
from descentlab.app.library.tracing import trace_formula
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.formulas.errors import MAX_VARIABLES
from descentlab.core.descent.objectives.analytic import AnalyticFunction, ArrayFunction
from descentlab.core.descent.objectives.formula_function import FormulaFunction
from descentlab.data.experiments.function_source import FunctionSource

type PointFunction = Callable[[FloatArray], ArrayLike]

_COMPARED_POINT_COUNT = 20


class NoFormulaError(ValueError):
    """Files and the window hold formulas, never code, and this callable has none."""


@dataclass(frozen=True)
class CallableSource(FunctionSource):
    """`text` is the callable's name. It exists only in the caller's process."""

    objective: AnalyticFunction
    function: PointFunction

    def load_function(self) -> FormulaFunction:
        return cast(FormulaFunction, self.objective)  # Training needs no formula.

    def convert_to_formula(self, path: FloatArray) -> FunctionSource:
        """Return a formula whose values and gradients equal the callables' along `path`."""
        objective = self.objective
        prefix = f"function={self.text} cannot be drawn or saved"
        if objective.dimension > MAX_VARIABLES:
            message = f"it has {objective.dimension} variables, and the limit is {MAX_VARIABLES}"
            raise NoFormulaError(f"{prefix}: {message}")
        try:
            source = FunctionSource(trace_formula(self.function, objective.variable_names))
        except Exception as error:
            message = "it must use only arithmetic and NumPy's elementary functions"
            raise NoFormulaError(f"{prefix}: {message} ({error})") from error
        points = path[np.isfinite(path).all(axis=1)]
        points = points[:: 1 + len(points) // _COMPARED_POINT_COUNT]
        actual, expected = (
            np.array(
                [[each.compute_loss(point), *each.compute_gradient(point)] for point in points]
            )
            for each in (objective, source.load_function())
        )
        tolerance = 1e-9 * np.abs(np.nan_to_num(expected[0])).max()
        is_equal = np.isclose(actual, expected, rtol=1e-6, atol=tolerance)
        is_equal |= ~np.isfinite(actual).all(axis=1, keepdims=True)
        if not is_equal.all():
            index = is_equal.all(axis=1).argmin()
            raise NoFormulaError(
                f"{prefix}: at {points[index]}, function and gradient give {actual[index]}, but "
                f"{source.text} and its derivatives give {expected[index]}"
            )
        return source


def create_callable_source(
    function: PointFunction, gradient: object, hessian: object, start: FloatArray
) -> CallableSource:
    """Each callable takes shape (len(start),). `hessian` may be None."""
    size = len(start)
    compute_value = _wrap_callable("function", function, (), start)
    objective = AnalyticFunction(
        size,
        lambda points: np.array([compute_value(point) for point in points.T]),
        _wrap_callable("gradient", gradient, (size,), start),
        None if hessian is None else _wrap_callable("hessian", hessian, (size, size), start),
        tuple(f"x{index}" for index in range(size)),
    )
    return CallableSource(getattr(function, "__name__", "f"), objective, function)


def _wrap_callable(
    name: str, function: Any, shape: tuple[int, ...], start: FloatArray
) -> ArrayFunction:
    """Return `function` with a validated result. An exception at `start` propagates."""
    if not callable(function):
        raise create_type_error(name, "a callable", function)

    def convert_result(result: object) -> FloatArray:
        if (array := np.asarray(result)).dtype.kind not in "iuf":
            raise create_type_error(f"the result of {name}", "real numbers", result)
        if array.size != np.prod(shape):
            raise ValueError(f"{name} must return shape {shape}, got shape {array.shape}")
        return array.astype(float).reshape(shape)

    def evaluate(point: FloatArray) -> FloatArray:
        try:
            result = function(point.copy())
        except ArithmeticError, ValueError:  # `math` raises where NumPy gives inf or NaN.
            return np.full(shape, np.nan)
        return convert_result(result)

    convert_result(function(start.copy()))
    return evaluate
