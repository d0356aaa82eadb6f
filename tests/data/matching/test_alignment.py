"""A second table gives the same feature values, however it was saved."""

import numpy as np
import pytest

from descentlab.data.matching import diagnostics
from descentlab.data.matching.alignment import align_table
from descentlab.data.matching.features import detect_extrapolation, encode_features
from descentlab.data.matching.identifiers import read_identifiers
from descentlab.data.matching.names import match_column_names, match_labels
from descentlab.data.matching.shared_rows import find_shared_rows
from descentlab.data.read_options import PastedText
from descentlab.data.readers import read_table
from descentlab.data.selection import create_selection, prepare_dataset, reduce_table

NAN = np.nan


def create_training_table(header, create_row, row_count=60):
    lines = [f"{create_row(index)},{'yes' if index % 3 else 'no'}" for index in range(row_count)]
    return read_table(PastedText("\n".join([f"{header},outcome", *lines])))


def encode_text(text, reference, is_saved=False):
    selection = create_selection(reference, "outcome")
    reference = reduce_table(reference, selection) if is_saved else reference
    features = prepare_dataset(reference, selection).dataset.features
    return encode_features(
        align_table(read_table(PastedText(text)), reference), reference, features
    )


@pytest.fixture(scope="module")
def births():
    wards = ("north", "Río Sur", "west")
    return create_training_table(
        "weight (g),ward,smoker", lambda i: f"{2500 + 37 * (i % 41)},{wards[i % 7 % 3]},{i % 2}"
    )


@pytest.mark.parametrize(
    "text",
    [
        "weight (g),ward,smoker\n3300,west,1\n2750,Río Sur,0",
        "smoker,note,WARD,Weight (g)\n1,a b,west,3300\n0,c d,Río Sur,2750",
        "ward;weight_kg;smoker\nWest ;3,3;sí\nrio_sur;2,75;no",
        "weight\tward\tsmoker\n3.3 kg\twest\tTRUE\n2750 g\tRÍO SUR\tFALSE",
    ],
)
def test_equivalent_files_give_equal_values(births, text):
    X, features = encode_text(text, births)
    assert X.tolist() == [[3300, 2, 1], [2750, 1, 0]]
    assert features[1].categories == ("north", "Río Sur", "west")


def test_unseen_category_and_out_of_range_value_are_marked(births):
    X, features = encode_text("weight (g),ward,smoker\n9000,east,1\n3000,north,", births)
    train = prepare_dataset(births, create_selection(births, "outcome")).dataset
    mask = detect_extrapolation(X, train.X, features).mask
    assert mask.tolist() == [[True, True, False], [False, False, False]]
    assert features[1].categories[int(X[0, 1])] == "east"


def test_unstated_unit_gives_a_scale_caution(births):
    X, features = encode_text("weight,ward,smoker\n3.3,west,1\n3.1,west,0\n2.9,west,0", births)
    train = prepare_dataset(births, create_selection(births, "outcome")).dataset
    (note,) = detect_extrapolation(X, train.X, features).diagnostics
    assert isinstance(note, diagnostics.ScaleMismatch)
    assert note.ratio == pytest.approx(0.001, rel=0.1)


@pytest.mark.parametrize(
    ("text", "error_type", "expected"),
    [
        ("mass,ward\n3300,west", diagnostics.MissingColumnsError, "'weight (g)', 'smoker'"),
        ("weight (cm),ward,smoker\n50,west,1", diagnostics.UnitMismatchError, "got cm"),
        ("weight,ward,smoker\nheavy,west,1", diagnostics.NonNumericColumnError, "heavy"),
    ],
)
def test_unusable_column_is_named(births, text, error_type, expected):
    with pytest.raises(error_type) as error:
        encode_text(text, births)
    assert expected in str(error.value)


@pytest.mark.parametrize("is_saved", [False, True])
def test_cell_units_and_missing_codes_of_the_training_table_apply(is_saved):
    reference = create_training_table(
        "mass,age", lambda i: f"{50 + i % 17}.5 kg,{-999 if i % 20 == 0 else 20 + i % 23}"
    )
    X, _features = encode_text("age,mass\n-999,60500 g", reference, is_saved)
    np.testing.assert_array_equal(X, [[60.5, NAN]])


def test_training_value_is_not_taken_as_a_missing_code():
    reference = create_training_table("score,dose", lambda i: f"{i * 7 % 11},{i % 9}.5")
    scores = [1, 2, 3, 1, 2, 3, 1, 2, 9, 9]
    text = "\n".join(["score,dose", *(f"{score},1.5" for score in scores)])
    assert read_table(PastedText(text)).get_column("score").missing_count == 2
    assert encode_text(text, reference)[0][:, 0].tolist() == scores


def test_numbers_match_the_categories_of_a_mixed_column():
    reference = create_training_table(
        "doors,x", lambda i: f"{('2', '4', '5more')[i % 5 % 3]},{i}.5"
    )
    assert encode_text("doors,x\n4,1\n2.0,1", reference)[0][:, 0].tolist() == [1, 0]


def test_distinct_names_and_labels_stay_distinct():
    assert match_column_names(["bp (diastolic)", "0"], ["bp (systolic)", "age"]) == {}
    assert match_column_names(["Age", "age"], ["age"]) == {"age": "age"}
    assert match_labels(["aa", "A", "12", "f"], ["AA", "Aa", "A-", "1-2", "female"]) == {}


def test_identifiers_keep_their_spelling():
    reference = create_training_table("record_id,x", lambda i: f"{i + 1},{i % 7}.5")
    text = "x,Record ID,remark\n1.5,007,call her\n2.5,12345678901234567891,at home"
    table = align_table(read_table(PastedText(text)), reference)
    (column,) = read_identifiers(table, reference, create_selection(reference, "outcome"))
    assert column.name == "Record ID"
    assert [column.format_cell(0), column.format_cell(1)] == ["007", "12345678901234567891"]


@pytest.mark.parametrize("shared_count", [0, 1, 30])
def test_copies_of_continuous_rows_are_found(shared_count):
    train, rows = np.random.default_rng(0).normal(size=(2, 100, 4)).round(2)
    rows[:shared_count] = train[:shared_count]
    assert np.flatnonzero(find_shared_rows(rows, train, [])).tolist() == list(range(shared_count))


@pytest.mark.parametrize("column_count", [2, 6, 12])
def test_few_valued_rows_are_shared_only_by_their_keys(column_count):
    rng, numbers = np.random.default_rng(column_count), np.arange(200)
    for _ in range(10):
        cause = rng.normal(size=(2, 200, 1))
        train, rows = (cause + rng.normal(size=(2, 200, column_count)) > 0).astype(float)
        assert not find_shared_rows(rows, train, [(numbers, numbers)]).any()
    rows[:40] = train[160:]
    assert find_shared_rows(rows, train, [(numbers + 160, numbers)]).tolist() == list(numbers < 40)
