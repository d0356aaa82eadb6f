"""Typesets an expression as nested boxes. Lengths are in pixels at a font size of `EM`.

A box's origin is on its left edge, at the height of a fraction bar.
"""

import re
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import NamedTuple

from PySide6.QtGui import QFont

from descentlab.app.widgets.expression import PRODUCT_OPERATORS, Node
from descentlab.app.widgets.text_width import TextMeasurer

EM = 20
CAPTION_TAG = "caption"
_AXIS_HEIGHT = 0.26  # Above the baseline, in units of the font size.
_SCRIPT_SIZE = 14
_ROW_HEIGHT = 1.12 * EM
_RUNS = re.compile(r"([₀-₉ⱼ]+(?:,[₀-₉ⱼ]+)?)|([⁰¹²³⁴-⁹⁽⁾]+)|([^₀-₉ⱼ⁰¹²³⁴-⁹⁽⁾]+)")


type FontStyle = tuple[int, bool]  # The pixel size, and whether it is italic.
type Children = Sequence[tuple[float, float, Box]]  # Each with its origin's x and y.
type Strokes = tuple[tuple[tuple[float, float], ...], ...]  # Polylines.


class Glyphs(NamedTuple):
    text: str
    style: FontStyle
    left: float
    baseline: float


@dataclass(slots=True, eq=False)
class Box:
    """Never modified, since cached boxes are shared. A frozen class is slower to create."""

    width: float
    ascent: float
    descent: float
    children: Children = ()
    content: Glyphs | Strokes | None = None
    tag: Hashable = None

    @property
    def height(self) -> float:
        return self.ascent + self.descent


def create_space(width: float) -> Box:
    return Box(width, 0, 0)


def combine_boxes(children: Children) -> Box:
    width = ascent = descent = 0.0
    for x, y, box in children:
        width = max(width, x + box.width)
        ascent, descent = max(ascent, box.ascent - y), max(descent, box.descent + y)
    return Box(width, ascent, descent, children)


def join_boxes(boxes: Iterable[Box]) -> Box:
    """Return `boxes` side by side, on one axis."""
    x = ascent = descent = 0.0
    children = []
    for box in boxes:
        children.append((x, 0.0, box))
        x += box.width
        ascent = box.ascent if box.ascent > ascent else ascent
        descent = box.descent if box.descent > descent else descent
    return Box(x, ascent, descent, children)


def layout_node(node: Node, size: int = EM, is_inline: bool = False) -> Box:
    """With `is_inline`, as inside a fraction or an exponent, a division keeps its slash."""
    if node.kind == "number":  # Not cached, since the next frame has other numbers.
        return _create_text_box(node.text, size, tag=node.tag)
    return _layout_tagged(node, size, is_inline)


@cache
def layout_operator(text: str, size: int = EM) -> Box:
    if not text:
        return create_space(0.06 * size)
    if text == ",":
        return _layout_text(", ", size)
    margin = size * (0.08 if text in PRODUCT_OPERATORS or size < EM else 0.24)
    return _layout_text(text, size, False, margin)


@lru_cache(maxsize=1024)
def _layout_tagged(node: Node, size: int, is_inline: bool) -> Box:
    box = _layout_untagged(node, size, is_inline)
    return box if node.tag is None else replace(box, tag=node.tag)


def _layout_row(node: Node, size: int, is_inline: bool) -> list[Box]:
    """Return the operands and operators of the infix `node`, with those of nested infix nodes."""
    boxes: list[Box] = []
    for child in node.children:
        if boxes:
            boxes.append(layout_operator(node.text, size))
        if child.kind == "infix" and child.tag is None and (is_inline or child.text != "/"):
            boxes += _layout_row(child, size, is_inline)
        else:
            boxes.append(layout_node(child, size, is_inline))
    return boxes


def _layout_untagged(node: Node, size: int, is_inline: bool) -> Box:
    def layout(child: Node) -> Box:
        return layout_node(child, size, is_inline)

    match node.kind, node.children:
        case "infix", (top, bottom) if node.text == "/" and not is_inline:
            return _layout_fraction(*(layout_node(_unwrap(x), size, True) for x in (top, bottom)))
        case "infix", _operands:
            return join_boxes(_layout_row(node, size, is_inline))
        case "prefix", (child,) if node.text == "√":
            return _layout_root(layout(_unwrap(child)))
        case "prefix", (child,):
            is_sum = node.text == "Σ"
            name = _layout_text(node.text, round(1.3 * size) if is_sum else size)
            return join_boxes([name, create_space(0.15 * size * is_sum), layout(child)])
        case "power", (base, exponent):
            box, script = layout(base), layout_node(_unwrap(exponent), _SCRIPT_SIZE, True)
            return combine_boxes([(0, 0, box), (box.width + 1, 0.2 * size - box.ascent, script)])
        case "group", (child,):
            return _layout_group(layout(child), node.text, size)
        case "matrix", columns:
            return _layout_brackets(join_boxes(map(layout, columns)), "[]")
        case "column", cells:
            return _layout_column([layout(cell) for cell in cells], node.text)
        case "caption", (child,):
            return _layout_caption(layout(child), node.text)
    return _layout_scripts(node.text, size, is_italic=node.kind == "symbol")


@cache
def get_font(style: FontStyle) -> QFont:
    size, is_italic = style
    font = QFont(["Times New Roman", "Liberation Serif", "Nimbus Roman"], italic=is_italic)
    # Upright text is mostly numbers, which are drawn faster unshaped and align without kerning.
    strategies = QFont.StyleStrategy
    strategy = strategies.PreferDefault if is_italic else strategies.PreferNoShaping
    font.setStyleHint(QFont.StyleHint.Serif, strategy)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # So that widths scale.
    font.setPixelSize(size)
    return font


@cache
def _get_measurer(style: FontStyle) -> TextMeasurer:
    return TextMeasurer(get_font(style))


def _create_text_box(
    text: str, size: int, is_italic: bool = False, margin: float = 0, tag: Hashable = None
) -> Box:
    glyphs = Glyphs(text, (size, is_italic), margin, _AXIS_HEIGHT * size)
    width = _get_measurer(glyphs.style).measure_width(text) + 2 * margin
    return Box(width, 0.52 * size, 0.52 * size, (), glyphs, tag)


_layout_text = lru_cache(maxsize=256)(_create_text_box)


def _layout_scripts(text: str, size: int, is_italic: bool) -> Box:
    """Set Unicode subscripts and superscripts as small digits, which every font has."""
    x, children = 0.0, []
    layer_left: float | None = None  # A unit's subscript is set below its layer's superscript.
    for subscript, superscript, plain in _RUNS.findall(text):
        if plain:
            y, box = 0.0, _layout_text(plain, size, is_italic)
        else:
            script = unicodedata.normalize("NFKC", subscript or superscript)
            y, box = size * (0.25 if subscript else -0.3), _layout_text(script, round(0.7 * size))
        left = layer_left if subscript and layer_left is not None else x
        layer_left = x if superscript.endswith("⁾") else None
        children.append((left, y - 0.08 * size * (layer_left is not None), box))
        x = max(x, left + box.width + (0.04 + 0.1 * (is_italic and plain.endswith("f"))) * size)
    return Box(x, (0.68 if "⁾" in text else 0.52) * size, 0.56 * size, children)


def _unwrap(node: Node) -> Node:
    return node.children[0] if node[:2] == ("group", "()") else node


def _layout_fraction(numerator: Box, denominator: Box) -> Box:
    width = max(numerator.width, denominator.width) + 8
    box = combine_boxes(
        [
            ((width - numerator.width) / 2, -numerator.descent - 2, numerator),
            ((width - denominator.width) / 2, denominator.ascent + 2, denominator),
        ]
    )
    return replace(box, width=width, content=(((2, 0), (width - 2, 0)),))


def _layout_root(content: Box) -> Box:
    top, bottom, width = -content.ascent - 1, content.descent - 2, content.width + 15
    radical = (1, 2), (3.5, 0.5), (7, bottom), (12, top), (width, top)
    return Box(width, 2 - top, content.descent, [(13.5, 0, content)], (radical,))


def _layout_group(content: Box, delimiters: str, size: int) -> Box:
    if delimiters in ("[]", "⌊⌋"):
        return _layout_brackets(content, delimiters)
    size = size if content.height < 1.7 * size else round(content.height)
    return join_boxes(
        [_layout_text(delimiters[0], size), content, _layout_text(delimiters[1], size)]
    )


def _layout_brackets(content: Box, delimiters: str) -> Box:
    top, bottom, width = -content.ascent, content.descent, content.width + 10
    sides = tuple(
        ((tip, top), (x, top), (x, bottom), (tip, bottom))[delimiters == "⌊⌋" :]
        for x, tip in ((2, 7), (width - 2, width - 7))
    )
    return Box(width, 1 - top, bottom + 1, [(5, 0, content)], sides)


def _layout_column(cells: list[Box], widest_text: str) -> Box:
    """Right-align `cells`, in at least the width of `widest_text` so that it rarely changes."""
    width = max(box.width for box in [*cells, _layout_text(widest_text, EM)]) + 8
    half_height = _ROW_HEIGHT * len(cells) / 2
    children = [
        (width - 4 - cell.width, (index + 0.5) * _ROW_HEIGHT - half_height, cell)
        for index, cell in enumerate(cells)
    ]
    return Box(width, half_height, half_height, children)


def _layout_caption(content: Box, text: str) -> Box:
    caption = _layout_text(text, _SCRIPT_SIZE + 1, tag=CAPTION_TAG)
    width = max(content.width, caption.width)
    return combine_boxes(
        [
            ((width - content.width) / 2, 0, content),
            ((width - caption.width) / 2, content.descent + caption.ascent - 1, caption),
        ]
    )
