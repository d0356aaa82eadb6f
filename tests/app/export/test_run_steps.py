import csv
from dataclasses import replace

import numpy as np
import pytest

from descentlab.app.export import run_steps
from descentlab.core.dataset import Feature
from descentlab.core.descent.analysis.snapshot import create_step_snapshot
from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.progress import CancelledError, Progress
from support.descent import make_compared_run, make_iris_problem


def export_and_read_rows(compared, directory):
    run_steps.export_steps(compared, directory / "steps.csv")
    with (directory / "steps.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


@pytest.mark.parametrize("mode", ["batch", "minibatch", "sgd"])
def test_each_row_matches_the_step_snapshot(mode, tmp_path):
    problem = make_iris_problem(test_share=0.25)
    compared = make_compared_run(
        problem, mode=mode, loss="logistic", optimizer="adam", schedule="inverse"
    )
    rows, replay = export_and_read_rows(compared, tmp_path), compared.replay
    assert [int(row["step"]) for row in rows] == list(range(compared.run.step_count + 1))
    for step in (1, 8, compared.run.step_count - 1, compared.run.step_count):
        row, snapshot = rows[step], create_step_snapshot(replay, step)
        trace = snapshot.trace
        assert list(map(float, list(row.values())[-9:])) == np.ravel(trace.after).tolist()
        assert float(row["rate"]) == trace.learning_rate
        assert float(row["loss"]) == pytest.approx(snapshot.loss)
        assert float(row["test_loss"]) == pytest.approx(snapshot.test_loss)
        if mode != "batch":
            row_numbers = problem.train_indices[trace.sample_indices] + 1
            assert list(map(int, row["rows"].split())) == row_numbers.tolist()


def test_long_run_is_written_by_epoch(tmp_path, monkeypatch):
    monkeypatch.setattr(run_steps, "MAX_STEPS", 1000)
    compared = make_compared_run(mode="sgd", epochs=1500)
    rows = export_and_read_rows(compared, tmp_path)
    assert [float(row["loss"]) for row in rows] == compared.run.losses.tolist()
    assert (rows[-1]["step"], rows[-1]["epoch"]) == ("150000", "1500")


def test_cells_contain_no_formulas_or_non_finite_values(tmp_path):
    dataset = replace(make_iris_problem().dataset, features=(Feature("=1+1"), Feature('a",=2')))
    compared = make_compared_run(
        build_problem(dataset, PreprocessingConfig()), mode="sgd", rate=1e6
    )
    rows = export_and_read_rows(compared, tmp_path)
    assert list(rows[0])[-2:] == ["w1 (=1+1)", 'w2 (a",=2)']
    assert np.isnan(compared.run.weights).all()
    assert not any(cell in ("nan", "-inf") for row in rows for cell in row.values())


def test_cancellation_preserves_the_existing_file(tmp_path):
    path = tmp_path / "steps.csv"
    run_steps.export_steps(make_compared_run(epochs=1), path)
    original_bytes = path.read_bytes()
    progress = Progress(
        lambda fraction, _partial: setattr(progress, "is_cancelled", fraction > 0.1)
    )
    with pytest.raises(CancelledError):
        run_steps.export_steps(make_compared_run(mode="sgd", epochs=500), path, progress)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_bytes() == original_bytes


def test_simulated_data_are_marked(tmp_path):
    dataset = replace(make_iris_problem().dataset, is_simulated=True)
    compared = make_compared_run(build_problem(dataset, PreprocessingConfig()))
    assert {row["simulated"] for row in export_and_read_rows(compared, tmp_path)} == {"True"}
    assert "simulated" not in export_and_read_rows(make_compared_run(), tmp_path)[0]
