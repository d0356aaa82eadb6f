import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from descentlab import core
from descentlab.app.runtime import kernel_cache
from descentlab.core.progress import Progress

LOAD_SCRIPT = """
from descentlab.app.runtime import kernel_cache
from descentlab.core.progress import Progress
backend = kernel_cache.load_backend(Progress(), in_child=True)
kernels = backend.run_linear_steps, backend.write_permutations
print(all(kernel.signatures for kernel in kernels))
print(all(kernel.stats.cache_hits for kernel in kernels))
"""


def load_with_cache(directory):
    """In a subprocess, return whether the kernels are compiled and whether they were cached."""
    environment = {**os.environ, "DESCENTLAB_CACHE": str(directory)}
    environment.pop("NUMBA_CACHE_DIR", None)
    return subprocess.check_output(
        [sys.executable, "-P", "-c", LOAD_SCRIPT], env=environment
    ).split()


def test_subprocess_fills_an_empty_or_corrupt_cache_and_a_valid_cache_is_not_rewritten(tmp_path):
    assert load_with_cache(tmp_path) == [b"True", b"True"]
    modification_times = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")}
    assert load_with_cache(tmp_path) == [b"True", b"True"]
    assert {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*.*")} == modification_times
    next(tmp_path.rglob("*write_permutations*.nbc")).write_bytes(b"")
    assert load_with_cache(tmp_path) == [b"True", b"True"]


def test_unwritable_cache_falls_back_to_compiling_in_memory(tmp_path):
    (tmp_path / "file").touch()
    assert load_with_cache(tmp_path / "file") == [b"True", b"False"]


def test_cache_directory_does_not_depend_on_the_import_order(tmp_path, monkeypatch):
    monkeypatch.setenv("DESCENTLAB_CACHE", str(tmp_path))
    expected = kernel_cache._configure_cache_directory()
    monkeypatch.setattr(kernel_cache, "JITABLE_FUNCTIONS", kernel_cache.JITABLE_FUNCTIONS[::-1])
    assert kernel_cache._configure_cache_directory() == expected


def test_editing_a_loss_changes_the_cache_directory(tmp_path, monkeypatch):
    shutil.copytree(Path(core.__file__).parent, tmp_path / "core")
    monkeypatch.setattr(core, "__file__", str(tmp_path / "core" / "__init__.py"))
    monkeypatch.setenv("DESCENTLAB_CACHE", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")
    original_directory = kernel_cache._configure_cache_directory()
    assert kernel_cache._configure_cache_directory() == original_directory
    with (tmp_path / "core" / "descent" / "losses" / "hinge.py").open("a") as source:
        source.write("\n")
    assert kernel_cache._configure_cache_directory() != original_directory


KERNEL_SOURCE = """
import numba

@numba.njit("i8(i8)", cache=True)
def double(value):
    return 2 * value
"""


def flip_middle_bit(path):
    data = bytearray(path.read_bytes())
    data[len(data) // 2] ^= 1
    path.write_bytes(data)


def replace_with_directory(path):
    path.unlink()
    path.mkdir()


@pytest.mark.parametrize("name", ["descent", "svm"])
@pytest.mark.parametrize("pattern", ["*.nbi", "*.nbc", "*.sha256"])
@pytest.mark.parametrize(
    "corrupt_file",
    [
        lambda path: path.write_bytes(b""),
        lambda path: path.write_bytes(path.read_bytes()[:40]),
        flip_middle_bit,
        replace_with_directory,
        Path.unlink,
    ],
    ids=["empty", "truncated", "flipped", "directory", "missing"],
)
def test_corrupt_cache_is_rebuilt_once(name, pattern, corrupt_file, tmp_path, monkeypatch):
    """A small kernel, in a directory named like the real one's, keeps compilation short."""
    import numba

    kernels = kernel_cache._KERNEL_MODULES[name]
    source_directory, cache_directory = tmp_path / kernels.module.split(".")[-2], tmp_path / "cache"
    source_directory.mkdir()
    (source_directory / "small_kernel.py").write_text(KERNEL_SOURCE)
    monkeypatch.syspath_prepend(source_directory)
    monkeypatch.setattr(kernels, "module", "small_kernel")
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(cache_directory))
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(cache_directory))

    def is_loaded_from_cache():
        kernel_cache._import_with_cache(name, cache_directory, Progress(), in_child=False)
        kernel = sys.modules.pop("small_kernel").double
        assert kernel(21) == 42
        return bool(kernel.stats.cache_hits)

    assert not is_loaded_from_cache()
    corrupt_file(next(cache_directory.rglob(pattern)))
    assert [is_loaded_from_cache(), is_loaded_from_cache()] == [False, True]


def test_each_executable_has_a_cache_and_unused_ones_are_deleted(tmp_path, monkeypatch):
    monkeypatch.setenv("DESCENTLAB_CACHE", str(tmp_path))
    monkeypatch.setenv("NUMBA_CACHE_DIR", "")
    monkeypatch.setattr(sys, "frozen", True, raising=False)

    def configure_directory(executable):
        monkeypatch.setattr(sys, "executable", executable)
        return kernel_cache._configure_cache_directory()

    current, recent, unused = map(configure_directory, ("current.exe", "recent.exe", "unused.exe"))
    foreign = tmp_path / "kernels" / "notes"
    foreign.mkdir()
    for directory in (current, unused, foreign):
        os.utime(directory, (0, 0))
    assert configure_directory("current.exe") == current
    assert set(current.parent.iterdir()) == {current, recent, foreign} and current != recent
