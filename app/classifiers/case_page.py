"""A form for a new case, and each model's prediction."""

import numpy as np
from PySide6.QtWidgets import QHBoxLayout, QWidget

from descentlab.app.api.comparison_planning import get_case_values
from descentlab.app.api.comparison_tasks import TaskKind, find_error
from descentlab.app.classifiers.page import (
    Page,
    create_caption,
    create_paragraph,
    get_model_color,
    list_class_swatches,
)
from descentlab.app.classifiers.row_chart import Axis, ChartRow, RowChart
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.messages.evaluation import format_class_names, format_name, get_model_name
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_count, format_number, format_percent
from descentlab.app.messages.templates import format_list
from descentlab.app.plotting.legend import Legend
from descentlab.app.widgets import theme
from descentlab.app.widgets.collapsible_section import create_form_layout
from descentlab.app.widgets.controls import (
    ComboBox,
    NumberField,
    create_label,
    create_tool_button,
    discard_pending_edit,
    init_widget,
)
from descentlab.app.widgets.panel import Panel
from descentlab.app.widgets.scroll_area import VerticalScrollArea
from descentlab.core.dataset import Feature
from descentlab.core.evaluation.results import Comparison, TrainTestSplit
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot

_MAX_VALUE = 1e308
_FIELDS_PER_PAGE = 40


class CasePage(Page):
    inspection_kinds = (TaskKind.PREDICTION,)

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self.fields: dict[int, ComboBox | NumberField] = {}
        self._ranges: dict[int, tuple[float, float]] = {}
        self._form_key: tuple[TrainTestSplit, int] | None = None
        self._scroll = VerticalScrollArea()
        self.form_page = init_widget(
            ComboBox(), "compare_case_part", _("Features"), _("Which features the form shows.")
        )
        reset = create_tool_button(
            "compare_case_reset", _("Reset"), _("Fill in the training rows' typical values.")
        )
        form = Panel("case_form", _("A new case"))
        form.add_tool(self.form_page)
        form.add_tool(reset)
        defaults_note = _("It starts at each feature's median or commonest value.")
        form.set_body(self._scroll, create_caption(defaults_note))

        self.chart = init_widget(
            RowChart(), "compare_case", _("Predictions"), _("Each model's answer for this case.")
        )
        self.warning = create_paragraph(color=theme.get_theme().warning)
        self.warning.setContentsMargins(6, 0, 6, 0)
        predictions = Panel("case", _("Predictions"))
        self.note = create_caption()
        self.legend = Legend()
        predictions.set_body(self.chart, self.legend, self.warning, self.note)
        row = QHBoxLayout()
        row.addWidget(form, 1)
        row.addWidget(predictions, 2)
        self.main_layout.addLayout(row)
        self.form_page.value_selected.connect(self.update_view)
        reset.clicked.connect(self._reset_case)

    def _apply_field(self, value: float) -> None:
        index = next(index for index, field in self.fields.items() if field is self.sender())
        comparison, controller = self.model.comparison, self.model.controller
        assert comparison is not None
        feature = comparison.dataset.features[index]
        controller.set_case_overrides({**controller.case_overrides, feature: value})

    def _reset_case(self) -> None:
        self.model.controller.set_case_overrides({})

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        comparison = snapshot.comparison
        overrides = self.model.controller.case_overrides
        case = get_case_values(comparison, overrides)
        features, classes = comparison.dataset.features, format_class_names(comparison.dataset)
        self.form_page.set_options(
            (
                start,
                "–".join(
                    map(format_count, (start + 1, min(start + _FIELDS_PER_PAGE, len(features))))
                ),
            )
            for start in range(0, len(features), _FIELDS_PER_PAGE)
        )
        self.form_page.setVisible(len(features) > _FIELDS_PER_PAGE)
        if self._form_key != (comparison.split, self.form_page.value()):
            self._build_form(comparison.split, self.form_page.value())
        for index, field in self.fields.items():
            field.set_value(case[index])

        outcomes = self.model.controller.get_inspections(TaskKind.PREDICTION)
        rows = [
            self._create_chart_row(model, outcomes.get(model), classes, comparison)
            for model in comparison.config.all_models
        ]
        axis = Axis(_("Probability of each class"), percent=True)
        if len(classes) == 2:
            title = _("Probability of “{positive}”").format(positive=classes[1])
            axis = Axis(title, percent=True, reference=0.5)
        self.chart.show_rows(rows, axis)
        self.legend.set_items(list_class_swatches(classes))
        self.legend.setVisible(len(classes) > 2)
        self.note.setText(
            _("Probabilities are recalibrated on training folds.")
            if comparison.config.decision.is_calibrated
            else _("Probabilities are each model's own and are not calibrated. The SVM gives none.")
        )
        out_of_range = [
            format_name(features[index].name)
            for index, (lowest, highest) in self._ranges.items()
            if case[index] < lowest or case[index] > highest
        ]
        error = find_error(outcomes.values())
        warning = _("Beyond every training row, so the models are guessing: {features}.")
        warning = warning.format(features=format_list(out_of_range, 8)) if out_of_range else ""
        self.warning.setText(format_message(error) if error else warning)

    def _create_chart_row(
        self, model: str, outcome: object, classes: tuple[str, ...], comparison: Comparison
    ) -> ChartRow:
        if not isinstance(outcome, tuple):
            return ChartRow(
                get_model_name(model),
                self.get_placeholder_text() if outcome is None else _("No result"),
            )
        scores, predicted = outcome
        score = float(scores[1 if len(classes) == 2 else predicted])
        if not comparison.results[model].fitted.gives_probabilities:
            text = _("{answer} (decision value {score})").format(
                answer=classes[predicted], score=format_number(score, 3)
            )
            return ChartRow(get_model_name(model), text, get_model_color(model))
        text = f"{classes[predicted]} ({format_percent(scores[predicted], 0)})"
        if len(classes) > 2:
            shares = tuple(scores.tolist())
            return ChartRow(
                get_model_name(model), text, get_model_color(model), class_shares=shares
            )
        return ChartRow(get_model_name(model), text, get_model_color(model), score)

    def _build_form(self, split: TrainTestSplit, start: int) -> None:
        if self._form_key is None or self._form_key[0] is not split:
            self._ranges = {}
        discard_pending_edit(self._scroll)
        self._form_key, self.fields = (split, start), {}
        dataset, body = split.full.dataset, QWidget()
        form = create_form_layout(body)
        form.setContentsMargins(6, 2, 6, 2)
        for index, feature in list(enumerate(dataset.features))[start:][:_FIELDS_PER_PAGE]:
            if not feature.categories:
                column = dataset.X[split.train.indices, index]
                self._ranges[index] = np.fmin.reduce(column), np.fmax.reduce(column)
            self.fields[index] = self._create_field(index, feature)
            name = format_name(feature.name)
            form.addRow(
                create_label(name if len(name) < 28 else name[:26] + "…"), self.fields[index]
            )
        if (old_body := self._scroll.takeWidget()) is not None:
            old_body.deleteLater()  # One of its fields may still be emitting `edited`.
        self._scroll.setWidget(body)
        body.setAutoFillBackground(False)
        self._scroll.viewport().setAutoFillBackground(False)

    def _create_field(self, index: int, feature: Feature) -> ComboBox | NumberField:
        key, name = f"compare_case_{index}", format_name(feature.name)
        if feature.categories:
            choice = ComboBox(enumerate(map(format_name, feature.categories)))
            choice.value_selected.connect(self._apply_field)
            return init_widget(choice, key, name, _("This feature's category in the new case."))
        field = NumberField(-_MAX_VALUE, _MAX_VALUE)
        field.edited.connect(self._apply_field)
        lowest, highest = map(format_number, self._ranges[index])
        tip = _("The training rows run from {low} to {high}.").format(low=lowest, high=highest)
        return init_widget(field, key, name, tip)
