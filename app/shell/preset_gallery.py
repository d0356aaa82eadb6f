"""The gallery of textbook presets."""

from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, QRect, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QAbstractButton, QDialog, QVBoxLayout, QWidget

from descentlab.app.api.preset_thumbnails import BAND_COUNT, Thumbnail, compute_thumbnail
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.colors import get_loss_colormap, to_colormap_index, to_qimage
from descentlab.app.plotting.drawing import DASHED, create_pen, draw_line, with_alpha
from descentlab.app.plotting.symbols import CLASS_SHAPES, Symbol, draw_symbols
from descentlab.app.plotting.view_transform import ViewTransform
from descentlab.app.runtime.executor import LatestTaskExecutor
from descentlab.app.shell.files import FileController
from descentlab.app.shell.workspace import Workspace
from descentlab.app.tables.loader import get_file_filter
from descentlab.app.widgets.controls import create_label, get_small_font, init_widget
from descentlab.app.widgets.flow_layout import FlowLayout
from descentlab.app.widgets.scroll_area import VerticalScrollArea
from descentlab.app.widgets.theme import get_theme
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState, TableData
from descentlab.data.presets.catalog import PRESETS
from descentlab.data.presets.preset import Preset

_PICTURE_SIZE = QSize(168, 96)
_DIALOG_SIZE = QSize(975, 660)
_CENTERED = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap


class PresetCard(QAbstractButton):
    def __init__(self, preset: Preset) -> None:
        super().__init__()
        init_widget(self, f"preset_{preset.key}", _(preset.title), _(preset.description))
        self.preset = preset
        self.thumbnail: Thumbnail | None = None
        self._picture = QRect(QPoint(2, 2), _PICTURE_SIZE * get_theme().scale)
        self.setAttribute(Qt.WidgetAttribute.WA_Hover)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.setFixedSize(self.sizeHint())

    def sizeHint(self) -> QSize:
        return self._picture.size() + QSize(4, 8 + 2 * self.fontMetrics().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        colors, picture = get_theme(), self._picture
        with QPainter(self) as painter:
            painter.setRenderHints(
                QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
            )
            caption = self.rect().adjusted(2, picture.bottom() + 4, -2, 0)
            painter.setPen(QColor(colors.text))
            painter.drawText(caption, Qt.TextFlag.TextWordWrap, self.accessibleName())
            painter.fillRect(picture, QColor(colors.surface))
            if self.thumbnail is not None:
                painter.setClipRect(picture)
                _draw_thumbnail(painter, picture, self.thumbnail)
                painter.setClipping(False)
            elif file := self.preset.user_file:
                painter.setFont(get_small_font(self.font()))
                painter.setPen(QColor(colors.muted))
                text = _("Opens your copy of {file}").format(file=file.name)
                painter.drawText(picture.adjusted(16, 0, -16, 0), _CENTERED, text)
            pen = create_pen(colors.border, 1, DASHED) if self.preset.user_file else None
            is_active = self.underMouse() or self.hasFocus()
            painter.setPen(
                create_pen(colors.accent, 2) if is_active else pen or QColor(colors.border)
            )
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(QRectF(picture))


def _draw_thumbnail(painter: QPainter, rect: QRect, thumbnail: Thumbnail) -> None:
    colors = get_theme()
    transform = ViewTransform(rect.left(), rect.top(), rect.width(), rect.height(), (0, 1, 0, 1))
    if thumbnail.band_grid is not None:
        indices = to_colormap_index(thumbnail.band_grid[::-1] / (BAND_COUNT - 1))
        painter.drawImage(rect, to_qimage(get_loss_colormap(colors)[indices]))
    if thumbnail.class_grid is not None:
        palette = np.array([with_alpha(each, 1).rgba() for each in colors.classes], np.uint32)
        painter.setOpacity(0.22)
        painter.drawImage(rect, to_qimage(palette[thumbnail.class_grid[::-1]]))
        painter.setOpacity(1)
    pixels, classes = transform.to_pixels(thumbnail.points), thumbnail.point_classes
    radius = 1.8 if len(pixels) > 30 else 2.6
    if classes is None:
        draw_symbols(painter, Symbol("circle", colors.negative, radius), pixels)
    for index in () if classes is None else np.unique(classes):
        symbol = Symbol(CLASS_SHAPES[index], colors.classes[index], radius)
        draw_symbols(painter, symbol, pixels[classes == index])
    for color, line in list(zip(colors.series, thumbnail.lines, strict=False))[::-1]:
        line_pixels = transform.to_pixels(line)
        draw_line(painter, transform, line_pixels, create_pen(color, 1.5))
        if thumbnail.band_grid is not None:
            draw_symbols(painter, Symbol("circle", color, 3, is_hollow=True), line_pixels[:1])


class PresetGallery(QDialog):
    def __init__(self, parent: QWidget, workspace: Workspace, files: FileController) -> None:
        super().__init__(parent)
        self.setWindowTitle(_("Textbook presets"))
        self._workspace, self._files = workspace, files
        self.cards = [PresetCard(preset) for preset in PRESETS.values()]
        content = QWidget()
        column = QVBoxLayout(content)
        for course, cards in groupby(self.cards, lambda card: card.preset.course):
            column.addWidget(heading := create_label(_(course)))
            heading.setStyleSheet("font-weight: bold")
            column.addWidget(group := QWidget())
            row = FlowLayout(group)
            for card in cards:
                row.addWidget(card)
                card.clicked.connect(partial(self._select_preset, card.preset))
        column.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(VerticalScrollArea(content))
        self.resize((_DIALOG_SIZE * get_theme().scale).boundedTo(parent.size() * 0.95))
        self.executor = LatestTaskExecutor(self)
        self.finished.connect(self.executor.cancel)
        self._request_thumbnail()

    def _request_thumbnail(self) -> None:
        missing = (card for card in self.cards if not (card.thumbnail or card.preset.user_file))
        if (card := next(missing, None)) is not None:
            task = partial(compute_thumbnail, card.preset)
            self.executor.submit(task, partial(self._show_thumbnail, card))

    def _show_thumbnail(self, card: PresetCard, thumbnail: Thumbnail) -> None:
        card.thumbnail = thumbnail
        card.update()
        self._request_thumbnail()

    def _select_preset(self, preset: Preset) -> None:
        load = partial(_load_preset, self._workspace, self._files, preset)
        self.accept()
        if file := preset.user_file:
            title = _("Open your copy of {file}").format(file=file.name)
            self._files.chooser.ask_open_path([get_file_filter()], load, title)
        else:
            load(None)


def _load_preset(
    workspace: Workspace, files: FileController, preset: Preset, path: Path | None
) -> None:
    """Show `preset` as one undoable edit. `path` is the user's copy of its table."""

    def create_state(_progress: Progress) -> DescentState:
        if path is None:
            return preset.create_state()
        from descentlab.data.readers import read_table

        return preset.create_state(read_table(path))

    def show_state(state: DescentState) -> None:
        workspace.user_models_requested.emit()
        workspace.warning_posted.emit("")
        workspace.descent.restore_state(state)
        if isinstance(state.source, TableData) and state.source.table.apgar:
            workspace.classifiers.set_table(state.source.table)
        workspace.show_tab("descent")

    files.read_runner.run(
        _("Reading {name}…").format(name=path.name if path else _(preset.title)),
        create_state,
        show_state,
        lambda error: workspace.warning_posted.emit(format_message(error)),
    )
