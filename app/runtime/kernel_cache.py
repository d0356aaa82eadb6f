"""Loads the compiled kernels from a validated disk cache, without blocking the UI thread."""

import importlib
import inspect
import os
import shutil
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from descentlab import core
from descentlab.app.runtime.directories import get_cache_directory
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND, KernelBackend
from descentlab.core.descent.kernels.dispatch import JITABLE_FUNCTIONS
from descentlab.core.progress import Progress
from descentlab.data.cleanup import start_child_process
from descentlab.data.files import write_atomically

_SOURCE_PATTERNS = (
    "descent/*.py",
    "descent/kernels/**/*.py",
    "descent/losses/*.py",
    "evaluation/svm_path.py",
    "portable_math.py",
)
_MAX_INTERPRETED_OPERATIONS = 200_000  # They take about as long as importing Numba.
_NETWORK_SOURCE_MODULE = "descentlab.core.descent.kernels.network.steps"
_RETENTION_SECONDS = 30 * 24 * 3600
_NUMBA_CONFIG_LOCK = threading.Lock()
_KERNEL_NAME_VARIABLE = "DESCENTLAB_KERNELS"  # Tells a child process which kernels to compile.


@dataclass
class _KernelModule:
    module: str  # Importing it compiles its kernels, or loads them from the cache.
    package: str  # Numba names its cache subdirectory after the sources' directory.
    is_loaded: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)
    compiler_process: subprocess.Popen[bytes] | None = None


_KERNEL_MODULES = {
    "descent": _KernelModule("descentlab.core.descent.kernels.compiled", "kernels"),
    "network": _KernelModule("descentlab.core.descent.kernels.network.compiled", "network"),
    "svm": _KernelModule("descentlab.core.evaluation.svm_path", "evaluation"),
}


def select_backend(operation_count: float, progress: Progress) -> KernelBackend:
    """Return the compiled backend or, for a small job before that is loaded, the interpreted."""
    if not is_loaded() and operation_count <= _MAX_INTERPRETED_OPERATIONS:
        return INTERPRETED_BACKEND
    return load_backend(progress)


def is_loaded(name: str = "descent") -> bool:
    return _KERNEL_MODULES[name].is_loaded


def load_backend(progress: Progress, in_child: bool = False) -> KernelBackend:
    """Return the compiled backend. `in_child` compiles in a subprocess: compiling holds the GIL."""
    _load_kernels("descent", progress, in_child)
    from descentlab.core.descent.kernels.compiled import COMPILED_BACKEND

    return COMPILED_BACKEND


def load_network_backend(progress: Progress) -> KernelBackend:
    """Load a network's kernels. From a worker thread, a subprocess compiles them."""
    _load_kernels("network", progress, threading.current_thread() is not threading.main_thread())
    from descentlab.core.descent.kernels.network.compiled import NETWORK_KERNELS

    return NETWORK_KERNELS.backend


def is_compiling(name: str) -> bool:
    process = _KERNEL_MODULES[name].compiler_process
    return process is not None and process.poll() is None


def precompile_network_kernels(progress: Progress) -> None:
    """Fill their cache in a subprocess if it is empty, so that the first network need not wait."""
    kernels, directory = _KERNEL_MODULES["network"], _configure_cache_directory()
    is_empty = directory is not None and not (directory / "network.sha256").exists()
    if is_empty and kernels.lock.acquire(blocking=False):  # Otherwise they are being loaded.
        try:
            _start_compiler("network")
        finally:
            kernels.lock.release()


def load_svm_path(progress: Progress, in_child: bool = False) -> None:
    _load_kernels("svm", progress, in_child)


def compile_kernels() -> int:
    """Fill the cache, as the subprocess of `_compile_in_child`; return the exit status."""
    _load_kernels(os.environ.get(_KERNEL_NAME_VARIABLE, "descent"), Progress(), in_child=False)
    return 0


def _load_kernels(name: str, progress: Progress, in_child: bool) -> None:
    kernels = _KERNEL_MODULES[name]
    while not kernels.lock.acquire(timeout=0.02):
        progress.check_cancelled()
    try:
        if not kernels.is_loaded:
            directory = _configure_cache_directory()
            if directory is None:
                _import_kernels(kernels.module, "")
            else:
                _import_with_cache(name, directory, progress, in_child)
            kernels.is_loaded = True
    finally:
        kernels.lock.release()


def _import_with_cache(name: str, directory: Path, progress: Progress, in_child: bool) -> None:
    """Compile again unless the cache matches the checksum stored after the last import.

    Numba validates nothing: it raises on a truncated file, and would run corrupted machine code.
    """
    kernels, checksum_path = _KERNEL_MODULES[name], directory / f"{name}.sha256"

    def is_cache_valid() -> bool:
        try:
            return checksum_path.read_bytes() == _compute_checksum(directory, kernels.package)
        except OSError:
            return False

    is_valid = is_cache_valid()
    if in_child and not is_valid:
        _compile_in_child(name, progress)
        is_valid = is_cache_valid()
    if not is_valid:
        for path in (checksum_path, *_list_cache_files(directory, kernels.package)):
            shutil.rmtree(path, ignore_errors=True)
            with suppress(OSError):
                path.unlink()
    _import_kernels(kernels.module, str(directory))
    if not is_cache_valid():
        with suppress(OSError), write_atomically(checksum_path) as temporary_path:
            temporary_path.write_bytes(_compute_checksum(directory, kernels.package))


def _import_kernels(module: str, cache_directory: str) -> None:
    """Redirect Numba's cache only for this import: the process may have other users of Numba."""
    from numba import config

    with _NUMBA_CONFIG_LOCK:
        config.reload_config()  # Otherwise a compilation could reload it and undo the change.
        settings = vars(config)
        previous_directory, settings["CACHE_DIR"] = settings["CACHE_DIR"], cache_directory
        try:
            importlib.import_module(module)
        finally:
            settings["CACHE_DIR"] = previous_directory


def _list_cache_files(directory: Path, package: str) -> list[Path]:
    """Return Numba's index (.nbi) and data (.nbc) files for the kernels of `package`."""
    return sorted(directory.glob(f"{package}_*/*.nb[ic]"))


def _compute_checksum(directory: Path, package: str) -> bytes:
    import hashlib

    digest = hashlib.sha256()
    for path in _list_cache_files(directory, package):
        digest.update(os.fsencode(path.name) + path.read_bytes())
    return digest.hexdigest().encode()


def _configure_cache_directory() -> Path | None:
    """Create a directory named by a hash of the sources; return None if it is unwritable.

    Numba's own invalidation ignores changes to the functions that a kernel calls.
    """
    import hashlib  # Both are slow to import, and not needed for the first frame.
    from importlib import metadata

    core_directory = Path(core.__file__).parent
    # When frozen, Numba stamps its cache with the executable, of which Windows has two.
    executable = sys.executable if getattr(sys, "frozen", False) else ""
    digest = hashlib.sha256(os.fsencode(f"{core_directory} {sys.version} {executable}"))
    for pattern in _SOURCE_PATTERNS:
        for source in sorted(core_directory.glob(pattern)):
            # Numba also invalidates its cache when a file's modification time changes.
            digest.update(source.read_bytes() + str(source.stat().st_mtime).encode())
    importlib.import_module(_NETWORK_SOURCE_MODULE)  # Every process must list the same functions.
    # They include any that another program has registered, in an order that depends on imports.
    digest.update(b"".join(sorted(map(_serialize_function, JITABLE_FUNCTIONS))))
    with suppress(metadata.PackageNotFoundError):
        digest.update(metadata.version("numba").encode())
    directory = get_cache_directory() / "kernels" / digest.hexdigest()[:16]
    with suppress(OSError):
        directory.mkdir(parents=True, exist_ok=True)
        os.utime(directory)  # Marks it as in use.
        _delete_unused_directories(directory.parent)
    if not os.access(directory, os.W_OK):
        return None
    return directory


def _delete_unused_directories(parent: Path) -> None:
    """Delete the caches of other versions that have not been used for `_RETENTION_SECONDS`."""
    for directory in parent.glob("[0-9a-f]" * 16):
        if time.time() - directory.stat().st_mtime > _RETENTION_SECONDS:
            shutil.rmtree(directory, ignore_errors=True)


def _serialize_function(function: Callable[..., object]) -> bytes:
    """Return the bytecode of `function` and the values that Numba compiles in as constants."""
    code, variables = function.__code__, inspect.getclosurevars(function)
    captured = {**variables.globals, **variables.nonlocals}  # Its order varies between processes.
    values = (*code.co_consts, *(captured[name] for name in sorted(captured)))
    constants = [getattr(value, "__name__", value) for value in values if not inspect.iscode(value)]
    with np.printoptions(threshold=sys.maxsize, floatmode="unique"):
        return repr((code.co_code, code.co_names, constants)).encode()


def _start_compiler(name: str) -> subprocess.Popen[bytes]:
    kernels = _KERNEL_MODULES[name]
    if kernels.compiler_process is None:
        program = [] if getattr(sys, "frozen", False) else ["-P", "-m", "descentlab.app.cli"]
        kernels.compiler_process = start_child_process(
            [sys.executable, *program, "compile-kernels"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={**os.environ, _KERNEL_NAME_VARIABLE: name},
        )
    return kernels.compiler_process


def _compile_in_child(name: str, progress: Progress) -> None:
    """Wait for a compiler subprocess. Cancelling leaves it running, for the next launch."""
    process = _start_compiler(name)
    while process.poll() is None:
        progress.check_cancelled()
        with suppress(subprocess.TimeoutExpired):
            process.wait(0.02)
