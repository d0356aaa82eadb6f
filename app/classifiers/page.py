"""The base class and the shared widgets of the tab's pages."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QHBoxLayout, QLabel, QSizePolicy, QVBoxLayout, QWidget

from descentlab.app.api.comparison_planning import get_focused_model
from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.export.image_layout import IS_CAPTION
from descentlab.app.export.redaction import redact_snapshot
from descentlab.app.messages.evaluation import get_model_name
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.legend import LegendItem
from descentlab.app.plotting.symbols import Symbol
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import ComboBox, create_label, get_small_font, init_widget
from descentlab.app.widgets.flow_layout import FlowLayout
from descentlab.app.widgets.panel import PanelArea
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.metrics import list_scored_classes
from descentlab.data.experiments import comparison_edits as edits
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot

SPACING = 6

_SERIES_INDICES = (0, 6, 2, 3, 5, 1, 4)  # Of the theme's series.


class Page(PanelArea):
    """Updates from the model only while visible, and again whenever it is shown."""

    inspection_kinds: tuple[TaskKind, ...] = ()

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__()
        self.model = model
        self.main_layout = QVBoxLayout(self)
        self.main_layout.setContentsMargins(0, SPACING, 0, 0)
        self.main_layout.setSpacing(SPACING)
        model.results_changed.connect(self.update_view)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        raise NotImplementedError

    def show_placeholder(self) -> None:
        """Update the page while there is no result yet."""

    def restrict_controls(self, controls: Collection[str]) -> None:
        """Disable the page's settings whose keys are not in `controls`."""

    def showEvent(self, event: QShowEvent) -> None:
        self.model.controller.request_inspections(*self.inspection_kinds)

    def update_view(self) -> None:
        if self.isVisible() and self.model.controller.snapshot is not None:
            self.show_snapshot(self.model.controller.snapshot)
            self.is_simulated = self.model.controller.snapshot.comparison.dataset.is_simulated
        elif self.isVisible():
            self.show_placeholder()

    @contextmanager
    def redact(self) -> Iterator[None]:
        """Show the redacted snapshot while a picture is rendered."""
        if self.model.controller.snapshot is not None:
            self.show_snapshot(redact_snapshot(self.model.controller.snapshot))
        try:
            yield
        finally:
            if self.model.controller.snapshot is not None:
                self.show_snapshot(self.model.controller.snapshot)

    def get_placeholder_text(self, kind: TaskKind = TaskKind.FIT, model: str | None = None) -> str:
        """Return the text that replaces the missing result of the task `kind` for `model`."""
        cancelled_tasks, busy = self.model.controller.cancelled_tasks, self.model.is_busy
        if (kind, model) in cancelled_tasks or (cancelled_tasks and not busy):
            return _("Cancelled")
        return _("No result") if self.model.error and not busy else _("Computing…")


class FocusComboBox(ComboBox):
    """Selects the model that the inspection pages show."""

    def __init__(self, model: ComparisonStore, key: str) -> None:
        super().__init__(min_chars=17)
        init_widget(self, key, _("Model"), _("The model to look at."))
        self._model = model
        self.value_selected.connect(self._set_focus)

    def _set_focus(self, focus: str) -> None:
        self._model.apply_edit(edits.set_focus, focus)

    def show_focus(self, snapshot: ComparisonSnapshot, focus: str) -> None:
        compared = snapshot.comparison.config.all_models
        self.set_options((model, get_model_name(model)) for model in compared)
        self.set_value(get_focused_model(snapshot.comparison.config, focus))


class ClassComboBox(ComboBox):
    """Selects one of several classes."""

    def __init__(self, key: str) -> None:
        super().__init__(min_chars=14)
        init_widget(self, key, _("Class"), _("The class to look at."))

    def show_classes(
        self, classes: Sequence[str], default: int, indices: Sequence[int] = ()
    ) -> None:
        """Offer the classes `indices`, or all. Select `default` if the options change."""
        indices = indices or list_scored_classes(len(classes))
        is_new = self.values() != list(indices)
        selected = default if is_new else self.value()
        self.set_options((index, classes[index]) for index in indices)
        self.set_value(selected if selected in indices else indices[0])


class ControlRow(QWidget):
    """Controls, each after a label with its name. They wrap if the page is too narrow."""

    def __init__(self, *controls: QWidget) -> None:
        super().__init__()
        self._containers = {control: QWidget() for control in controls}
        flow = FlowLayout(self)
        for control, container in self._containers.items():
            row = QHBoxLayout(container)
            row.setContentsMargins(6, 0, 0, 0)
            row.addWidget(create_label(control.accessibleName()))
            row.addWidget(control)
            flow.addWidget(container)

    def set_control_visible(self, control: QWidget, is_visible: bool) -> None:
        self._containers[control].setVisible(is_visible)


def get_model_color(model: str) -> str:
    colors = theme.get_theme()
    if ESTIMATORS[model].is_baseline:
        return colors.muted
    index = list(ESTIMATORS).index(model) - 1
    palette = [*(colors.series[each] for each in _SERIES_INDICES), colors.text]
    return palette[index % len(palette)]


def list_class_swatches(classes: Sequence[str]) -> list[LegendItem]:
    colors = theme.get_theme().classes
    return [(Symbol("square", colors[index]), name) for index, name in enumerate(classes)]


def create_paragraph(text: str = "", color: str | None = None) -> QLabel:
    """Return a word-wrapped label that never widens its panel."""
    label = create_label(text, color, wrap=True)
    policy = QSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
    policy.setHeightForWidth(True)
    label.setSizePolicy(policy)
    return label


def create_caption(text: str = "") -> QLabel:
    label = create_paragraph(text, theme.get_theme().muted)
    label.setFont(get_small_font(label.font()))
    label.setContentsMargins(6, 1, 6, 1)
    label.setProperty(IS_CAPTION, True)
    return label
