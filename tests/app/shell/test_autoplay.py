from pathlib import Path

import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from descentlab.app.shell.autoplay import schedule_autoplay
from support.window import open_window, press_keys, wait_until


def launch(window, file=None):
    schedule_autoplay(window, file)
    window.started.emit()
    return window.workspace.descent


def click_window(window, point):
    QTest.mouseClick(window.windowHandle(), Qt.MouseButton.LeftButton, pos=point, delay=20)


def test_only_the_first_launch_plays(qtbot):
    for expected in (True, False):
        with open_window(qtbot) as window:
            assert launch(window).player.is_playing == expected
            assert not window.isWindowModified()


def test_opening_a_file_does_not_play(window):
    assert not launch(window, Path("saved.descent")).player.is_playing


def test_a_click_skips_to_the_end(qtbot, window):
    controller = launch(window)
    click_window(window, QPoint(2, window.height() - 2))
    qtbot.wait(20)
    assert not controller.player.is_playing
    assert controller.position == controller.snapshot.timeline.length


@pytest.mark.parametrize("uses_mouse", [False, True])
def test_pausing_keeps_the_step_and_ends_the_takeover(qtbot, window, uses_mouse):
    controller = launch(window)
    if uses_mouse:
        button = window.findChild(QWidget, "play")
        click_window(window, button.mapTo(window, button.rect().center()))
    else:
        press_keys(window, "Space")
    wait_until(qtbot, lambda: not controller.player.is_playing)
    qtbot.wait(20)
    assert controller.position < controller.snapshot.timeline.length
    controller.player.play()
    click_window(window, QPoint(2, window.height() - 2))
    qtbot.wait(20)
    assert controller.player.is_playing
