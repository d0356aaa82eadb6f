"""Extract the cells and value labels of SPSS, Stata and SAS files."""

import io
from collections.abc import Iterator
from itertools import batched
from typing import Any

import pyreadstat

from descentlab.data.extraction.workbook import BATCH_CELL_COUNT, convert_cell

_READERS: dict[str, Any] = {
    "SPSS": pyreadstat.read_sav,
    "Stata": pyreadstat.read_dta,
    "SAS": pyreadstat.read_sas7bdat,
    "SAS XPORT": pyreadstat.read_xport,
}


def extract_dataset(
    file_format: str, data: bytes, encoding: str | None, max_cells: int
) -> Iterator[Any]:
    """Yield a summary, then batches of rows. Declared missing codes become blank cells."""
    read, options = _READERS[file_format], {"output_format": "dict", "encoding": encoding}
    _, metadata = read(io.BytesIO(data), metadataonly=True, **options)
    if (metadata.number_rows or 0) * metadata.number_columns > max_cells:
        yield {"error": "too_large"}
        return
    columns, metadata = read(io.BytesIO(data), **options)
    value_labels = metadata.variable_value_labels
    yield {
        "row_count": max(map(len, columns.values()), default=0),
        "columns": [
            (name, *_declare_labels(values, value_labels.get(name, {}), metadata, name))
            for name, values in columns.items()
        ],
    }
    rows = zip(*(map(convert_cell, values) for values in columns.values()), strict=True)
    yield from batched(rows, BATCH_CELL_COUNT // max(len(columns), 1) + 1, strict=False)


def _declare_labels(
    values: list[Any], labels: dict[Any, str], metadata: Any, name: str
) -> tuple[bool, dict[str | float, str]]:
    """Return whether variable `name` is categorical, and its labels by code.

    A scale with labels on only a few codes, such as its two ends, stays numeric.
    """
    by_code = {convert_cell(code): label for code, label in labels.items()}
    codes = set(map(convert_cell, set(values))) - {""} if labels else set()
    labeled_count = len(codes & by_code.keys())
    is_nominal = metadata.variable_measure.get(name) == "nominal"
    return labeled_count > (0.5 if is_nominal else 0.8) * len(codes), by_code
