"""Panels as PNG, SVG and PDF.

`widget` is one `Panel`, or an ancestor whose visible panels are drawn as they are laid out.
`canvas` gives that layout a physical size, which is otherwise its size on screen.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

from PySide6.QtCore import QBuffer, QMarginsF, QPoint, QRect, QSize, QSizeF, Qt
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetrics,
    QImage,
    QPageSize,
    QPaintDevice,
    QPainter,
    QPdfWriter,
    QPicture,
    QRegion,
    QTransform,
)
from PySide6.QtSvg import QSvgGenerator
from PySide6.QtWidgets import QScrollBar, QWidget

from descentlab.app import about
from descentlab.app.export.figure_options import (
    CM_PER_INCH,
    POINTS_PER_INCH,
    Canvas,
    compute_pixel_size,
)
from descentlab.app.export.image_layout import (
    PanelRects,
    expand_panels,
    get_panel_rects,
    has_hidden_content,
)
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.layer import get_raster_scale
from descentlab.app.widgets.controls import get_small_font
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.panel_header import PanelHeader
from descentlab.app.widgets.theme import get_theme
from descentlab.data.files import write_user_file

_SCREEN_DPI = 96
_HEADER_PADDING = 6
_TITLE_FLAGS = Qt.AlignmentFlag.AlignVCenter | Qt.TextFlag.TextWordWrap


def list_panels(widget: QWidget) -> list[Panel]:
    if isinstance(widget, Panel):
        return [widget]
    visible = [panel for panel in widget.findChildren(Panel) if panel.isVisibleTo(widget)]
    rects = get_panel_rects(widget, visible)
    return sorted(visible, key=lambda panel: (rects[panel].top(), rects[panel].left()))


def render_image(widget: QWidget, canvas: Canvas | None = None) -> QImage:
    with _compose_figure(widget, canvas) as figure:
        return figure.render(figure.compute_pixel_size())


def capture_frame(widget: QWidget, canvas: Canvas | None = None) -> QImage:
    """Render the panels without enlarging them, so that all frames have the same size."""
    figure = _create_frame(widget, canvas)
    return figure.render(figure.compute_pixel_size(is_animation=True))


def locate_panels(widget: QWidget, frame: QImage) -> PanelRects:
    """Return each panel's rectangle in `frame`, a result of `capture_frame`."""
    figure = _create_frame(widget, None)
    scale = frame.width() / figure.bounds.width()
    transform = QTransform.fromScale(scale, scale).translate(-figure.bounds.x(), -figure.bounds.y())
    return {panel: transform.mapRect(rect) & frame.rect() for panel, rect in figure.rects.items()}


def render_preview(
    widget: QWidget, canvas: Canvas, max_size: QSize, is_expanded: bool
) -> tuple[QImage, Canvas]:
    """Return an image within `max_size`, and the canvas that the exported file will have."""
    context = (
        _compose_figure(widget, canvas)
        if is_expanded
        else nullcontext(_create_frame(widget, canvas))
    )
    with context as figure:
        size = figure.bounds.size().scaled(max_size, Qt.AspectRatioMode.KeepAspectRatio)
        return figure.render(size.expandedTo(QSize(1, 1))), figure.canvas


def render_svg(widget: QWidget, canvas: Canvas | None = None) -> str:
    # Drawn directly from widgets, an SVG's clip regions are misplaced.
    recording, buffer = QPicture(), QBuffer()
    with _compose_figure(widget, canvas) as figure:
        figure.draw_on(recording)
    generator = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # Tiny SVG cannot clip.
    generator.setOutputDevice(buffer)
    generator.setResolution(recording.logicalDpiX())
    generator.setSize(figure.bounds.size())
    generator.setViewBox(QRect(QPoint(), figure.bounds.size()))
    generator.setTitle(figure.title)
    generator.setDescription(about.NAME)
    with QPainter(generator) as painter:
        recording.play(painter)
    # QSvgGenerator derives the size from an integer resolution, which also scales the fonts.
    size = (
        f'width="{10 * figure.canvas.width_cm:.5g}mm" height="{10 * figure.canvas.height_cm:.5g}mm"'
    )
    svg = bytes(buffer.data().data()).decode()
    svg = re.sub(r'(<[^<>]* font-family="[^"]*)', r"\1, sans-serif", svg)  # For other machines.
    return re.sub(r'(?<=<svg )width="[^"]*" height="[^"]*"', size, svg, count=1)


def render_pdf(widget: QWidget, canvas: Canvas | None = None) -> bytes:
    buffer = QBuffer()
    buffer.open(QBuffer.OpenModeFlag.WriteOnly)
    writer = QPdfWriter(buffer)
    writer.setResolution(_SCREEN_DPI)
    writer.setCreator(about.NAME)
    with _compose_figure(widget, canvas) as figure:
        inches = QSizeF(figure.canvas.width_cm, figure.canvas.height_cm) / CM_PER_INCH
        match_policy = QPageSize.SizeMatchPolicy.ExactMatch
        writer.setPageSize(
            QPageSize(inches * POINTS_PER_INCH, QPageSize.Unit.Point, "", match_policy)
        )
        writer.setPageMargins(QMarginsF())
        writer.setTitle(figure.title)
        figure.draw_on(writer, inches.width() * _SCREEN_DPI / figure.bounds.width())
    return bytes(buffer.data().data())


def create_image_writer(
    widget: QWidget, path: Path, canvas: Canvas | None = None
) -> Callable[[], None]:
    """Render on the UI thread, and return a function that writes the file from any thread."""
    content: QImage | bytes
    match path.suffix.lower():
        case ".svg":
            content = render_svg(widget, canvas).encode()
        case ".pdf":
            content = render_pdf(widget, canvas)
        case _:
            content = render_image(widget, canvas)

    def write_image() -> None:
        data = content if isinstance(content, bytes) else _encode_png(content)
        with write_user_file(path) as temporary_path:
            temporary_path.write_bytes(data)

    return write_image


def save_image(widget: QWidget, path: Path, canvas: Canvas | None = None) -> None:
    create_image_writer(widget, path, canvas)()


def _encode_png(image: QImage) -> bytes:
    buffer = QBuffer()
    if not image.save(buffer, "PNG"):  # type: ignore[call-overload]
        raise MemoryError
    return bytes(buffer.data().data())


@contextmanager
def _compose_figure(widget: QWidget, canvas: Canvas | None) -> Iterator[_Figure]:
    with expand_panels(widget, list_panels(widget)) as rects:
        yield _Figure(rects, canvas, frozenset(filter(has_hidden_content, rects)))


def _create_frame(widget: QWidget, canvas: Canvas | None) -> _Figure:
    rects = get_panel_rects(widget, list_panels(widget))
    return _Figure(rects, canvas, frozenset(filter(has_hidden_content, rects)))


@dataclass(frozen=True)
class _Figure:
    """Titles and contents, without the buttons in the panels' headers."""

    rects: PanelRects
    requested_canvas: Canvas | None
    truncated: frozenset[Panel]

    @property
    def bounds(self) -> QRect:
        return reduce(QRect.united, self.rects.values(), QRect())

    @property
    def title(self) -> str:
        return ", ".join(panel.accessibleName() for panel in self.rects)

    @property
    def canvas(self) -> Canvas:
        """The requested canvas, enlarged by any content that was scrolled out of view."""
        canvas = self.requested_canvas or Canvas(
            _SCREEN_DPI, _SCREEN_DPI, CM_PER_INCH, CM_PER_INCH, _SCREEN_DPI
        )
        return canvas.resize(self.bounds.width(), self.bounds.height())

    def compute_pixel_size(self, is_animation: bool = False) -> QSize:
        canvas = self.canvas
        return QSize(
            *compute_pixel_size(canvas.width_cm, canvas.height_cm, canvas.dpi, is_animation)
        )

    def render(self, size: QSize) -> QImage:
        image = QImage(size, QImage.Format.Format_RGB32)
        if image.isNull():
            raise MemoryError
        image.fill(QColor(get_theme().surface))
        self.draw_on(image, size.width() / self.bounds.width())
        image.setDotsPerMeterX(round(100 * size.width() / self.canvas.width_cm))
        image.setDotsPerMeterY(image.dotsPerMeterX())
        return image

    def draw_on(self, device: QPaintDevice, scale: float = 1.0) -> None:
        with QPainter(device) as painter:
            painter.scale(scale, scale)
            painter.fillRect(QRect(QPoint(), self.bounds.size()), QColor(get_theme().surface))
            for panel, rect in self.rects.items():
                painter.save()
                painter.translate(rect.topLeft() - self.bounds.topLeft())
                _draw_panel(painter, panel, panel in self.truncated)
                painter.restore()


def measure_header_height(panel: Panel) -> int:
    """Return the height of the wrapped title and the note, or 0 if there is neither."""
    note = _format_note(panel, has_hidden_content(panel))
    if not (panel.title or note):
        return 0
    rect = _get_title_rect(panel, note)
    metrics = QFontMetrics(_get_title_font(panel))
    return metrics.boundingRect(rect, _TITLE_FLAGS, panel.title or " ").height() + _HEADER_PADDING


def _format_note(panel: Panel, is_truncated: bool) -> str:
    return f"{_('Not all rows are shown.') if is_truncated else ''} {panel.export_note}".strip()


def _get_title_font(panel: Panel) -> QFont:
    font = panel.font()
    font.setBold(True)
    return font


def _get_title_rect(panel: Panel, note: str) -> QRect:
    note_width = QFontMetrics(get_small_font(panel.font())).horizontalAdvance(note)
    width = panel.width() - note_width - 4 * _HEADER_PADDING
    return QRect(_HEADER_PADDING, panel.header.y(), max(1, width), panel.header.height())


def _draw_panel(painter: QPainter, panel: Panel, is_truncated: bool) -> None:
    note = _format_note(panel, is_truncated)
    title_rect = _get_title_rect(panel, note)
    note_rect = QRect(
        title_rect.topLeft(), QPoint(panel.width() - _HEADER_PADDING, title_rect.bottom())
    )
    painter.setFont(get_small_font(panel.font()))
    painter.setPen(QColor(get_theme().muted))
    painter.drawText(note_rect, Qt.AlignmentFlag.AlignVCenter | Qt.AlignmentFlag.AlignRight, note)
    painter.setFont(_get_title_font(panel))
    painter.setPen(QColor(get_theme().text))
    painter.drawText(title_rect, _TITLE_FLAGS, panel.title)
    _draw_children(painter, panel)


def _draw_children(painter: QPainter, parent: QWidget) -> None:
    """Render each child separately, to omit the header's buttons and the scroll bars."""
    for child in parent.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
        is_drawn = not (child.isHidden() or child.isWindow() or child.size().isEmpty())
        if is_drawn and not isinstance(child, QScrollBar | PanelHeader):
            painter.save()
            painter.translate(child.pos())
            painter.setClipRect(child.rect(), Qt.ClipOperation.IntersectClip)
            has_scroll_bar = any(bar.isVisibleTo(child) for bar in child.findChildren(QScrollBar))
            if has_scroll_bar or get_raster_scale(painter) is None:
                QWidget.render(child, painter, QPoint(), QRegion(), QWidget.RenderFlag(0))
                _draw_children(painter, child)
            else:  # Each call of `render` visits every widget of the window.
                QWidget.render(child, painter, QPoint(), QRegion(), QWidget.RenderFlag.DrawChildren)
            painter.restore()
