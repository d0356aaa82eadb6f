"""The controls of a function without data: a list of named ones, and the formula's field."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QVBoxLayout, QWidget

from descentlab.app.descent.controllers.session import DescentSession
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.controls import ComboBox, create_label, get_small_font, init_widget
from descentlab.app.widgets.theme import get_theme
from descentlab.core.descent.formulas.errors import FormulaError
from descentlab.data.datasets.functions import NAMED_FUNCTIONS, find_function_key, get_formula_text
from descentlab.data.experiments.function_source import FunctionSource

_DEBOUNCE_MS = 400
_EXAMPLE_FORMULA = "x^4 - 3x^2 + x"


class FunctionEditor(QWidget):
    """A valid formula takes effect as it is typed. An invalid one leaves the last run on screen."""

    def __init__(self, session: DescentSession, is_horizontal: bool) -> None:
        super().__init__()
        self._session = session
        self._source: FunctionSource | None = None
        self._typed_formula = _EXAMPLE_FORMULA
        options = [(key, _(each.title)) for key, each in NAMED_FUNCTIONS.items()]
        self._combo = ComboBox([*options, (None, _("My own formula"))])
        init_widget(
            self._combo, "function", _("Function"), _("A classic test function, or your own.")
        )
        tooltip = _(
            "A function of one or two variables, such as x^2 + sin 3x or (w − 1)² + |b|."
            " It can use + − * / ^, e, pi, sqrt, exp, ln, sin, cos, tan, tanh, abs, max and min."
        )
        self._field = init_widget(QLineEdit(), "formula", _("Formula"), tooltip)
        self._error_label = create_label(color=get_theme().error, wrap=True)
        self._error_label.setObjectName("formula_error")
        self._error_label.setFont(get_small_font(self.font()))
        self._error_label.hide()
        layout = QVBoxLayout(self)
        if is_horizontal:
            layout.setDirection(QVBoxLayout.Direction.LeftToRight)
            self._combo.setMinimumWidth(self._combo.measure_width())
            self._field.setMinimumWidth(self.fontMetrics().horizontalAdvance("0" * 24))
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(3)
        for widget in (self._combo, self._field, self._error_label):
            layout.addWidget(widget)
        self._debounce_timer = QTimer(self, singleShot=True, interval=_DEBOUNCE_MS)
        self._debounce_timer.timeout.connect(self._apply_formula)
        self._combo.value_selected.connect(self._select_function)
        self._field.textEdited.connect(self._schedule_formula)
        self._field.returnPressed.connect(self._commit_formula)
        session.changed.connect(self._discard_outdated_edit)

    def show_source(self, source: FunctionSource) -> None:
        if source != self._source:
            self._source = source
            self._reset_field(source)

    def _reset_field(self, source: FunctionSource) -> None:
        self._debounce_timer.stop()
        self._error_label.hide()
        self._combo.set_value(find_function_key(source.text))
        self._field.setText(get_formula_text(source.text))
        self._field.setCursorPosition(0)

    def _discard_outdated_edit(self) -> None:
        if not isinstance(self._session.state.source, FunctionSource):
            self._debounce_timer.stop()
            self._source = None

    def _select_function(self, key: str | None) -> None:
        source = FunctionSource(key or self._typed_formula)
        self._reset_field(source)
        if source != self._source:
            self._session.set_source(source)
        if key is None:
            self._field.setFocus()
            self._field.selectAll()

    def _schedule_formula(self) -> None:
        self._debounce_timer.start()

    def _commit_formula(self) -> None:
        self._debounce_timer.stop()
        if error := self._apply_formula():
            # Qt counts UTF-16 code units, and a pasted 𝑥 has two.
            prefixes = (error.formula[:index] for index in (error.begin, error.end))
            begin, end = (len(text.encode("utf-16-le", "replace")) // 2 for text in prefixes)
            self._field.setSelection(begin, end - begin)

    def _apply_formula(self) -> FormulaError | None:
        text = self._field.text()
        try:
            source = FunctionSource(text)
        except FormulaError as error:
            self._error_label.setText(format_message(error))
            self._error_label.show()
            return error
        self._error_label.hide()
        if self._source is not None and text != get_formula_text(self._source.text):
            self._source, self._typed_formula = source, text  # First, so that the cursor stays.
            self._combo.set_value(find_function_key(text))
            self._session.edit_function(source)
        return None
