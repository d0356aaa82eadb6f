"""The sidebar's rows for choosing the data and its columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QVBoxLayout, QWidget

from descentlab.app.descent.controls.form import Form
from descentlab.app.messages.i18n import _
from descentlab.app.messages.table_names import get_source_title, translate_name
from descentlab.app.tables.target_selector import TargetSelector
from descentlab.app.widgets.controls import (
    ComboBox,
    create_check_box,
    create_tool_button,
    init_widget,
)
from descentlab.core.dataset import Dataset
from descentlab.core.errors import DescentLabError
from descentlab.core.hyperparameters import SettingValues
from descentlab.data.datasets import painting
from descentlab.data.datasets.builtin import BUILTINS
from descentlab.data.datasets.generators import GENERATORS
from descentlab.data.experiments.descent_edits import plot_feature, replace_target, use_all_features
from descentlab.data.experiments.descent_state import (
    DataSource,
    DescentState,
    GeneratedData,
    PaintedData,
    TableData,
)
from descentlab.data.experiments.function_source import FunctionSource
from descentlab.data.selection import list_numeric_features
from descentlab.data.table import Table

CANVAS, FUNCTION, OPEN = "canvas", "function", "open"
REGRESSION_CANVAS = "regression_canvas"


def add_source_row(form: Form, request_file: Callable[[], None]) -> None:
    controller, session = form.controller, form.controller.session
    builtin_options = [(key, get_source_title(key)) for key in (*BUILTINS, *GENERATORS)]

    def update_combo(state: DescentState, _values: SettingValues) -> None:
        title, count = _("My painted points"), len(session.paintings)
        titles = [title] if count == 1 else [f"{title} {index + 1}" for index in range(count)]
        combo.set_options(
            [
                *builtin_options,
                *((table, table.name) for table in session.tables),
                *zip(session.paintings, titles, strict=True),
                (CANVAS, _("Paint new points")),
                (REGRESSION_CANVAS, _("Paint points for a line")),
                (FUNCTION, _("A function")),
                (OPEN, _("Open a table…")),
            ]
        )
        combo.set_value(_get_source_value(state.source))

    def select_source(value: str | Table | Dataset) -> None:
        source = controller.state.source
        if value == OPEN:
            combo.set_value(_get_source_value(source))
            request_file()
        elif value == _get_source_value(source):
            return
        elif isinstance(value, Table):
            controller.load_table(value)
        elif isinstance(value, Dataset):
            session.set_source(PaintedData(value))
        elif value == FUNCTION:
            session.set_source(FunctionSource("himmelblau"))
        elif value in BUILTINS:
            controller.load_builtin(value)
        elif value in GENERATORS:
            generator = source if isinstance(source, GeneratedData) else GeneratedData()
            keeps_model = not form.includes_key("model")  # As in a lesson without that control.
            session.set_source(replace(generator, shape=value), keeps_model)
        elif value == REGRESSION_CANVAS:
            session.set_source(PaintedData(painting.create_blank_regression_dataset()))
        else:
            session.set_source(PaintedData(painting.create_blank_dataset()))

    tooltip = _("The points to learn from: built in, generated, painted or your own table.")
    combo = init_widget(ComboBox((), min_chars=6), "data", _("Data"), tooltip)
    combo.value_selected.connect(select_source)
    form.add_row("data", _("Data"), combo, update_combo)


def add_function_row(form: Form) -> None:
    """Add a container that creates the function's controls when they first apply."""
    container = QWidget()
    layout = QVBoxLayout(container)
    layout.setContentsMargins(0, 0, 0, 0)

    def update_editor(state: DescentState, _values: SettingValues) -> None:
        from descentlab.app.descent.controls.function_editor import FunctionEditor

        if (editor := container.findChild(FunctionEditor)) is None:
            editor = FunctionEditor(form.controller.session, form.is_horizontal)
            layout.addWidget(editor)
        assert isinstance(state.source, FunctionSource)
        editor.show_source(state.source)

    def has_function(state: DescentState, _values: SettingValues) -> bool:
        return isinstance(state.source, FunctionSource)

    form.add_row("function", "", container, update_editor, has_function)


def _get_source_value(source: DataSource) -> str | Table | Dataset:
    if isinstance(source, FunctionSource):
        return FUNCTION
    if isinstance(source, TableData):
        return source.table.builtin or source.table
    return source.shape if isinstance(source, GeneratedData) else source.dataset


def _has_table(state: DescentState, _values: SettingValues) -> bool:
    return isinstance(state.source, TableData)


def _get_table_data(state: DescentState) -> TableData:
    assert isinstance(state.source, TableData)
    return state.source


def add_target_guess(form: Form, selector: TargetSelector) -> None:
    """Add the notice of `selector` that the target is a guess. `selector` updates its contents."""

    def is_guessed(state: DescentState, _values: SettingValues) -> bool:
        return isinstance(state.source, TableData) and state.source.selection.is_target_guessed

    form.add_row("target", "", selector.guess_notice, applies=is_guessed)


def add_table_rows(
    form: Form, selector: TargetSelector, request_preview: Callable[[], None]
) -> None:
    controller = form.controller
    shown_source: TableData | None = None

    def apply_edit[T](edit: Callable[[TableData, T], TableData], value: T) -> None:
        try:
            controller.session.update_source(edit(_get_table_data(controller.state), value))
        except DescentLabError as error:
            controller.report_error(error)

    def add_axis_row(axis: int, key: str, label: str, tooltip: str) -> None:
        def update_combo(state: DescentState, _values: SettingValues) -> None:
            source = _get_table_data(state)
            numeric = set(list_numeric_features(source.table, source.selection))
            names = (name for name in source.table.column_names if name in numeric)
            options = [(name, translate_name(name)) for name in names]
            combo.set_options([*options, *([(None, _("No second feature"))] if axis else [])])
            combo.set_value((*source.plotted_features, None)[axis])

        combo = init_widget(ComboBox((), min_chars=6), key, label, tooltip)
        combo.value_selected.connect(
            lambda name: apply_edit(partial(plot_feature, axis=axis), name)
        )
        form.add_row(key, label, combo, update_combo, _has_table)

    def update_check_box(state: DescentState, _values: SettingValues) -> None:
        check_box.setChecked(_get_table_data(state).uses_all_features)

    def format_check_box(state: DescentState, _values: SettingValues) -> str:
        return check_box.text() if _get_table_data(state).uses_all_features else ""

    def update_selector(state: DescentState, _values: SettingValues) -> None:
        nonlocal shown_source
        if shown_source is not state.source or controller.error is not None:
            shown_source = _get_table_data(state)
            selector.show_selection(shown_source.table, shown_source.selection)

    add_axis_row(0, "x_column", "x₁", _("The column on the horizontal axis."))
    add_axis_row(1, "y_column", "x₂", _("The column on the vertical axis."))
    tooltip = _("Use every usable column; the data panel then shows a slice.")
    check_box = create_check_box("all_features", _("Learn from all columns"), tooltip)
    check_box.clicked.connect(lambda is_checked: apply_edit(use_all_features, is_checked))
    form.add_row("all_features", "", check_box, update_check_box, _has_table, format_check_box)
    selector.changed.connect(lambda selection: apply_edit(replace_target, selection))
    form.add_row("target", "", selector, update_selector, _has_table)
    preview = create_tool_button("preview", _("See the table…"), _("Check how the table was read."))
    preview.clicked.connect(request_preview)
    form.add_row("preview", "", preview, applies=_has_table)
