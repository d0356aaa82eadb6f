import pytest

from support.lessons import LessonDriver
from support.window import open_window


@pytest.fixture
def driver(qtbot):
    with open_window(qtbot) as window:
        yield LessonDriver(qtbot, window)
