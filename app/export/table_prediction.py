"""The predictions for a table, as sentences, records and a CSV file."""

from collections.abc import Iterator
from pathlib import Path

from descentlab.app.api.table_prediction import NO_PREDICTION, TablePrediction
from descentlab.app.export.text import CsvFormat, write_csv
from descentlab.app.messages import predictions as messages
from descentlab.app.messages.evaluation import get_simulated_notice
from descentlab.app.messages.formatter import format_message
from descentlab.data.output_paths import check_output_path
from descentlab.data.table import Column


def describe_prediction(prediction: TablePrediction) -> str:
    rows = prediction.rows
    return messages.describe_prediction_counts(
        rows, prediction.class_names, prediction.class_counts
    )


def list_prediction_notes(prediction: TablePrediction) -> list[str]:
    return [
        *[get_simulated_notice()] * prediction.fitted.subset.dataset.is_simulated,
        *map(format_message, (*prediction.rows.diagnostics, *prediction.fitted.diagnostics)),
        *messages.describe_threshold(prediction.fitted),
        *messages.list_row_cautions(prediction.rows, sum(prediction.class_counts)),
    ]


def list_row_flags(prediction: TablePrediction, index: int) -> list[str]:
    has_prediction = prediction.predictions[index] != NO_PREDICTION
    return messages.list_flags(prediction.rows, index, has_prediction)


def list_kept_columns(prediction: TablePrediction) -> list[Column]:
    """Return the columns of the table that the output repeats: identifiers, then the target."""
    rows = prediction.rows
    return [*rows.identifiers, *([] if rows.target is None else [rows.target])]


def iterate_records(prediction: TablePrediction) -> Iterator[tuple[object, ...]]:
    """Yield each row's number, kept cells, class name or None, scores and flags."""
    rows, columns = prediction.rows, list_kept_columns(prediction)
    names = (*prediction.class_names, None)  # `NO_PREDICTION` indexes the last.
    has_flags = prediction.is_flagged | rows.is_training_row
    for index, row_number in enumerate(rows.row_numbers.tolist()):
        yield (
            row_number,
            *(column.format_cell(rows.indices[index]) for column in columns),
            names[prediction.predictions[index]],
            *prediction.scores[index].tolist(),
            "; ".join(list_row_flags(prediction, index)) if has_flags[index] else "",
            prediction.fitted.spec.key,
        )


def build_header(prediction: TablePrediction) -> list[str]:
    """Return the names of the fields of `iterate_records`. They are all distinct."""
    prefix = "probability" if prediction.fitted.gives_probabilities else "score"
    scores = (f"{prefix}_{name}" for name in prediction.class_names)
    header, outputs = ["row"], ["prediction", *scores, "flags", "model"]
    for column in list_kept_columns(prediction):
        name = column.name
        while name.casefold() in map(str.casefold, (*header, *outputs)):
            name = f"table_{name}"
        header.append(name)
    return [*header, *outputs]


def export_prediction(
    prediction: TablePrediction, path: Path, csv_format: CsvFormat = CsvFormat.COMMA
) -> None:
    check_output_path(path, [prediction.rows.table])
    write_csv(path, build_header(prediction), iterate_records(prediction), csv_format)
