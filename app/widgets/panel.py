"""A titled frame around one plot or table: the unit that is maximized and exported."""

from collections.abc import Callable, Collection
from weakref import WeakMethod, ref

from PySide6.QtCore import QObject, QRectF, Qt, SignalInstance
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QVBoxLayout, QWidget

from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import fill_background
from descentlab.app.widgets.icons import create_icon
from descentlab.app.widgets.panel_header import PanelHeader
from descentlab.app.widgets.theme import get_theme


class PanelArea(QWidget):
    """The region that a maximized panel fills."""

    is_simulated = False  # Noted in exported images, which omit the sidebar.


class _Subscription(QObject):
    """Calls a method of its parent panel, at once if the panel is shown and otherwise later."""

    def __init__(self, panel: Panel, slot: Callable[[], None]) -> None:
        super().__init__(panel)
        # A reference cycle would retain a deleted panel's data.
        self._panel, self._slot = ref(panel), WeakMethod(slot)
        self.is_pending = False

    def notify(self) -> None:
        if (panel := self._panel()) is None:
            return
        self.is_pending = not (panel.isVisible() or panel.isVisibleTo(panel.window()))
        if not self.is_pending and (slot := self._slot()) is not None:
            slot()


class Panel(QWidget):
    """`add_tool` adds a control to the header, and `set_body` sets the content."""

    def __init__(self, key: str, title: str) -> None:
        super().__init__()
        self.key, self.title = key, title
        self.setObjectName(key)
        self.setAccessibleName(title)
        self.body: QWidget = self
        self._hidden_by_maximize: list[QWidget] = []
        self._subscriptions: list[_Subscription] = []
        self.header = PanelHeader(key, title)
        self.maximize_button = self.header.maximize_button
        self.maximize_button.toggled.connect(self._set_maximized)
        self.main_layout = QVBoxLayout(self)
        self.main_layout.setContentsMargins(3, 2, 3, 2)
        self.main_layout.setSpacing(0)
        self.main_layout.addWidget(self.header)

    @property
    def export_note(self) -> str:
        """The text beside the title in an exported image."""
        area = self.parentWidget()
        while area is not None and not isinstance(area, PanelArea):
            area = area.parentWidget()
        return _("Simulated data.") if area is not None and area.is_simulated else ""

    def set_title(self, title: str) -> None:
        if self.title:  # A figure may have removed it.
            self.title = title
        self.setAccessibleName(title)
        self.header.title_label.setText(title)

    def add_tool(self, widget: QWidget, control: str | None = None) -> None:
        """A lesson step shows `widget` only if it lists the key `control`, or if that is None.

        The tools added last are the first to move into the header's menu.
        """
        self.header.add_tool(widget, control)

    def restrict_controls(self, controls: Collection[str]) -> None:
        """Allow only what a lesson step with `controls` allows."""
        self.header.restrict_tools(controls)

    def set_outcome_visible(self, is_visible: bool) -> None:
        """Show or hide what states how the run ends, which would answer a lesson's question."""

    def subscribe(self, signal: SignalInstance, slot: Callable[[], None]) -> None:
        """Connect `signal` to the bound method `slot`, deferred while the panel is hidden."""
        self._subscriptions.append(_Subscription(self, slot))
        signal.connect(self._subscriptions[-1].notify)

    def showEvent(self, event: QShowEvent) -> None:
        for subscription in self._subscriptions:
            if subscription.is_pending:
                subscription.notify()

    def set_body(self, widget: QWidget, *notes: QWidget) -> None:
        self.body = widget
        fill_background(widget, get_theme().surface)
        self.main_layout.addWidget(widget, 1)
        for note in notes:
            fill_background(note, get_theme().surface)
            self.main_layout.addWidget(note)

    def set_plot(self, plot: QWidget, legend: QWidget, caption: QWidget | None = None) -> None:
        """Set the body to `plot`, with `legend` above it and `caption` below."""
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(0, 0, 0, 0)
        column.setSpacing(0)
        column.addWidget(legend)
        column.addWidget(plot, 1)
        if caption is not None:
            column.addWidget(caption)
        self.set_body(body)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(QColor(get_theme().border))
            painter.setBrush(QColor(get_theme().surface))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(0.5, 0.5, -0.5, -0.5), 5, 5)

    def _set_maximized(self, is_maximized: bool) -> None:
        self.maximize_button.setIcon(create_icon("restore" if is_maximized else "maximize"))
        while self._hidden_by_maximize:
            hidden = self._hidden_by_maximize.pop()
            if hidden.parentWidget() is not None:  # Otherwise it has been removed meanwhile.
                hidden.show()
        widget: QWidget = self
        while is_maximized and not isinstance(widget, PanelArea):
            parent = widget.parentWidget()
            if parent is None:
                break
            direct = Qt.FindChildOption.FindDirectChildrenOnly
            for sibling in parent.findChildren(QWidget, options=direct):
                has_panel = isinstance(sibling, Panel) or sibling.findChild(Panel) is not None
                is_page = isinstance(parent, QStackedWidget)  # It manages its pages' visibility.
                if sibling is not widget and has_panel and not (sibling.isHidden() or is_page):
                    sibling.hide()
                    self._hidden_by_maximize.append(sibling)
            widget = parent


def get_maximized_panels(view: QWidget) -> tuple[str, ...]:
    """Return the keys of the maximized panels in `view`."""
    return tuple(
        panel.key for panel in view.findChildren(Panel) if panel.maximize_button.isChecked()
    )


def set_maximized_panels(view: QWidget, keys: tuple[str, ...]) -> None:
    """Maximize the panels in `view` that `keys` names, one in each `PanelArea` at most."""
    for area in view.findChildren(PanelArea):
        panels = area.findChildren(Panel)
        for panel in panels:
            panel.maximize_button.setChecked(False)
        if selected := [panel for panel in panels if panel.key in keys]:
            selected[0].maximize_button.setChecked(True)
