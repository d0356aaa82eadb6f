import shutil

import numpy as np
import pytest
from PySide6.QtWidgets import QFileDialog, QLabel, QMessageBox

from descentlab.app.runtime.directories import get_state_directory
from descentlab.data.datasets import painting
from descentlab.data.datasets.generators import generate_dataset
from descentlab.data.experiments.descent_state import GeneratedData, PaintedData
from descentlab.data.experiments.experiment_file import load_descent_state
from support.window import choose_file, open_window, press_keys, wait_for_dialog, wait_until

POINTS = painting.add_points(
    painting.create_blank_dataset(), np.array([[0.25, 3.0], [2.0, -1.0]]), True
)


def set_painting(window):
    window.workspace.descent.session.set_source(PaintedData(POINTS))


def click_button(qtbot, window, button):
    wait_for_dialog(qtbot, window, QMessageBox).button(button).click()


def list_recovery_files():
    return list((get_state_directory() / "recovery").glob("[!.]*.descent"))


def test_a_saved_experiment_opens_on_the_same_step_without_its_table(qtbot, table_file, tmp_path):
    with open_window(qtbot, table_file) as window:
        controller = window.workspace.descent
        wait_until(qtbot, lambda: window.workspace.table.path and controller.is_run_current)
        controller.session.apply_settings({"mode": "sgd", "seed": 4})
        wait_until(qtbot, lambda: not controller.is_busy)
        controller.seek(47)
        wait_until(qtbot, lambda: not controller.is_busy)
        weights = controller.snapshot.current.weights
        press_keys(window, "Ctrl+S")
        note = wait_for_dialog(qtbot, window, QFileDialog).findChild(QLabel, "save_note")
        assert f"holds data from: {table_file.name}" in note.text()
        choose_file(qtbot, window, tmp_path / "rate 0.1")
        wait_until(qtbot, lambda: window.windowTitle() == "rate 0.1.descent")
    table_file.unlink()
    assert "P001" not in (tmp_path / "rate 0.1.descent").read_text("utf-8")
    with open_window(qtbot, tmp_path / "rate 0.1.descent") as window:
        controller = window.workspace.descent
        wait_until(qtbot, lambda: window.files.path and not controller.is_busy)
        assert controller.snapshot.position == 47
        np.testing.assert_allclose(controller.snapshot.current.weights, weights, rtol=1e-12)
        assert len(window.workspace.classifiers.state.table) == 30


def test_saving_again_asks_only_when_the_file_would_gain_data(qtbot, window, table_file, tmp_path):
    path = tmp_path / "class.descent"
    window.files.write_experiment(window.workspace.experiment, path)
    wait_until(qtbot, lambda: window.files.path)
    window.workspace.descent.session.apply_settings({"epochs": 9})
    press_keys(window, "Ctrl+S")
    wait_until(qtbot, lambda: not window.files.save_runner.is_busy)
    assert load_descent_state(path).training.epochs == 9
    window.files.open_source(table_file)
    wait_until(qtbot, lambda: window.workspace.table.path)
    press_keys(window, "Ctrl+S")
    wait_for_dialog(qtbot, window, QFileDialog).reject()
    assert table_file.name not in path.read_text("utf-8")


def test_closing_waits_for_a_save(qtbot, window, tmp_path):
    window.files.write_experiment(window.workspace.experiment, tmp_path / "last.descent")
    assert not window.close()
    wait_until(qtbot, window.isHidden)
    assert load_descent_state(tmp_path / "last.descent").training.epochs == 50


def test_closing_asks_about_painted_points_even_when_other_data_is_shown(qtbot, window, tmp_path):
    set_painting(window)
    window.workspace.descent.session.set_source(GeneratedData(shape="moons"))
    window.close()
    click_button(qtbot, window, QMessageBox.Cancel)
    assert window.isVisible()
    window.close()
    click_button(qtbot, window, QMessageBox.Save)
    choose_file(qtbot, window, tmp_path / "points.descent")
    wait_until(qtbot, window.isHidden)
    saved = load_descent_state(tmp_path / "points.descent").source.dataset
    np.testing.assert_array_equal(saved.X, POINTS.X)
    assert list_recovery_files() == []


def test_every_painting_is_recovered_and_offered_for_saving(qtbot, tmp_path):
    with open_window(qtbot) as first:
        set_painting(first)
        first.workspace.descent.session.set_source(PaintedData(generate_dataset("moons")))
    with open_window(qtbot) as window:
        assert not window.workspace.descent.session.can_undo
        window.close()
        for name in ("one.descent", "two.descent"):
            click_button(qtbot, window, QMessageBox.Save)
            choose_file(qtbot, window, tmp_path / name)
        wait_until(qtbot, window.isHidden)
    sizes = {len(load_descent_state(path).source.dataset) for path in tmp_path.glob("*.descent")}
    assert sizes == {len(POINTS), 200} and list_recovery_files() == []


def test_a_failed_save_keeps_the_window_and_the_points(qtbot, window, tmp_path):
    set_painting(window)
    window.files.write_experiment(
        window.workspace.experiment, tmp_path / "missing" / "x.descent", window.close
    )
    wait_until(qtbot, lambda: "x.descent was not saved" in window.banner.text)
    assert window.isVisible() and window.files.recovery.unsaved_states


@pytest.mark.parametrize("is_discarded", [False, True])
def test_painted_points_are_recovered_after_a_crash_until_they_are_discarded(qtbot, is_discarded):
    with open_window(qtbot) as first:
        set_painting(first)
        wait_until(qtbot, list_recovery_files)
        with open_window(qtbot) as second:
            assert not second.workspace.descent.session.paintings  # Their window is still open.
        copy_path = shutil.copy(list_recovery_files()[0], get_state_directory() / "recovery-copy")
        first.close()
        click_button(qtbot, first, QMessageBox.Discard)
        assert first.isHidden()
    if not is_discarded:
        copy_path.rename(get_state_directory() / "recovery" / "crashed.descent")
    with open_window(qtbot) as window:
        assert ("recovered" in window.banner.text) != is_discarded
        if not is_discarded:
            np.testing.assert_array_equal(window.workspace.descent.session.paintings[0].X, POINTS.X)
