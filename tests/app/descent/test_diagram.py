"""A network's panels, through mouse and key events."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QToolButton

from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.descent.network.diagram_layout import HeatMap
from descentlab.app.export.images import render_svg
from descentlab.app.messages.numbers import format_number
from descentlab.data.experiments.descent_state import GeneratedData
from support.descent_tab import hover_at
from support.diagram import click_layer_button, click_point, click_weight, locate_weight
from support.network import load_network_backend


def apply_settings(driver, **settings):
    driver.controller.session.apply_settings(settings)
    driver.wait_until_idle()


@pytest.fixture
def plot(driver):
    load_network_backend()
    driver.controller.session.set_source(GeneratedData(shape="xor", row_count=40))
    apply_settings(driver, hidden=(3, 2), epochs=40, rate=0.1)
    return driver.tab.panels["network_panel"].plot


def read_sign(image, point):
    """Return 1 for orange and −1 for blue."""
    color = QColor(image.pixel(point.toPoint()))
    return int(np.sign(color.red() - color.blue()))


def test_buttons_edit_the_layers_within_their_limits_and_can_be_undone(driver, plot):
    for action, layer, click_count, expected in (
        ("add_unit", 0, 2, (5, 2)),
        ("add_layer", 1, 1, (5, 5, 2)),
        ("remove_unit", 2, 3, (5, 5, 1)),
        ("remove_layer", 0, 1, (5, 1)),
    ):
        for _click in range(click_count):  # Without waiting for the diagram.
            click_layer_button(plot, action, layer)
        driver.wait_until_idle()
        assert plot.diagram.network.hidden_sizes == expected
    driver.controller.session.undo()
    assert driver.controller.state.training.hidden_sizes == (5, 5, 1)
    apply_settings(driver, hidden=(64, 1, 1, 1, 1, 1), epochs=1)
    click_layer_button(plot, "add_unit", 0)
    assert driver.controller.error is None
    assert driver.controller.state.training.hidden_sizes == (64, 1, 1, 1, 1, 1)
    assert "add_layer" not in {button.action for button in plot.buttons}


def test_tiles_and_edges_show_the_signs_of_activations_weights_and_gradients(driver, plot):
    apply_settings(driver, hidden=(1,), start=(0, 0, 3, 0, -3), epoch=0.0)
    image, tile = plot.grab().toImage(), plot.diagram.get_tile((0, 0))
    offset = QPointF(0, tile.height() / 3)
    assert [read_sign(image, tile.center() + sign * offset) for sign in (-1, 1)] == [1, -1]
    assert [read_sign(image, plot.diagram.locate_weight(index)) for index in (2, 4)] == [1, -1]
    driver.select_option("edges", "gradients")
    gradient, image = driver.snapshot.current.trace.gradient, plot.grab().toImage()
    signs = [read_sign(image, plot.diagram.locate_weight(index)) for index in (1, 2, 4)]
    assert signs == np.sign(gradient[[1, 2, 4]]).tolist()


def test_clicked_weight_shows_its_chain_rule_and_can_be_typed_or_put_on_an_axis(driver, plot):
    weights, panels = driver.snapshot.current.weights.copy(), driver.tab.panels
    assert panels["hidden_panel"].isVisible()
    click_weight(plot, 10)
    driver.wait_until_idle()
    assert "agrees with the chain rule" in panels["arithmetic_panel"].equations.text
    driver.type_text("weight_value", "-1,5")
    weights[10] = -1.5
    assert driver.snapshot.current.step == 0
    np.testing.assert_array_equal(driver.snapshot.current.weights, weights)

    click_point(plot, plot.diagram.get_tile((1, 1)).center())  # A unit stands for its bias.
    QTest.keyClicks(field := driver.find_control("weight_value"), "7")
    QTest.keyClick(field, Qt.Key.Key_Escape)
    assert not field.isVisible() and not driver.controller.is_busy
    area = driver.tab.panel_area
    area.edited.emit(area.arrangement.hide_panel("contour_panel"))
    for index, button in ((13, "weight_to_x"), (4, "weight_to_y")):
        click_weight(plot, index)
        driver.click(button)
    assert driver.contour_plot.isVisible() and driver.contour_plot.plane.weight_indices == (13, 4)


def test_hovering_links_the_panels(driver, plot):
    highlight, panels = driver.controller.highlight, driver.tab.panels
    before = plot.grab().toImage()
    hover_at(plot, plot.diagram.get_tile((0, 2)).center().toTuple())
    assert highlight.target == HighlightTarget(unit=(0, 2)) and plot.grab().toImage() != before
    for index in range(driver.snapshot.parameter_count):
        hover_at(plot, locate_weight(plot, index).toTuple())
        assert highlight.target.weight_index == index
    hidden = panels["hidden_panel"].plot
    points = hidden.locate_rows(driver.snapshot.current.weights, hidden.rows.design_matrix)
    first, second = (layer.T for layer in plot.diagram.network.split_layers(plot.shown_weights)[:2])
    inner = np.tanh(driver.snapshot.data_problem.train.design_matrix @ first)
    np.testing.assert_allclose(points, np.tanh(second[0] + inner @ second[1:]))
    hover_at(hidden, hidden.view_transform.to_pixels(points[7]))
    assert highlight.target == HighlightTarget(row_index=7)
    output = plot.shown_weights[-3:]
    ends = hidden.find_boundary(plot.shown_weights)
    np.testing.assert_allclose(output[0] + ends @ output[1:], 0, atol=1e-9)


def test_pass_by_hand_follows_a_clicked_row_to_the_first_layer(driver, plot):
    driver.click("by_hand")
    driver.drag_on_plot(driver.data_plot, driver.data_plot.scatter.points[11])
    assert plot.trace.row_index == 11 and driver.find_control("traced_row").text() == "12"
    bar, labels = driver.tab.panels["network_panel"].stage_bar, []
    for _stage in range(7):
        driver.click("stage_next")
        labels.append(bar.label.text().split("   ")[1])
    layers = ["layer 1", "layer 2", "output"]
    forward, backward = (
        [f"{way} pass: {name}" for name in layers] for way in ("Forward", "Backward")
    )
    assert labels == [*forward, "The row's loss", *backward[::-1]]
    click_point(plot, plot.diagram.get_tile((1, 1)).center())
    driver.type_text("traced_row", 40)
    assert (plot.trace.stage, plot.trace.unit, plot.trace.row_index) == (("backward", 1), 1, 39)
    delta = plot.trace.gradients[1].deltas[0, 1]
    assert f">{format_number(delta, 3)}<" in render_svg(driver.tab.panels["network_panel"])


def test_wide_layers_collapse_and_every_panel_exports(driver, plot):
    apply_settings(driver, hidden=(40, 3), epochs=2)
    assert [isinstance(gap, HeatMap) for gap in plot.diagram.gaps] == [True, True, False]
    for index in (0, 119, 150):
        assert plot.diagram.find_weight(locate_weight(plot, index)) == index
    for key, button in (("hidden", "show_layers"), ("layer", None), ("network", None)):
        panel = driver.tab.panels[f"{key}_panel"]
        assert panel.isVisible()
        assert panel.title in "".join(ElementTree.fromstring(render_svg(panel)).itertext())
        if button:
            QTest.mouseClick(panel.findChild(QToolButton, button), Qt.MouseButton.LeftButton)


def test_failure_brings_up_the_plot_by_layer(driver, plot):
    apply_settings(driver, init="zeros")
    panel = driver.tab.panels["layer_panel"]
    assert panel.isVisible()
    assert panel.gradient_plot.series[0].values[:2].tolist() == [0, 0]
    assert panel.unit_plot.series[-1].values == pytest.approx([2 / 3, 1 / 2])


@pytest.mark.parametrize("maximized_key", ["network_panel", "loss_panel"])
def test_each_model_keeps_its_own_layout(driver, plot, maximized_key):
    area = driver.tab.panel_area
    driver.click("by_hand")
    area.edited.emit(edited := area.arrangement.hide_panel("contour_panel"))
    area.panels[maximized_key].maximize_button.click()
    apply_settings(driver, model="linear")
    assert "contour_panel" in area.arrangement.keys
    apply_settings(driver, model="network", hidden=(2,), epochs=2)
    assert area.arrangement == edited


def test_presentation_shows_the_arithmetic_during_a_pass_by_hand(driver, plot):
    driver.tab.panel_area.set_presenting(True)
    assert not driver.tab.panels["arithmetic_panel"].isVisible()
    driver.click("by_hand")
    assert driver.tab.panels["arithmetic_panel"].isVisible()
