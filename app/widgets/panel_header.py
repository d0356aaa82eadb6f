"""A panel's title and tools. Tools that do not fit beside the title move into a menu."""

from collections.abc import Collection
from dataclasses import dataclass

from PySide6.QtCore import QEvent, QPoint, QSize, Qt
from PySide6.QtGui import QFocusEvent
from PySide6.QtWidgets import (
    QHBoxLayout,
    QMenu,
    QSizePolicy,
    QToolButton,
    QVBoxLayout,
    QWidget,
    QWidgetAction,
)

from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import create_icon_button
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.app.widgets.theme import get_theme

_SPACING = 3
_HEIGHT = 22


@dataclass
class _Tool:
    """The header shows, hides and moves `container`, so that the panel can do so with `widget`."""

    widget: QWidget
    container: QWidget
    control: str | None
    is_allowed: bool = True

    @property
    def is_shown(self) -> bool:
        return self.is_allowed and not self.widget.isHidden()


class _OverflowArea(QWidget):
    """Lets the Tab key visit each tool, where a QMenu would go on to its next action."""

    def __init__(self) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)

    def focusInEvent(self, event: QFocusEvent) -> None:
        if tools := self._list_focusable_tools():
            tools[0].setFocus(event.reason())

    def focusNextPrevChild(self, is_next: bool) -> bool:
        tools, focused = self._list_focusable_tools(), self.focusWidget()
        index = tools.index(focused) + (1 if is_next else -1) if focused in tools else -1
        if not 0 <= index < len(tools):
            return super().focusNextPrevChild(is_next)
        tools[index].setFocus(Qt.FocusReason.TabFocusReason)
        return True

    def _list_focusable_tools(self) -> list[QWidget]:
        tools = [
            widget
            for widget in self.findChildren(QWidget)
            if widget.isVisible() and widget.isEnabled()
            if widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        ]
        return sorted(tools, key=lambda tool: tool.mapTo(self, QPoint()).y())


class PanelHeader(QWidget):
    def __init__(self, key: str, title: str) -> None:
        super().__init__()
        self._tools: list[_Tool] = []
        self._is_menu_required = False
        self.title_label = SingleLineLabel(bold=True, line_count=2, small=False)
        self.title_label.setText(title)
        self.maximize_button = create_icon_button(
            f"{key}_maximize",
            "maximize",
            _("Maximize {panel}").format(panel=title),
            _("Fill the tab with this panel, or put it back."),
        )
        self.maximize_button.setCheckable(True)
        name = _("Options of {panel}").format(panel=title)
        self.menu_button = create_icon_button(f"{key}_menu", "more", name, name)
        self.menu = QMenu(self.menu_button)
        self.menu_button.clicked.connect(self._show_menu)
        overflow = _OverflowArea()
        self._overflow_layout = QVBoxLayout(overflow)
        self._overflow_layout.setContentsMargins(8, 4, 8, 4)
        self._overflow_action = QWidgetAction(self.menu)
        self._overflow_action.setDefaultWidget(overflow)
        self.menu.addAction(self._overflow_action)

        self._height = round(_HEIGHT * get_theme().scale ** 0.6)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 0, 0, 0)
        self._row.setSpacing(_SPACING)
        self._row.addWidget(self.title_label, 1)
        for button in (self.maximize_button, self.menu_button):
            button.setIconSize(QSize(14, 14) * get_theme().scale)
            button.setFixedSize(self._height - 2, self._height)
            self._row.addWidget(button)
        # Ignored, or the tools would set the panel's minimum width and never overflow.
        policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        policy.setHeightForWidth(True)
        self.setSizePolicy(policy)
        longest_word = max(map(self.title_label.fontMetrics().horizontalAdvance, title.split(" ")))
        self.setMinimumWidth(longest_word + 3 * self._height)

    def add_tool(self, widget: QWidget, control: str | None, index: int | None = None) -> None:
        container = QWidget()
        layout = QHBoxLayout(container)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(widget)
        widget.setMaximumHeight(self._height)
        if isinstance(widget, QToolButton) and widget.menu() is None:
            widget.clicked.connect(self.menu.close)
        index = len(self._tools) if index is None else index
        row_index = 1 + sum(tool.container.parentWidget() is self for tool in self._tools[:index])
        self._tools.insert(index, _Tool(widget, container, control))
        self._row.insertWidget(row_index, container)

    def set_menu_required(self, is_required: bool) -> None:
        """If `is_required`, show the menu button even while every tool fits."""
        self._is_menu_required = is_required
        self._row.invalidate()

    def restrict_tools(self, controls: Collection[str]) -> None:
        """Hide each tool whose control key is not in `controls`."""
        for tool in self._tools:
            tool.is_allowed = tool.control is None or tool.control in controls
            tool.container.setEnabled(tool.is_allowed)
        self._distribute_tools()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Resize, QEvent.Type.LayoutRequest, QEvent.Type.Show):
            self._distribute_tools()
        return super().event(event)

    def _distribute_tools(self) -> None:
        """Keep the longest prefix of the tools that fits, and move the others into the menu."""
        shown = [tool for tool in self._tools if tool.is_shown]
        widths = [tool.container.sizeHint().width() + _SPACING for tool in shown]
        button_width = self.menu_button.width() + _SPACING
        free_width = self.width() - self.title_label.measure_width() - button_width
        # The empty container of a hidden tool stays in the row.
        free_width -= _SPACING * (sum(tool.is_allowed for tool in self._tools) - len(shown))
        has_menu = self._is_menu_required or sum(widths) > max(0, free_width)
        free_width -= button_width * has_menu
        overflowing = []
        while widths and sum(widths) > free_width:
            widths.pop()
            overflowing.append(shown.pop())
        row_index, menu_index = 1, 0
        for tool in self._tools:
            if tool in overflowing:
                if tool.container.parentWidget() is self:
                    self._overflow_layout.insertWidget(menu_index, tool.container)
                menu_index += 1
            else:
                if tool.container.parentWidget() is not self:
                    self._row.insertWidget(row_index, tool.container)
                row_index += 1
            # An empty container stays visible, or its widget's `show` would request no layout.
            tool.container.setVisible(tool.is_allowed)
        self._overflow_action.setVisible(bool(overflowing))
        self.menu_button.setVisible(has_menu)

    def _show_menu(self) -> None:
        # QMenu caches the size of a widget action until the action changes.
        self._overflow_action.setVisible(not self._overflow_action.isVisible())
        self._overflow_action.setVisible(not self._overflow_action.isVisible())
        self.menu.popup(self.menu_button.mapToGlobal(self.menu_button.rect().bottomLeft()))
