import numpy as np
import pytest

from descentlab.app.messages.formatter import format_message
from descentlab.data.selection import ThresholdRule, create_selection, diagnostics, prepare_dataset
from support.generated_tables import generate_independent_rows, parse_columns
from support.tables import parse_table

MEASUREMENT = np.random.default_rng(0).normal(100, 15, 60).round(1)
ANSWERS = ["no", "yes", "no"] * 20


def parse_target(class_counts, **options):
    cells = [label for label, count in class_counts.items() for _ in range(count)]
    return parse_columns({**generate_independent_rows(len(cells)), "outcome": cells}, **options)


@pytest.mark.parametrize(
    ("header", "target", "is_guessed"),
    [
        ("age outcome? smoker?", "outcome", False),
        ("age default? y?", "y", True),
        ("x y class?", "class", False),
        ("y a b?", "y", True),
        ("area garage? strength", "strength", True),
        ("price area furnished?", "price", True),
        ("price area sold?", "sold", True),
        ("age sick? sex?", "sick", True),
        ("age lpsa train?", "lpsa", True),
        ("Survived? class? fare", "Survived", True),
    ],
)
def test_default_target(header, target, is_guessed):
    """A name that ends in `?` holds yes and no, and any other a measurement."""
    columns = {name.rstrip("?"): ANSWERS if "?" in name else MEASUREMENT for name in header.split()}
    table = parse_columns(columns)
    selection = create_selection(table)
    assert (selection.target, selection.is_target_guessed) == (target, is_guessed)
    assert not create_selection(table, target).is_target_guessed


def test_a_numeric_target_states_its_rule_until_the_user_gives_one():
    table = parse_columns({"area": MEASUREMENT, "price": 1000 + np.arange(60) ** 2})
    prepared = prepare_dataset(table, create_selection(table, "price"))
    assert prepared.diagnostics == (diagnostics.MedianRule("price", ThresholdRule(">", 1841)),)
    assert prepared.dataset.is_positive.sum() == 30
    assert prepare_dataset(table, create_selection(table, "price", ">2000")).diagnostics == ()


@pytest.mark.parametrize(
    ("negative", "positive", "code"),
    [
        (0, 1, 9),
        (0, 1, 99),
        (0, 1, -1),
        (1, 2, 9),
        (1, 2, 8),
        ("no", "yes", "unknown"),
        ("no", "yes", "Don't know"),
        ("no", "yes", "refused"),
        ("no", "yes", 9),
        ("no", "sí", "desconocido"),
        ("não", "sim", "ignorado"),
    ],
)
def test_a_missing_code_is_not_a_class(negative, positive, code):
    table = parse_target({negative: 30, positive: 20, code: 8})
    prepared = prepare_dataset(table, create_selection(table))
    assert np.bincount(prepared.dataset.is_positive).tolist() == [30, 20]
    assert str(code) in " ".join(map(format_message, (*table.diagnostics, *prepared.diagnostics)))


@pytest.mark.parametrize(
    "labels", [(-1, 1), (-1, 0, 1), range(10), (3, 5, 9), (0, 9), ("known", "unknown")]
)
def test_real_classes_are_not_missing_codes(labels):
    table = parse_target(dict.fromkeys(labels, 10))
    assert len(prepare_dataset(table, create_selection(table)).dataset) == len(table)


def test_the_user_can_keep_a_missing_code():
    counts = {0: 30, 1: 20, 9: 8}
    table = parse_target(counts)
    assert (
        prepare_dataset(table, create_selection(table, positive="9")).dataset.is_positive.sum() == 8
    )
    assert (
        prepare_dataset(table, create_selection(table, positive=">0")).dataset.is_positive.sum()
        == 20
    )
    table = parse_target(counts, missing_values=())
    assert len(prepare_dataset(table, create_selection(table)).dataset) == 58


@pytest.mark.parametrize("event_count", [10, 50])
@pytest.mark.parametrize(
    ("event", "other"),
    [
        ("cancer", "healthy"),
        ("malignant", "benign"),
        ("M", "B"),
        ("case", "control"),
        ("Dead", "Alive"),
        ("enfermo", "sano"),
        ("parkinson", "healthy"),
        ("stroke", "no stroke"),
        ("disease", "disease-free"),
        ("abnormal", "normal"),
    ],
)
def test_the_event_is_positive_whichever_is_rarer(event, other, event_count):
    assert create_selection(parse_target({event: event_count, other: 30})).positive == event


@pytest.mark.parametrize(
    ("feature", "target", "is_cautioned"),
    [
        ("followup_days", "died", True),
        ("Survival Months", "status", True),
        ("time", "DEATH_EVENT", True),
        ("meses de seguimiento", "exitus", True),
        ("time", "passed", False),
        ("age_years", "died", False),
    ],
)
def test_follow_up_caution(feature, target, is_cautioned):
    table = parse_columns({feature: np.sort(MEASUREMENT), target: ANSWERS})
    prepared = prepare_dataset(table, create_selection(table, target))
    assert (diagnostics.FollowUpFeature(feature) in prepared.diagnostics) == is_cautioned
    assert not (is_cautioned and prepared.dataset.time_name)


def test_caution_on_a_more_probable_outcome():
    table = parse_columns({"age": MEASUREMENT, "sepsis": ANSWERS, "smoker": ANSWERS[::-1]})
    assert (
        diagnostics.ProbableOutcome("sepsis")
        in prepare_dataset(table, create_selection(table)).diagnostics
    )
    assert prepare_dataset(table, create_selection(table, "smoker")).diagnostics == ()


def test_a_label_is_positive_against_its_joined_negation():
    table = parse_table("x,class\n" + "1.5,ckd\n2.5,ckd\n3.5,notckd\n" * 5)
    assert create_selection(table).positive == "ckd"


def test_pending_is_not_a_class_beside_yes_and_no():
    table = parse_table("x,outcome\n" + "1.5,yes\n2.5,no\n3.5,pending\n" * 5)
    assert create_selection(table).missing_labels == ("pending",)


@pytest.mark.parametrize("name", ["alquiler", "monthly_rent", "precio_venta", "price_usd"])
def test_a_price_outranks_a_trailing_amenity(name):
    rows = (f"{500 + row * 37 % 400},{row % 9}.5,{row % 2}\n" for row in range(30))
    assert create_selection(parse_table(f"{name},area,lift\n" + "".join(rows))).target == name
