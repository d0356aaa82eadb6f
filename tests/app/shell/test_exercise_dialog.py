"""Exercises from the Export menu and from the scenes' dialog."""

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QCheckBox, QLabel, QPushButton

from descentlab.app.cli import main
from descentlab.app.exercises.dialog import ExerciseDialog
from descentlab.app.shell.scene_dialog import SceneDialog
from descentlab.data.experiments.experiment_file import save_experiment
from support.window import choose_file, find_action, press_keys, wait_for_dialog, wait_until


def list_marked_keys(dialog):
    return [box.objectName() for box in dialog.findChildren(QCheckBox) if box.isChecked()]


def test_dialog_and_command_write_the_same_questions(qtbot, window, tmp_path):
    window.workspace.descent.session.apply_settings({"loss": "logistic"})
    press_keys(window, "Ctrl+K")
    wait_until(qtbot, lambda: window.workspace.descent.is_run_current)
    menu = window.menus.export_menu
    menu.aboutToShow.emit()
    next(action for action in menu.actions() if action.text() == "Exercises…").trigger()
    dialog = wait_for_dialog(qtbot, window, ExerciseDialog)
    assert list_marked_keys(dialog) == ["ask_0_weights", "ask_0_loss", "ask_0_gradient"]
    assert "quadratic bowl" in dialog.findChild(QLabel, "ask_1_rate").toolTip()
    for key in list_marked_keys(dialog):
        QTest.keyClick(dialog.findChild(QCheckBox, key), Qt.Key_Space)
    assert not dialog.save_buttons["gift"].isEnabled()
    QTest.keyClick(dialog, Qt.Key_Escape)

    find_action(window, "list_scenes").trigger()
    scenes = wait_for_dialog(qtbot, window, SceneDialog)
    QTest.mouseClick(scenes.findChild(QPushButton, "scene_exercises"), Qt.LeftButton)
    dialog = wait_for_dialog(qtbot, window, ExerciseDialog)
    QTest.keyClick(dialog.findChild(QCheckBox, "ask_1_gradient"), Qt.Key_Space)
    QTest.keyClick(dialog.variant_field, Qt.Key_Down)
    QTest.keyClick(dialog.seed_field, Qt.Key_Up)
    QTest.keyClick(dialog.seed_field, Qt.Key_Return)
    assert dialog.isVisible()
    QTest.mouseClick(dialog.save_buttons["gift"], Qt.LeftButton)
    choose_file(qtbot, window, tmp_path / "a.gift")
    wait_until(qtbot, lambda: dialog.status_label.text() == "Saved a.gift.")

    save_experiment(window.workspace.experiment, path := tmp_path / "Exercises.descent")
    options = ["--scene", "1:weights,loss", "--variants", "9", "--seed", "1"]
    assert main(["exercises", str(path), *options, "--gift", str(tmp_path / "b.gift")]) == 0
    assert (tmp_path / "a.gift").read_bytes() == (tmp_path / "b.gift").read_bytes()
