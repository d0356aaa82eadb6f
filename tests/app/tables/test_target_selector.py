import pytest
from PySide6.QtCore import Qt

from descentlab.app.tables.target_selector import TargetSelector
from descentlab.data.datasets.builtin import IRIS_SELECTION, load_builtin
from descentlab.data.selection import MissingPolicy, ThresholdRule, create_selection
from support.tables import parse_table, select_option


@pytest.fixture
def selector(qtbot):
    widget = TargetSelector()
    qtbot.addWidget(widget)
    widget.emitted_selections = []
    widget.changed.connect(widget.emitted_selections.append)
    widget.show()
    return widget


def get_class_counts(selector):
    pairs = zip(selector.class_labels, selector.class_counts, strict=True)
    return {name.text(): int(count.text()) for name, count in pairs}


def test_one_class_against_another_or_the_rest(selector):
    selector.show_selection(load_builtin("iris"), IRIS_SELECTION)
    assert not selector.emitted_selections
    assert get_class_counts(selector) == {"versicolor": 50, "virginica": 50}
    select_option(selector.positive, "versicolor")
    assert selector.emitted_selections[-1].negative == "virginica"
    select_option(selector.negative, None)
    assert get_class_counts(selector) == {"≠ versicolor": 100, "versicolor": 50}


def test_typed_cutoff_updates_the_rule(selector, qtbot):
    table = parse_table("x,score\n" + "".join(f"{row}.5,{row % 10}\n" for row in range(30)))
    selector.show_selection(table, create_selection(table))
    selector.cutoff.selectAll()
    qtbot.keyClicks(selector.cutoff, "7,5")
    qtbot.keyClick(selector.cutoff, Qt.Key.Key_Return)
    assert selector.emitted_selections[-1].positive == ThresholdRule(">", 7.5)
    assert get_class_counts(selector) == {"score ≤ 7.5": 24, "score > 7.5": 6}
    select_option(selector.positive, "3")
    assert get_class_counts(selector)["score = 3"] == 3
    assert not selector.cutoff.isVisible()


def test_note_counts_rows_with_missing_values(selector):
    table = load_builtin("apgar_simulated")
    selector.show_selection(table, create_selection(table))
    assert (sum(get_class_counts(selector).values()), selector.note.text()[:6]) == (223, "4 rows")
    select_option(selector.missing, MissingPolicy.IMPUTE)
    assert sum(get_class_counts(selector).values()) == 227
    assert "filled in" in selector.note.text()


def test_empty_target_is_rejected_with_a_note(selector):
    table = parse_table("x,empty,y\n1,,a\n2,,b\n")
    selector.show_selection(table, create_selection(table))
    select_option(selector.target, "empty")
    assert (selector.emitted_selections, selector.target.value()) == ([], "y")
    assert "Too few rows" in selector.note.text()


def test_long_names_fit_a_side_bar(selector):
    table = parse_table(f"x,{'n' * 80}\n1,{'a' * 80}\n2,b\n?,b\n")
    selector.show_selection(table, create_selection(table))
    assert selector.minimumSizeHint().width() <= 220


@pytest.mark.parametrize(("index", "target"), [(0, "smoker"), (1, "sepsis")])
def test_one_click_confirms_or_replaces_a_guessed_target(selector, qtbot, index, target):
    table = parse_table("age,sepsis,smoker\n" + "50.5,no,yes\n61.5,yes,yes\n47.5,no,no\n" * 5)
    selector.show_selection(table, create_selection(table))
    assert selector.guess_notice.isVisible()
    assert selector.guess_notice.label.text() == "The target “smoker” is a guess."
    qtbot.mouseClick(selector.guess_notice.buttons[index], Qt.MouseButton.LeftButton)
    assert (
        selector.emitted_selections[-1].target,
        selector.emitted_selections[-1].is_target_guessed,
    ) == (target, False)
    assert not selector.guess_notice.isVisible()
