"""Drives lessons in the real window, by mouse and keyboard events only."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QCheckBox, QRadioButton, QWidget

from support.window import press_keys, wait_until

LEFT = Qt.MouseButton.LeftButton


class LessonDriver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def controller(self):
        return self.window.lessons.dock.controller

    @property
    def view(self):
        return self.window.get_view(self.window.workspace.tab)

    def find_visible(self, key):
        return [widget for widget in self.window.findChildren(QWidget, key) if widget.isVisible()]

    def find_control(self, key):
        wait_until(self.qtbot, lambda: self.find_visible(key))
        (widget,) = self.find_visible(key)
        assert widget.isEnabled()
        return widget

    def read_text(self, key):
        """Return a label's text, which for Markdown is its source."""
        texts = (widget.accessibleName() or widget.text() for widget in self.find_visible(key))
        return "".join(texts).replace("\u00a0", " ")

    def wait_until_idle(self):
        """Wait until the controller has checked the goals against current results."""
        wait_until(self.qtbot, lambda: not self.view.model.is_busy and self.view.get_metrics())
        self.controller.goal_values = None
        wait_until(self.qtbot, lambda: self.controller.goal_values)

    def click(self, key):
        widget = self.find_control(key)
        assert isinstance(widget, QAbstractButton)
        has_indicator = isinstance(widget, QCheckBox | QRadioButton)
        point = QPoint(6, widget.height() // 2) if has_indicator else widget.rect().center()
        QTest.mouseClick(widget, LEFT, pos=point)

    def press_keys(self, keys):
        press_keys(self.window, keys)

    def type_text(self, key, text):
        field = self.find_control(key)
        QTest.mouseClick(field, LEFT)
        QTest.keySequence(field, "Ctrl+A")
        QTest.keyClicks(field, str(text))
        QTest.keyClick(field, Qt.Key.Key_Return)

    def type_start(self, *weights):
        for index, weight in enumerate(weights):
            self.type_text(f"start_{index}", weight)

    def select_option(self, key, value):
        combo = self.find_control(key)
        offset = combo.values().index(value) - combo.currentIndex()
        for _step in range(abs(offset)):
            QTest.keyClick(combo, Qt.Key.Key_Down if offset > 0 else Qt.Key.Key_Up)

    def drag(self, key, *points):
        """Drag through `points`, given in the plot's data coordinates."""
        plot = self.find_control(key)
        pixels = plot.view_transform.to_pixels(np.array(points, dtype=float)).round().astype(int)
        first, *remaining = (QPoint(*pixel) for pixel in pixels.tolist())
        QTest.mousePress(plot.viewport(), LEFT, pos=first)
        for pixel in remaining:
            QTest.mouseMove(plot.viewport(), pixel)
        QTest.mouseRelease(plot.viewport(), LEFT, pos=[first, *remaining][-1])

    def click_across(self, plot):
        """Make short drags along the plot's vertical center line, which cross any boundary."""
        viewport = plot.viewport()
        for y in range(10, viewport.height(), viewport.height() // 20):
            point = QPoint(viewport.width() // 2, y)
            QTest.mousePress(viewport, LEFT, pos=point)
            QTest.mouseMove(viewport, point + QPoint(5, 5))
            QTest.mouseRelease(viewport, LEFT, pos=point + QPoint(5, 5))

    def open_page(self, key):
        bar = self.find_control("compare_page_bar")
        position = self.view.tab_widget.indexOf(self.view.pages[key])
        QTest.mouseClick(bar, LEFT, pos=bar.tabRect(position).center())

    def submit_answer(self, answer):
        if self.find_visible("lesson_number"):
            self.type_text("lesson_number", answer)
        else:
            self.click(f"lesson_choice_{answer}")
            self.click("lesson_answer")

    def start_lesson(self, number):
        if self.find_visible("lessons"):
            self.click("lessons")
        self.click(f"lesson_{number}")
        self.wait_until_idle()

    @property
    def can_continue(self):
        return self.find_control("lesson_next").text() != "Skip"
