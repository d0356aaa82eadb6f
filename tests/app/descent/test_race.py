"""Racing all optimizers, moving all starts, and the sidebar's display of changed settings."""

import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QWidget

from descentlab.app.descent.run_styles import get_path_style
from descentlab.core.descent.optimizers import OPTIMIZERS
from support.descent_tab import LEFT


def list_optimizers(driver):
    return [each.run.config.optimizer for each in driver.snapshot.comparison.runs]


def is_visible(driver, key):
    return driver.tab.sidebar.findChild(QWidget, key).isVisible()


def test_one_click_races_every_optimizer_in_one_undo_step(driver):
    initial_state = driver.controller.state
    driver.click("race_all")
    runs, table = driver.snapshot.comparison.runs, driver.tab.panels["race_panel"].table
    assert list_optimizers(driver) == list(OPTIMIZERS)
    assert {each.analysis.diagnosis.status for each in runs} == {"converged"}
    assert driver.read_table_row(table, 0)["run"] == "Gradient descent, η\u00a00.01"
    assert not is_visible(driver, "race_notice")
    driver.controller.session.undo()
    assert driver.controller.state == initial_state


def test_raced_paths_differ_without_color_and_rows_show_their_run_color(driver):
    driver.click("race_all")
    runs, table = driver.snapshot.comparison.runs, driver.tab.panels["race_panel"].table
    styles = [get_path_style(each) for each in runs]
    assert len({(style.line_style, style.dot_shape) for style in styles}) == len(runs) == 7
    image, height = table.viewport().grab().toImage(), table.line_height
    for index, style in enumerate(styles, 1):
        colors = {image.pixelColor(x, index * height + height // 2).name() for x in range(40)}
        assert style.color in colors


@pytest.mark.parametrize("settings", [{"mode": "sgd"}, {"loss": "hinge"}, {"penalty": "l1"}])
def test_race_keeps_the_settings_and_omits_newton_where_it_does_not_apply(driver, settings):
    driver.controller.session.apply_settings({"optimizer": "adam", "beta1": 0.5, **settings})
    driver.click("race_all")
    assert sorted(list_optimizers(driver)) == sorted(OPTIMIZERS.keys() - {"newton"})
    assert driver.controller.state.training.optimizer_values["beta1"] == 0.5
    for each in driver.snapshot.comparison.runs:
        assert each.config.get_values().items() >= settings.items()


def test_race_reports_the_pinned_runs_that_it_replaced_and_restores_them(driver):
    driver.click("pin")
    pinned_runs = driver.controller.state.pinned_runs
    driver.click("race_all")
    assert driver.find_control("race_notice").text() == "The race replaced 1 pinned run."
    driver.click("undo_race")
    assert driver.controller.state.pinned_runs == pinned_runs
    assert not is_visible(driver, "race_notice")


def test_edit_during_tuning_cancels_the_race(driver):
    QTest.mouseClick(driver.find_control("race_all"), LEFT)
    assert driver.controller.race.is_busy
    driver.controller.session.apply_settings({"loss": "logistic"})
    driver.wait_until_idle()
    assert list_optimizers(driver) == ["plain"]
    assert driver.find_control("race_all").text() == "Race optimizers"


def test_start_moves_pinned_runs_only_when_asked(driver):
    def list_starts():
        return [each.run.path[0].tolist() for each in driver.snapshot.comparison.runs]

    assert not is_visible(driver, "move_all_starts")
    driver.click("pin")
    driver.type_text("start_1", 2)
    assert list_starts() == [[0, 2, 0], [0, 0, 0]]
    driver.click("move_all_starts")
    driver.type_text("start_2", -1)
    assert list_starts() == [[0, 2, -1]] * 2
    driver.drag_on_plot(driver.contour_plot, (0.5, 0.2), (0.6, 0.3))
    current, pinned = list_starts()
    assert current == pinned and current[1:] == pytest.approx([0.6, 0.3], abs=0.05)


def test_strength_slider_is_logarithmic_and_a_collapsed_section_lists_it(driver):
    driver.select_option("penalty", "l2")
    slider, strengths = driver.find_control("strength_slider"), []
    for _index in range(2):
        driver.press_keys("Right", slider)
        strengths.append(driver.controller.state.training.penalty_strength)
    assert strengths == [1.12, 1.26]
    section = driver.find_control("loss_options").parent()
    assert not section.changes_label.isVisible()
    driver.click("loss_options")
    assert section.changes_label.isVisible()
    assert section.changes_label.text() == "Penalty: L2 · Strength λ: 1.26"
    driver.controller.session.apply_settings({"penalty": "none"})
    assert not section.changes_label.isVisible()
