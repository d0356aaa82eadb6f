"""Drives the Descent tab with mouse and key events."""

import time

import numpy as np
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from descentlab.app.widgets.collapsible_section import CollapsibleSection

LEFT, NO_BUTTON = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
NO_MODIFIER = Qt.KeyboardModifier.NoModifier


def process_events_until(condition, timeout=60):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline, f"condition not met within {timeout} s"
        time.sleep(0.001)
        QApplication.processEvents()


def send_mouse(widget, event_type, pixel, modifiers=NO_MODIFIER):
    """Send a mouse event at subpixel coordinates, which QTest does not support."""
    target = widget.viewport() if hasattr(widget, "viewport") else widget
    point = QPointF(*pixel)
    button = NO_BUTTON if event_type == QEvent.Type.MouseMove else LEFT
    buttons = NO_BUTTON if event_type == QEvent.Type.MouseButtonRelease else LEFT
    event = QMouseEvent(event_type, point, target.mapToGlobal(point), button, buttons, modifiers)
    QApplication.sendEvent(target, event)


def hover_at(plot, pixel):
    point, target = QPointF(*pixel), plot.viewport()
    event = QMouseEvent(
        QEvent.Type.MouseMove, point, target.mapToGlobal(point), NO_BUTTON, NO_BUTTON, NO_MODIFIER
    )
    QApplication.sendEvent(target, event)


class DescentDriver:
    def __init__(self, tab):
        self.tab, self.controller = tab, tab.model
        self.contour_plot, self.data_plot = tab.contour_panel.plot, tab.panels["data_panel"].plot

    @property
    def snapshot(self):
        return self.controller.snapshot

    @property
    def status(self):
        return self.tab.status_row.label.text()

    def wait_until_idle(self):
        for _round in range(2):  # A result can resize a plot, which then requests another slice.
            QApplication.processEvents()
            process_events_until(lambda: not self.controller.is_busy)
        QApplication.processEvents()

    def find_control(self, key):
        """Return the control named `key`, expanding its section if necessary."""
        widget = self.tab.findChild(QWidget, key)
        for section in self.tab.findChildren(CollapsibleSection):
            if section.body.isAncestorOf(widget) and not section.toggle_button.isChecked():
                QTest.mouseClick(section.toggle_button, LEFT)
        QApplication.processEvents()
        assert widget.isVisible() and widget.isEnabled(), key
        return widget

    def click(self, key):
        widget = self.find_control(key)
        QTest.mouseClick(widget, LEFT, pos=QPointF(8, widget.height() / 2).toPoint())
        self.wait_until_idle()

    def type_text(self, key, text):
        field = self.find_control(key)
        field.selectAll()
        QTest.keyClicks(field, str(text))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.wait_until_idle()

    def select_option(self, key, value):
        combo = self.find_control(key)
        combo.showPopup()
        view = combo.view()
        view.setCurrentIndex(view.model().index(combo.values().index(value), 0))
        QTest.keyClick(view, Qt.Key.Key_Return)
        self.wait_until_idle()

    def press_keys(self, keys, widget=None):
        self.tab.activateWindow()
        # The offscreen platform does not restore the focus after a popup closes.
        process_events_until(lambda: QApplication.focusWindow() is self.tab.windowHandle())
        (widget or self.tab).setFocus()
        QTest.keySequence(widget or self.tab, keys)
        self.wait_until_idle()

    def drag(self, widget, *pixels, release=True, modifiers=NO_MODIFIER):
        send_mouse(widget, QEvent.Type.MouseButtonPress, pixels[0], modifiers)
        for pixel in pixels[1:]:
            send_mouse(widget, QEvent.Type.MouseMove, pixel, modifiers)
            self.wait_until_idle()
        if release:
            self.release(widget, pixels[-1])
        self.wait_until_idle()

    def release(self, widget, pixel):
        send_mouse(widget, QEvent.Type.MouseButtonRelease, pixel)
        self.wait_until_idle()

    def drag_on_plot(self, plot, *points, **options):
        """Drag through `points`, in plot coordinates. A single point is a click."""
        self.drag(plot, *plot.view_transform.to_pixels(np.array(points, dtype=float)), **options)

    def grab_image(self):
        return self.tab.panel_area.grab().toImage()

    def read_table_row(self, table, index):
        return dict(zip(table.headers, table.get_row(index), strict=True))
