import numpy as np
import pytest

from descentlab.data.selection import (
    create_selection,
    list_time_columns,
    prepare_dataset,
    select_time,
)
from descentlab.data.selection.diagnostics import InvalidTimeColumnError
from support.generated_tables import generate_independent_rows, parse_columns

DAYS = np.datetime64("2023-11-20") + np.arange(100)
DATES = DAYS.tolist()
TIME_COLUMNS = {
    "iso": {"v1": DAYS},
    "day_first": {"fecha": [f"{date:%d/%m/%Y}" for date in DATES]},
    "date_time": {"v1": np.datetime64("2024-01-01T00:00") + 90 * np.arange(100)},
    "compact": {"date": [f"{date:%Y%m%d}" for date in DATES]},
    "year": {"Año": 1920 + np.arange(100)},
    "week": {"week_number": 1 + np.arange(100)},
    "seconds": {"time (s)": 0.5 * np.arange(100)},
    "components": {
        unit: [getattr(date, unit) for date in DATES] for unit in ("day", "month", "year")
    },
}


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("shape", TIME_COLUMNS)
def test_timestamps_restore_the_chronological_order(shape, is_shuffled):
    order = np.random.default_rng(0).permutation(100) if is_shuffled else np.arange(100)
    columns = {name: np.array(cells)[order] for name, cells in TIME_COLUMNS[shape].items()}
    table = parse_columns(generate_independent_rows(100, **columns))
    dataset = prepare_dataset(table, create_selection(table)).dataset
    expected_name = "year + month + day" if shape == "components" else next(iter(columns))
    assert (dataset.time_name, dataset.is_time_requested) == (expected_name, False)
    np.testing.assert_array_equal(order[np.argsort(dataset.timestamps)], np.arange(100))


@pytest.mark.parametrize(
    "columns",
    [
        {"date_of_birth": DAYS},
        {"id": np.arange(100)},
        {"week": np.random.default_rng(0).integers(28, 42, 100)},
        {"time": np.random.default_rng(0).exponential(size=100).round(3)},
        {"year": np.repeat([2007, 2008], 50)},
    ],
)
def test_attributes_of_a_row_are_not_its_time(columns):
    assert (
        create_selection(parse_columns(generate_independent_rows(100, **columns))).time_column
        is None
    )


def test_undated_rows_are_omitted_only_from_a_requested_split():
    dates = ["" if row in (0, 50) else day for row, day in enumerate(DAYS)]
    table = parse_columns(generate_independent_rows(100, date=dates))
    selection = create_selection(table)
    assert np.isfinite(prepare_dataset(table, selection).dataset.timestamps).sum() == 100
    requested = prepare_dataset(table, select_time(table, selection, "date")).dataset
    assert (len(requested), requested.is_time_requested) == (98, True)
    disabled = prepare_dataset(table, select_time(table, selection, None)).dataset
    assert (disabled.timestamps, disabled.is_time_disabled) == (None, True)


def test_only_dates_and_numbers_can_be_the_time():
    table = parse_columns(generate_independent_rows(100, color=["red", "blue"] * 50, date=DAYS))
    selection = create_selection(table)
    assert list_time_columns(table, selection) == ("date", "a", "b")
    with pytest.raises(InvalidTimeColumnError):
        select_time(table, selection, "color")
