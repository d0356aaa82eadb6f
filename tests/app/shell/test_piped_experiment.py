import sys

import pytest

from descentlab.app import library as dl
from descentlab.app.library import processes
from descentlab.data.read_options import StandardInput
from support.window import open_window, wait_until


@pytest.fixture
def piped_content(monkeypatch, tmp_path):
    """What `show` sends to its child process, which here copies its input to a file."""
    path = tmp_path / "piped"
    script = f"import sys; open({str(path)!r}, 'wb').write(sys.stdin.buffer.read())"
    monkeypatch.setattr(processes, "_COMMAND", (sys.executable, "-c", script))
    dl.minimize("x^2", start=3, rate=0.25, epochs=7).show()
    assert processes._open_windows[-1].wait(60) == 0
    return path.read_bytes()


def test_show_opens_an_untitled_copy(qtbot, piped_content):
    with open_window(qtbot, StandardInput(piped_content)) as window:
        controller = window.workspace.descent
        wait_until(qtbot, lambda: controller.state.training.epochs == 7 and not controller.is_busy)
        assert controller.snapshot.run.weights.tolist() == [3 / 2**7]
        assert window.files.path is None
