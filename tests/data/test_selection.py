from dataclasses import replace

import numpy as np
import pytest

from descentlab.data import errors
from descentlab.data.datasets.builtin import IRIS_SELECTION, load_builtin
from descentlab.data.omissions import OmissionCause, OmittedRows
from descentlab.data.read_options import ColumnRole
from descentlab.data.selection import (
    MissingPolicy,
    ThresholdRule,
    change_target,
    create_selection,
    prepare_dataset,
    reduce_table,
)
from descentlab.data.selection.diagnostics import ImputedRows
from descentlab.data.table import ExclusionReason
from support.tables import parse_table


def build_table(row_count=40, **columns):
    lines = [
        ",".join(str(create_cell(row)) for create_cell in columns.values())
        for row in range(row_count)
    ]
    return parse_table("\n".join([",".join(columns), *lines]))


def compute_measurement(row):
    return row * 7 % 13 + 0.5


def get_label(row):
    return ["no", "yes"][row % 2]


def test_excluded_columns_have_a_reason():
    table = build_table(
        patient_id=lambda row: 500 + row * 3,
        comment=lambda row: f"seen by doctor {row} today",
        day=lambda row: f"2024-02-{row % 28 + 1:02}",
        visit_date=lambda row: 45_000 + row * row,
        site=lambda row: "Lima",
        rare=lambda row: row if row % 9 == 0 else "",
        x=compute_measurement,
        sick=get_label,
    )
    assert [column.exclusion_reason for column in table.columns[:6]] == [
        ExclusionReason.IDENTIFIER,
        ExclusionReason.TEXT,
        ExclusionReason.DATE,
        ExclusionReason.DATE,
        ExclusionReason.CONSTANT,
        ExclusionReason.MOSTLY_EMPTY,
    ]
    selection = create_selection(table)
    assert (selection.target, selection.positive, selection.features) == ("sick", "yes", ("x",))
    assert len(prepare_dataset(table, selection).dataset) == 40


@pytest.mark.parametrize(
    "name", ["NHC", "Nº Historia", "Número de expediente", "Hospital number", "Episode No", "SSN"]
)
def test_record_number_is_not_a_feature(name):
    table = build_table(
        x=compute_measurement, **{name: lambda row: 100_000 + row * 7919 % 9973}, sick=get_label
    )
    assert create_selection(table).features == ("x",)


@pytest.mark.parametrize(("first", "features"), [(1, ("x",)), (1001, ("x",)), (18, ("a", "x"))])
def test_consecutive_measurements_are_not_a_counter(first, features):
    table = build_table(a=lambda row: first + row, x=compute_measurement, sick=get_label)
    assert create_selection(table).features == features


@pytest.mark.parametrize(
    ("interval", "expected", "diagnostic"),
    [
        (20, 38, OmittedRows(OmissionCause.MISSING_VALUE, 2, "", (("no", 2), ("yes", 0)))),
        (4, 40, ImputedRows(10)),
    ],
)
def test_missing_fraction_selects_drop_or_impute(interval, expected, diagnostic):
    table = build_table(
        x=lambda row: compute_measurement(row) if row % interval else "", sick=get_label
    )
    prepared = prepare_dataset(table, create_selection(table, "sick"))
    assert (len(prepared.dataset), prepared.diagnostics) == (expected, (diagnostic,))


@pytest.mark.parametrize(
    ("positive", "negative", "sizes", "names"),
    [
        ("> 2", None, (30, 10), ("grade ≤ 2", "grade > 2")),
        ("<=0,5", None, (30, 10), ("grade > 0.5", "grade ≤ 0.5")),
        ("1", None, (30, 10), ("grade ≠ 1", "grade = 1")),
        ("1.0", "3", (10, 10), ("grade = 3", "grade = 1")),
    ],
)
def test_positive_accepts_rules_and_labels(positive, negative, sizes, names):
    table = build_table(x=compute_measurement, grade=lambda row: row % 4)
    dataset = prepare_dataset(
        table, create_selection(table, " GRADE", positive, None, negative)
    ).dataset
    assert (tuple(np.bincount(dataset.is_positive)), dataset.class_names) == (sizes, names)


def test_a_class_may_look_like_a_rule():
    table = build_table(x=compute_measurement, income=lambda row: ["<=50K", ">50K"][row % 4 == 0])
    assert create_selection(table, positive=">50k").positive == ">50K"


@pytest.mark.parametrize(
    ("text", "choices", "error"),
    [
        ("x,y\n1,a\n2,a\n3,a\n", {}, errors.SingleClassError),
        ("x,y\n1.5,1\n2.5,1\n3.5,1\n", {}, errors.SingleClassError),
        ("x,y\n1,a\n", {}, errors.TooFewRowsError),
        ("x,y\n1,a\ninf,b\n", {}, errors.InfiniteValueError),
        ("y\na\nb\na\n", {}, errors.NoFeaturesError),
        ("x,y\n1,a\n2,b\n", {"target": "z"}, errors.UnknownColumnError),
        ("x,y\n1,a\n2,b\n", {"positive": "c"}, errors.UnknownClassError),
        ("x,y\n1,a\n2,b\n", {"positive": ">1"}, errors.NonNumericTargetError),
        ("x,y\n1,a\n2,b\n", {"target": "y", "features": ["y"]}, errors.TargetAsFeatureError),
    ],
)
def test_invalid_selection_raises(text, choices, error):
    table = parse_table(text)
    with pytest.raises(error):
        prepare_dataset(table, create_selection(table, **choices))


def test_a_measurement_forced_to_be_categories_is_refused():
    text = "x,y\n" + "".join(f"{row}.5,{get_label(row)}\n" for row in range(1500))
    table = parse_table(text, roles=(("x", ColumnRole.CATEGORY),))
    with pytest.raises(errors.TooManyCategoriesError):
        prepare_dataset(table, create_selection(table))


def test_change_target_preserves_deselected_features():
    table = load_builtin("iris")
    assert change_target(table, IRIS_SELECTION, "petal width (cm)").features == (
        "sepal width (cm)",
        "species",
    )


@pytest.mark.parametrize("name", ["Apgar 1", "APGAR1", " apgar_1 "])
@pytest.mark.parametrize("first", ["Hospital", ""])
def test_the_apgar_recipe(name, first):
    header = f"{first};Name;{name};Apgar 5;" + ";".join("abcdefgh")
    rows = [
        f"{row};N{row};{5 + row % 6};9" + f";{compute_measurement(row)}" * 8 for row in range(30)
    ]
    rows[3] = rows[3].replace("N3", "")  # The lab drops a row with a blank anywhere.
    table = parse_table("\n".join([header, *rows]))
    selection = create_selection(table)
    assert (selection.positive, selection.features) == (ThresholdRule(">", 7), tuple("abcdefgh"))
    dataset = prepare_dataset(table, selection).dataset
    assert (len(dataset), dataset.class_names) == (29, ("low score", "normal"))
    assert name.strip() not in change_target(table, selection, "Apgar 5").features


def test_the_other_apgar_score_keeps_a_cut_off_but_not_a_class_that_it_lacks():
    table = load_builtin("apgar_simulated")
    for positive, expected in ((">6", "> 6"), ("5", "> 7")):
        selection = change_target(table, create_selection(table, positive=positive), "Apgar 5")
        assert str(selection.positive) == expected


def test_reduced_table_has_only_used_columns_and_the_same_dataset():
    table = load_builtin("apgar_simulated")
    selection = replace(create_selection(table), features=("Baseline", "LowSTV"))
    saved = reduce_table(table, selection)
    assert (saved.column_names, len(saved)) == (("Apgar 1", "Apgar 5", "Baseline", "LowSTV"), 223)
    before, after = (
        prepare_dataset(table, selection).dataset,
        prepare_dataset(saved, selection).dataset,
    )
    np.testing.assert_array_equal(before.X, after.X)
    np.testing.assert_array_equal(before.is_positive, after.is_positive)


def test_reduced_table_drops_labels_of_omitted_rows():
    saved = reduce_table(
        load_builtin("iris"), replace(IRIS_SELECTION, missing_policy=MissingPolicy.IMPUTE)
    )
    assert saved.get_column("species").labels == ("versicolor", "virginica")
