"""Stage 2: split content into cells. Each format supplies only cells and declarations."""

from dataclasses import replace
from itertools import chain

from descentlab.core.progress import Progress
from descentlab.data.read_options import ReadOptions
from descentlab.data.readers.cells import is_blank, is_word
from descentlab.data.readers.decoding import Content
from descentlab.data.readers.formats import arff, binary, delimited, orange
from descentlab.data.readers.grid import Grid, Record


def split_cells(content: Content, options: ReadOptions, progress: Progress) -> Grid:
    progress.check_cancelled()
    if content.binary_format == "workbook":
        grid = binary.split_workbook(content, options, progress)
    elif content.binary_format:
        return binary.split_dataset(content, options, progress)
    elif arff.is_arff(content.data):
        return arff.split_arff(content.data)
    else:
        grid = delimited.split_delimited(content.data, options)
    if options.separator is None and _has_unsplit_lines(grid.sample):
        grid = _split_first_column(grid, options)
    return grid if options.header is not None else orange.apply_orange_header(grid)


def _has_unsplit_lines(sample: list[Record]) -> bool:
    """A spreadsheet that expects another separator puts each whole line in one cell."""
    if len(sample) < 2 or not all(all(map(is_blank, record.cells[1:])) for record in sample):
        return False
    lines = [str(record.cells[0]) for record in sample]
    counts = [[line.count(separator) for line in lines] for separator in ",;\t"]
    is_regular = any(count[0] and count.count(count[0]) >= 0.8 * len(count) for count in counts)
    return is_regular and is_word(lines[0])


def _split_first_column(grid: Grid, options: ReadOptions) -> Grid:
    separator = grid.settings.separator or ";"  # Rejoins cells that the spreadsheet split off.
    lines, pending = [], [chain(grid.head, grid.body)]
    while pending:
        if (item := next(pending[-1], None)) is None:
            pending.pop()
        elif isinstance(item, Record):
            lines.append(separator.join(map(str, item.cells)).rstrip(separator))
        else:
            pending.append(chain(item.subdivide()))
    inner = delimited.split_delimited("\n".join(lines).encode(), options)
    return replace(inner, settings=grid.settings, sheets=grid.sheets, diagnostics=grid.diagnostics)
