import json

import numpy as np
import pytest

from descentlab.data.experiments.errors import InvalidEntryError
from descentlab.data.experiments.table_schemas import (
    SelectionSchema,
    TableSchema,
    from_json,
    to_json,
)
from descentlab.data.selection import (
    create_selection,
    list_excluded_columns,
    prepare_dataset,
    reduce_table,
)
from support.generated_tables import generate_visits, parse_columns


def serialize_table(table):
    return json.dumps(to_json(TableSchema.encode(table)))


@pytest.fixture
def table():
    columns = generate_visits("mother", "full_name", [5] * 60, is_shuffled=True)
    columns["a"] = ["" if row % 70 == 9 else cell for row, cell in enumerate(columns["a"])]
    columns["outcome"] = ["unknown", "", *columns["outcome"][2:]]
    remarks = [f"seen in room {row} today" for row in range(300)]
    dates = np.datetime64("2024-01-01") + np.arange(300)
    return parse_columns({"remark": remarks, "date": dates, **columns})


def test_a_saved_table_keeps_row_numbers_and_omissions(table):
    selection = create_selection(table)
    saved = json.loads(serialize_table(reduce_table(table, selection)))
    restored = from_json(saved, TableSchema).decode()
    saved_selection = json.loads(json.dumps(to_json(SelectionSchema.encode(selection))))
    assert from_json(saved_selection, SelectionSchema).decode() == selection
    expected, actual = prepare_dataset(table, selection), prepare_dataset(restored, selection)
    for field in ("X", "y", "groups", "timestamps"):
        np.testing.assert_array_equal(
            getattr(actual.dataset, field), getattr(expected.dataset, field)
        )
    row_numbers = [number for number in range(3, 301) if number % 70 != 10]
    assert actual.dataset.row_numbers.tolist() == row_numbers
    assert [diagnostic.count for diagnostic in actual.diagnostics] == [1, 1, 5]
    assert actual.diagnostics == expected.diagnostics
    assert dict(list_excluded_columns(restored, selection)) == {
        "remark": "text",
        "date": "date",
        "mother": "group",
    }
    assert json.loads(serialize_table(reduce_table(restored, selection))) == saved


def test_a_saved_table_has_no_names_dates_or_free_text(table):
    text = serialize_table(reduce_table(table, create_selection(table)))
    for name in ("mother", "remark", "date"):
        assert not any(label in text for label in table.get_column(name).labels)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("row_numbers", [[1, 299]]),
        ("row_numbers", [[0, 299]]),
        ("row_numbers", [[1, 10**30]]),
        ("row_numbers", [[1, 150], [1, 150]]),
        ("row_numbers", [1, 300]),
        ("row_numbers", []),
        ("omitted_rows", [{"cause": "other", "count": 1, "column": ""}]),
        ("omitted_rows", [{"cause": "other_class", "count": -1, "column": ""}]),
        ("omitted_columns", ["name"]),
    ],
)
def test_damaged_provenance_is_rejected(table, key, value):
    with pytest.raises(InvalidEntryError, match=f"^{key}"):
        from_json(json.loads(serialize_table(table)) | {key: value}, TableSchema)
