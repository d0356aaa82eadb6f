import numpy as np
import pytest
from PySide6.QtCore import QEvent
from PySide6.QtTest import QTest

from descentlab.app.api import run_comparison
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.function_source import FunctionSource
from support.descent import make_config
from support.descent_tab import send_mouse
from support.network import load_network_backend


@pytest.fixture(autouse=True)
def load_kernels():
    load_network_backend()


def test_model_control_opens_a_network_and_restores_the_lab(driver):
    assert not driver.tab.findChild(object, "hidden").isVisible()
    driver.select_option("model", "network")
    assert driver.snapshot.run.config.optimizer == "adam"
    assert "newton" not in driver.find_control("optimizer").values()
    driver.type_text("hidden", "4 3")
    assert driver.snapshot.risk.model.layer_sizes == (2, 4, 3, 1)
    driver.type_text("hidden", "4, 99")
    assert "not 99" in driver.find_control("rejected_input").text()
    assert driver.find_control("hidden").text() == "4, 3"
    driver.type_text("epochs", 70)
    driver.select_option("model", "linear")
    config = driver.snapshot.run.config
    assert (config.loss, config.optimizer, config.epochs) == ("squared", "plain", 70)
    assert config.learning_rate == TrainingConfig().learning_rate
    assert not driver.controller.state.view.uses_principal_plane


def test_spiral_opens_solved_and_a_remedy_is_one_click(driver):
    driver.select_option("data", "spiral")
    assert driver.snapshot.current.metrics["accuracy"] >= 0.99
    loss_slice, current = driver.contour_plot.slice, driver.snapshot.current
    marker = current.weights @ loss_slice.request.basis
    shown_loss = loss_slice.surface.interpolate(marker[None])[0]
    assert shown_loss == pytest.approx(current.loss, abs=1e-3 * current.run.losses[0])

    driver.select_option("init", "zeros")
    assert driver.status.startswith("Unbroken symmetry")
    remedy = driver.snapshot.comparison.current.analysis.failure.remedy
    driver.click("use_rate")
    assert driver.snapshot.current.loss == remedy.loss
    assert driver.snapshot.current.metrics["accuracy"] >= 0.99


def test_backpropagation_by_hand_takes_the_width_of_the_line_panel(driver):
    driver.select_option("data", "xor")
    driver.click("race_seeds")
    diagram = driver.tab.panels["network_panel"]
    initial_width = diagram.width()
    driver.click("by_hand")
    assert "line_panel" not in driver.tab.panels and diagram.width() > 1.3 * initial_width
    driver.click("by_hand")
    assert driver.tab.panels["line_panel"].isVisible()


def test_one_click_races_seeds_and_shows_the_lines_between_them(driver):
    driver.select_option("data", "xor")
    driver.click("race_seeds")
    runs = [compared.run for compared in driver.snapshot.comparison.runs]
    assert len({run.path[0].tobytes() for run in runs}) == 5
    panel = driver.tab.panels["line_panel"]
    assert panel.isVisible() and panel.caption.text().startswith("A barrier")
    assert [label for _symbol, label in panel.legend.items] == [f"seed {n}" for n in range(1, 5)]
    ends = [line.end_losses[1] for _run, line in panel.plot.result.lines]
    assert np.array_equal(ends, [run.losses[-1] for run in runs[1:]])
    driver.controller.session.undo()
    driver.wait_until_idle()
    assert "line_panel" not in driver.tab.panels


def test_every_report_of_a_large_failing_network_has_a_comparison(monkeypatch):
    monkeypatch.setattr(run_comparison, "_SLOW_NETWORK_ELEMENTS", 0)
    settings = {"model": "network", "hidden": (2,), "activation": "linear", "epochs": 3}
    state = DescentState(training=make_config(**settings))
    reports = []
    progress = Progress(lambda _fraction, comparison: reports.append(comparison))
    result = run_comparison.compute_comparison(run_comparison.ComparisonRequest(state), progress)
    assert result.current.analysis.failure is not None
    assert len(reports) >= 2
    assert None not in reports


def test_removed_panels_do_not_see_a_highlight_that_their_removal_clears(driver):
    driver.select_option("model", "network")
    driver.tab.activateWindow()
    assert QTest.qWaitForWindowActive(driver.tab)
    driver.tab.panels["network_panel"].plot.setFocus()
    driver.controller.highlight.set_target(HighlightTarget(weight_index=1))
    driver.controller.session.apply_settings({"model": "linear"})
    driver.wait_until_idle()
    assert driver.controller.highlight.target == HighlightTarget()


def test_panel_can_be_replaced_during_a_drag_on_it(driver):
    session = driver.controller.session
    pixel = driver.contour_plot.view_transform.rect.center()
    send_mouse(driver.contour_plot, QEvent.Type.MouseButtonPress, pixel.toTuple())
    send_mouse(driver.contour_plot, QEvent.Type.MouseMove, (pixel.x() + 30, pixel.y()))
    assert session.is_dragging
    session.set_source(FunctionSource("x^2"))  # As when a file has finished loading.
    driver.wait_until_idle()
    assert "contour_panel" not in driver.tab.panels and not session.is_dragging
