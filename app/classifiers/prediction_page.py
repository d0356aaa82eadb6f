"""One model's predictions for a new table, or for the rows whose target is blank."""

from functools import lru_cache

from PySide6.QtWidgets import QFrame, QHBoxLayout, QSizePolicy

from descentlab.app.api.comparison_planning import get_focused_model
from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.app.api.table_prediction import NO_PREDICTION, TablePrediction
from descentlab.app.classifiers.config_sections import create_button
from descentlab.app.classifiers.page import FocusComboBox, Page, create_caption, create_paragraph
from descentlab.app.classifiers.store import ComparisonStore, TableRole
from descentlab.app.export import table_prediction as output
from descentlab.app.messages.evaluation import format_class_names, format_name
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import DASH, format_number, format_percent
from descentlab.app.messages.predictions import describe_prediction_counts
from descentlab.app.messages.templates import truncate_text
from descentlab.app.tables.preview_tables import CellDisplay, CellView
from descentlab.app.widgets import theme
from descentlab.app.widgets.controls import ComboBox, flatten_headers, init_widget
from descentlab.app.widgets.panel import Panel
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.matching.diagnostics import NoBlankTargetError
from descentlab.data.table import Table

_MAX_NOTE_COUNT = 6


class PredictionPage(Page):
    inspection_kinds = (TaskKind.TABLE_PREDICTION,)

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self._shown: tuple[TablePrediction | None, bool] = (None, False)
        self.focus_choice = FocusComboBox(model, "compare_predict_focus")
        self.source_choice = init_widget(
            ComboBox(min_chars=24), "compare_predict_source", _("Rows"), _("The rows to predict.")
        )
        self.open_button = create_button(
            "compare_predict_open",
            _("Open a table to predict…"),
            _("Its columns are matched by name. It needs no target."),
        )
        self.save_button = create_button(
            "compare_predict_save",
            _("Save as CSV…"),
            _("Write the predictions, with each row's number, identifiers and flags."),
        )
        controls = QHBoxLayout()
        for widget in (self.focus_choice, self.source_choice, self.open_button):
            controls.addWidget(widget)
        controls.addStretch()
        controls.addWidget(self.save_button)
        self.main_layout.addLayout(controls)
        self.main_layout.addWidget(self._create_panel(), 1)
        self.source_choice.value_selected.connect(model.controller.set_new_table)
        self.open_button.clicked.connect(self._request_table)
        self.save_button.clicked.connect(model.prediction_export_requested)

    def _create_panel(self) -> Panel:
        self.view = init_widget(
            CellView(),
            "compare_predictions",
            _("Predictions"),
            _("Each row's predicted class. Select a row to read all of its flags."),
        )
        self.view.setFrameShape(QFrame.Shape.NoFrame)
        self.view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.view.setSelectionBehavior(CellView.SelectionBehavior.SelectRows)
        self.view.setSelectionMode(CellView.SelectionMode.SingleSelection)
        self.view.horizontalHeader().setStretchLastSection(True)
        flatten_headers(self.view)
        self.summary, self.row_flags = create_paragraph(), create_caption()
        self.notes = create_paragraph(color=theme.get_theme().warning)
        panel = Panel("table_predictions", _("Predictions"))
        for label in (self.summary, self.notes):
            label.setContentsMargins(6, 2, 6, 4)
            panel.main_layout.addWidget(label)
        panel.set_body(self.view, self.row_flags)
        self.view.selectionModel().currentRowChanged.connect(self._show_row_flags)
        return panel

    def _request_table(self) -> None:
        self.model.second_table_requested.emit(TableRole.PREDICTION)

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        controller = self.model.controller
        is_redacted = snapshot is not controller.snapshot
        model = get_focused_model(snapshot.comparison.config, self.model.state.focused_model)
        self.focus_choice.show_focus(snapshot, model)
        self._show_sources()
        outcome = controller.get_inspections(TaskKind.TABLE_PREDICTION).get(model)
        prediction = outcome if isinstance(outcome, TablePrediction) else None
        self.save_button.setEnabled(self.model.table_prediction is not None)
        classes = format_class_names(snapshot.comparison.dataset)
        notes = []
        if prediction is not None:
            summary = describe_prediction_counts(prediction.rows, classes, prediction.class_counts)
            notes = [] if is_redacted else output.list_prediction_notes(prediction)
        elif isinstance(outcome, NoBlankTargetError):
            summary = f"{format_message(outcome)} {_('Open a table of new rows to predict them.')}"
        elif isinstance(outcome, Exception):
            summary, notes = _("No result"), [] if is_redacted else [format_message(outcome)]
        else:
            summary = self.get_placeholder_text(TaskKind.TABLE_PREDICTION, model)
        if len(notes) > _MAX_NOTE_COUNT:
            notes[_MAX_NOTE_COUNT:] = [_("The rows' flags show the rest.")]
        self.summary.setText(summary)
        self.notes.setText(" ".join(notes))
        self.notes.setVisible(bool(notes))
        if self._shown != (prediction, is_redacted):
            self._shown = (prediction, is_redacted)
            self._show_rows(prediction, classes, is_redacted)
            self.row_flags.clear()

    def _show_sources(self) -> None:
        table = self.model.controller.new_table
        options: list[tuple[Table | None, str]] = [(None, _("Rows with a blank target"))]
        if table is not None:
            options.append((table, format_name(table.name)))
        self.source_choice.set_options(options)
        self.source_choice.set_value(table)

    def _show_rows(
        self, prediction: TablePrediction | None, classes: tuple[str, ...], is_redacted: bool
    ) -> None:
        """A redacted table, for a picture, has no identifier and quotes no cell."""
        if prediction is None:
            self.view.show_cells((), (), lambda _row, _column: ("", False))
            return
        columns = [] if is_redacted else output.list_kept_columns(prediction)
        is_probability, is_flagged = prediction.fitted.gives_probabilities, prediction.is_flagged

        @lru_cache(maxsize=256)
        def format_row(index: int) -> list[str]:
            predicted, table_row = prediction.predictions[index], prediction.rows.indices[index]
            flags = "; ".join(output.list_row_flags(prediction, index))
            return [
                *(truncate_text(column.format_cell(table_row)) for column in columns),
                DASH if predicted == NO_PREDICTION else classes[predicted],
                *(
                    format_percent(score) if is_probability else format_number(score, 3)
                    for score in prediction.scores[index].tolist()
                ),
                "⚠" * bool(is_flagged[index]) + ("" if is_redacted else f" {flags}"),
            ]

        def get_cell(row: int, column: int) -> CellDisplay:
            return format_row(row)[column].strip(), column < len(columns)

        score_title = _("P({name})") if is_probability else _("Score of {name}")
        headers = [
            *(format_name(column.name) for column in columns),
            _("Prediction"),
            *(score_title.format(name=name) for name in classes),
            _("Flags"),
        ]
        self.view.show_cells(headers, prediction.rows.row_numbers.tolist(), get_cell)
        self.view.setColumnWidth(len(headers) - 1, 0)  # It stretches over the remaining width.

    def _show_row_flags(self) -> None:
        prediction, row = self._shown[0], self.view.currentIndex().row()
        if prediction is not None and row >= 0:
            self.row_flags.setText("; ".join(output.list_row_flags(prediction, row)))
