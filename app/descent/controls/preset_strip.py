"""A preset's published numbers, each above its live value at the playhead."""

from PySide6.QtWidgets import QGridLayout, QHBoxLayout, QVBoxLayout, QWidget

from descentlab.app.api.published_values import compute_live_values
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.messages.i18n import _
from descentlab.app.messages.presets import (
    format_like_published,
    format_published,
    format_published_label,
)
from descentlab.app.widgets.controls import create_tool_button, fill_background
from descentlab.app.widgets.single_line_label import SingleLineLabel
from descentlab.app.widgets.theme import get_theme
from descentlab.data.presets.catalog import PRESETS
from descentlab.data.presets.preset import Preset

_COLUMN_GAP = 8
_AGREEMENT_MARK = " ✓"


class PresetStrip(QWidget):
    """Hidden unless the state names a preset."""

    def __init__(self, controller: DescentController, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("preset_strip")
        self._controller = controller
        self._preset: Preset | None = None
        self.live_labels: list[SingleLineLabel] = []
        fill_background(self, get_theme().surface)
        self._title, self._description = (
            SingleLineLabel(bold=True),
            SingleLineLabel(True, line_count=2),
        )
        self._numbers = QWidget()
        button = create_tool_button("close_preset", "×", _("Hide the published numbers."))
        button.setAccessibleName(_("Hide the published numbers."))
        button.setAutoRaise(True)
        button.clicked.connect(lambda: controller.session.apply_settings({"preset": ""}))
        texts = QVBoxLayout()
        texts.setSpacing(0)
        texts.addWidget(self._title)
        texts.addWidget(self._description, 1)
        self._row = QHBoxLayout(self)
        self._row.setContentsMargins(0, 2, 2, 2)
        self._row.addLayout(texts, 1)
        self._row.addWidget(self._numbers)
        self._row.addWidget(button)
        controller.snapshot_changed.connect(self._show_snapshot)
        self._show_snapshot()

    def _show_snapshot(self) -> None:
        snapshot = self._controller.snapshot
        preset = PRESETS.get(snapshot.state.preset)
        self.setVisible(preset is not None)
        if preset is None:
            return
        if preset is not self._preset:
            self._create_labels(preset)
        weights, colors = [step.weights for step in snapshot.steps], get_theme()
        values = compute_live_values(preset, snapshot.comparison, weights)
        for label, live in zip(self.live_labels, values, strict=True):
            text = format_like_published(live.value, live.published) + _AGREEMENT_MARK * live.agrees
            label.setText(text, colors.success if live.agrees else colors.text)

    def _create_labels(self, preset: Preset) -> None:
        self._preset, self.live_labels, numbers = preset, [], QWidget()
        self._title.setText(f"{_(preset.course)}: {_(preset.title)}")
        self._description.setText(_(preset.description))
        grid = QGridLayout(numbers)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(0)
        columns = [("", _("Published"), _("Live"))]
        for published in preset.published:
            text = format_published(published)
            columns.append((format_published_label(published), text, f"−0{text}{_AGREEMENT_MARK}"))
        for column, texts in enumerate(columns):
            labels = [SingleLineLabel(muted=not (row and column)) for row in range(len(texts))]
            for row, (label, text) in enumerate(zip(labels, texts, strict=True)):
                label.setText(text)
                grid.addWidget(label, row, column)
            # Fixed, because the grid would give labels without a size hint equal widths.
            width = max(label.measure_width() for label in labels) + _COLUMN_GAP
            for label in labels:
                label.setFixedWidth(width)
            self.live_labels += labels[-1:] * bool(column)
        self._row.replaceWidget(self._numbers, numbers)
        self._numbers.deleteLater()
        self._numbers = numbers
