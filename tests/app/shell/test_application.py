import subprocess
import sys

import pytest

SCRIPT = """
import sys
from descentlab.app.shell.application import Application, exit_process
sys.platform = sys.argv[1]
print(Application().arguments()[1:])
exit_process(0)
"""


def get_qt_arguments(platform, file_name):
    return subprocess.check_output([sys.executable, "-c", SCRIPT, platform, file_name]).decode()


def test_qt_gets_the_real_arguments_on_macos():
    assert "'table.csv'" in get_qt_arguments("darwin", "table.csv")


@pytest.mark.skipif(sys.platform != "linux", reason="Other systems have no such file names")
def test_file_name_that_is_invalid_utf8_does_not_crash_qt():
    assert get_qt_arguments("linux", b"caf\xe9.csv") == "[]\n"
