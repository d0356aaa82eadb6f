import numpy as np
import pytest

from descentlab.data.roles.identifiers import find_rare_labels, has_person_names, is_identifying
from descentlab.data.table import Column, ColumnKind


def create_column(name, labels, counts=30):
    values = np.repeat(np.arange(len(labels), dtype=float), counts)
    return Column(name, ColumnKind.CATEGORY, values, tuple(labels))


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        ("doctor", ["smith", "jones"], True),
        ("referringPhysician", ["smith", "jones"], True),
        ("Médico tratante", ["Ruiz", "Pérez"], True),
        ("delivered by", ["AR", "JS"], True),
        ("x3", ["Dr. Smith", "locum"], True),
        ("x3", ["Ana Ruiz", "CHEN, Bo"], True),
        ("x3", ["a@example.org", "b@example.org"], True),
        ("x3", [f"k{index}" for index in range(21)], True),
        ("island", ["Biscoe", "Dream", "Torgersen"], False),
        ("genotype", ["AA", "AG", "GG"], False),
        ("blood", ["Type A", "Type B"], False),
        ("patient sex", ["Male", "Female"], False),
        ("mother", ["yes", "no"], False),
        ("mother education", ["primary", "secondary"], False),
    ],
)
def test_is_identifying(name, labels, expected):
    column = create_column(name, labels)
    assert is_identifying(column, np.arange(len(column.values))) == expected


def test_one_frequent_label_does_not_make_a_near_unique_column_exportable():
    assert is_identifying(create_column("x", "abcdefg", [40, 2, 2, 2, 2, 2, 2]), np.arange(52))


@pytest.mark.parametrize(
    ("name", "labels", "expected"),
    [
        ("surgeon", ["Ruiz", "Chen"], True),
        ("Name", ["Iris-setosa", "Iris-virginica"], False),
        ("patient status", ["Dead", "Alive"], False),
        ("diagnosis", ["Heart Disease", "No Disease"], False),
    ],
)
def test_names_persons(name, labels, expected):
    assert has_person_names(create_column(name, labels)) == expected


def test_rare_labels_are_counted_in_rows_and_in_groups():
    column, rows = create_column("x", "abc", [9, 10, 20]), np.arange(39)
    assert find_rare_labels(column, rows, rows) == {"a"}
    assert find_rare_labels(column, rows, np.minimum(rows, 20)) == {"a", "c"}
