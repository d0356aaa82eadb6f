"""Convert the cells of a numeric column: decimal marks, units and censored values."""

import math
from collections import Counter

import numpy as np

from descentlab.core.arrays import FloatArray
from descentlab.data import diagnostics, errors
from descentlab.data.readers.column_cells import ColumnCells
from descentlab.data.readers.units import (
    CURRENCIES,
    convert_unit,
    find_unit_in_name,
    infer_metric_unit,
)


def detect_mark(cells: ColumnCells, block_decimal: str) -> str | None:
    """Return the decimal mark that most unambiguous cells use, or None if there are none."""
    point_count = np.count_nonzero(cells.is_number & np.isnan(cells.comma))
    comma_count = np.count_nonzero(cells.is_number & np.isnan(cells.point))
    if point_count or comma_count:
        return "." if point_count >= comma_count else ","
    # A digit group has three digits, so any other fraction proves the mark of its block.
    for chunk in cells.parsed_chunks:
        if chunk.dtype.kind == "f" and ((abs(chunk) < 1) & (chunk != 0)).any():
            return block_decimal
    return None


def needs_text(cells: ColumnCells, mark: str | None, separator: str, block_decimal: str) -> bool:
    """Return whether blocks were parsed with a decimal mark that the file does not confirm."""
    if (mark or ("." if separator == "," else None)) == block_decimal:
        return False
    return any((np.nan_to_num(chunk) % 1 > 0).any() for chunk in cells.parsed_chunks)


def convert_numbers(
    cells: ColumnCells, mark: str | None, is_mark_chosen: bool, separator: str | None
) -> FloatArray:
    """Return a value per row, and add to `cells.diagnostics`."""
    mark = mark or detect_mark(cells, ".") or _assume_mark(cells, separator)
    values, alternatives = (cells.point, cells.comma) if mark == "." else (cells.comma, cells.point)
    has_other_mark = cells.is_number & np.isnan(values)
    if has_other_mark.any() and not is_mark_chosen:
        values = np.where(has_other_mark, alternatives, values)
        cells.report_example(diagnostics.MixedDecimalMarks, has_other_mark)
    cells.report_invalid(cells.is_word | cells.is_error | (has_other_mark & is_mark_chosen))
    if (is_censored := cells.is_censored & ~np.isnan(values)).any():
        count, example = cells.count_rows(is_censored), cells.find_examples(is_censored)[0]
        cells.diagnostics.append(diagnostics.CensoredValues(cells.name, count, *example))
    row_values = _unify_units(cells, values) if any(cells.units) else cells.expand(values)
    if (is_infinite := np.isinf(row_values)).any():
        line = cells.get_line(int(is_infinite.argmax()))
        cells.diagnostics.append(
            diagnostics.InfiniteCells(cells.name, int(is_infinite.sum()), line)
        )
    return row_values


def _assume_mark(cells: ColumnCells, separator: str | None) -> str:
    """Return the mark that programs write with `separator`, where that is safe."""
    is_ambiguous = (cells.point < cells.comma) | (cells.point > cells.comma)
    if not is_ambiguous.any():
        return "."
    line, text = cells.find_examples(is_ambiguous)[0]
    if "." in text:
        mark = None if separator == ";" else "."
    else:
        mark = {",": ".", ";": ","}.get(separator or "")
    if mark is None:
        raise errors.AmbiguousNumberError(cells.name, line, text)
    if "." not in text or (separator != "," and (cells.is_number & ~is_ambiguous).any()):
        value = (cells.point if mark == "." else cells.comma)[cells.cells.index(text)]
        cells.diagnostics.append(
            diagnostics.AssumedDecimalMark(cells.name, line, text, float(value))
        )
    return mark


def _unify_units(cells: ColumnCells, values: FloatArray) -> FloatArray:
    """Return a value per row, in the unit of the column name or else the most frequent unit."""
    values, units = values.copy(), np.array(cells.units)
    masks = {unit: (units == unit) & ~np.isnan(values) for unit in sorted({"", *cells.units})}
    bare_values = cells.expand(np.where(masks[""], values, math.nan))
    bare_values = bare_values[np.isfinite(bare_values)]
    counts = Counter({unit: cells.count_rows(mask) for unit, mask in masks.items() if unit})
    target_unit, name_unit = counts.most_common(1)[0][0], find_unit_in_name(cells.name)
    if convert_unit(values, target_unit, name_unit) is not None:
        target_unit = name_unit
    converted = {unit: convert_unit(values[masks[unit]], unit, target_unit) for unit in counts}
    is_rejected = np.zeros(len(values), dtype=bool)
    for unit in counts.keys() - {target_unit}:
        if converted[unit] is None:
            is_rejected |= masks[unit]
        else:
            values[masks[unit]] = converted[unit]
    has_unit = (units != "") & ~np.isnan(values) & ~is_rejected
    if bare_values.any() and values[has_unit].any() and target_unit not in (*CURRENCIES, name_unit):
        # Numbers without a unit share that of the others only if their magnitudes agree.
        bare_size, size = (
            float(np.median(abs(part[part != 0]))) for part in (bare_values, values[has_unit])
        )
        if not 0.1 <= bare_size / size <= 10:
            if len(bare_values) <= cells.count_rows(has_unit):
                is_rejected |= masks[""]
            elif bare_unit := infer_metric_unit(target_unit, bare_size / size):
                values[has_unit] = convert_unit(values[has_unit], target_unit, bare_unit)
                target_unit = bare_unit
            else:
                is_rejected, target_unit = is_rejected | has_unit, ""
    converted_units = [
        unit for unit in counts if unit != target_unit and (masks[unit] & ~is_rejected).any()
    ]
    if is_rejected.any():
        count, example = cells.count_rows(is_rejected), cells.find_examples(is_rejected)[0]
        cells.diagnostics.append(diagnostics.IncompatibleUnits(cells.name, count, *example))
    if converted_units:
        count = sum(counts[unit] for unit in converted_units)
        cells.diagnostics.append(
            diagnostics.ConvertedUnits(cells.name, count, tuple(converted_units), target_unit)
        )
    elif target_unit:
        cells.diagnostics.append(diagnostics.UnitDropped(cells.name, target_unit))
    return cells.expand(np.where(is_rejected, math.nan, values))
