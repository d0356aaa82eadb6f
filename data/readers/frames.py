"""A data frame's columns, which need no decoding and no search for a header."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from descentlab.core.errors import DescentLabError
from descentlab.data import errors
from descentlab.data.read_options import MAX_COLUMNS, MAX_ROWS, FrameSource, ReadOptions
from descentlab.data.readers.grid import Block, Chunk, Declaration, EncodedCells, Grid
from descentlab.data.readers.location import RawColumn, RawTable
from descentlab.data.table import ColumnKind, get_default_name, normalize_text


@dataclass(eq=False)
class DuplicateColumnError(DescentLabError):
    template = "the columns of {table_name} must have distinct names, got {name!r} twice"
    table_name: str
    name: str


def split_frame(source: FrameSource) -> tuple[Grid, RawTable]:
    """Return the input of `infer_columns`, with every row and column of `source`."""
    frame = source.frame
    if frame.empty:
        raise errors.EmptyTableError
    if len(frame) > MAX_ROWS:
        raise errors.TooLargeError(errors.LimitKind.ROWS, MAX_ROWS)
    if frame.shape[1] > MAX_COLUMNS:
        raise errors.TooLargeError(errors.LimitKind.COLUMNS, MAX_COLUMNS)
    names = [
        normalize_text(str(name)) or get_default_name(index)
        for index, name in enumerate(frame.columns)
    ]
    name, count = Counter(names).most_common(1)[0]
    if count > 1:
        raise DuplicateColumnError(source.name, name)
    declarations, chunks = zip(
        *(
            _encode_column(name, frame.iloc[:, index].infer_objects(), source.is_literal)
            for index, name in enumerate(names)
        ),
        strict=True,
    )
    blocks = [Block(range(1, len(frame) + 1), chunks)]
    columns = [RawColumn(each, index, blocks) for index, each in enumerate(declarations)]
    return Grid([], iter(blocks), len(frame), ReadOptions()), RawTable(columns, None, [])


def _encode_column(name: str, series: pd.Series, is_literal: bool) -> tuple[Declaration, Chunk]:
    if series.dtype.kind in ("iufb" if is_literal else "iuf"):
        return Declaration(name, ColumnKind.NUMBER), series.to_numpy(float, na_value=np.nan)
    codes, distinct_values = pd.factorize(series)
    cells = EncodedCells(codes, [str(value) for value in distinct_values])
    if isinstance(series.dtype, pd.CategoricalDtype) or (is_literal and series.dtype.kind == "O"):
        labels = {cell: str(cell) for cell in cells.cells}
        return Declaration(name, ColumnKind.CATEGORY, labels), cells
    return Declaration(name), cells
