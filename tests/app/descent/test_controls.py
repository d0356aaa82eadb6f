import threading
from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QComboBox, QLineEdit, QSlider

from descentlab.app.api import run_comparison
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.experiments.descent_state import DescentState, GeneratedData
from descentlab.data.readers import read_table
from support.descent_tab import process_events_until

INITIAL_RUN_WEIGHTS = (0, -0.1714914008617147, 0.896801008966315)
OPTIMUM = (0, -0.23668772937038676, 0.962142471313353)


def test_tab_opens_on_the_finished_iris_run(driver):
    assert driver.snapshot.current.step == 50
    assert driver.snapshot.current.weights == pytest.approx(INITIAL_RUN_WEIGHTS, abs=1e-12)
    assert driver.status.startswith("Still descending: 0.18")
    assert (
        "95.0% on 100 training rows (baseline 50.0%)"
        in driver.tab.panels["data_panel"].caption.text()
    )
    assert driver.contour_plot.slice.surface.minimum.point == pytest.approx(OPTIMUM[1:])
    assert len(driver.data_plot.scatter.find_misclassified(driver.snapshot.current.weights, 0)) == 5


def test_status_names_the_step_before_the_end_of_the_run(driver):
    for step in (0, 3, 49):
        driver.controller.seek(step)
        assert driver.status.startswith(f"Showing step {step} of 50. How the run will end: “Still")
    driver.controller.seek(50)
    assert driver.status.startswith("Still descending")


def test_typed_settings_reach_the_optimum_on_a_worker_thread(driver, monkeypatch):
    threads, run_optimization = [], run_comparison.run_optimization

    def record_thread(*arguments):
        threads.append(threading.current_thread())
        return run_optimization(*arguments)

    driver.type_text("rate", "0,005")
    monkeypatch.setattr(run_comparison, "run_optimization", record_thread)
    driver.type_text("epochs", 500)
    assert driver.snapshot.current.weights == pytest.approx(OPTIMUM, abs=1e-12)
    assert driver.status.startswith("Converged")
    assert threads and threading.main_thread() not in threads


def test_run_follows_the_slider_before_it_is_released(driver):
    driver.select_option("mode", "sgd")
    driver.type_text("epochs", 500)
    slider, rates = driver.find_control("rate_slider"), []
    for x in (40, 70, 100):
        driver.drag(slider, (x - 10, 5), (x, 5), release=False)
        rates.append(driver.snapshot.run.config.learning_rate)
        assert float(driver.find_control("rate").text()) == rates[-1]
        assert driver.snapshot.current.step == 50_000
    assert rates == sorted(set(rates))


def test_divergence_is_explained_and_the_suggested_rate_converges(driver):
    driver.type_text("rate", 0.02)
    driver.type_text("epochs", 500)
    assert driver.status.startswith("Diverged") and "0.01277" in driver.status
    assert np.abs(driver.contour_plot.view_transform.bounds).max() < 10
    assert len(driver.contour_plot.slice.surface.levels) > 10
    assert driver.tab.panels["loss_panel"].plot.view_transform.bounds[3] < 2000
    texts = [
        driver.status,
        driver.tab.panels["arithmetic_panel"].loss_label.text(),
        driver.tab.panels["data_panel"].caption.text(),
    ]
    assert not any("nan" in text.lower() for text in texts)
    driver.click("use_rate")
    assert driver.status.startswith("Converged")


def test_tiny_rate_is_not_reported_as_converged(driver):
    driver.type_text("rate", "1e-12")
    assert driver.status.startswith("Still descending")


def test_incompatible_settings_are_rejected(driver):
    driver.select_option("optimizer", "newton")
    previous = driver.snapshot
    assert previous.run.path[1] == pytest.approx(OPTIMUM, abs=1e-9)
    driver.select_option("loss", "hinge")
    assert (
        "flat pieces" in driver.find_control("rejected_input").text()
        and driver.snapshot.run is previous.run
    )
    assert driver.find_control("loss").value() == "squared"
    driver.select_option("penalty", "l1")
    assert "L1 penalty has a corner" in driver.find_control("rejected_input").text()
    assert driver.find_control("penalty").value() == "none" and driver.status.startswith(
        "Converged"
    )


def test_rejected_table_does_not_replace_the_status(driver, tmp_path):
    path = tmp_path / "categories.csv"
    path.write_text("color,size,label\n" + "red,big,yes\nblue,small,no\nred,small,no\n" * 10)
    status = driver.status
    driver.controller.load_table(read_table(path))
    driver.wait_until_idle()
    assert "needs a numeric feature" in driver.find_control("rejected_input").text()
    assert driver.status == status
    driver.type_text("epochs", 60)
    assert not driver.tab.status_row.error_line.isVisible()


def test_number_out_of_range_changes_nothing(driver):
    for text in ("0", "many", "1000001", "2.5"):
        driver.type_text("epochs", text)
        assert (
            driver.find_control("epochs").text() == "50" and not driver.controller.session.can_undo
        )


def test_single_class_target_keeps_the_previous_run(driver):
    source, previous = driver.controller.state.source, driver.snapshot.run
    single_class = replace(source.selection, negative="virginica")
    driver.controller.session.update_source(replace(source, selection=single_class))
    driver.wait_until_idle()
    assert driver.controller.error is not None and driver.snapshot.run is previous
    assert not driver.controller.is_run_current
    assert driver.find_control("rejected_input").text()
    assert "previous run, which ends: “Still descending" in driver.status
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert driver.status.startswith("Still descending")


def test_separable_classes_have_no_logistic_optimum(driver):
    driver.select_option("loss", "logistic")
    driver.select_option("negative", "setosa")
    assert driver.status.startswith("No optimum")
    assert driver.snapshot.problem.dataset.class_names == ("setosa", "virginica")


def test_new_data_gets_an_automatic_rate_and_undo_restores_it(driver):
    driver.select_option("data", "blobs")
    driver.type_text("rows", 20_000)
    assert len(driver.snapshot.problem.train) == 20_000 and driver.status.startswith("Converged")
    assert (
        float(driver.find_control("rate").text())
        == driver.snapshot.run.config.learning_rate
        < 0.0001
    )
    driver.select_option("data", "iris")
    assert driver.snapshot.current.weights == pytest.approx(INITIAL_RUN_WEIGHTS, abs=1e-12)
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert len(driver.snapshot.problem.train) == 20_000 and driver.status.startswith("Converged")


@pytest.mark.parametrize(
    ("data", "key", "other"),
    [
        ("blobs", "rows", "iris"),
        ("apgar_simulated", "rule_value", "iris"),
        ("apgar_simulated", "rule_value", "blobs"),
    ],
)
def test_uncommitted_input_is_not_applied_to_other_data(driver, data, key, other):
    driver.select_option("data", other)
    expected = driver.controller.state.source
    driver.select_option("data", data)
    field = driver.find_control(key)
    driver.press_keys("Home", field)
    field.selectAll()
    QTest.keyClicks(field, "8" if key == "rule_value" else "80")
    assert field.hasFocus()
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert driver.controller.state.source == expected and driver.controller.error is None


def test_all_features_are_trained_and_the_legend_reports_a_slice(driver):
    driver.controller.load_table(load_builtin("apgar_simulated"))
    driver.wait_until_idle()
    assert (
        driver.snapshot.parameter_count == 3
        and "Simulated" in driver.tab.panels["data_panel"].caption.text()
    )
    driver.click("all_features")
    assert (
        driver.snapshot.parameter_count == 9
        and "slice" in driver.tab.panels["data_panel"].legend.items[-1][1]
    )
    driver.select_option("x_column", "MeanSTV")
    assert (
        driver.snapshot.parameter_count == 9
        and driver.snapshot.problem.encoder.column_names[0] == "MeanSTV"
    )
    assert driver.tab.panels["arithmetic_panel"].inset.kind == "weights"


@pytest.mark.parametrize(
    ("shape", "features"),
    [("moons", "radial"), ("circles", "polynomial"), ("xor", "polynomial"), ("spiral", "radial")],
)
def test_feature_expansion_fits_nonlinear_problems(driver, shape, features):
    driver.controller.restore_state(DescentState(source=GeneratedData(shape=shape)))
    driver.wait_until_idle()
    assert driver.snapshot.current.metrics["accuracy"] < 0.92
    driver.select_option("expansion", features)
    driver.select_option("loss", "logistic")
    driver.select_option("optimizer", "adam")
    driver.type_text("epochs", 500)
    assert driver.snapshot.current.metrics["accuracy"] >= 0.95


def test_rate_sweep_shows_the_stability_limit_and_a_click_sets_the_rate(driver):
    sweeps = driver.controller.rate_sweep
    driver.controller.start()
    process_events_until(lambda: sweeps.is_current_for(driver.snapshot.comparison))
    rates = sweeps.sweep
    assert len(rates.learning_rates) > 100
    assert (rates.final_losses[rates.learning_rates > 0.0128] > rates.initial_loss).all()
    assert (rates.final_losses[rates.learning_rates < 0.0127] < rates.initial_loss).all()
    sweep_view = driver.find_control("rate_map")
    driver.drag(sweep_view, (sweep_view.rate_to_x(0.004), 10))
    assert driver.snapshot.run.config.learning_rate == 0.004 and sweeps.is_current_for(
        driver.snapshot.comparison
    )


def test_long_run_streams_partial_results_until_superseded(driver):
    driver.controller.session.update_source(GeneratedData(shape="overlapping", row_count=1000))
    driver.controller.session.apply_settings({"mode": "sgd", "epochs": 1000000})
    process_events_until(
        lambda: driver.status.startswith("Computing") and driver.snapshot.run.epoch_count > 50
    )
    assert not driver.snapshot.run.is_finished and driver.snapshot.optimum is None
    driver.type_text("epochs", 3)
    assert driver.snapshot.run.step_count == 3000 and not driver.status.startswith("Computing")


def test_every_control_has_a_name_and_a_tooltip(driver):
    classes = (QAbstractButton, QComboBox, QLineEdit, QSlider)
    controls = [each for cls in classes for each in driver.tab.findChildren(cls)]
    app_controls = [
        each for each in controls if not each.objectName().startswith(("qt_", "Scroll"))
    ]
    assert len(app_controls) > 60
    assert [each for each in app_controls if not (each.accessibleName() and each.toolTip())] == []
