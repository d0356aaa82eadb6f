"""A function's formula and its exact derivatives, typeset."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QGuiApplication, QKeyEvent, QKeySequence, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from descentlab.app.descent.arithmetic.equation_layout import wrap_parts
from descentlab.app.descent.arithmetic.equation_view import list_marks
from descentlab.app.descent.arithmetic.formula_nodes import (
    convert_expression,
    create_derivative_name,
    create_function_name,
)
from descentlab.app.descent.controllers.controller import DescentController
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.messages.i18n import _
from descentlab.app.plotting.expression_painter import Placement, draw_marks
from descentlab.app.widgets.controls import init_widget
from descentlab.app.widgets.expression import Node
from descentlab.app.widgets.expression_layout import (
    EM,
    Box,
    combine_boxes,
    create_space,
    join_boxes,
    layout_node,
    layout_operator,
)
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.formulas.formula import Formula
from descentlab.core.descent.formulas.notation import list_definitions

_MAX_FONT_PIXELS, _MARGIN = 26, 8
_LINE_GAP, _COLUMN_GAP, _INDENT = 0.3 * EM, 2 * EM, 1.5 * EM
_GRADIENT_TAG = HighlightTarget(term="gradient")


class FormulaView(QWidget):
    """Draws the equations at the largest size that fits, with line breaks between terms."""

    def __init__(self) -> None:
        super().__init__()
        self._formula: Formula | None = None
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)

    def set_formula(self, formula: Formula) -> None:
        if formula != self._formula:
            self._formula = formula
            self.setAccessibleDescription("\n".join(list_definitions(formula)))
            self.update()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QGuiApplication.clipboard().setText(self.accessibleDescription())
        else:
            event.ignore()

    def paintEvent(self, event: QPaintEvent) -> None:
        if self._formula is None:
            return
        equations = _layout_equations(self._formula)
        width, height = max(1, self.width() - 2 * _MARGIN), max(1, self.height() - 2)
        scale = _MAX_FONT_PIXELS * get_theme().scale / EM
        while True:
            box = _arrange_equations(equations, width / scale)
            if box.width * scale <= width and box.height * scale <= height:
                break
            scale *= 0.94
        left, top = (self.width() - box.width * scale) / 2, (self.height() - box.height * scale) / 2
        with QPainter(self) as painter:
            painter.fillRect(event.rect(), QColor(get_theme().surface))
            draw_marks(painter, Placement(left, top, scale), list_marks(box))


class FormulaPanel(Panel):
    def __init__(self, controller: DescentController) -> None:
        super().__init__("formula_panel", _("The function and its exact derivative"))
        self._controller = controller
        tooltip = _("Ctrl+C copies the formulas.")
        self.view = init_widget(FormulaView(), "formula_view", self.title, tooltip)
        self.set_body(self.view)
        self.subscribe(controller.snapshot_changed, self._show_snapshot)
        self._show_snapshot()

    def _show_snapshot(self) -> None:
        self.view.set_formula(self._controller.snapshot.comparison.current.function.formula)


def _layout_equations(formula: Formula) -> list[list[Box]]:
    """Return the function, then each derivative, as the pieces between which a line may break."""
    names = [create_function_name(formula)]
    names += [
        create_derivative_name(formula, index)._replace(tag=_GRADIENT_TAG)
        for index in range(len(formula.variables))
    ]
    equations = []
    for name, expression in zip(names, (formula.expression, *formula.gradient), strict=True):
        node, terms = convert_expression(expression), list[Box]()
        while node.kind == "infix" and node.text in ("+", "−"):
            terms.insert(0, _layout_term(node.text, node.children[1]))
            node = node.children[0]
        equations.append([join_boxes([layout_node(name), _layout_term("=", node)]), *terms])
    return equations


def _layout_term(operator: str, node: Node) -> Box:
    return join_boxes([layout_operator(operator), layout_node(node)])


def _arrange_equations(equations: list[list[Box]], max_width: float) -> Box:
    """Put the derivatives side by side if they fit, below the function."""
    function, *derivatives = equations
    joined = [join_boxes(pieces) for pieces in derivatives]
    pair = join_boxes([joined[0], create_space(_COLUMN_GAP), joined[-1]])
    if len(joined) == 2 and pair.width <= max_width:
        derivatives = [[pair]]
    children, bottom = [], 0.0
    for pieces in (function, *derivatives):
        for line in wrap_parts(pieces, _INDENT, max_width):
            children.append((0.0, bottom + line.ascent, line))
            bottom += line.height + _LINE_GAP
    return combine_boxes(children)
