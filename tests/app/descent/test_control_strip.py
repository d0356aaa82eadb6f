"""The strip shows the sidebar's controls by key, and edits the same state."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QWidget

from descentlab.app.descent.controls.control_strip import ControlStrip


@pytest.fixture
def create_strip(driver, qtbot):
    def create(*arguments):
        strip = ControlStrip(driver.controller, *arguments)
        qtbot.addWidget(strip)
        strip.resize(1340, 80)
        strip.show()
        driver.wait_until_idle()
        return strip

    return create


def list_visible_keys(strip):
    return {key for key in strip.keys if (w := strip.findChild(QWidget, key)) and w.isVisible()}


def test_strip_shows_main_controls_and_keeps_those_that_were_changed(driver, create_strip):
    strip = create_strip()
    initial_keys = list_visible_keys(strip)
    assert initial_keys >= {"data", "loss", "reduction", "optimizer", "mode", "epochs", "rate"}
    driver.controller.session.apply_settings({"penalty": "l2", "degree": 4})
    assert list_visible_keys(strip) - initial_keys == {"penalty", "strength"}
    driver.controller.session.apply_settings({"penalty": "none"})
    assert list_visible_keys(strip) - initial_keys == {"penalty"}


def test_strip_wraps_instead_of_clipping(driver, create_strip):
    strip = create_strip()
    strip.resize(500, strip.heightForWidth(500))
    driver.wait_until_idle()
    cells = [
        each.geometry() for each in strip.children() if each.isWidgetType() and each.isVisible()
    ]
    assert len({cell.top() for cell in cells}) > 1
    assert [cell for cell in cells if not (cell.isEmpty() or strip.rect().contains(cell))] == []


def test_strip_labels_a_control_that_is_shown_without_its_neighbor(driver, create_strip):
    driver.select_option("mode", "minibatch")
    strip = create_strip(["batch_size", "paint"], Qt.Orientation.Vertical)
    assert strip.keys == {"batch_size"}
    assert [label.text() for label in strip.findChildren(QLabel)] == ["Batch size"]
    field = strip.findChild(QWidget, "batch_size")
    field.selectAll()
    QTest.keyClicks(field, "25")
    QTest.keyClick(field, Qt.Key.Key_Return)
    assert driver.controller.state.training.batch_size == 25
    assert driver.find_control("batch_size").text() == "25"
