"""One model's hyperparameters, its validation and learning curves, and its tree."""

from PySide6.QtWidgets import QHBoxLayout, QWidget

from descentlab.app.api.comparison_planning import get_focused_model
from descentlab.app.api.comparison_tasks import TaskKind
from descentlab.app.classifiers.model_form import ModelSettingControl
from descentlab.app.classifiers.page import (
    FocusComboBox,
    Page,
    create_caption,
    create_paragraph,
    get_model_color,
)
from descentlab.app.classifiers.score_plot import ScoreCurves, ScorePlot
from descentlab.app.classifiers.store import ComparisonStore
from descentlab.app.classifiers.tree_view import TreeView
from descentlab.app.messages import models as messages
from descentlab.app.messages.evaluation import format_class_names, get_metric_name
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.trees import describe_tree
from descentlab.app.plotting.legend import Legend
from descentlab.app.plotting.symbols import get_class_symbol
from descentlab.app.widgets.controls import ComboBox, create_tool_button, init_widget
from descentlab.app.widgets.flow_layout import FlowLayout
from descentlab.app.widgets.panel import Panel
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.learning_results import (
    DRAWN_TREE_DEPTH,
    LearningCurve,
    extract_tree,
    list_validation_curves,
)
from descentlab.core.evaluation.model_settings import get_model_values, reset_model_values
from descentlab.core.evaluation.results import FittedModel
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot


class ModelPage(Page):
    inspection_kinds = (TaskKind.LEARNING_CURVE,)

    def __init__(self, model: ComparisonStore) -> None:
        super().__init__(model)
        self.controls: dict[tuple[str, str], ModelSettingControl] = {}  # Created on first use.
        self._drawn_model: FittedModel | None = None
        self.focus_choice = FocusComboBox(model, "compare_model_focus")
        self.reset_button = create_tool_button(
            "compare_model_reset", _("Reset"), _("Go back to this model's default hyperparameters.")
        )
        form = QWidget()
        self._form_layout = FlowLayout(form)
        self._form_layout.addWidget(self.focus_choice)
        top_row = QHBoxLayout()
        top_row.addWidget(form, 1)
        top_row.addWidget(self.reset_button)
        curves_row = QHBoxLayout()
        curves_row.addWidget(self._create_validation_panel(), 1)
        curves_row.addWidget(self._create_learning_panel(), 1)
        self.main_layout.addLayout(top_row)
        self.main_layout.addWidget(self._create_tree_panel(), 6)
        self.main_layout.addLayout(curves_row, 5)
        self.reset_button.clicked.connect(self._reset_values)

    def _create_tree_panel(self) -> Panel:
        title = _("Decision tree")
        self.tree_view = init_widget(
            TreeView(), "compare_tree", title, _("The questions that the tree asks, from the top.")
        )
        self.tree_legend, self.tree_note = Legend(), create_caption()
        self.tree_panel = Panel("tree", title)
        self.tree_panel.set_plot(self.tree_view, self.tree_legend, self.tree_note)
        self.tree_panel.hide()
        return self.tree_panel

    def _create_validation_panel(self) -> Panel:
        title = _("Validation curve")
        self.validation_plot = init_widget(
            ScorePlot(is_logarithmic=True),
            "compare_validation_curve",
            title,
            _("The score of each value that tuning tried."),
        )
        self.setting_choice = init_widget(
            ComboBox(min_chars=12),
            "compare_validation_setting",
            _("Hyperparameter"),
            _("The tuned hyperparameter to show. The others are at their chosen values."),
        )
        self.setting_choice.value_selected.connect(self.update_view)
        self.validation_note = create_caption()
        panel = Panel("validation_curve", title)
        panel.add_tool(self.setting_choice)
        panel.set_plot(self.validation_plot, self.validation_plot.legend, self.validation_note)
        return panel

    def _create_learning_panel(self) -> Panel:
        title = _("Would more rows help?")
        self.learning_plot = init_widget(
            ScorePlot(is_logarithmic=False),
            "compare_learning_curve",
            title,
            _("The learning curve: the AUC after training on more and more rows."),
        )
        self.learning_note = create_caption()
        self.learning_answer = create_paragraph()
        self.learning_answer.setContentsMargins(6, 0, 6, 2)
        panel = Panel("learning_curve", title)
        panel.main_layout.addWidget(self.learning_answer)
        panel.set_plot(self.learning_plot, self.learning_plot.legend, self.learning_note)
        return panel

    def show_snapshot(self, snapshot: ComparisonSnapshot) -> None:
        comparison = snapshot.comparison
        model = get_focused_model(comparison.config, self.model.state.focused_model)
        self.focus_choice.show_focus(snapshot, model)
        fitted = comparison.results[model].fitted if model in comparison.results else None
        self._show_controls(model, fitted)
        self._show_tree(model, fitted)
        self._show_validation_curve(model, fitted)
        self._show_learning_curve(model)

    def _reset_values(self) -> None:
        config = self.model.state.config
        self.model.set_config(reset_model_values(config, self.focus_choice.value()))

    def _show_controls(self, model: str, fitted: FittedModel | None) -> None:
        config = self.model.state.config
        values = get_model_values(config, model)
        for setting in ESTIMATORS[model].settings:
            if (key := (model, setting.key)) not in self.controls:
                self.controls[key] = ModelSettingControl(self.model, model, setting)
                self._form_layout.addWidget(self.controls[key])
            chosen_value = fitted.params.get(setting.key) if fitted else None
            self.controls[key].show_value(values[setting.key], chosen_value)
        for (owner, _key), control in self.controls.items():
            control.setVisible(owner == model)
        self.reset_button.setEnabled(reset_model_values(config, model) != config)

    def _show_tree(self, model: str, fitted: FittedModel | None) -> None:
        has_tree = ESTIMATORS[model].has_tree
        if not has_tree:
            self.tree_panel.maximize_button.setChecked(False)
        is_covered = any(panel.maximize_button.isChecked() for panel in self.findChildren(Panel))
        if not is_covered:
            self.tree_panel.setVisible(has_tree)
        if not has_tree or fitted is None:
            self._drawn_model = None
            self.tree_view.clear_tree()
            self.tree_note.setText(self.get_placeholder_text(TaskKind.FIT, model))
        elif fitted is not self._drawn_model:
            self._drawn_model, dataset = fitted, fitted.subset.dataset
            self.tree_view.show_tree(extract_tree(fitted, DRAWN_TREE_DEPTH), dataset)
            is_truncated = any(placed.node.is_truncated for placed in self.tree_view.nodes)
            self.tree_note.setText(describe_tree(is_truncated))
            names = enumerate(format_class_names(dataset))
            self.tree_legend.set_items([(get_class_symbol(index), name) for index, name in names])

    def _show_validation_curve(self, model: str, fitted: FittedModel | None) -> None:
        search = fitted.search if fitted else None
        curves = {curve.setting: curve for curve in list_validation_curves(search)}
        labels = {setting.key: _(setting.label) for setting in ESTIMATORS[model].settings}
        self.setting_choice.set_options((key, labels.get(key, key)) for key in curves)
        self.setting_choice.setVisible(len(curves) > 1)
        if fitted is None or not curves:
            self.validation_note.clear()
            self.validation_plot.show_message(self._explain_missing_curve(model, fitted))
            return
        curve = curves[self.setting_choice.value()]
        self.validation_plot.show_curves(
            ScoreCurves(
                curve.values.astype(float),
                curve.scores,
                curve.train_scores,
                get_model_color(model),
                curve.best_index,
            ),
            labels.get(curve.setting, curve.setting),
            get_metric_name(curve.metric),
        )
        self.validation_note.setText(messages.describe_tuning(fitted))

    def _explain_missing_curve(self, model: str, fitted: FittedModel | None) -> str:
        if fitted is None:
            return self.get_placeholder_text(TaskKind.FIT, model)
        if not fitted.spec.settings:
            return _("This model has no hyperparameter.")
        if fitted.spec.search_space and fitted.search is None:
            return " ".join(map(format_message, fitted.diagnostics))
        return _("Tick Tune beside a hyperparameter to see the score of each of its values.")

    def _show_learning_curve(self, model: str) -> None:
        curve = self.model.controller.get_inspections(TaskKind.LEARNING_CURVE).get(model)
        if not isinstance(curve, LearningCurve):
            placeholder = self.get_placeholder_text(TaskKind.LEARNING_CURVE, model)
            self.learning_plot.show_message(format_message(curve) if curve else placeholder)
            self.learning_answer.clear()
            self.learning_note.clear()
            return
        self.learning_plot.show_curves(
            ScoreCurves(
                curve.row_counts.round(), curve.scores, curve.train_scores, get_model_color(model)
            ),
            _("Training rows"),
            get_metric_name("auc"),
        )
        self.learning_answer.setText(messages.answer_learning_question(curve))
        self.learning_note.setText(messages.describe_learning_curve(curve))
