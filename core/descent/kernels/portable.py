"""Copies of losses, activations, rules and schedules that compute with `portable_math`.

Each is written once, with NumPy's functions, which are fastest on arrays and on one sample at a
time. A network's run needs the same formula with digits that do not depend on the processor.
"""

from collections.abc import Callable
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, cast

import numpy as np

from descentlab.core import portable_math
from descentlab.core.descent import elementwise
from descentlab.core.descent.kernels.dispatch import jitable

_INSTRUCTIONS = portable_math.select, portable_math.sqrt  # `intrinsics` lowers these itself.
_PORTABLE_NUMPY = ModuleType("portable_numpy")
vars(_PORTABLE_NUMPY).update(
    __getattr__=lambda name: getattr(np, name),
    where=portable_math.select,
    **{
        name: getattr(portable_math, name)
        for name in ("maximum", "minimum", "sqrt", "exp", "tanh", "log1p", "sin", "cos")
    },
)


def make_portable[FunctionT: Callable[..., object]](function: FunctionT) -> FunctionT:
    """Return a jitable copy of `function`, with its `np`, `exp`, `pow` and callees replaced."""
    return cast(FunctionT, _copy_function(function))


@cache
def _copy_function(function: FunctionType) -> Callable[..., Any]:
    if function is elementwise.exp:
        return portable_math.exp
    if function.__module__ == portable_math.__name__:
        return function
    namespace = {**function.__globals__, "pow": portable_math.power}
    for name in function.__code__.co_names:
        if (value := namespace.get(name)) is np:
            namespace[name] = _PORTABLE_NUMPY
        elif isinstance(value, FunctionType) and value is not function:  # As in np.tanh.
            namespace[name] = _copy_function(value)
    return jitable(FunctionType(function.__code__, namespace, closure=function.__closure__))


for _value in vars(portable_math).values():
    if isinstance(_value, FunctionType) and _value not in _INSTRUCTIONS:
        jitable(_value)
