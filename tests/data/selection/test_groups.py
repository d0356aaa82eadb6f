from dataclasses import replace

import numpy as np
import pytest

from descentlab.data.omissions import OmissionCause
from descentlab.data.selection import (
    change_target,
    create_selection,
    list_group_columns,
    prepare_dataset,
    select_group,
)
from descentlab.data.selection.diagnostics import TargetAsSplitColumnError
from support.generated_tables import (
    IDENTIFIER_FORMATS,
    generate_independent_rows,
    generate_visits,
    generate_word,
    parse_columns,
)

GROUP_SIZES = {
    "equal": [5] * 40,
    "pairs": [2] * 60,
    "unequal": [1, 1, 2, 3, 5, 8, 13] * 8,
    "large": [25] * 16,
}


def select_defaults(columns):
    return create_selection(parse_columns(columns))


@pytest.mark.parametrize("is_shuffled", [False, True])
@pytest.mark.parametrize("shape", GROUP_SIZES)
@pytest.mark.parametrize("identifier_format", IDENTIFIER_FORMATS)
def test_identifier_is_detected_from_values(identifier_format, shape, is_shuffled):
    columns = generate_visits("v1", identifier_format, GROUP_SIZES[shape], is_shuffled=is_shuffled)
    table = parse_columns(columns)
    selection = create_selection(table)
    assert (selection.group_column, selection.features) == ("v1", ("a", "b", "c"))
    groups = prepare_dataset(table, selection).dataset.groups
    identifiers = np.array(columns["v1"])
    np.testing.assert_array_equal(groups[:, None] == groups, identifiers[:, None] == identifiers)


@pytest.mark.parametrize(
    "name",
    ["patient_id", "PatientID", "subject", "Nº Historia", "paciente", "MRN", "患者编号", "Пациент"],
)
@pytest.mark.parametrize("identifier_format", ["code", "serial"])
def test_few_large_groups_are_detected_by_name(name, identifier_format):
    columns = generate_visits(name, identifier_format, [40] * 5, correlation=0)
    assert select_defaults(columns).group_column == name


@pytest.mark.parametrize("seed", range(3))
def test_categories_and_rounded_measurements_are_not_groups(seed):
    generator = np.random.default_rng(seed)
    size = generator.normal(size=300)
    categories = generator.integers(12, size=300)
    columns = {
        "v1": (170 + 10 * size).round().astype(int),
        "v2": (3500 + 500 * size).round(-1).astype(int),
        "v3": (70 + 9 * size + generator.normal(size=300)).round(1),
        "v4": [generate_word(index) for index in categories],
        "v5": (categories + generator.normal(size=300)).round(2),
        "v6": generator.integers(30, size=300),
        "v7": [generate_word(index) for index in generator.integers(40, size=300)],
        "mother": generator.integers(18, 45, size=300),
        "patient_type": generator.choice(["inpatient", "outpatient", "emergency"], 300),
        "category_id": generator.integers(1, 7, size=300),
        "outcome": np.where(size > 0, "yes", "no"),
    }
    selection = select_defaults(columns)
    assert (selection.group_column, selection.features) == (None, tuple(columns)[:-1])


def test_duplicated_rows_do_not_make_a_measurement_a_group():
    counts = np.random.default_rng(1).integers(150_000, 400_000, size=100)
    columns = {**generate_independent_rows(100), "v1": counts}
    assert (
        select_defaults({name: np.tile(cells, 2) for name, cells in columns.items()}).group_column
        is None
    )


def test_identifier_outranks_a_measurement_that_is_constant_per_subject():
    columns = generate_visits("v2", "serial", [5] * 40)
    selection = select_defaults({"v1": np.repeat(1000 + np.arange(40) * 37 % 101, 5), **columns})
    assert (selection.group_column, selection.features) == ("v2", ("v1", "a", "b", "c"))


def test_the_subject_outranks_identifiers_nested_in_it():
    columns = generate_visits("sample_id", "code", [2] * 90)
    selection = select_defaults({"patient": np.repeat(np.arange(30), 6), **columns})
    assert (selection.group_column, selection.features) == ("patient", ("a", "b", "c"))


def test_rows_without_an_identifier_are_omitted():
    columns = generate_visits("v1", "code", [5] * 40)
    columns["v1"][3::10] = [""] * 20
    table = parse_columns(columns)
    prepared = prepare_dataset(table, create_selection(table))
    (omitted,) = prepared.diagnostics
    assert (omitted.cause, omitted.count) == (OmissionCause.MISSING_GROUP, 20)
    assert (len(prepared.dataset), prepared.dataset.groups.max()) == (180, 39)


def test_an_identifier_in_each_first_row_applies_to_the_following_rows():
    columns = generate_visits("patient", "code", [4] * 30)
    columns["patient"] = [cell * (row % 4 == 0) for row, cell in enumerate(columns["patient"])]
    table = parse_columns(columns)
    groups = prepare_dataset(table, create_selection(table)).dataset.groups
    np.testing.assert_array_equal(groups, np.repeat(np.arange(30), 4))


def test_the_user_chooses_another_group_or_none():
    columns = generate_visits("patient", "code", [5] * 40)
    table = parse_columns({"site": np.repeat(["north", "south", "east", "west"], 50), **columns})
    selection = create_selection(table)
    assert list_group_columns(table, selection) == ("site", "patient")
    by_site = select_group(table, selection, "SITE")
    assert (by_site.group_column, by_site.features) == ("site", ("a", "b", "c"))
    assert change_target(table, by_site, "a").group_column == "site"
    assert prepare_dataset(table, select_group(table, selection, None)).dataset.groups is None
    with pytest.raises(TargetAsSplitColumnError):
        select_group(table, selection, "outcome")


def test_a_group_that_is_also_a_feature_has_codes_for_labels():
    table = parse_columns(generate_visits("mother", "full_name", [5] * 20))
    dataset = prepare_dataset(table, replace(create_selection(table), features=("mother",))).dataset
    assert dataset.features[0].categories == tuple(map(str, range(1, 21)))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("study_number", 100_000 + np.arange(40) ** 3),
        ("PID", 5000 + np.arange(40) ** 2),
        ("序", np.arange(1, 18)),
        ("v1", np.random.default_rng(0).permutation(60) + 1),
        ("v1", np.tile(np.arange(1, 31), 2)),
        ("v1", np.delete(np.arange(1, 70), [4, 9, 30])),
        ("v1", 521_983_661 + np.arange(40) * 7_654_321),
    ],
)
def test_record_numbers_are_neither_features_nor_groups(name, values):
    selection = select_defaults(generate_independent_rows(len(values), **{name: values}))
    assert (selection.group_column, selection.features) == (None, ("a", "b"))


@pytest.mark.parametrize("name", ["income", "number_of_visits", "lipid", "hours"])
def test_distinct_whole_measurements_are_features(name):
    values = np.random.default_rng(0).permutation(5000)[:40]
    assert name in select_defaults(generate_independent_rows(40, **{name: values})).features


def test_a_counter_that_is_the_only_predictor_is_a_feature():
    assert select_defaults({"v1": range(1, 21), "v2": [0] * 10 + [1] * 10}).features == ("v1",)


@pytest.mark.parametrize(("correlation", "group"), [(0.9, "country"), (0, None)])
def test_the_unit_of_a_panel_is_a_group_if_its_rows_cluster(correlation, group):
    columns = generate_visits("country", "word", [20] * 12, correlation=correlation)
    assert (
        select_defaults({"year": np.tile(2000 + np.arange(20), 12), **columns}).group_column
        == group
    )
