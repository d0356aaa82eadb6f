"""Asks for a figure's panel, size, parts and format, and previews it."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager

from PySide6.QtCore import QSize, Qt, QTimer, Signal
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import (
    QDialog,
    QDialogButtonBox,
    QFormLayout,
    QGridLayout,
    QHBoxLayout,
    QLabel,
    QWidget,
)

from descentlab.app.export import images
from descentlab.app.export.figure_options import (
    DPI_BOUNDS,
    LENGTH_BOUNDS_CM,
    PAGE_SIZES,
    Canvas,
    FigureOptions,
    PageSize,
    compute_pixel_size,
)
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.widgets.controls import (
    ComboBox,
    NumberField,
    create_check_box,
    create_label,
    init_widget,
)
from descentlab.core.errors import OutOfRangeError

FigureOpener = Callable[[FigureOptions], AbstractContextManager[tuple[QWidget, Canvas]]]

_PREVIEW_SIZE = QSize(640, 420)
_DEBOUNCE_MS = 120
_CUSTOM = "custom"
_DPI_CHOICES = (96, 150, 300, 600, DPI_BOUNDS[1])


class FigureDialog(QDialog):
    save_requested = Signal(object, str)  # The `FigureOptions`, and the file's suffix.
    copy_requested = Signal(object)

    def __init__(
        self,
        parent: QWidget,
        open_figure: FigureOpener,
        panel_titles: Mapping[str, str],
        formats: Mapping[str, str],
        options: FigureOptions,
    ) -> None:
        """`panel_titles` is keyed by panel key, and `formats` by suffix."""
        super().__init__(parent)
        self.setWindowTitle(_("Export a figure"))
        self._open_figure = open_figure
        self.canvas: Canvas | None = None  # Of the preview. None while it is outdated.
        self._timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._timer.timeout.connect(self._update_preview)
        self._form = QFormLayout()
        self._form.setHorizontalSpacing(10)
        self._add_controls(panel_titles, formats)
        self.preview = QLabel(alignment=Qt.AlignmentFlag.AlignCenter)
        self.preview.setAccessibleName(_("Preview"))
        self.preview.setFixedSize(_PREVIEW_SIZE)
        self.summary = create_label(wrap=True)
        self.summary.setAlignment(Qt.AlignmentFlag.AlignCenter)
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        self.save_button = buttons.addButton(_("Save…"), QDialogButtonBox.ButtonRole.AcceptRole)
        self.copy_button = buttons.addButton(
            _("Copy to the clipboard"), QDialogButtonBox.ButtonRole.ActionRole
        )
        buttons.accepted.connect(self._request_save)
        buttons.rejected.connect(self.reject)
        self.copy_button.clicked.connect(self._request_copy)
        grid = QGridLayout(self)
        grid.setHorizontalSpacing(16)
        grid.addLayout(self._form, 0, 0)
        grid.addWidget(self.preview, 0, 1)
        grid.addWidget(self.summary, 1, 1)
        grid.addWidget(buttons, 2, 0, 1, 2)
        self.save_button.setDefault(True)
        self._show_options(options, panel_titles)

    def get_options(self) -> FigureOptions:
        size = PAGE_SIZES.get(self.size_choice.value()) or PageSize(
            self.width_field.value(), self.height_field.value()
        )
        parts = frozenset(part for part, box in self.part_boxes.items() if box.isChecked())
        return FigureOptions(self.panel_choice.value(), size, self.dpi_choice.value(), parts)

    def done(self, result: int) -> None:
        self._timer.stop()
        super().done(result)

    def _add_controls(self, panel_titles: Mapping[str, str], formats: Mapping[str, str]) -> None:
        panels = [(None, _("All panels")), *panel_titles.items()]
        self.panel_choice = self._add_choice("panel", _("Panel"), panels)
        sizes: list[tuple[object, str]] = [
            ("slide", _("Slide (16:9)")),
            ("page", _("Page width (17.5 cm)")),
            ("column", _("Column (8.5 cm)")),
            (_CUSTOM, _("Other size")),
        ]
        self.size_choice = self._add_choice("size", _("Size"), sizes)
        self.width_field, self.height_field = (
            init_widget(NumberField(*LENGTH_BOUNDS_CM), f"figure_{key}", name, name)
            for key, name in (("width", _("Width in cm")), ("height", _("Height in cm")))
        )
        self._length_row = QHBoxLayout()
        for field, suffix in ((self.width_field, "×"), (self.height_field, "cm")):
            field.edited.connect(self._request_preview)
            self._length_row.addWidget(field)
            self._length_row.addWidget(create_label(suffix))
        self._form.addRow("", self._length_row)
        self.format_choice = self._add_choice("format", _("Format"), [*formats.items()])
        resolutions = [(None, _("Automatic")), *((dpi, f"{dpi} dpi") for dpi in _DPI_CHOICES)]
        self.dpi_choice = self._add_choice("dpi", _("Resolution"), resolutions)
        self.part_boxes = {
            part: create_check_box(f"figure_{part}", name, tooltip)
            for part, name, tooltip in (
                ("title", _("Title"), _("Show each panel's title.")),
                ("caption", _("Caption"), _("Show the text below each plot.")),
                ("cursor", _("Cursor"), _("Show the playhead's line on the loss curve.")),
            )
        }
        for box in self.part_boxes.values():
            box.clicked.connect(self._request_preview)
            self._form.addRow("", box)

    def _add_choice(self, key: str, name: str, options: Iterable[tuple[object, str]]) -> ComboBox:
        choice = init_widget(ComboBox(options), f"figure_{key}", name, name)
        choice.setSizeAdjustPolicy(ComboBox.SizeAdjustPolicy.AdjustToContents)
        choice.value_selected.connect(self._request_preview)
        self._form.addRow(name, choice)
        return choice

    def _show_options(self, options: FigureOptions, panel_titles: Mapping[str, str]) -> None:
        self.panel_choice.set_value(
            options.panel_key if options.panel_key in panel_titles else None
        )
        names = (name for name, size in PAGE_SIZES.items() if size == options.size)
        self.size_choice.set_value(next(names, _CUSTOM))
        self.width_field.set_value(round(options.size.width_cm, 2))
        self.height_field.set_value(options.size.height_cm)
        self.dpi_choice.set_value(options.dpi)
        for part, box in self.part_boxes.items():
            box.setChecked(part in options.parts)
        self._request_preview()

    def _request_preview(self) -> None:
        suffix = self.format_choice.value()
        self._form.setRowVisible(self._length_row, self.size_choice.value() == _CUSTOM)
        self._form.setRowVisible(self.dpi_choice, suffix in (".png", ".gif"))
        self.copy_button.setVisible(suffix == ".png")
        self.canvas = None
        self._timer.start()

    def _update_preview(self) -> None:
        ratio, suffix = self.devicePixelRatioF(), self.format_choice.value()
        with self._open_figure(self.get_options()) as (widget, canvas):
            image, canvas = images.render_preview(
                widget, canvas, _PREVIEW_SIZE * ratio, suffix != ".gif"
            )
        image.setDevicePixelRatio(ratio)
        self.preview.setPixmap(QPixmap.fromImage(image))
        try:
            text, is_valid = _describe_canvas(canvas, suffix), True
        except OutOfRangeError as error:
            text, is_valid = format_message(error), False
        self.summary.setText(text)
        self.save_button.setEnabled(is_valid)
        self.copy_button.setEnabled(is_valid)
        self.canvas = canvas

    def _request_save(self) -> None:
        options, suffix = self.get_options(), self.format_choice.value()
        self.accept()
        self.save_requested.emit(options, suffix)

    def _request_copy(self) -> None:
        self._timer.stop()
        self.copy_requested.emit(self.get_options())
        self.accept()


def _describe_canvas(canvas: Canvas, suffix: str) -> str:
    text = _("{width} × {height} cm, text of {points} pt").format(
        width=format_number(round(canvas.width_cm, 1)),
        height=format_number(round(canvas.height_cm, 1)),
        points=round(canvas.font_points),
    )
    if suffix in (".svg", ".pdf"):
        return text
    width, height = compute_pixel_size(
        canvas.width_cm, canvas.height_cm, canvas.dpi, suffix == ".gif"
    )
    return f"{text}, " + _("{width} × {height} pixels").format(width=width, height=height)
