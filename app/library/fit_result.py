"""The results of `fit`, `minimize` and `check`."""

import tempfile
from argparse import Namespace
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from descentlab.app.cli import figures, fit
from descentlab.app.cli.check import CheckReport
from descentlab.app.cli.fit_report import FitReport
from descentlab.app.export.run_steps import StepTable
from descentlab.app.library.callables import CallableSource, NoFormulaError
from descentlab.app.library.inputs import Features, Labels, convert_frame
from descentlab.app.library.keywords import KeywordParser
from descentlab.app.library.player import Player
from descentlab.app.library.prediction import TrainingData
from descentlab.app.library.result import Result
from descentlab.core.arrays import FloatArray
from descentlab.core.dataset import Task
from descentlab.core.descent.metrics import predict_classes
from descentlab.core.descent.objectives.empirical_risk import DataSplit
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import TableData
from descentlab.data.experiments.experiment import Experiment

FIT_PARSER = KeywordParser(fit.add_arguments)


class FitResult(Result):
    """A finished run. A notebook displays it as a player; `print` gives its numbers."""

    _command, _parser, _figure_suffixes = "fit", FIT_PARSER, figures.FIGURE_SUFFIXES

    def __init__(
        self, experiment: Experiment, language: str, report: FitReport, labels: Labels | None
    ) -> None:
        super().__init__(experiment, language)
        self._report, self._current = report, report.comparison.current
        self._state, self._data = report.comparison.state, None
        if isinstance(problem := self._current.problem, DataProblem):
            source = self._state.source
            table = source.table if isinstance(source, TableData) else None
            self._data = TrainingData(problem.dataset, table, labels)

    @property
    def weights(self) -> FloatArray:
        """The final weights, bias first; shape (parameter_count,). For a function, the point."""
        return self._current.run.weights.copy()

    @property
    def loss(self) -> float:
        return float(self._current.run.losses[-1])

    @property
    def losses(self) -> FloatArray:
        """The loss at the start and after each epoch."""
        return self._current.run.losses.copy()

    @property
    def status(self) -> str:
        """A code such as "converged" or "diverged"."""
        assert self._current.analysis is not None
        return str(self._current.analysis.diagnosis.status)

    @cached_property
    def history(self) -> pd.DataFrame:
        """One row for the start and one for each step, with the columns of the CSV export."""
        table = StepTable(self._current, Progress())
        return pd.DataFrame(table.iterate_rows(), columns=table.get_header())

    @property
    def path(self) -> FloatArray:
        """The weights of each row of `history`; shape (len(history), parameter_count)."""
        return self.history.filter(regex=r"^w\d").to_numpy(float, copy=True)

    @property
    def features(self) -> list[str]:
        """The columns that `predict` takes, in an array's order."""
        return self._data.feature_names if self._data else []

    @property
    def classes(self) -> Labels:
        """The labels, in the order of `predict_proba`. Of two, the second is the positive one."""
        return self._data.classes.copy() if self._data else np.empty(0)

    def predict(self, X: Features) -> Labels:
        """Return a label or a number for each row of raw features. A function gives its values."""
        if self._data is None:
            return self._evaluate_function(X)
        with self._enter_call():
            outputs, task = (
                self._compute_outputs(self._data.encode_rows(X)),
                self._data.dataset.task,
            )
        if task is Task.REGRESSION:
            return outputs[:, 0]
        return self._data.classes.take(predict_classes(task, outputs, self._state.threshold))

    def predict_proba(self, X: Features) -> FloatArray:
        """Return shape (row_count, class_count). It requires the logistic or the softmax loss."""
        config, probabilities = self._current.run.config, None
        if self._data is not None:
            with self._enter_call():
                outputs = self._compute_outputs(self._data.encode_rows(X))
            probabilities = config.get_loss().compute_probabilities(outputs)
        if probabilities is None:
            raise ValueError(f"predict_proba requires a loss with a link, got loss={config.loss!r}")
        return probabilities

    def play(self, panel: str | None = None) -> Player:
        """Return the player of all panels, or of `panel`, for a notebook to display."""
        with tempfile.TemporaryDirectory(prefix="descentlab-") as directory:
            self.export(path := Path(directory, "player.html"), panel=panel)
            return Player(path.read_text(encoding="utf-8"))

    @cached_property
    def _player(self) -> Player | None:
        try:
            self._get_saved_experiment()
        except NoFormulaError:
            return None
        return self.play()

    def _repr_html_(self) -> str | None:
        return None if self._player is None else self._player._repr_html_()

    def _compute_outputs(self, values: FloatArray) -> FloatArray:
        problem, weights = self._current.data_problem, self._current.run.weights
        if not np.isfinite(weights).all():
            rate = self._current.run.config.learning_rate
            raise ValueError(f"the weights are not finite: the run diverged at rate={rate}")
        design_matrix = problem.expansion.transform(problem.encoder.transform(values))
        rows = DataSplit(np.ascontiguousarray(design_matrix), np.zeros(len(values)))
        return self._current.risk.compute_outputs(weights, rows)

    def _evaluate_function(self, X: Features) -> FloatArray:
        points, objective = convert_frame("X", X).to_numpy(float), self._current.run.objective
        if np.ndim(X) == 1 and len(points) == objective.parameter_count:
            points = points.T
        if points.shape[1] != objective.parameter_count:
            message = f"X must have {objective.parameter_count} columns, got shape {np.shape(X)}"
            raise ValueError(message)
        return objective.compute_losses(points)

    def _get_saved_experiment(self) -> Experiment:
        state = self._experiment.descent
        if state is None or not isinstance(state.source, CallableSource):
            return self._experiment
        source = state.source.convert_to_formula(self._current.run.path)
        return replace(self._experiment, descent=replace(state, source=source))

    def _format_text(self) -> str:
        return self._report.to_text()

    def _serialize(self) -> dict[str, object]:
        return self._report.to_json()

    def _write_file(self, path: Path, args: Namespace) -> None:
        if isinstance(self._state.source, CallableSource) and path.suffix.lower() != ".csv":
            raise ValueError(f"code cannot be exported for a callable, got path={str(path)!r}")
        fit.export_run(self._report.comparison, path, args)


class CheckResult(FitResult):
    """A verdict on the caller's run. `weights` and `history` are those of the correct run."""

    def __init__(
        self, experiment: Experiment, language: str, report: CheckReport, labels: Labels | None
    ) -> None:
        super().__init__(experiment, language, report.fit_report, labels)
        self._check_report = report

    @property
    def matches(self) -> bool:
        return self._check_report.check.matches

    @property
    def first_mismatch_step(self) -> int | None:
        return self._check_report.check.first_mismatch_step

    @property
    def diagnosis(self) -> list[str]:
        """The codes of the faults that reproduce the run, likeliest first."""
        return self._check_report.check.diagnosis

    def _repr_html_(self) -> None:
        """A notebook displays the verdict as text. `play` draws both runs."""

    def _format_text(self) -> str:
        return self._check_report.to_text()

    def _serialize(self) -> dict[str, object]:
        return self._check_report.to_json()
