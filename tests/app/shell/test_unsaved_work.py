import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QFileDialog, QMessageBox

from descentlab.app.widgets.panel import get_maximized_panels, set_maximized_panels
from descentlab.data.datasets import painting
from descentlab.data.experiments.descent_state import DescentState, GeneratedData, PaintedData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import (
    load_descent_state,
    load_experiment,
    save_experiment,
)
from support.window import (
    choose_file,
    find_action,
    open_window,
    press_keys,
    wait_for_dialog,
    wait_until,
)

FIXTURES = Path(__file__).parents[2] / "data" / "fixtures"
POINTS = painting.add_points(
    painting.create_blank_dataset(), np.array([[0.25, 3.0], [2.0, -1.0], [0.5, 0.5]]), True
)


def click_button(qtbot, window, button):
    wait_for_dialog(qtbot, window, QMessageBox).button(button).click()


def wait_until_idle(qtbot, window):
    files, controller = window.files, window.workspace.descent
    wait_until(
        qtbot,
        lambda: not (files.read_runner.is_busy or files.save_runner.is_busy or controller.is_busy),
    )


def open_experiment(qtbot, window, path, state=None):
    if state is not None:
        save_experiment(Experiment(state), path)
    window.files.open_source(path)
    wait_until_idle(qtbot, window)
    assert window.files.path == path


def erase_point(controller):
    controller.session.begin_drag()
    controller.session.update_source(
        PaintedData(painting.remove_points(controller.state.source.dataset, np.array([2])))
    )
    controller.session.end_drag()


@pytest.fixture
def path(tmp_path):
    return tmp_path / "class.descent"


@pytest.mark.parametrize(
    "source", [GeneratedData(shape="moons"), PaintedData(painting.create_blank_dataset())]
)
def test_save_asks_before_it_removes_the_painting(qtbot, window, path, source):
    open_experiment(qtbot, window, path, DescentState(source=PaintedData(POINTS)))
    expected = path.read_bytes()
    window.workspace.descent.session.set_source(source)
    press_keys(window, "Ctrl+S")
    assert "your painted points" in wait_for_dialog(qtbot, window, QMessageBox).text()
    click_button(qtbot, window, QMessageBox.Cancel)
    press_keys(window, "Ctrl+S")
    click_button(qtbot, window, QMessageBox.Save)
    assert (
        Path(wait_for_dialog(qtbot, window, QFileDialog).selectedFiles()[0]).name
        == "class 1.descent"
    )
    choose_file(qtbot, window, path.with_stem("other"))
    wait_until(qtbot, lambda: window.files.path.stem == "other")
    assert path.read_bytes() == expected


def test_save_replaces_the_painting_once_confirmed(qtbot, window, path):
    open_experiment(qtbot, window, path, DescentState(source=PaintedData(POINTS)))
    window.workspace.descent.session.set_source(GeneratedData(shape="moons"))
    press_keys(window, "Ctrl+S")
    click_button(qtbot, window, QMessageBox.Discard)
    wait_until_idle(qtbot, window)
    assert load_descent_state(path).source == GeneratedData(shape="moons")


def test_edited_painting_is_saved_without_a_prompt(qtbot, window, path):
    open_experiment(qtbot, window, path, DescentState(source=PaintedData(POINTS)))
    for expected_count in (4, 3):
        erase_point(window.workspace.descent)
        press_keys(window, "Ctrl+S")
        wait_until_idle(qtbot, window)
        assert len(load_experiment(path).painting) == expected_count


def test_save_asks_before_it_removes_a_column_that_only_the_file_holds(qtbot, window, path):
    shutil.copy(FIXTURES / "version-1-table.descent", path)
    open_experiment(qtbot, window, path)
    controller = window.workspace.descent
    source = controller.state.source
    selection = replace(source.selection, features=source.selection.features[:2])
    controller.session.set_source(replace(source, selection=selection))
    press_keys(window, "Ctrl+S")
    assert "seedlings.csv" in wait_for_dialog(qtbot, window, QMessageBox).text()


@pytest.mark.parametrize("fixture", sorted(FIXTURES.glob("*.descent")), ids=lambda path: path.stem)
def test_opening_and_viewing_an_experiment_is_no_change(qtbot, fixture):
    with open_window(qtbot, fixture) as window:
        wait_until_idle(qtbot, window)
        window.workspace.descent.seek(3)
        for tab in ("classifiers", "descent"):
            window.workspace.show_tab(tab)
        with qtbot.waitSignal(window.rebuilt):
            find_action(window, "presentation").trigger()
        assert window.windowTitle() == fixture.name and window.close()


def test_changes_without_a_file_cause_no_prompt(window):
    window.workspace.descent.session.apply_settings({"epochs": 9})
    assert not window.isWindowModified() and window.close()


def test_title_is_marked_until_the_change_is_undone_or_saved(qtbot, window, path):
    open_experiment(qtbot, window, path, DescentState())
    window.workspace.descent.session.apply_settings({"epochs": 9})
    assert window.windowHandle().title() == "class.descent*"
    window.workspace.descent.session.undo()
    assert window.windowHandle().title() == "class.descent"
    store = window.workspace.classifiers
    config = store.state.config.apply_settings({"seed": 5})
    store.restore_state(replace(store.state, config=config))
    assert window.isWindowModified()
    press_keys(window, "Ctrl+S")
    wait_until_idle(qtbot, window)
    assert not window.isWindowModified()


@pytest.mark.parametrize(("button", "epochs"), [(QMessageBox.Save, 9), (QMessageBox.Discard, 50)])
@pytest.mark.parametrize("action", ["quit", "open", "quit in a lesson"])
def test_unsaved_changes_cause_a_prompt(qtbot, window, path, action, button, epochs):
    open_experiment(qtbot, window, path, DescentState())
    window.workspace.descent.session.apply_settings({"epochs": 9})
    other_path = FIXTURES / "version-1-generated.descent"
    if action == "quit in a lesson":
        controller = window.lessons.dock.controller
        controller.start_lesson(controller.builtin_lessons[0])
    for answer in (QMessageBox.Cancel, button):
        assert window.isVisible() and window.workspace.user_document.path == path
        window.files.open_source(other_path) if action == "open" else window.close()
        click_button(qtbot, window, answer)
    wait_until(
        qtbot, lambda: window.files.path == other_path if action == "open" else window.isHidden()
    )
    assert load_descent_state(path).training.epochs == epochs


def test_discarding_an_edited_painting_takes_one_prompt(qtbot, window, path):
    open_experiment(qtbot, window, path, DescentState(source=PaintedData(POINTS)))
    erase_point(window.workspace.descent)
    window.close()
    click_button(qtbot, window, QMessageBox.Discard)
    assert window.isHidden() and not window.files.recovery.unsaved_states


def test_read_only_experiment_is_not_replaced_and_the_window_stays(qtbot, window, path):
    open_experiment(qtbot, window, path, DescentState())
    path.chmod(0o444)
    window.workspace.descent.session.apply_settings({"epochs": 9})
    window.close()
    click_button(qtbot, window, QMessageBox.Save)
    wait_until(qtbot, lambda: "read-only" in window.banner.text)
    assert window.isVisible() and load_descent_state(path).training.epochs == 50


def test_layout_of_both_tabs_is_saved_and_survives_a_rebuild(qtbot, path):
    with open_window(qtbot) as window:
        window.get_view("classifiers").show_page("stability")
        set_maximized_panels(window.get_view("classifiers"), ("stability",))
        contours = window.get_view("descent").contour_panel
        window.workspace.descent.session.update_view({"three_d": True})
        contours.maximize_button.click()
        window.files.write_experiment(window.workspace.experiment, path)
        wait_until_idle(qtbot, window)
        assert not window.isWindowModified()
        QTest.keyClick(contours.surface_view, Qt.Key_Up, Qt.ControlModifier)
        assert window.isWindowModified()
        expected_camera = contours.surface_view.camera
        press_keys(window, "Ctrl+S")
        wait_until_idle(qtbot, window)
    with open_window(qtbot, path) as window:
        wait_until_idle(qtbot, window)
        for theme in ("theme_dark", "theme_light"):
            descent, classifiers = window.get_view("descent"), window.get_view("classifiers")
            assert (
                descent.contour_panel.surface_view.isVisible()
                and not descent.panels["data_panel"].isVisible()
            )
            assert descent.contour_panel.surface_view.camera == expected_camera
            assert classifiers.tab_widget.currentWidget() is classifiers.pages["stability"]
            assert get_maximized_panels(classifiers) == ("stability",)
            assert not window.isWindowModified()
            with qtbot.waitSignal(window.rebuilt):
                find_action(window, theme).trigger()
