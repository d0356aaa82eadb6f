"""Calls by index, so that one compiled kernel serves every loss and update rule."""

from collections.abc import Callable, Sequence

from descentlab.core.descent.elementwise import Real
from descentlab.core.descent.losses.base import ParametricFunction, SampleFunction

JITABLE_FUNCTIONS: list[Callable[..., object]] = []


def jitable[FunctionT: Callable[..., object]](function: FunctionT) -> FunctionT:
    """Mark `function` as callable from a compiled kernel, without importing Numba."""
    if function not in JITABLE_FUNCTIONS:
        JITABLE_FUNCTIONS.append(function)
    return function


def with_parameter(function: SampleFunction) -> Callable[[Real, Real, float], Real]:
    """Return a loss's `function` with `Loss.parameter` as a third argument, used or not."""
    if isinstance(function, ParametricFunction):
        return function.function
    jitable(function)

    def call_without_parameter(output: Real, target: Real, parameter: float) -> Real:
        return function(output, target)

    return call_without_parameter


def create_dispatcher[*ArgumentTs, ResultT](
    functions: Sequence[Callable[[*ArgumentTs], ResultT]], first_index: int = 0
) -> Callable[[int, tuple[*ArgumentTs]], ResultT]:
    """Return a function of (index, arguments) that calls `functions[index](*arguments)`.

    It is a chain of conditionals, which Numba can inline. `index` must be valid.
    """
    function = jitable(functions[first_index])

    def call_last(index: int, arguments: tuple[*ArgumentTs]) -> ResultT:
        return function(*arguments)

    if first_index == len(functions) - 1:
        return jitable(call_last)
    call_next = create_dispatcher(functions, first_index + 1)

    def call(index: int, arguments: tuple[*ArgumentTs]) -> ResultT:
        return function(*arguments) if index == first_index else call_next(index, arguments)

    return jitable(call)
