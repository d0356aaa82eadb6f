"""The parts of `fit`'s output that depend on the kind of problem."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.cli.network_report import describe_network, format_layers
from descentlab.app.cli.text_table import format_table
from descentlab.app.messages.descent_metrics import format_metric, get_metric_heading
from descentlab.app.messages.descent_names import get_choice_title
from descentlab.app.messages.descent_status import describe_softmax_optimum
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import DASH, format_count, format_number
from descentlab.app.messages.table_names import translate_name
from descentlab.app.messages.text import replace_unprintable
from descentlab.app.messages.weight_names import format_weight_name
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.metrics import Metrics
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.preprocessing.units import convert_to_original_units

DIGITS = 10


@dataclass(frozen=True, eq=False)
class ProblemReport(ABC):
    """Describes one analyzed run's problem and result."""

    compared: ComparedRun
    threshold: float

    @abstractmethod
    def problem_to_json(self) -> dict[str, object]:
        """Return the entries that all the runs of a race share."""

    @abstractmethod
    def run_to_json(self) -> dict[str, object]:
        """Return the entries of this run, beyond those that every objective has."""

    @abstractmethod
    def describe_problem(self) -> str:
        """Return the report's first line."""

    @abstractmethod
    def format_result(self) -> list[list[str]]:
        """Return paragraphs of lines."""

    def describe_method(self) -> str:
        run = self.compared.run
        return _(
            "Loss: {loss}. Mode: {mode}. Optimizer: {optimizer}. Rate: {rate}."
            " Epochs: {epochs}. Steps: {steps}."
        ).format(
            **{key: get_choice_title(run.config, key) for key in ("loss", "mode", "optimizer")},
            rate=format_number(run.config.learning_rate, DIGITS),
            epochs=format_count(run.epoch_count),
            steps=format_count(run.step_count),
        )

    def list_conventions(self) -> list[str]:
        """Return the sentences without which the weights would be misread."""
        return []

    def format_race_cells(self) -> dict[str, str]:
        """Return this run's further cells in the race table, by column title."""
        return {}

    @property
    def optimum_point(self) -> FloatArray | None:
        analysis = self.compared.analysis
        return analysis.optimum.point if analysis and analysis.optimum else None


class DataReport(ProblemReport):
    """What all tasks with data share."""

    @cached_property
    def _metrics(self) -> tuple[Metrics, Metrics]:
        run = self.compared.run
        return run.compute_metrics(run.weights, self.threshold)

    def problem_to_json(self) -> dict[str, object]:
        dataset = self.compared.data_problem.dataset
        return {
            "task": dataset.task.value,
            "table": dataset.name,
            "simulated": dataset.is_simulated,
            "rows": len(dataset),
            "features": [feature.name for feature in dataset.features],
            "target": dataset.target_name,
            "classes": dataset.class_names,
        }

    def run_to_json(self) -> dict[str, object]:
        run, problem = self.compared.run, self.compared.data_problem
        document = {
            **self._scores_to_json(0),
            "original_unit_weights": self.convert_weights(run.weights),
            "terms": problem.term_names,
            "preparation": problem.config.get_values(),
        }
        if run.test_losses is not None:
            document["test"] = {
                "rows": len(problem.test),
                "loss": run.test_losses[-1],
                **self._scores_to_json(1),
                "best_epoch": run.test_losses.argmin(),
            }
        return document

    def list_conventions(self) -> list[str]:
        is_standardized = self.compared.problem.config.standardize
        return [_("The weights act on standardized features.")] if is_standardized else []

    def format_result(self) -> list[list[str]]:
        return [self._format_weights(), self._format_scores()]

    def format_race_cells(self) -> dict[str, str]:
        metrics = self._metrics[0].items()
        return {get_metric_heading(key): format_metric(key, value) for key, value in metrics}

    def convert_weights(self, weights: FloatArray) -> FloatArray:
        """Return `weights` in the table's own units."""
        layout = self.compared.risk.model.layout
        return convert_to_original_units(self.compared.data_problem, layout, weights)

    def _scores_to_json(self, split_index: int) -> dict[str, object]:
        metrics = self._metrics[split_index]
        baseline = self.compared.problem.baselines[split_index]
        return {
            "accuracy": metrics.get("accuracy"),
            "baseline": baseline.get("accuracy"),
            "metrics": metrics | {f"baseline_{key}": value for key, value in baseline.items()},
        }

    def describe_method(self) -> str:
        if not isinstance(risk := self.compared.risk, NetworkRisk):
            return super().describe_method()
        return (
            f"{describe_network(risk.model, self.compared.run.config)} {super().describe_method()}"
        )

    def _format_weights(self) -> list[str]:
        if isinstance(risk := self.compared.risk, NetworkRisk):
            return format_layers(risk.model, self.compared.run.weights)
        terms = [_("bias"), *map(format_name, self.compared.data_problem.term_names[1:])]
        names = [
            f"{self._format_weight_name(index)}  {terms[index % len(terms)]}"
            for index in range(len(self.compared.run.weights))
        ]
        columns = self._format_weight_columns()
        rows = zip(names, *columns.values(), strict=True)
        return format_table([["", *columns], *map(list, rows)])

    def _format_weight_name(self, index: int) -> str:
        compared = self.compared
        return replace_unprintable(format_weight_name(compared.problem, compared.risk, index))

    def _format_weight_columns(self) -> dict[str, list[str]]:
        return {
            _("Weight"): self._format_vector(self.compared.run.weights),
            _("Optimum"): self._format_vector(self.optimum_point),
        }

    @np.errstate(all="ignore")
    def _format_vector(self, weights: FloatArray | None, is_converted: bool = False) -> list[str]:
        """Format `weights`, with 0 for any whose contribution to f is only rounding error."""
        design_matrix = self.compared.data_problem.train.design_matrix
        if weights is None:
            return [DASH] * len(self.compared.run.weights)
        contributions = np.abs(weights) * np.resize(np.abs(design_matrix).max(axis=0), len(weights))
        is_noise = (contributions < 1e-14 * contributions.max()) & np.isfinite(contributions.max())
        weights = np.where(is_noise, 0.0, weights)
        shown = self.convert_weights(weights) if is_converted else weights
        return [format_number(weight, DIGITS) for weight in shown]

    def _format_scores(self) -> list[str]:
        problem, run = self.compared.data_problem, self.compared.run
        titles = [
            title for key in self._metrics[0] for title in (get_metric_heading(key), _("Baseline"))
        ]
        table = [["", _("Rows"), _("Loss"), *titles]]
        splits = (
            (_("Training"), problem.train, run.losses),
            (_("Test"), problem.test, run.test_losses),
        )
        for (name, split, losses), metrics, baseline in zip(
            splits, self._metrics, problem.baselines, strict=True
        ):
            if losses is not None:
                scores = [
                    format_metric(key, each[key], 6)
                    for key in metrics
                    for each in (metrics, baseline)
                ]
                loss = format_number(losses[-1], DIGITS)
                table.append([name, format_count(len(split)), loss, *scores])
        return format_table(table)


class BinaryReport(DataReport):
    def problem_to_json(self) -> dict[str, object]:
        negative, positive = self.compared.data_problem.dataset.class_names
        return super().problem_to_json() | {
            "negative_class": negative,
            "positive_class": positive,
            "threshold": self.threshold,
        }

    def describe_problem(self) -> str:
        dataset = self.compared.data_problem.dataset
        negative, positive = map(format_name, dataset.class_names)
        return _("{data}: {rows} rows, {negative} (−1) against {positive} (+1).").format(
            data=format_name(dataset.name),
            rows=format_count(len(dataset)),
            negative=negative,
            positive=positive,
        )


class MulticlassReport(DataReport):
    def describe_problem(self) -> str:
        dataset = self.compared.data_problem.dataset
        classes = (
            f"{format_name(name)} ({index})" for index, name in enumerate(dataset.class_names)
        )
        return _("{data}: {rows} rows, in the classes {classes}.").format(
            data=format_name(dataset.name),
            rows=format_count(len(dataset)),
            classes=", ".join(classes),
        )

    def list_conventions(self) -> list[str]:
        notes = [] if self.optimum_point is None else [describe_softmax_optimum(self.compared.risk)]
        return [*super().list_conventions(), *notes]


class RegressionReport(DataReport):
    def describe_problem(self) -> str:
        dataset = self.compared.data_problem.dataset
        template = _("{data}: {rows} rows, regression of {target}. The baseline predicts its mean.")
        return template.format(
            data=format_name(dataset.name),
            rows=format_count(len(dataset)),
            target=format_name(dataset.target_name),
        )

    def _format_weight_columns(self) -> dict[str, list[str]]:
        columns = super()._format_weight_columns()
        if self.compared.problem.config.standardize:
            weights = self.compared.run.weights
            columns[_("Weight in table units")] = self._format_vector(weights, True)
            columns[_("Optimum in table units")] = self._format_vector(self.optimum_point, True)
        return columns


# By `DescentState.task`.
REPORT_TYPES: dict[str, type[ProblemReport]] = {
    Task.BINARY: BinaryReport,
    Task.MULTICLASS: MulticlassReport,
    Task.REGRESSION: RegressionReport,
}


def format_name(name: str) -> str:
    return replace_unprintable(translate_name(name))
