"""Sends real signals to a command, once a hook has blocked it at a known stage."""

import os
import signal
import subprocess
import sys

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Requires POSIX signals")

SCRIPT = """
import ctypes, os, signal, sys, time
signal.signal(signal.SIGINT, signal.default_int_handler)  # The test runner may ignore it.
def block(value=""):
    print(value, flush=True)
    time.sleep(60)
def block_at(expected_event, suffix, function=block):
    sys.addaudithook(
        lambda event, args: event == expected_event and str(args[0]).endswith(suffix) and function()
    )
{}
from descentlab.app.cli import main
sys.exit(main())
"""
# Like LLVM's callbacks and Qt's slots, this prints a `KeyboardInterrupt` and continues.
IN_CALLBACK = "block_at('import', 'numpy', ctypes.CFUNCTYPE(None)(block))"
IN_NATIVE_CODE = """
def deadlock():
    library, mutex = ctypes.CDLL(None), ctypes.create_string_buffer(64)
    library.pthread_mutex_init(mutex, None)
    library.pthread_mutex_lock(mutex)
    print(flush=True)
    library.pthread_mutex_lock(mutex)
block_at('import', 'numpy', deadlock)
"""
WITH_COMPILER = """
from descentlab.app.cli import fit
from descentlab.app.runtime import kernel_cache
fit.run_command = lambda args: block(kernel_cache._start_compiler('descent').pid)
"""


def interrupt_command(hook, directory, *arguments, number=signal.SIGINT):
    """Return the line that the hook printed, and the files that existed at the signal."""
    command = [sys.executable, "-c", SCRIPT.format(hook), *arguments]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, cwd=directory, **options) as process:
        try:
            line, names = process.stdout.readline(), [path.name for path in directory.iterdir()]
            process.send_signal(number)
            assert process.communicate(timeout=30) == ("", "")
        finally:
            process.kill()
    assert process.returncode == 128 + number
    return line, names


@pytest.mark.parametrize(
    "hook",
    ["block_at('import', 'argparse')", IN_CALLBACK, IN_NATIVE_CODE],
    ids=["first import", "callback", "native code"],
)
def test_interrupt_is_silent_and_immediate(hook, tmp_path):
    interrupt_command(hook, tmp_path, "fit")


def test_interrupted_export_keeps_the_old_file_and_deletes_the_partial_one(tmp_path):
    (tmp_path / "run.py").write_text("old")
    hook = "os.fsync = lambda descriptor: block()"
    _line, names = interrupt_command(hook, tmp_path, "fit", "--export", "run.py")
    assert any(".partial" in name for name in names)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"run.py": "old"}


def test_termination_ends_the_kernel_compiler(tmp_path):
    line, _names = interrupt_command(WITH_COMPILER, tmp_path, "fit", number=signal.SIGTERM)
    with pytest.raises(ProcessLookupError):
        os.kill(int(line), 0)
