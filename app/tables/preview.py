"""The dialog that shows how a table was parsed, and edits its `ReadOptions`."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QItemSelectionModel, QSize, Signal
from PySide6.QtWidgets import (
    QDialog,
    QGridLayout,
    QHBoxLayout,
    QPlainTextEdit,
    QPushButton,
    QTabWidget,
    QVBoxLayout,
    QWidget,
)

from descentlab.app.messages import table_summary as summary
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.reader_diagnostics import format_encoding
from descentlab.app.messages.templates import format_name, truncate_text
from descentlab.app.tables.loader import LoadingBar, TableLoader
from descentlab.app.tables.preview_tables import CellView
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import ComboBox, create_label, init_widget, set_text_color
from descentlab.data import diagnostics
from descentlab.data.diagnostics import is_warning
from descentlab.data.errors import SheetError
from descentlab.data.read_options import (
    NO_HEADER,
    SELECTABLE_ENCODINGS,
    SEPARATORS,
    ColumnRole,
    ReadOptions,
    TableSource,
    get_source_name,
)
from descentlab.data.table import FileHead, Table

_MAX_DIAGNOSTICS = 200
_VALUE_OPTIONS = ("missing_values", "case_sensitive")
_COMMON_MISSING_CODES = ("-999", "-99", "-9", "-1", "0", "9", "99", "999", "9999")


class PreviewDialog(QDialog):
    """Read-only for a table without a `source`, such as a built-in one."""

    table_selected = Signal(object)

    def __init__(self, subject: Table | TableSource, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.setObjectName("preview")
        self.setWindowTitle(_("Table preview"))
        table = subject if isinstance(subject, Table) else None
        self._source = subject.source if isinstance(subject, Table) else subject
        self._options = self._completed_options = table.options if table else ReadOptions()
        self._table: Table | None = None  # The last successful result.
        self._is_current = False
        self._sheets: tuple[str, ...] = ()
        self._head: FileHead = ()
        self.loader = TableLoader(self)
        self._create_controls()
        self._create_layout()
        self.loader.loaded.connect(self._show_table)
        self.loader.failed.connect(self._show_error)
        self.loader.head_loaded.connect(self._show_head)
        self.loader.busy_changed.connect(self._update_busy_state)
        if table is None:
            self._read_table()
        else:
            self._show_table(table)
            self.use_button.setFocus()

    def _create_controls(self) -> None:
        self.heading = create_label()
        font = self.heading.font()
        font.setBold(True)
        self.heading.setFont(font)
        self.option_combos: dict[str, ComboBox] = {}
        for key, name, tooltip in (
            ("sheet", _("Sheet"), _("The sheet of the workbook that holds the table.")),
            ("separator", _("Separator"), _("What stands between the cells.")),
            ("decimal", _("Decimal mark"), _("Whether 1,5 or 1.5 means one and a half.")),
            ("encoding", _("Encoding"), _("Change it if accented letters look wrong.")),
            ("header", _("Header"), _("The line that holds the column names.")),
            ("missing_values", _("Missing codes"), _("The codes that mean a missing value.")),
            ("case_sensitive", _("Letter case"), _("Whether “Aa” and “aa” are different labels.")),
        ):
            self.option_combos[key] = init_widget(ComboBox(), f"preview_{key}", name, tooltip)
            self.option_combos[key].value_selected.connect(self._change_option)
        roles = [
            (None, _("Automatic")),
            (ColumnRole.TARGET, _("Target")),
            (ColumnRole.NUMBER, _("Numeric feature")),
            (ColumnRole.CATEGORY, _("Category feature")),
            (ColumnRole.IGNORED, _("Left out")),
        ]
        self.role_combo = ComboBox(roles, min_chars=16)
        init_widget(self.role_combo, "preview_role", _("Role"), _("How these columns are used."))
        self.columns_view = init_widget(
            CellView(), "preview_columns", _("Columns"), _("Select columns to change their role.")
        )
        self.columns_view.setSelectionBehavior(CellView.SelectionBehavior.SelectRows)
        self.columns_view.horizontalHeader().setStretchLastSection(True)
        self.rows_view = init_widget(
            CellView(), "preview_rows", _("First rows"), _("The rows as they were read.")
        )
        self.lines_view = init_widget(
            CellView(), "preview_lines", _("File"), _("The file's first lines, cut into cells.")
        )
        self.lines_view.horizontalHeader().hide()
        tooltip = _("The columns, the rows, or the file itself.")
        self.tab_widget = init_widget(QTabWidget(), "preview_pages", _("Views"), tooltip)
        self.messages = init_widget(
            QPlainTextEdit(), "preview_messages", _("Notes"), _("What was noticed while reading.")
        )
        self.messages.setReadOnly(True)
        self.messages.setTabChangesFocus(True)
        self.messages.setFixedHeight(6 * self.fontMetrics().height())
        text, tooltip = _("Use this table"), _("Work with the table as it is shown here.")
        self.use_button = init_widget(QPushButton(text), "preview_use", text, tooltip)
        self.close_button = init_widget(
            QPushButton(_("Close")), "preview_close", _("Close"), _("Close and change nothing.")
        )
        self.role_combo.value_selected.connect(self._change_role)
        if self._source is not None:
            self.columns_view.doubleClicked.connect(self.role_combo.showPopup)
        self.columns_view.selectionModel().selectionChanged.connect(self._show_role)
        self.use_button.clicked.connect(self._accept_table)
        self.close_button.clicked.connect(self.reject)

    def _create_layout(self) -> None:
        file_settings, value_settings = QGridLayout(), QGridLayout()
        value_settings.setColumnStretch(len(self.option_combos), 1)
        self._captions = {}
        for index, (key, combo) in enumerate(self.option_combos.items()):
            self._captions[key] = create_label(combo.accessibleName(), theme.get_theme().muted)
            grid = value_settings if key in _VALUE_OPTIONS else file_settings
            grid.setVerticalSpacing(2)
            grid.addWidget(self._captions[key], 0, index)
            grid.addWidget(combo, 1, index)
        role_bar = QWidget()
        row = QHBoxLayout(role_bar)
        row.setContentsMargins(0, 0, 0, 0)
        row.addWidget(create_label(_("Role of the selected columns")))
        row.addWidget(self.role_combo)
        row.addStretch()
        columns_page = QWidget()
        page = QVBoxLayout(columns_page)
        page.setContentsMargins(6, 6, 6, 6)
        page.addWidget(self.columns_view)
        page.addWidget(role_bar)
        self.tab_widget.addTab(columns_page, _("Columns"))
        self.tab_widget.addTab(self.rows_view, _("First rows"))
        self.tab_widget.addTab(self.lines_view, _("File"))
        buttons = QHBoxLayout()
        buttons.addWidget(LoadingBar(self.loader), 100)
        buttons.addStretch(1)
        buttons.addWidget(self.close_button)
        buttons.addWidget(self.use_button)
        column = QVBoxLayout(self)
        column.addWidget(self.heading)
        column.addLayout(file_settings)
        column.addLayout(value_settings)
        column.addWidget(self.tab_widget, 1)
        column.addWidget(self.messages)
        column.addLayout(buttons)
        self.use_button.setDefault(True)
        if self._source is None:
            role_bar.hide()
            self.use_button.hide()
            self.tab_widget.setTabVisible(self.tab_widget.indexOf(self.lines_view), False)
        preferred_size = QSize(900, 620) * theme.get_theme().scale
        self.resize(preferred_size.boundedTo(self.screen().availableSize() * 0.9))

    def done(self, result: int) -> None:
        self.loader.cancel()
        super().done(result)

    def _read_table(self) -> None:
        assert self._source is not None
        self._is_current = False
        if self._table is None:
            self.heading.setText(format_name(get_source_name(self._source)))
            self._set_message("")
        self._show_options()
        self.loader.read_table(self._source, self._options)

    def _change_option(self) -> None:
        values: dict[str, Any] = {key: combo.value() for key, combo in self.option_combos.items()}
        if values["sheet"] != self._options.sheet:
            values |= {"header": None, "roles": ()}  # They refer to the previous sheet.
        self._options = replace(self._options, **values)
        self._read_table()

    def _get_selected_names(self) -> list[str]:
        rows = sorted(index.row() for index in self.columns_view.selectionModel().selectedRows())
        return [self._table.column_names[row] for row in rows] if self._table else []

    def _change_role(self, role: ColumnRole | None) -> None:
        names = self._get_selected_names()
        roles = {name: value for name, value in self._options.roles if name not in names}
        if role is ColumnRole.TARGET:
            roles = {name: value for name, value in roles.items() if value is not ColumnRole.TARGET}
            names = names[:1]
        if role is not None:
            roles |= dict.fromkeys(names, role)
        self._options = replace(self._options, roles=tuple(roles.items()))
        self._read_table()

    def _show_role(self) -> None:
        names = self._get_selected_names()
        self.role_combo.setEnabled(bool(names))
        self.role_combo.set_value(dict(self._options.roles).get(names[0]) if names else None)

    def _show_options(self) -> None:
        table = self._table if self._is_current else None
        resolved = table.resolved_options if table else ReadOptions()
        headers = dict.fromkeys([NO_HEADER, *(line for line, _cells in self._head)])
        choices: dict[str, tuple[Any, Any]] = {
            "sheet": (self._sheets, truncate_text),
            "separator": (SEPARATORS.values(), summary.get_separator_name),
            "decimal": (".,", summary.get_decimal_name),
            "encoding": (SELECTABLE_ENCODINGS, format_encoding),
            "header": (headers, summary.format_header_line),
            "missing_values": (self._list_missing_values(), summary.format_missing_values),
            "case_sensitive": ((True, False), summary.format_label_case),
        }
        for key, (values, format_value) in choices.items():
            requested, detected = getattr(self._options, key), getattr(resolved, key)
            automatic = _("Automatic")
            if requested is None and detected is not None:
                automatic = _("Automatic: {value}").format(value=format_value(detected))
            values = dict.fromkeys([*values, *([] if requested is None else [requested])])
            combo = self.option_combos[key]
            combo.set_options(
                [(None, automatic), *((value, format_value(value)) for value in values)]
            )
            combo.set_value(requested)
            is_applicable = self._source is not None and (
                requested is not None or self._is_option_applicable(key)
            )
            combo.setVisible(is_applicable)
            self._captions[key].setVisible(is_applicable)

    def _list_missing_values(self) -> list[tuple[str, ...]]:
        """Offer no codes, all the codes that the diagnostics name, and each single code."""
        codes: dict[str, None] = {}
        for item in self._table.diagnostics if self._table else ():
            if isinstance(item, diagnostics.MissingCode | diagnostics.PossibleMissingCode):
                codes[item.code] = None
            elif isinstance(item, diagnostics.AmbiguousMissingLabel):
                codes["NA"] = None
        return [(), tuple(codes), *((code,) for code in (*codes, *_COMMON_MISSING_CODES))]

    def _is_option_applicable(self, key: str) -> bool:
        if key == "missing_values":
            return self._table is not None
        if key == "case_sensitive":
            types = diagnostics.MergedLabels | diagnostics.CaseSensitiveLabels
            return any(
                isinstance(item, types) for item in (self._table.diagnostics if self._table else ())
            )
        if key == "sheet":
            return len(self._sheets) > 1
        if self._table is None:
            return not self._sheets or key in ("decimal", "header")
        return key == "decimal" or getattr(self._table.resolved_options, key) is not None

    def _show_head(self, head: FileHead) -> None:
        self._head = head
        self.lines_view.show_head(head)

    def _show_table(self, table: Table) -> None:
        selected = set(self._get_selected_names())
        scroll_position = self.columns_view.verticalScrollBar().value()
        if self._table is None:
            self.tab_widget.setCurrentIndex(0)
        self._table, self._sheets, self._is_current = table, table.sheets, True
        self._completed_options = self._options
        self.heading.setText(summary.describe_shape(table))
        self.columns_view.show_columns(table, summary.find_default_target(table))
        self.rows_view.show_rows(table)
        self._show_head(table.head)
        flags = QItemSelectionModel.SelectionFlag
        for row in [index for index, name in enumerate(table.column_names) if name in selected] or [
            0
        ]:
            index = self.columns_view.model().index(row, 0)
            self.columns_view.selectionModel().setCurrentIndex(index, flags.Select | flags.Rows)
        self.columns_view.verticalScrollBar().setValue(scroll_position)
        items = sorted(table.diagnostics, key=is_warning, reverse=True)[:_MAX_DIAGNOSTICS]
        lines = [("⚠ " if is_warning(item) else "• ") + format_message(item) for item in items]
        self._set_message("\n".join(lines))
        self._show_options()
        self.use_button.setEnabled(True)

    def _show_error(self, _source: TableSource, error: Exception) -> None:
        if isinstance(error, SheetError):
            self._sheets = error.sheets
        self._completed_options = self._options
        self._set_message(format_message(error), theme.get_theme().error)
        self.tab_widget.setCurrentWidget(self.lines_view)
        self._show_options()

    def _update_busy_state(self, is_busy: bool) -> None:
        if not is_busy and self._options != self._completed_options:  # The read was cancelled.
            self._options = self._completed_options
            if self._table is not None and self._table.options == self._options:
                self._show_table(self._table)
            self._show_options()
        self.use_button.setEnabled(self._is_current and not is_busy)

    def _set_message(self, text: str, color: str | None = None) -> None:
        self.messages.setPlainText(text)
        set_text_color(self.messages, color or theme.get_theme().text)
        self.messages.setVisible(bool(text))

    def _accept_table(self) -> None:
        self.table_selected.emit(self._table)
        self.accept()
