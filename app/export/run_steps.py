"""A run's steps as a CSV file, replayed and written in chunks."""

from collections.abc import Iterator, Sequence
from itertools import compress
from pathlib import Path

import numpy as np

from descentlab.app.api.run_comparison import ComparedRun
from descentlab.app.export.text import CsvFormat, write_csv
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.kernels.recording import create_recorder
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.preprocessing.problem import FunctionProblem
from descentlab.core.descent.training.loop import TrainingLoop
from descentlab.core.progress import Progress

MAX_STEPS = 5_000_000  # A longer run gets one row for each epoch.
_MAX_SAMPLE_LOSSES = 1_000_000_000  # Beyond this, the loss is given only where an epoch ends.
_MAX_NETWORK_WEIGHTS = 10_000_000  # Over all steps. Beyond this, a line is an epoch.
_MAX_LISTED_BATCH_SIZE = 100
_CHUNK_ELEMENTS = 600  # About a millisecond of Python, so that no frame waits longer.

type _Rows = Iterator[tuple[object, ...]]


def export_steps(
    compared: ComparedRun,
    path: Path,
    progress: Progress | None = None,
    csv_format: CsvFormat = CsvFormat.COMMA,
) -> None:
    table = StepTable(compared, progress or Progress())
    write_csv(path, table.get_header(), table.iterate_rows(), csv_format)


class StepTable:
    def __init__(self, compared: ComparedRun, progress: Progress) -> None:
        self._compared, self._run, self._progress = compared, compared.run, progress
        run, optimizer = self._run, OPTIMIZERS[self._run.config.optimizer]
        self._is_written = (True, bool(optimizer.velocity), bool(optimizer.squares))  # By state.
        max_steps = _MAX_NETWORK_WEIGHTS // len(run.weights) if run.config.is_network else MAX_STEPS
        self._stride = 1 if run.step_count <= min(max_steps, MAX_STEPS) else run.steps_per_epoch
        is_small_batch = run.config.mode != "batch" and run.batch_size <= _MAX_LISTED_BATCH_SIZE
        self._lists_batches = is_small_batch and self._stride == 1

    def get_header(self) -> list[str]:
        labels, titles = self._list_weight_columns()
        symbols = compress("vs", self._is_written[1:])
        return [
            *("step", "epoch", "rate"),
            *(["rows"] if self._lists_batches else []),
            "loss",
            *(["test_loss"] if self._run.test_objective else []),
            *titles,
            *(f"{symbol}{label}" for symbol in symbols for label in labels),
            *(["simulated"] if self._compared.problem.is_simulated else []),
        ]

    def _list_weight_columns(self) -> tuple[list[str], list[str]]:
        """Return each weight's label, for the optimizer's columns, and its own column's title."""
        if isinstance(problem := self._compared.problem, FunctionProblem):
            names = list(problem.function.variable_names)
            labels = list(map(str, range(len(names))))
        elif isinstance(risk := self._run.objective, NetworkRisk):
            positions = map(risk.model.get_position, range(risk.parameter_count))
            labels = [f"{layer + 1}_{unit + 1}_{source}" for layer, unit, source in positions]
            return labels, [f"w{label}" for label in labels]
        else:
            problem = self._compared.data_problem
            names = ["bias", *problem.term_names[1:]]
            labels = list(map(str, range(len(names))))
            if (class_count := problem.output_count) > 1:
                labels = [f"{index}_{label}" for index in range(class_count) for label in labels]
                classes = problem.dataset.class_names
                names = [f"{each}: {name}" for each in classes for name in names]
        return labels, [f"w{label} ({name})" for label, name in zip(labels, names, strict=True)]

    def iterate_rows(self) -> _Rows:
        run, steps_per_epoch = self._run, self._run.steps_per_epoch
        loop, size = TrainingLoop(run.objective, run.config, run.backend), len(run.weights)
        initial_state = [vector[None] for vector in compress(loop.state, self._is_written)]
        yield from self._format_rows(np.zeros(1, dtype=np.int64), initial_state, [None], [None])
        chunk_size = max(1, _CHUNK_ELEMENTS // size)
        while loop.epoch < run.epoch_count:
            epoch_count = min(loop.epochs_per_chunk, run.epoch_count - loop.epoch)
            offsets = np.arange(self._stride, epoch_count * steps_per_epoch + 1, self._stride)
            steps = loop.epoch * steps_per_epoch + offsets
            recorder = create_recorder(steps, size, records_moments=any(self._is_written[1:]))
            block = loop.run_epochs(epoch_count, recorder, self._progress)
            for begin in range(0, len(steps), chunk_size):
                chunk = slice(begin, begin + chunk_size)
                self._progress.report(float(steps[begin]) / run.step_count)
                epochs, batches = np.divmod(offsets[chunk] - 1, steps_per_epoch)
                yield from self._format_rows(
                    steps[chunk],
                    [rows[chunk] for rows in compress(recorder.history, self._is_written)],
                    run.get_learning_rates(steps[chunk]).tolist(),
                    self._list_batches(block.sample_orders, epochs, batches),
                )

    def _list_batches(self, orders: IntArray, epochs: IntArray, batches: IntArray) -> list[object]:
        """Return each step's rows, numbered from 1 in the dataset."""
        if not self._lists_batches:
            return []
        indices, size = self._compared.data_problem.train_indices, self._run.batch_size
        if size == 1:
            return list((indices[orders[epochs, batches]] + 1).tolist())
        starts = zip(epochs, batches * size, strict=True)
        samples = (orders[epoch, begin : begin + size] for epoch, begin in starts)
        return [" ".join(map(str, (indices[batch] + 1).tolist())) for batch in samples]

    def _format_rows(
        self,
        steps: IntArray,
        histories: list[FloatArray],
        rates: Sequence[object],
        batches: Sequence[object],
    ) -> _Rows:
        run = self._run
        columns = [steps.tolist(), (-(-steps // run.steps_per_epoch)).tolist(), rates]
        columns += [batches] if self._lists_batches else []
        for risk, curve in ((run.objective, run.losses), (run.test_objective, run.test_losses)):
            if risk is not None and curve is not None:
                columns.append(self._compute_losses(risk, curve, steps, histories[0]).tolist())
        values = np.hstack(histories)
        # An overflowed weight is an empty cell: a spreadsheet would take -inf for a formula.
        columns += np.where(np.isfinite(values), values, np.nan).T.tolist()
        columns += [[True] * len(steps)] if self._compared.problem.is_simulated else []
        return zip(*columns, strict=True)

    def _compute_losses(
        self, risk: Objective, curve: FloatArray, steps: IntArray, weights: FloatArray
    ) -> FloatArray:
        epochs, remainders = np.divmod(steps, self._run.steps_per_epoch)
        losses = np.where(remainders == 0, curve[epochs], np.nan)
        if self._run.step_count * self._run.objective.evaluated_sample_count <= _MAX_SAMPLE_LOSSES:
            losses[remainders > 0] = risk.compute_losses(weights[remainders > 0], self._progress)
        return losses
