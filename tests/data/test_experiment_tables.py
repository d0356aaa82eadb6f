import json
from dataclasses import replace

import numpy as np
import pytest

from descentlab.data.datasets.builtin import IRIS_SELECTION, load_builtin
from descentlab.data.experiments.errors import InvalidEntryError
from descentlab.data.experiments.table_schemas import (
    LastTableSchema,
    ReadOptionsSchema,
    SelectionSchema,
    TableSchema,
    from_json,
    to_json,
)
from descentlab.data.read_options import ColumnRole, ReadOptions
from descentlab.data.selection import create_selection
from descentlab.data.table import Column, ColumnKind, Table


def round_trip(schema_type, value):
    text = json.dumps(to_json(schema_type.encode(value)), allow_nan=False)
    return from_json(json.loads(text), schema_type).decode()


@pytest.mark.parametrize("repeat_count", [1, 5000])
def test_every_float_round_trips(repeat_count):
    values = np.tile([0.1 + 0.2, np.nan, np.inf, -np.inf, 5e-324, 1.7e308], repeat_count)
    table = round_trip(TableSchema, Table("t", (Column("x", ColumnKind.NUMBER, values),)))
    np.testing.assert_array_equal(table.columns[0].values, values)


def test_tables_and_selections_round_trip():
    table = load_builtin("apgar_simulated")
    loaded = round_trip(TableSchema, table)
    assert loaded.is_simulated and loaded.apgar == table.apgar
    for expected, actual in zip(table.columns, loaded.columns, strict=True):
        assert (actual.name, actual.kind) == (expected.name, expected.kind)
        assert actual.labels == expected.labels
        assert actual.exclusion_reason == expected.exclusion_reason
    for selection in (create_selection(table), IRIS_SELECTION):
        assert round_trip(SelectionSchema, selection) == selection


@pytest.mark.parametrize(
    ("key", "value", "expected"),
    [
        ("values", [3] * 150, "columns[4].values"),
        ("values", [0.5] * 150, "columns[4].values"),
        ("values", [0], "columns"),
        ("values", [[0]] * 150, "columns[4].values"),
        ("values", [True] * 150, "columns[4].values"),
        ("values", "not base64", "columns[4].values"),
        ("kind", "color", "columns[4].kind"),
        ("labels", [1, 2, 3], "columns[4].labels[0]"),
        ("name", None, "columns[4].name"),
        ("name", "\ud800", "columns[4].name"),
    ],
)
def test_error_names_the_invalid_column_entry(key, value, expected):
    saved = to_json(TableSchema.encode(load_builtin("iris")))
    saved["columns"][4][key] = value
    with pytest.raises(InvalidEntryError) as caught:
        from_json(saved, TableSchema)
    assert caught.value.entry == expected


@pytest.mark.parametrize("positive", [7, {"operator": "~", "value": 1}, {"operator": ">"}])
def test_invalid_positive_class_is_rejected(positive):
    saved = to_json(SelectionSchema.encode(IRIS_SELECTION)) | {"positive": positive}
    with pytest.raises(InvalidEntryError, match=r"^positive"):
        from_json(saved, SelectionSchema)


def test_last_table_preference_keeps_its_keys():
    version_1 = {"separator": ";", "decimal": ",", "encoding": "cp1252", "header": 2}
    version_1 |= {"sheet": "s", "roles": [["y", "target"]]}
    added = {"missing_values": ["9"], "categorical": ["a"], "numeric": ["b"]}
    added |= {"case_sensitive": True}
    options = ReadOptions(
        separator=";",
        decimal=",",
        encoding="cp1252",
        header=2,
        sheet="s",
        roles=(("y", ColumnRole.TARGET),),
    )
    schema = from_json({"path": "t.csv", "options": version_1}, LastTableSchema)
    assert (schema.path, schema.options.decode()) == ("t.csv", options)
    options = replace(
        options, missing_values=("9",), categorical=("a",), numeric=("b",), case_sensitive=True
    )
    assert json.loads(json.dumps(to_json(ReadOptionsSchema.encode(options)))) == version_1 | added
