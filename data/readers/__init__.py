"""The table reader behind both tabs and every command. Importing it imports pandas.

Its stages run once, in order: `decoding`, `formats` (split into cells), `location` (find the
header and the data rows), `inference` (type the columns) and `roles`.
"""

from dataclasses import replace

from descentlab.core.errors import DescentLabError
from descentlab.core.progress import Progress
from descentlab.data import diagnostics, errors
from descentlab.data.read_options import FrameSource, ReadOptions, TableSource, get_source_name
from descentlab.data.readers.cells import format_cell
from descentlab.data.readers.decoding import decode_source
from descentlab.data.readers.formats import split_cells
from descentlab.data.readers.frames import split_frame
from descentlab.data.readers.inference import infer_columns
from descentlab.data.readers.location import locate_table
from descentlab.data.readers.roles import assign_roles
from descentlab.data.table import Table

_PREVIEW_LINE_COUNT, _PREVIEW_CELL_COUNT = 50, 20


def read_table(
    source: TableSource, options: ReadOptions | None = None, progress: Progress | None = None
) -> Table:
    """Read `source`. Its format is detected from the content, never from the file name."""
    options, progress = options or ReadOptions(), progress or Progress()
    if isinstance(source, FrameSource):
        return _read_frame(source, options, progress)
    content = decode_source(source, options.encoding)
    grid = split_cells(content, options, progress)
    preview = tuple(
        (record.line, tuple(map(format_cell, record.cells[:_PREVIEW_CELL_COUNT])))
        for record in grid.sample[:_PREVIEW_LINE_COUNT]
    )
    progress.report(0, preview)  # The preview dialog shows it even if a later stage fails.
    try:
        raw_table = locate_table(grid, options.header, progress)
        columns, column_diagnostics, decimal = infer_columns(raw_table, grid, options, progress)
    except DescentLabError as error:
        if len(grid.sheets) < 2:
            raise
        raise errors.SheetError(error, grid.settings.sheet or "", grid.sheets) from None
    table_diagnostics = [*grid.diagnostics, *raw_table.diagnostics, *column_diagnostics]
    if content.is_legacy_encoding and content.encoding:
        names = tuple(column.name for column in columns)
        table_diagnostics.insert(0, diagnostics.LegacyEncoding(content.encoding, names))
    table = Table(
        get_source_name(source),
        columns,
        tuple(table_diagnostics),
        source=source,
        sheets=grid.sheets,
        head=preview,
        options=options,
        resolved_options=replace(
            grid.settings, encoding=content.encoding, decimal=decimal, header=raw_table.header_line
        ),
    )
    return assign_roles(table, [column.declaration for column in raw_table.columns])


def _read_frame(source: FrameSource, options: ReadOptions, progress: Progress) -> Table:
    grid, raw_table = split_frame(source)
    columns, column_diagnostics, _decimal = infer_columns(raw_table, grid, options, progress)
    table = Table(source.name, columns, tuple(column_diagnostics), source=source, options=options)
    if source.is_literal:
        return table
    return assign_roles(table, [column.declaration for column in raw_table.columns])
