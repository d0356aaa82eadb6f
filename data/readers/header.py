"""Find the header among the first records, and derive the column names from it."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise, takewhile

from descentlab.data import diagnostics, errors
from descentlab.data.read_options import MAX_COLUMNS, NO_HEADER
from descentlab.data.readers.cells import Cell, format_cell, is_blank, is_word
from descentlab.data.readers.grid import Record
from descentlab.data.readers.profile import RowProfile, get_keys, is_unit

_COMMENT_PREFIX = re.compile(r"^# (?!of |de )")
_GENERIC_SUBHEADING = re.compile(
    r"(open-ended )?response|respuesta( abierta)?|unnamed: .*", re.IGNORECASE
)
_GENERATED_NAME = re.compile(r"(v|x|var|col|column) ?\d+|y")
_MAX_METADATA_ROWS = 3


@dataclass(frozen=True)
class Layout:
    names: Sequence[str]  # One per cell of a regular row; "" where the file has none.
    used_width: int  # Cells after this many come only from trailing separators.
    first_data_line: int = 1
    header_line: int | None = None  # NO_HEADER, or None where the format declares the names.
    header_records: Sequence[Record] = ()
    has_row_names: bool = False
    numeric_indices: Sequence[int] = ()
    diagnostics: Sequence[object] = ()


def find_layout(sample: Sequence[Record], header_line: int | None) -> Layout:
    """`sample` has no empty records. `header_line` is the user's choice, or None."""
    sample = [record for record in sample if record.line >= (header_line or 1)]
    if header_line and (not sample or sample[0].line != header_line):
        raise errors.HeaderNotFoundError(header_line)
    if not sample:
        raise errors.EmptyTableError
    profile = RowProfile(sample)
    if profile.width > MAX_COLUMNS:
        raise errors.TooLargeError(errors.LimitKind.COLUMNS, MAX_COLUMNS)
    index = _find_header(sample, profile) if header_line is None else 0 if header_line else None
    notes: list[object] = []
    header: list[Record] = []
    if index is None:
        rows = sample[len(list(takewhile(profile.is_title, sample[:-1]))) :]
        names, has_row_names = [""] * profile.width, False
        if header_line is None:
            is_uncertain = not profile.numeric_indices and profile.has_new_labels(rows[0])
            notes.append(
                diagnostics.UncertainHeader(rows[0].line)
                if is_uncertain
                else diagnostics.NoHeader()
            )
    else:
        header = [sample[index]]
        for start in (index, index - 1) if header_line is None else ():
            if 0 <= start < len(sample) - 2 and _is_split_header(
                sample[start], sample[start + 1], profile
            ):
                header, index = list(sample[start : start + 2]), start + 1
                notes.append(diagnostics.JoinedHeader(header[0].line, header[1].line))
                break
        annotations = takewhile(
            lambda record: profile.is_annotation(record, header[-1]), sample[index + 1 : -1]
        )
        rows = sample[index + 1 + len(list(annotations)) :]
        if not rows:
            raise errors.NoRowsError(header[-1].line)
        names, has_row_names = _align_names(header, rows, profile.width)
    used_width = _find_used_width(names, rows)
    line = header[-1].line if header else NO_HEADER
    numeric_indices = profile.numeric_indices
    return Layout(
        names, used_width, rows[0].line, line, header, has_row_names, numeric_indices, notes
    )


def _find_header(sample: Sequence[Record], profile: RowProfile) -> int | None:
    best: int | None = None
    data_row_count = 0
    for index, record in enumerate(sample[: max(1, len(sample) - 1)]):
        follows_gap = index > 0 and record.line > sample[index - 1].line + 1
        is_first = best is None and not data_row_count
        if profile.can_be_header(record) or (is_first and profile.names_numeric_columns(record)):
            if (follows_gap or not data_row_count) and (
                best is None or _is_better_header(record, sample[best], follows_gap, profile)
            ):
                best = index
            if not profile.numeric_indices and len(record.filled_cells) >= profile.filled_count - 1:
                break
        elif is_first and profile.is_numeric_header(record):
            following = sample[index + 1]
            if not (profile.can_be_header(following) and following.line == record.line + 1):
                return index
            if _is_unit_row(following):
                return index
        elif profile.is_data(record) and not profile.has_column_numbers(record):
            # Export metadata such as `Rows,150` looks like data until a gap ends it.
            data_row_count += 1
            if data_row_count > _MAX_METADATA_ROWS or not is_word(record.cells[0]):
                break
    if best is not None:
        return best
    first = len(list(takewhile(profile.is_title, sample[:-1])))
    previous = sample[first - 1]
    if first and previous.line + 1 == sample[first].line:
        names = previous.filled_cells
        if len(names) > 1 and all(map(is_word, names)) and not str(names[0]).startswith("#"):
            return first - 1  # `_align_names` reports it if its length is wrong.
    return None


def _is_unit_row(record: Record) -> bool:
    return 2 * sum(map(is_unit, record.cells)) > len(record.filled_cells)


def _is_better_header(
    record: Record, earlier: Record, follows_gap: bool, profile: RowProfile
) -> bool:
    """Prefer more names. On a tie, prefer `record` if `earlier` can be a title or a caption."""

    def count_names(row: Record) -> int:
        names = set(get_keys([cell for cell in row.cells[: profile.width] if is_word(cell)]))
        return len(names) + is_blank(row.cells[0]) - max(0, len(row.filled_cells) - profile.width)

    if get_keys(record.cells) == get_keys(earlier.cells) or _is_unit_row(record):
        return False
    first_text = format_cell(earlier.cells[0])
    is_preamble = follows_gap or first_text.startswith("#") or first_text.endswith(":")
    is_shorter = len(str(record.filled_cells)) < len(str(earlier.filled_cells))
    has_generated_names = all(map(_GENERATED_NAME.fullmatch, get_keys(earlier.cells)))
    is_prose = any(key.endswith("?") or key.count(" ") > 2 for key in get_keys(record.cells))
    is_preferred = is_shorter or (has_generated_names and not is_prose)
    has_identifiers = is_preferred and len(profile.numeric_indices) > 1
    wins_tie = is_preamble or (has_identifiers and profile.names_numeric_columns(record))
    return count_names(record) + wins_tie > count_names(earlier)


def _is_split_header(upper: Record, lower: Record, profile: RowProfile) -> bool:
    """Return whether `upper` holds group names that `lower` needs to name every column once."""
    if lower.line != upper.line + 1 or not profile.width >= len(upper.cells) > 2:
        return False
    groups, names = (list(map(format_cell, profile.pad_cells(row))) for row in (upper, lower))
    has_generic_names = any(map(_GENERIC_SUBHEADING.fullmatch, names))
    is_data = profile.count_types(lower)[0] > 0 and not profile.is_numeric_header(lower)
    is_preamble = groups[0].endswith(":") or groups[0].startswith("# ")
    if len(names) != profile.width or is_data or is_preamble:
        return False
    if profile.has_repeated_labels(lower) and not has_generic_names and not profile.numeric_indices:
        return False
    # A group spans a column if its cell there is blank or repeated, and the column has a name.
    has_span = any(
        names[index - 1]
        and names[index]
        and groups[index - 1]
        and groups[index] in ("", groups[index - 1])
        for index in range(1, profile.width)
    )
    has_gaps = any(group and name in ("", group) for group, name in zip(groups, names, strict=True))
    has_duplicates = len(set(get_keys(names))) < len(get_keys(names))
    is_title = not any(groups[1:])
    is_units = _is_unit_row(lower) and all(groups)
    needs_groups = has_gaps or has_duplicates or has_generic_names
    return has_span and needs_groups and not (is_title or is_units)


def _join_names(groups: Sequence[Cell], names: Sequence[Cell]) -> list[str]:
    upper, lower = ([format_cell(cell) for cell in cells] for cells in (groups, names))
    upper += [""] * (len(lower) - len(upper))
    name_counts = Counter(lower)
    is_filled = any(left and left == right for left, right in pairwise(upper))
    joined, group, is_repeating = [], "", False
    for heading, name in zip(upper, lower, strict=False):
        if heading or is_filled or not name or (is_repeating and name_counts[name] == 1):
            group, is_repeating = heading, name_counts[name] > 1
        parts = (part for part in (group, name) if not _GENERIC_SUBHEADING.fullmatch(part))
        joined.append(" ".join(dict.fromkeys(filter(None, parts))))
    return joined


def _align_names(
    header: Sequence[Record], rows: Sequence[Record], width: int
) -> tuple[list[str], bool]:
    """Return `width` names, and whether the rows start with R's unnamed row names."""
    if header[-1].has_open_quote:
        raise errors.RaggedRowsError(header[-1].line, None, width)
    names = [format_cell(cell) for cell in header[0].cells]
    if len(header) == 2:
        names = _join_names(header[0].cells, header[1].cells)
    if names[0] == "#" and len(names) == width + 1:
        del names[0]
    names[0] = _COMMENT_PREFIX.sub("", names[0])
    regular = [record for record in rows if len(record.cells) == width]
    used_width = _find_used_width([""] * width, regular)
    has_row_names = len(names) == width - 1 < used_width and _has_row_names(regular)
    if has_row_names:
        names.insert(0, "")
    if any(names[width:]) or len(names) < used_width:
        irregular = next((record for record in rows if len(record.cells) != len(names)), rows[0])
        raise errors.RaggedRowsError(irregular.line, len(irregular.cells), len(names))
    return [*names, *[""] * width][:width], has_row_names


def _has_row_names(rows: Sequence[Record]) -> bool:
    names = [format_cell(record.cells[0]) for record in rows]
    if len(set(names)) < len(names):
        return False
    if len(names) < 10:
        return all(map(is_word, names)) or names == [str(row + 1) for row in range(len(names))]
    # rbind() and resampling add suffixes, as in "10.1". Measurements are mostly fractional.
    return sum(bool(re.fullmatch(r"-?\d*[.,]\d+", name)) for name in names) <= 0.6 * len(names)


def _find_used_width(names: Sequence[str], rows: Sequence[Record]) -> int:
    regular = [record.cells for record in rows if len(record.cells) == len(names)]
    for index in reversed(range(len(names))):
        if names[index] or not all(is_blank(cells[index]) for cells in regular):
            return index + 1
    return 1
