"""What `descentlab fit` prints, as text or as JSON."""

import math
from dataclasses import asdict, dataclass

from descentlab.app.api.run_comparison import ComparedRun, RunComparison
from descentlab.app.api.solution_lines import compute_solution_lines
from descentlab.app.cli.function_report import FunctionReport
from descentlab.app.cli.preset_report import format_preset, preset_to_json
from descentlab.app.cli.problem_reports import DIGITS, REPORT_TYPES, DataReport, ProblemReport
from descentlab.app.cli.text_table import format_table
from descentlab.app.messages.descent_labels import format_run_label
from descentlab.app.messages.descent_status import (
    describe_status,
    get_status_title,
    list_run_cautions,
)
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import DASH, format_count, format_number
from descentlab.app.messages.setting_changes import format_change
from descentlab.core.descent.analysis.curvature import compute_spectrum
from descentlab.core.descent.analysis.rate_estimates import is_rate_invariant
from descentlab.core.descent.analysis.rate_search import LearningRateSweep
from descentlab.core.descent.analysis.run_analysis import RunAnalysis
from descentlab.core.descent.config import TrainingConfig
from descentlab.core.descent.training.run import Run
from descentlab.core.progress import Progress
from descentlab.data.diagnostics import is_caution
from descentlab.data.experiments.descent_state import TableData
from descentlab.data.experiments.function_source import FUNCTION_TASK

_SWEEP_STRIDE = 5
_REPORT_TYPES = REPORT_TYPES | {FUNCTION_TASK: FunctionReport}


@dataclass(frozen=True, eq=False)
class FitReport:
    comparison: RunComparison  # Complete.
    rate_sweep: LearningRateSweep | None
    includes_hessian: bool

    def to_json(self) -> dict[str, object]:
        current, sweep = self.comparison.current, self.rate_sweep
        document = {
            **self._run_to_json(current),
            **self._create_report(current).problem_to_json(),
            "notes": self._list_notes(),
            **preset_to_json(self.comparison),
        }
        if len(self.comparison.runs) > 1:
            document["race"] = list(map(self._run_to_json, self.comparison.runs))
        if lines := compute_solution_lines(self.comparison, Progress()):
            document["solution_lines"] = [
                {"run": slot, **line._asdict()} for slot, line in lines.items()
            ]
        if sweep is not None:
            document["rate_map"] = {
                "rates": sweep.learning_rates,
                "losses": sweep.final_losses,
                "start_loss": sweep.initial_loss,
                "epochs": sweep.epoch_count,
            }
        if self.includes_hessian:
            eigenvalues, condition = compute_spectrum(current.run.objective, current.run.weights)
            document["hessian"] = {"eigenvalues": eigenvalues, "condition": condition}
        return document

    def to_text(self) -> str:
        current = self.comparison.current
        paragraphs = [
            self.format_setup(),
            *self._create_report(current).format_result(),
            [describe_status(_get_analysis(current))],
        ]
        if len(self.comparison.runs) > 1:
            paragraphs.append(self._format_comparison())
        if self.rate_sweep is not None:
            paragraphs.append(_format_sweep(self.rate_sweep, current.run))
        if self.includes_hessian:
            paragraphs.append(_format_hessian(current.run))
        return "\n\n".join(map("\n".join, paragraphs + format_preset(self.comparison)))

    def list_data_notes(self) -> list[str]:
        """Return the cautions on the file, and on the rows and columns used."""
        current, source = self.comparison.current, self.comparison.state.source
        file_diagnostics = source.table.diagnostics if isinstance(source, TableData) else ()
        diagnostics = (*filter(is_caution, file_diagnostics), *self.comparison.diagnostics)
        notes = list(map(format_message, diagnostics))
        if current.problem.is_simulated:
            notes.append(_("These data are simulated."))
        return notes

    def _list_notes(self) -> list[str]:
        current, *pinned_runs = self.comparison.runs
        notes = self.list_data_notes() + list_run_cautions(_get_analysis(current))
        notes += _list_rate_change_cautions(current.run)
        for pinned in pinned_runs:
            cautions = list_run_cautions(_get_analysis(pinned))
            notes += [f"{self._format_label(pinned)}: {caution}" for caution in cautions]
        if self.rate_sweep is not None:
            notes += _list_sweep_cautions(self.rate_sweep, current.run)
        return list(dict.fromkeys(notes))

    def _create_report(self, compared: ComparedRun) -> ProblemReport:
        state = self.comparison.state
        return _REPORT_TYPES[state.task](compared, state.threshold)

    def _format_label(self, compared: ComparedRun) -> str:
        return format_run_label(compared.config, [each.config for each in self.comparison.runs])

    def _run_to_json(self, compared: ComparedRun) -> dict[str, object]:
        run, report, analysis = compared.run, self._create_report(compared), _get_analysis(compared)
        optimum, minimum = analysis.optimum, None
        if optimum is not None and optimum.point is not None:
            minimum = {"weights": optimum.point, "loss": optimum.loss, "unique": optimum.is_unique}
            if isinstance(report, DataReport):
                minimum["original_unit_weights"] = report.convert_weights(optimum.point)
        parameters = tuple(run.config.optimizer_values.values())
        return {
            "weights": run.weights,
            "loss": run.losses[-1],
            "steps": run.step_count,
            "epochs": run.epoch_count,
            "status": analysis.diagnosis.status,
            "sentence": describe_status(analysis),
            "notes": list_run_cautions(analysis),
            "optimum": minimum,
            "epochs_to_optimum": analysis.diagnosis.convergence_epoch,
            "stable_rate_limit": analysis.stable_rate_limit,
            "working_rate": analysis.stable_learning_rate,
            "settings": run.config.get_values() | {"parameters": parameters},
            "failure": analysis.failure
            and asdict(analysis.failure) | {"layer": analysis.failure.layer + 1},
            **report.run_to_json(),
        }

    def format_setup(self) -> list[str]:
        current = self.comparison.current
        report = self._create_report(current)
        return [
            report.describe_problem(),
            *([_("These data are simulated.")] if current.problem.is_simulated else []),
            *map(format_message, self.comparison.diagnostics),
            report.describe_method(),
            *_describe_step_size(current.run.config),
            *_list_rate_change_cautions(current.run),
            *report.list_conventions(),
        ]

    def _format_comparison(self) -> list[str]:
        runs = self.comparison.runs
        has_optimum = any(_get_analysis(compared).optimum for compared in runs)
        rows = []
        for compared in runs:
            analysis = _get_analysis(compared)
            optimum, epoch = analysis.optimum, analysis.diagnosis.convergence_epoch
            cells = {"": self._format_label(compared)}
            cells[_("Loss")] = format_number(compared.run.losses[-1], 6)
            if has_optimum:
                best_loss = optimum.loss if optimum and optimum.point is not None else math.nan
                cells[_("Best possible")] = format_number(best_loss, 6)
            cells |= self._create_report(compared).format_race_cells()
            if has_optimum:
                cells[_("Epochs to 1%")] = DASH if epoch is None else format_count(epoch)
            rows.append(cells | {_("Status"): get_status_title(analysis)})
        return format_table([list(rows[0]), *(list(row.values()) for row in rows)])


def _describe_step_size(config: TrainingConfig) -> list[str]:
    """Return a line with the settings that change what the rate means, if any is on."""
    specs, values = config.get_specs(), config.get_values()
    keys = (
        key for key in ("rate_changes", "line_search", "proximal") if specs[key].applies_to(values)
    )
    texts = [
        text for key in keys if (text := format_change(specs[key], values[key], specs[key].default))
    ]
    return [". ".join(texts) + "."] if texts else []


def _list_rate_change_cautions(run: Run) -> list[str]:
    template = _("The run ends before step {step}, so the rate change there has no effect.")
    steps = (step for step, _rate in run.config.rate_changes if step > run.step_count)
    return [template.format(step=format_count(step)) for step in steps]


def _get_analysis(compared: ComparedRun) -> RunAnalysis:
    assert compared.analysis is not None
    return compared.analysis


def _list_sweep_cautions(sweep: LearningRateSweep, run: Run) -> list[str]:
    cautions = []
    if sweep.epoch_count < run.config.epochs:
        template = _("The rate map's runs were cut short at epoch {epoch}.")
        cautions.append(template.format(epoch=format_count(sweep.epoch_count)))
    if is_rate_invariant(run.objective, run.config):
        cautions.append(_("From zero weights, every rate gives the perceptron the same boundary."))
    return cautions


def _format_sweep(sweep: LearningRateSweep, run: Run) -> list[str]:
    rates, losses = sweep.learning_rates, sweep.final_losses
    epoch = format_count(sweep.epoch_count)
    title = _("The loss after epoch {epoch}, by rate:").format(epoch=epoch)
    pairs = list(zip(rates, losses, strict=True))[::_SWEEP_STRIDE]
    lines = format_table([[format_number(rate, 3), format_number(loss, 6)] for rate, loss in pairs])
    if not is_rate_invariant(run.objective, run.config):
        loss, rate = format_number(losses.min(), 6), format_number(rates[losses.argmin()], 3)
        template = _("The lowest loss, {loss}, comes at the rate {rate}.")
        lines.append(template.format(loss=loss, rate=rate))
    return [title, *lines, *_list_sweep_cautions(sweep, run)]


def _format_hessian(run: Run) -> list[str]:
    eigenvalues, condition = compute_spectrum(run.objective, run.weights)
    values = ", ".join(format_number(value, DIGITS) for value in eigenvalues)
    return [
        _("Eigenvalues of the Hessian: {values}.").format(values=values),
        _("Condition number: {condition}.").format(condition=format_number(condition)),
    ]
