import numpy as np
import pytest

from descentlab.data.selection import (
    MissingPolicy,
    ThresholdRule,
    create_selection,
    diagnostics,
    prepare_dataset,
)
from support.generated_tables import parse_columns

SCORES = [5, 8, 9, 10, 7, 9] * 10


def generate_features(feature_count):
    generator = np.random.default_rng(0)
    return {f"x{index}": generator.normal(size=60).round(2) for index in range(feature_count)}


@pytest.mark.parametrize(("feature_count", "has_lab_shape"), [(9, False), (10, True), (11, False)])
def test_only_twelve_columns_get_the_lab_recipe(feature_count, has_lab_shape):
    table = parse_columns(
        {"Apgar 1": SCORES, "Apgar 5": SCORES, **generate_features(feature_count)}
    )
    selection = create_selection(table)
    assert (
        table.has_lab_shape == has_lab_shape == (selection.missing_policy is MissingPolicy.DROP_ANY)
    )
    assert selection.features == table.column_names[4 if has_lab_shape else 2 :]


@pytest.mark.parametrize(
    "name",
    ["apgar_1min", "1-minute Apgar", "Apgar 1º minuto", "Apgar al minuto", "APGAR5", "Apgar"],
)
def test_a_score_in_any_position_gets_the_target_rule(name):
    table = parse_columns({**generate_features(5), name: SCORES, "z": np.arange(60) / 7})
    selection = create_selection(table)
    assert (selection.target, selection.positive) == (name, ThresholdRule(">", 7))


@pytest.mark.parametrize(
    ("name", "mean"),
    [
        *[(name, 7) for name in ("pH", "cord_pH", "ArterialPH", "pH arteria umbilical", "BE")],
        *[(name, 7) for name in ("BDecf", "Base deficit", "Exceso de bases", "pCO2", "Lactato")],
        *[(name, 7) for name in ("Apgar 10", "NICU days", "Ingreso UCIN", "UTI neonatal")],
        *[
            (name, 3300)
            for name in ("BirthWeight", "Peso al nacer", "peso_nascimento", "Weight(g)")
        ],
    ],
)
def test_postnatal_measurements_are_not_default_features(name, mean):
    features = generate_features(2)
    table = parse_columns({"Apgar 1": SCORES, name: mean + features["x0"], **features})
    assert create_selection(table).features == ("x0", "x1")
    assert name in create_selection(table, "x0").features


@pytest.mark.parametrize(
    ("name", "mean"),
    [("weight", 70), ("scalp pH", 7), ("Estimated fetal weight", 3300), ("Umbilical PI", 1)],
)
def test_prenatal_measurements_are_features(name, mean):
    table = parse_columns({"Apgar 1": SCORES, name: mean + generate_features(1)["x0"]})
    assert create_selection(table).features == (name,)


def test_a_requested_postnatal_feature_gets_a_caution():
    table = parse_columns({"Apgar 1": SCORES, "pH": generate_features(1)["x0"]})
    prepared = prepare_dataset(table, create_selection(table, features=["pH"]))
    assert prepared.diagnostics == (diagnostics.PostnatalFeature("pH"),)


@pytest.mark.parametrize("invalid_score", [-1, 11, 99])
def test_a_score_outside_its_range_is_missing(invalid_score):
    table = parse_columns({"Apgar 1": [invalid_score] * 6 + SCORES[6:], **generate_features(2)})
    assert len(prepare_dataset(table, create_selection(table)).dataset) == 54
    assert [(item.column, item.count) for item in table.diagnostics] == [("Apgar 1", 6)]
