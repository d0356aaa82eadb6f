"""Labels, missing-value codes, limits and units."""

import random

import numpy as np
import pytest

from descentlab.app.messages.formatter import format_message
from descentlab.data import diagnostics
from descentlab.data.dates import parse_timestamps
from support.tables import find_diagnostics, get_cells, parse_table

GLUCOSE = list(range(60, 190, 3))


def parse_column(values, name="x", **options):
    lines = (f'{index % 7}.5,"{value}"\n' for index, value in enumerate(values))
    return parse_table(f"other,{name}\n" + "".join(lines), **options)


@pytest.mark.parametrize(
    ("labels", "count"),
    [
        ("AA Aa aa", 3),
        ("AABB AaBb aabb", 3),
        ("hid hId hEd hed had", 5),
        ("A a B b", 4),
        ("Yes yes YES No no NO", 2),
        ("M m F f", 2),
        ("A B AB O o", 4),
        ("NY ny CA ca", 2),
        ("McDonald mcdonald Lee LEE", 2),
    ],
)
def test_letter_case(labels, count):
    values = labels.split() * 6
    assert len(parse_column(values).get_column("x").labels) == count
    assert len(parse_column(values, case_sensitive=True).get_column("x").labels) == len(set(values))
    merged = parse_column(values, case_sensitive=False).get_column("x")
    assert len(merged.labels) == len(set(labels.lower().split()))


@pytest.mark.parametrize("repeat_count", [5, 3000])
@pytest.mark.parametrize(
    ("name", "labels", "is_label"),
    [
        ("x", "EU NA APAC", True),
        ("country", "ZA NA BW", True),
        ("x", "K Na Cl", True),
        ("x", "male NA female", False),
        ("x", "YES NA NO", False),
        ("x", "RL NA RM", False),
    ],
)
def test_na_among_labels(name, labels, is_label, repeat_count):
    values = labels.split() * repeat_count
    assert parse_column(values, name).get_column(name).missing_count == (
        0 if is_label else repeat_count
    )
    assert parse_column(values, name, missing_values=(values[1],)).get_column(name).missing_count


@pytest.mark.parametrize("town_count", [300, 3000])
def test_kind_does_not_depend_on_row_order(town_count):
    towns = [f"town {index % town_count}" for index in range(town_count * 8)]
    for values in (towns, sorted(towns), random.Random(0).sample(towns, len(towns))):
        column = parse_column(values).get_column("x")
        assert (column.kind, len(column.labels), get_cells(column)) == (
            "category",
            town_count,
            values,
        )


@pytest.mark.parametrize(
    ("data", "codes"),
    [
        (GLUCOSE, [-999]),
        (GLUCOSE, [999, 999, 9999]),
        (GLUCOSE, [999.9, 999.9]),
        (GLUCOSE, [997, 997, 998, 998, 999, 999]),
        (GLUCOSE, [-9, -9, -9]),
        ([1, 2, 3, 4, 5] * 9, [99, 99]),
        ([1, 2, 3, 4, 5] * 9, [-1, -1]),
        ([1, 2, 3, 4, 5] * 9, [9, 9]),
        ([1, 2] * 9, [7, 9, 9]),
        (GLUCOSE, [-200, -200]),
        (GLUCOSE, [888, 888]),
        (GLUCOSE, [-32768]),
        (["no", "yes"] * 9, [-999]),
        (list(range(-30, 40)), [-9999]),
        (list(range(0, 200_000, 5000)), [-99]),
    ],
)
def test_implausible_codes_are_missing(data, codes):
    table = parse_column(data + codes)
    assert get_cells(table.get_column("x")) == data + [None] * len(codes)
    assert sum(item.count for item in find_diagnostics(table, diagnostics.MissingCode)) == len(
        codes
    )
    assert not parse_column(data + codes, missing_values=()).get_column("x").missing_count


@pytest.mark.parametrize(
    "values",
    [
        [*range(18, 91), 99, 99],
        [*GLUCOSE, 99],
        [*range(0, 800, 7), 999],
        [*range(-8, 30), -9, -9],
        [*range(-900, 900, 50), -999],
        [9, 19, 49, 99] * 9,
        [-1, 0, 1, 2, 3] * 9,
        [1, 2, 9] * 9,
        [*[1, 2, 3, 4, 5] * 9, 7, 9, 9],
        [*range(-100, 900, 100)] * 3,
        [*range(1, 40), 150, 310, 999],
        [0] * 200 + [*range(1000, 42_000, 2000), 99999, 99999, 99999],
    ],
)
def test_plausible_values_are_kept(values):
    assert get_cells(parse_column(values).get_column("x")) == values


def test_si_is_one_label_with_or_without_its_accent():
    assert parse_column(["Sí", "Sí", "SI", "si", "No"] * 4).get_column("x").labels == ("No", "Sí")


def test_suspicious_code_is_reported():
    table = parse_column([*range(18, 66), 99, 99, 99])
    assert table.diagnostics == (diagnostics.PossibleMissingCode("x", "99", 3),)


def test_unlisted_code_is_kept_with_a_warning():
    table = parse_column([*GLUCOSE, -999], missing_values=("-1",))
    assert table.diagnostics == (diagnostics.PossibleMissingCode("x", "-999", 1),)


def test_named_missing_word_keeps_a_column_numeric():
    table = parse_column([1, 2, "unknown"] * 9, missing_values=("unknown",))
    assert get_cells(table.get_column("x"))[:3] == [1, 2, None]


@pytest.mark.parametrize("text", ["190+", "more than 190", "Mayor de 190"])
def test_a_limit_without_a_comparison_sign_is_used(text):
    assert get_cells(parse_column([*GLUCOSE, text]).get_column("x"))[-1] == 190


def test_limits_are_used_and_reported():
    table = parse_column([*GLUCOSE, *["<0.5", "> 200", "≥250"] * 20])
    assert get_cells(table.get_column("x"))[-3:] == [0.5, 200, 250]
    (diagnostic,) = table.diagnostics
    assert diagnostic == diagnostics.CensoredValues("x", 60, len(GLUCOSE) + 2, "<0.5")
    assert "<0.5" in format_message(diagnostic)


@pytest.mark.parametrize(
    "labels", ["<30 30-40 >40", "1 2 3 >3", "0 1 2 3+", "<=50K >50K", ">7 >8 Norm"]
)
def test_ranges_stay_categories(labels):
    assert set(parse_column(labels.split() * 9).get_column("x").labels) == set(labels.split())


@pytest.mark.parametrize(
    ("name", "values", "expected"),
    [
        ("x", ["2 kg", "3 Kg", "950 g"], [2, 3, 0.95]),
        ("weight (kg)", ["2.5", "3.1", "950 g"], [2.5, 3.1, 0.95]),
        ("x", ["2.5", "3.1", "950 g"], [2.5, 3.1, 0.95]),
        ("x", ["165", "180", "1.72 m"], [165, 180, 172]),
        ("x", ["2.5", "3.1", "950 min"], [2.5, 3.1, None]),
        ("x", ["70", "72 kg", "80"], [70, 72, 80]),
        ("x", ["2 years", "5 años", "6 months"], [2, 5, 0.5]),
        ("x", ["37 °C", "38 °C", "212 °F"], [37, 38, 100]),
        ("x", ["2 kg", "3 kg", "5 cm"], [2, 3, None]),
    ],
)
def test_units(name, values, expected):
    table = parse_column(values, name)
    assert get_cells(table.get_column(name)) == pytest.approx(expected)
    assert bool(find_diagnostics(table, diagnostics.IncompatibleUnits)) == (None in expected)


@pytest.mark.parametrize(
    ("values", "kind", "diagnostic_type"),
    [
        (["1", "2", "1,2", "1,2,3"], "category", diagnostics.CodeLists),
        (["72,5", "80,1", "66"], "number", diagnostics.ConflictingDecimalMark),
    ],
)
def test_commas_beside_decimal_points(values, kind, diagnostic_type):
    table = parse_column(values * 5)
    assert (table.get_column("x").kind, list(map(type, table.diagnostics))) == (
        kind,
        [diagnostic_type],
    )


@pytest.mark.parametrize(
    ("labels", "day_steps"),
    [
        (["2020-01-01", "2020-01-03"], [2]),
        (["01/02/2020", "13/02/2020"], [12]),
        (["02/01/2020", "02/13/2020"], [12]),
        (["3 de enero de 2021", "Tuesday, Jan 5, 2021", "06jan2021"], [2, 1]),
        (["9999-12-30", "9999-12-31"], [1]),
    ],
)
def test_timestamps(labels, day_steps):
    assert (np.diff(parse_timestamps(labels)) / 86_400).tolist() == day_steps
