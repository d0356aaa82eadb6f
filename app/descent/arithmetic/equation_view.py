"""Draws a step's equations at the largest size that fits, and links them to the highlight."""

import math
from collections.abc import Hashable, Iterator

from PySide6.QtCore import QEvent, QRectF, Qt, QTimer
from PySide6.QtGui import (
    QColor,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QShowEvent,
    QTransform,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QSizePolicy

from descentlab.app.descent.arithmetic.equation_layout import format_equations, layout_equations
from descentlab.app.descent.arithmetic.rule_equations import StepEquations
from descentlab.app.descent.arithmetic.step_equations import create_step_equations
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.messages.numbers import format_number
from descentlab.app.plotting.expression_painter import Mark, Placement, draw_marks
from descentlab.app.widgets.change_detector import ChangeDetector
from descentlab.app.widgets.expression_layout import CAPTION_TAG, EM, Box, create_space
from descentlab.app.widgets.numeric_table import get_highlight_color
from descentlab.app.widgets.text_width import mask_digits
from descentlab.app.widgets.theme import get_theme

_MIN_FONT_PIXELS, _UNWRAPPED_FONT_PIXELS, _MAX_FONT_PIXELS = 12, 15, 44
_MARGIN = 6
_MIN_LINE_COUNT = 12  # Limits the font, so that a short rule keeps some whitespace.
_TALL_HEIGHT = 480  # From this height on, the vectors show more weights.
_SHORT_VECTOR_LENGTH, _LONG_VECTOR_LENGTH = 3, 6
_WEIGHT_KEYS = {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}
_MAX_CACHED_TEMPLATES = 6  # The rate's slider alternates between a few widths.
_DESCRIPTION_INTERVAL_MS = 200  # A screen reader needs no update in every frame.


class EquationView(QAbstractScrollArea):
    """The details follow `weight_index`, which is the last weight that was highlighted."""

    def __init__(self, controller: DescentController) -> None:
        super().__init__()
        self._controller = controller
        self.weight_index, self._first_index = 1, 0
        self.font_pixels = self._template_pixels = _MAX_FONT_PIXELS
        self._placement = Placement(0, 0, 1)
        self._equations: StepEquations | None = None
        self._description_timer = QTimer(self, singleShot=True, interval=_DESCRIPTION_INTERVAL_MS)
        self._description_timer.timeout.connect(self._update_description)
        self._box = self._template_box = create_space(0)
        self._template_key: Hashable = None
        self._templates: dict[Hashable, tuple[int, Box]] = {}
        self._settings: Hashable = None
        self._config_detector, self._scroll_detector = ChangeDetector(), ChangeDetector()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.verticalScrollBar().setSingleStep(EM)
        self.viewport().setMouseTracking(True)
        self.viewport().setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        controller.snapshot_changed.connect(self._update_equations)
        controller.highlight.changed.connect(self._show_highlight)

    @property
    def text(self) -> str:
        """The equations as plain text, one on each line."""
        return format_equations(self._equations) if self._equations else ""

    @property
    def regions(self) -> list[tuple[QRectF, HighlightTarget]]:
        """Each target's rectangle in pixels."""
        left, top, scale = self._placement
        transform = QTransform(scale, 0, 0, scale, left, top)
        regions = _iterate_regions(self._box, 0, self._box.ascent)
        return [(transform.mapRect(rect), target) for rect, target in regions]

    def create_equations(self, weight_indices: range, is_template: bool) -> StepEquations:
        snapshot, row_index = self._controller.snapshot, self._controller.highlight.target.row_index
        index = self.weight_index
        if is_template:
            index, row_index = min(1, snapshot.parameter_count - 1), None
        return create_step_equations(snapshot, weight_indices, index, row_index, is_template)

    def get_content_key(self) -> Hashable:
        """Return what, besides the run, changes the equations enough to need another font size."""
        return None

    def select_weight(self, index: int) -> None:
        self._controller.highlight.set_target(HighlightTarget(weight_index=index))

    def showEvent(self, event: QShowEvent) -> None:
        self._update_equations()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._update_equations()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        targets = (target for rect, target in self.regions[::-1] if rect.contains(event.position()))
        self._controller.highlight.set_target(next(targets, HighlightTarget()))

    def leaveEvent(self, event: QEvent) -> None:
        self._controller.highlight.clear()

    def focusOutEvent(self, event: QEvent) -> None:
        self._controller.highlight.clear()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QGuiApplication.clipboard().setText(self.text)
        elif offset := _WEIGHT_KEYS.get(Qt.Key(event.key())):
            count = self._controller.snapshot.parameter_count
            self.select_weight((self.weight_index + offset) % count)
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        scale, viewport = self.font_pixels / EM, self.viewport()
        left = max(
            _MARGIN, (viewport.width() - scale * max(self._box.width, self._template_box.width)) / 2
        )
        top = (
            max(0, viewport.height() - scale * max(self._box.height, self._template_box.height)) / 2
        )
        placement = Placement(left, top - self.verticalScrollBar().value(), scale)
        self._placement, highlighted = placement, self._controller.highlight.target
        with QPainter(viewport) as painter:
            painter.fillRect(event.rect(), QColor(get_theme().surface))
            if highlighted != HighlightTarget():
                for rect, target in self.regions:
                    if highlighted.overlaps(target):
                        painter.fillRect(rect, get_highlight_color())
            draw_marks(painter, placement, list_marks(self._box))

    def _update_description(self) -> None:
        self.setAccessibleDescription(self.text)

    def _show_highlight(self) -> None:
        if (index := self._controller.highlight.target.weight_index) is not None:
            self.weight_index = index
        self._update_equations()

    def _update_equations(self) -> None:
        if not self.isVisible():
            return
        snapshot = self._controller.snapshot
        count, is_tall = snapshot.parameter_count, self.height() >= _TALL_HEIGHT
        length = min(count, _LONG_VECTOR_LENGTH if is_tall else _SHORT_VECTOR_LENGTH)
        index = self.weight_index = min(self.weight_index, count - 1)
        first = self._first_index = min(
            max(self._first_index, index - length + 1), index, count - length
        )
        equations = self.create_equations(range(first, first + length), is_template=False)
        self._equations = equations
        if not self._description_timer.isActive():
            self._description_timer.start()
        self._update_template(length)
        self.font_pixels, self._box = self._fit_equations(equations, self._template_pixels)
        overflow = self._box.height * self.font_pixels / EM - self.height()
        if self._scroll_detector.detect_change(self.height(), limit := max(0, math.ceil(overflow))):
            self.verticalScrollBar().setPageStep(self.height())
            self.verticalScrollBar().setRange(0, limit)
        self.viewport().update()

    def _update_template(self, vector_length: int) -> None:
        """Choose the font and the origin from placeholders, so that they do not follow the step."""
        snapshot, size = self._controller.snapshot, self.size()
        batch_size = snapshot.current.trace.risk_terms and len(snapshot.current.trace.terms.outputs)
        digits, count = snapshot.state.view.digit_count, snapshot.parameter_count
        if self._config_detector.detect_change(config := snapshot.run.config, digits):
            # Rates of one width share a template, so that their slider does not rebuild it.
            rate_text = mask_digits(format_number(config.learning_rate, digits))
            self._settings = tuple((config.get_values() | {"rate": rate_text}).values())
        key = (
            self._settings,
            snapshot.task or snapshot.run.objective,
            batch_size,
            digits,
            count,
            size.toTuple(),
            self.get_content_key(),
        )
        if key == self._template_key:
            return
        self._template_key = key
        if key not in self._templates:
            recent = list(self._templates.items())[1 - _MAX_CACHED_TEMPLATES :]
            self._templates = dict(recent) | {key: self._layout_template(vector_length)}
        self._template_pixels, self._template_box = self._templates[key]

    def _layout_template(self, vector_length: int) -> tuple[int, Box]:
        template = self.create_equations(range(vector_length), is_template=True)
        box = layout_equations(template, math.inf)
        unwrapped_pixels = EM * (self.width() - 2 * _MARGIN) / box.width
        pixels = min(unwrapped_pixels, self.height() / _MIN_LINE_COUNT, _MAX_FONT_PIXELS)
        pixels = max(pixels, _UNWRAPPED_FONT_PIXELS * get_theme().scale)
        return self._fit_equations(template, int(pixels))

    def _fit_equations(self, equations: StepEquations, max_pixels: int) -> tuple[int, Box]:
        """Return the largest font size that fits, and its layout. A small one may scroll."""
        for pixels in range(max_pixels, 0, -1):
            width = self.width() - 2 * _MARGIN
            if can_scroll := pixels <= _MIN_FONT_PIXELS:
                width -= self.verticalScrollBar().sizeHint().width()
            box = layout_equations(equations, width * EM / pixels)
            fits_height = can_scroll or box.height * pixels <= self.height() * EM
            if fits_height and box.width * pixels <= width * EM:
                break
        return pixels, box


def list_marks(root: Box) -> list[Mark]:
    """Return the glyphs and strokes in `root`, whose top left corner is at the origin."""
    theme = get_theme()
    marks: list[Mark] = []
    stack = [(0.0, root.ascent, theme.text, root.children)]
    while stack:
        left, top, parent_color, children = stack.pop()
        for x, y, box in children:
            color, tag = parent_color, box.tag
            if isinstance(tag, HighlightTarget):
                color = theme.get_term_color(tag.term) if tag.term else color
            elif tag == CAPTION_TAG:
                color = theme.muted
            if box.content:
                marks.append((left + x, top + y, color, box.content))
            if box.children:
                stack.append((left + x, top + y, color, box.children))
    return marks


def _iterate_regions(box: Box, x: float, y: float) -> Iterator[tuple[QRectF, HighlightTarget]]:
    """Yield each target in `box`, whose origin is at (`x`, `y`), before the targets inside it."""
    if isinstance(box.tag, HighlightTarget):
        yield QRectF(x - 2, y - box.ascent - 1, box.width + 4, box.height + 2), box.tag
    for offset_x, offset_y, child in box.children:
        yield from _iterate_regions(child, x + offset_x, y + offset_y)
