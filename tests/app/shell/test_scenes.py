"""Capturing, arranging, saving and presenting scenes, and File > New."""

import pytest
from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QMessageBox, QPushButton

from descentlab.app.shell.scene_dialog import SceneDialog
from descentlab.data.experiments.descent_state import DescentState, PaintedData
from descentlab.data.experiments.experiment_file import load_experiment
from support.user_data import POINTS
from support.window import (
    choose_file,
    find_action,
    open_window,
    press_keys,
    wait_for_dialog,
    wait_until,
)

RATES = [0.001, 0.002, 0.004]
Button = QMessageBox.StandardButton


@pytest.fixture
def window(qtbot):
    with open_window(qtbot) as window:
        for rate in RATES:
            window.workspace.descent.session.apply_settings({"rate": rate})
            press_keys(window, "Ctrl+K")
        yield window


def get_rate(window):
    return window.workspace.descent.state.training.learning_rate


def list_scene_rates(window):
    scenes = window.workspace.document.scenes
    return [scene.experiment.descent.training.learning_rate for scene in scenes]


def open_scene_dialog(qtbot, window):
    find_action(window, "list_scenes").trigger()
    return wait_for_dialog(qtbot, window, SceneDialog)


def save_scenes(qtbot, window, path):
    press_keys(window, "Ctrl+S")
    choose_file(qtbot, window, path)
    wait_until(qtbot, lambda: window.files.path == path)


def test_keys_step_through_the_scenes_and_stop_at_the_ends(window):
    rates = []
    for keys in ["Ctrl+PgUp"] * 3 + ["Ctrl+PgDown"] * 3:
        press_keys(window, keys)
        rates.append(get_rate(window))
    assert rates == [0.002, 0.001, 0.001, 0.002, 0.004, 0.004]


def test_undo_returns_to_the_view_that_a_scene_replaced(window):
    window.workspace.descent.session.apply_settings({"rate": 0.5})
    press_keys(window, "Ctrl+PgUp")
    assert get_rate(window) == 0.002
    press_keys(window, "Ctrl+Z")
    assert get_rate(window) == 0.5


def test_scene_restores_its_tab_playhead_and_layout(qtbot, window):
    workspace, view = window.workspace, window.get_view("descent")
    wait_until(qtbot, lambda: workspace.descent.is_run_current)
    workspace.descent.seek(7)
    view.contour_panel.maximize_button.click()
    press_keys(window, "Ctrl+K")
    view.contour_panel.maximize_button.click()
    workspace.descent.seek(20)
    workspace.show_tab("classifiers")
    press_keys(window, "Ctrl+K")
    find_action(window, "previous_scene").trigger()
    assert (workspace.tab, workspace.descent.position) == ("descent", 7)
    assert view.contour_panel.maximize_button.isChecked()
    find_action(window, "next_scene").trigger()
    assert workspace.tab == "classifiers"


def test_page_keys_step_scenes_only_in_presentation_mode(qtbot, window):
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_PageUp)
    assert get_rate(window) == 0.004
    with qtbot.waitSignal(window.rebuilt):
        press_keys(window, "F5")
    QTest.keyClick(window.windowHandle(), Qt.Key.Key_PageUp)
    assert get_rate(window) == 0.002
    assert window.workspace.descent.state.epoch is None


def test_dialog_moves_renames_replaces_and_removes(qtbot, window):
    dialog = open_scene_dialog(qtbot, window)
    scene_list = dialog.scene_list
    dialog.findChild(QPushButton, "move_up").click()
    assert list_scene_rates(window) == [0.001, 0.004, 0.002]
    scene_list.model().moveRow(QModelIndex(), 0, QModelIndex(), 3)
    assert list_scene_rates(window) == [0.004, 0.002, 0.001]
    scene_list.item(0).setText(" <b>Too fast</b> ")
    scene_list.item(1).setText(" ")
    titles = [scene_list.item(index).text() for index in range(3)]
    assert titles == ["<b>Too fast</b>", "Scene 2", "Scene 1"]
    window.workspace.descent.session.apply_settings({"rate": 0.5})
    for key, answer, expected in [
        ("recapture_scene", Button.Yes, [0.004, 0.5, 0.001]),
        ("remove_scene", Button.Cancel, [0.004, 0.5, 0.001]),
        ("remove_scene", Button.Yes, [0.004, 0.001]),
    ]:
        dialog.findChild(QPushButton, key).click()
        wait_for_dialog(qtbot, window, QMessageBox).button(answer).click()
        assert list_scene_rates(window) == expected


def test_saved_scenes_reopen_and_presenting_them_is_no_change(qtbot, window, tmp_path):
    assert window.isWindowModified()
    save_scenes(qtbot, window, path := tmp_path / "class.descent")
    assert len(load_experiment(path).scenes) == 3
    find_action(window, "new").trigger()
    assert (window.files.path, list_scene_rates(window)) == (None, [])
    window.files.open_source(path)
    wait_until(qtbot, lambda: window.files.path == path)
    for rate in RATES:
        find_action(window, "next_scene").trigger()
        assert (get_rate(window), window.isWindowModified()) == (rate, False)
    find_action(window, "capture_scene").trigger()
    assert window.isWindowModified()


def test_new_asks_about_unsaved_scenes_and_restores_the_defaults(qtbot, window):
    window.get_view("descent").contour_panel.maximize_button.click()
    for answer, expected in [(Button.Cancel, RATES), (Button.Discard, [])]:
        find_action(window, "new").trigger()
        wait_for_dialog(qtbot, window, QMessageBox).button(answer).click()
        assert list_scene_rates(window) == expected
    assert window.workspace.descent.state.run_config == DescentState().run_config
    assert not window.get_view("descent").contour_panel.maximize_button.isChecked()
    assert not window.isWindowModified()


def test_closing_asks_about_unsaved_scenes(qtbot, window):
    assert not window.close()
    assert "scenes" in wait_for_dialog(qtbot, window, QMessageBox).text()


def test_discarding_scenes_still_asks_about_the_painting(qtbot, window):
    window.workspace.descent.session.set_source(PaintedData(POINTS))
    find_action(window, "new").trigger()
    wait_for_dialog(qtbot, window, QMessageBox).button(Button.Discard).click()
    assert window.workspace.experiment.painting is POINTS
    assert "painted" in wait_for_dialog(qtbot, window, QMessageBox).text()
