"""Numba's settings for every kernel."""

from typing import Any

import numba
import numpy as np
from llvmlite.binding import Linkage  # type: ignore[import-untyped]
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler
from numba.extending import register_jitable

from descentlab.core.descent.kernels.dispatch import JITABLE_FUNCTIONS
from descentlab.core.descent.kernels.intrinsics import register_intrinsics
from descentlab.core.descent.kernels.loop import EpochBlock
from descentlab.core.descent.kernels.recording import create_recorder
from descentlab.core.descent.kernels.update import OptimizerState, UpdateArguments

# The kernels allocate nothing, so they need no reference counts.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False, "no_cfunc_wrapper": True}
_registered_functions: set[object] = set()
register_intrinsics()


class _CalleeLibrary(JITCodeLibrary):
    """The code of a function that only kernels call, which is optimized once, inside them.

    Numba would optimize it and generate machine code again at every level of the call graph,
    which triples the compile time.
    """

    def _optimize_final_module(self) -> None:
        self._shared_module = self._final_module.clone()
        _set_linkage(self._shared_module, Linkage.linkonce_odr)
        _set_linkage(self._final_module, Linkage.available_externally)


class _CalleeCompiler(Compiler):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)  # type: ignore[no-untyped-call]
        codegen = self.state.targetctx.codegen()
        self.state.library = _CalleeLibrary(codegen, "callee")  # type: ignore[no-untyped-call]


def compile_kernel(kernel: Any, *example_arguments: object) -> Any:
    """Return `kernel` in machine code for the types of `example_arguments`, cached if possible."""
    for function in JITABLE_FUNCTIONS:
        if function not in _registered_functions:
            _registered_functions.add(function)
            register_jitable(**_OPTIONS, forceinline=True, pipeline_class=_CalleeCompiler)(function)
    signature = tuple(map(numba.typeof, example_arguments))
    uses_cache = bool(numba.config.CACHE_DIR)  # type: ignore[attr-defined]
    return numba.njit([signature], nogil=True, cache=uses_cache, **_OPTIONS)(kernel)


def create_loop_arguments() -> tuple[object, ...]:
    """Return examples of a `StepKernel`'s arguments after the objective."""
    vector, matrix, indices = np.zeros(1), np.zeros((1, 1)), np.zeros(1, np.int64)
    return (
        UpdateArguments(0, (0.0, 0.0, 0.0), False, vector, matrix),
        EpochBlock(0, 0, 0, vector, indices[None], matrix),
        OptimizerState(vector, vector, vector),
        create_recorder(indices, 1, records_moments=True),
        *(0, 0),
    )


def _set_linkage(module: Any, linkage: Linkage) -> None:
    for function in module.functions:
        if not function.is_declaration:
            function.linkage = linkage
