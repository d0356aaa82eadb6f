"""Export of a comparison: results and predictions as CSV, code, or a report."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from descentlab.app.export.comparison_metrics import (
    collect_interval_columns,
    collect_metrics,
    get_binary_classes,
)
from descentlab.app.export.redaction import redact_snapshot
from descentlab.app.export.text import CsvFormat, write_code, write_csv
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.metrics import list_scored_classes
from descentlab.core.evaluation.results import ModelResult
from descentlab.data.experiments.comparison_snapshot import ComparisonSnapshot
from descentlab.data.output_paths import check_output_path
from descentlab.data.table import ColumnKind

SUFFIXES = {
    "report": ".html",
    "results": ".csv",
    "predictions": ".csv",
    "script": ".py",
    "notebook": ".ipynb",
}
_CHUNK_ROWS = 2000


def get_export_kind(path: Path) -> str | None:
    name = path.name.lower()
    if name.endswith("predictions.csv"):
        return "predictions"
    return next((kind for kind, suffix in SUFFIXES.items() if name.endswith(suffix)), None)


def export_comparison(
    snapshot: ComparisonSnapshot, kind: str, path: Path, csv_format: CsvFormat = CsvFormat.COMMA
) -> None:
    """Write the redacted `snapshot` to `path`. `kind` is a key of `SUFFIXES`."""
    check_output_path(path, [snapshot.state.table, snapshot.state.test_table])
    snapshot = redact_snapshot(snapshot)
    if kind == "results":
        rows = [
            _build_result_row(snapshot, result) for result in snapshot.comparison.results.values()
        ]
        write_csv(path, list(rows[0]), (row.values() for row in rows), csv_format)
    elif kind == "predictions":
        write_csv(
            path, _build_prediction_header(snapshot), _iterate_predictions(snapshot), csv_format
        )
    elif kind == "report":
        from descentlab.app.export.comparison_report import write_report

        write_report(snapshot, path)
    else:
        from descentlab.app.export.comparison_code import build_cells

        write_code(path, build_cells(snapshot))


def _build_result_row(snapshot: ComparisonSnapshot, result: ModelResult) -> dict[str, object]:
    comparison = snapshot.comparison
    spaces = filter(None, (spec.search_space for spec in ESTIMATORS.values()))
    tuned_names = [name for space in spaces for name in space.list_values(comparison.config.grid)]
    tuned_names += [name for each in comparison.results.values() for name in each.fitted.params]
    negative_class, positive_class = get_binary_classes(comparison.dataset)
    return {
        "model": result.model,
        "accuracy": result.accuracy,
        "interval_low": result.interval[0],
        "interval_high": result.interval[1],
        **collect_metrics(comparison, result),
        **{name: result.fitted.params.get(name) for name in tuned_names},
        "train_rows": len(result.fitted.subset),
        "test_rows": len(comparison.split.test),
        "table": comparison.dataset.name,
        "target": snapshot.state.selection.target,
        "positive_class": positive_class,
        "simulated": comparison.dataset.is_simulated,
        "negative_class": negative_class,
        **collect_interval_columns(comparison, result),
    }


def _build_prediction_header(snapshot: ComparisonSnapshot) -> list[str]:
    header, classes = ["row", "actual"], snapshot.comparison.dataset.class_names
    suffixes = [f"_{name}" for name in classes] if len(classes) > 2 else [""]
    for model, result in snapshot.comparison.results.items():
        score = "probability" if result.fitted.gives_probabilities else "score"
        header += [f"{model}_predicted", *(f"{model}_{score}{suffix}" for suffix in suffixes)]
    features = (feature.name for feature in snapshot.comparison.dataset.features)
    group = [] if snapshot.comparison.dataset.groups is None else ["group_code"]
    return [*header, "positive_class", "simulated", *features, *group]


def _iterate_predictions(snapshot: ComparisonSnapshot) -> Iterator[tuple[object, ...]]:
    """Yield the test rows in table order, with their original 1-based row numbers."""
    dataset, test = snapshot.comparison.dataset, snapshot.comparison.split.test
    classes = np.array(dataset.class_names, dtype=object)
    for indices in np.array_split(np.argsort(test.indices), len(test) // _CHUNK_ROWS + 1):
        rows = test.indices[indices]
        row_numbers = snapshot.state.table.get_row_numbers(snapshot.prepared.row_indices[rows])
        columns = [row_numbers, classes[test.y[indices]]]
        for result in snapshot.comparison.results.values():
            scores = result.scores[indices].T[list_scored_classes(len(classes))]
            columns += [classes[result.predictions[indices]], *scores]
        columns += [
            np.full(len(rows), get_binary_classes(dataset)[1], object),
            np.full(len(rows), dataset.is_simulated),
        ]
        for feature, values in zip(dataset.features, dataset.X[rows].T, strict=True):
            column = snapshot.state.table.get_column(feature.name)
            if column.kind is not ColumnKind.NUMBER:
                values = np.array(
                    [column.format_cell(row) for row in snapshot.prepared.row_indices[rows]], object
                )
            columns.append(values)
        if dataset.groups is not None:
            columns.append(dataset.groups[rows] + 1)
        yield from zip(*(column.tolist() for column in columns), strict=True)
