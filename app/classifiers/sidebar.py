"""The table and target choosers, and the collapsible settings."""

from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from descentlab.app.classifiers.config_sections import ConfigSection, ModelsSection, create_button
from descentlab.app.classifiers.feature_list import FeatureList
from descentlab.app.classifiers.page import create_paragraph
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import format_name, get_simulated_notice
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count
from descentlab.app.messages.table_names import get_source_title
from descentlab.app.tables.target_selector import TargetSelector
from descentlab.app.widgets import theme
from descentlab.app.widgets.collapsible_section import CollapsibleSection
from descentlab.app.widgets.controls import ComboBox, escape_tooltip, init_widget
from descentlab.app.widgets.scroll_area import VerticalScrollArea
from descentlab.data.datasets.builtin import BUILTINS
from descentlab.data.diagnostics import is_warning
from descentlab.data.experiments.comparison_state import TASKS
from descentlab.data.selection import Selection
from descentlab.data.table import Table

_WIDTH = 246
_MAX_DIAGNOSTIC_COUNT = 2


class ComparisonControls(QWidget):
    """Creates `body`, the column of controls, which a subclass adds to its layout."""

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__()
        self.model = model
        self._shown_selection: tuple[Table, Selection] | None = None
        self.table_combo = init_widget(
            ComboBox(), "compare_data", _("Data"), _("The table to learn from.")
        )
        self.open_button = create_button("compare_open", _("Open…"), _("Open a table of your own."))
        self.preview_button = create_button(
            "compare_preview", _("Preview…"), _("See how the table was read, and correct it.")
        )
        self.recordings_button = create_button(
            "compare_recordings",
            _("Get real recordings…"),
            _("Download the CTU-UHB study's fetal heart rate recordings as an Apgar table."),
        )
        self.notice = create_paragraph(color=theme.get_theme().warning)
        self.target_selector = TargetSelector("compare_", tasks=TASKS)
        self.feature_list = FeatureList()
        self.features_section = CollapsibleSection(
            "compare_features_fold", _("Features"), _("Which columns the models predict from.")
        )
        self.features_section.form.addRow(self.feature_list)
        self.config_section, self.models_section = ConfigSection(model), ModelsSection(model)
        self.send_button = create_button("compare_send", _("Send to the Descent tab"), "")
        self.body = self._create_body()

        self.table_combo.value_selected.connect(self._select_table)
        self.target_selector.changed.connect(model.set_selection)
        self.feature_list.changed.connect(model.set_selection)
        self.send_button.clicked.connect(model.send_feature_pair)
        model.state_changed.connect(self._show_state)
        model.results_changed.connect(self._update_from_results)
        self._show_state()

    def _create_body(self) -> QWidget:
        body = QWidget()
        column = QVBoxLayout(body)
        column.setContentsMargins(2, 2, 6, 2)
        column.setSpacing(5)
        column.addWidget(self.table_combo)
        files = QHBoxLayout()
        files.addWidget(self.open_button)
        files.addWidget(self.preview_button)
        column.addLayout(files)
        column.addWidget(self.recordings_button)
        column.addWidget(self.notice)
        column.addSpacing(6)
        column.addWidget(self.target_selector)
        column.addSpacing(4)
        for section in (self.features_section, self.config_section, self.models_section):
            column.addWidget(section)
        column.addStretch()
        column.addWidget(self.send_button)
        return body

    def _select_table(self, source: Table | str) -> None:
        current = self.model.state.table
        if source in (current, current.builtin):
            return
        if isinstance(source, Table):
            self.model.set_table(source)
        else:
            self.model.open_builtin(source)

    def _show_tables(self) -> None:
        table = self.model.state.table
        user_tables = [(item, format_name(item.name)) for item in self.model.tables]
        self.table_combo.set_options(
            [*user_tables, *((key, get_source_title(key)) for key in reversed(BUILTINS))]
        )
        if not self.model.load_executor.is_busy:
            self.table_combo.set_value(table.builtin or table)

    def _show_state(self) -> None:
        state = self.model.state
        self._update_from_results()
        self.config_section.show_state(state)
        self.models_section.show_state(state)
        if self._shown_selection != (state.table, state.selection):
            self._shown_selection = (state.table, state.selection)
            self._show_selection(*self._shown_selection)

    def _update_from_results(self) -> None:
        self._show_tables()
        pair = self.model.feature_pair
        self.send_button.setEnabled(pair is not None)
        tip = _("The Descent tab needs two numeric features.")
        if pair is not None:
            tip = _("Watch a linear classifier learn this target from “{first}” and “{second}”.")
            tip = tip.format(first=format_name(pair[0]), second=format_name(pair[1]))
        self.send_button.setToolTip(escape_tooltip(tip))

    def _show_selection(self, table: Table, selection: Selection) -> None:
        self.target_selector.show_selection(table, selection)
        self.feature_list.show_selection(table, selection)
        self.features_section.toggle_button.setText(
            _("Features ({used} of {total})").format(
                used=format_count(len(selection.features)),
                total=format_count(len(table.columns) - 1),
            )
        )
        diagnostics = [item for item in table.diagnostics if is_warning(item)]
        notes = [get_simulated_notice()] * table.is_simulated
        notes += map(format_message, diagnostics[:_MAX_DIAGNOSTIC_COUNT])
        notes += [_("Preview lists the rest.")] * (len(diagnostics) > _MAX_DIAGNOSTIC_COUNT)
        self.notice.setText(" ".join(notes))
        self.notice.setVisible(bool(notes))


class Sidebar(ComparisonControls):
    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self.scroll_area = VerticalScrollArea(self.body)
        self.scroll_area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.scroll_area)
        # Wide enough for the longest label of any language, with every section expanded.
        widgets = (self.body, self.config_section.body, self.models_section.body)
        min_width = max(item.minimumSizeHint().width() for item in widgets) + 8
        min_width += self.scroll_area.verticalScrollBar().sizeHint().width()
        self.setFixedWidth(max(min_width, round(_WIDTH * theme.get_theme().scale)))

    def show_split_controls(self) -> None:
        self.config_section.toggle_button.setChecked(True)
        QCoreApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        self.scroll_area.ensureWidgetVisible(self.config_section.settings.widgets["test_size"])
