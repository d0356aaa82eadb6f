"""The task follows the target."""

import numpy as np
import pytest

from descentlab.core.dataset import Task
from descentlab.data import errors
from descentlab.data.readers import read_table
from descentlab.data.selection import create_selection, diagnostics, prepare_dataset, reduce_table


@pytest.fixture
def create_table(tmp_path):
    def create(targets, name="outcome", blank_rows=()):
        cells = ["" if row in blank_rows else row**1.5 for row in range(len(targets))]
        lines = [f"{cell},{target}" for cell, target in zip(cells, targets, strict=True)]
        (tmp_path / "table.csv").write_text("\n".join([f"dose,{name}", *lines]))
        return read_table(tmp_path / "table.csv")

    return create


def prepare(table, tasks=tuple(Task), **options):
    selection = create_selection(table, table.column_names[-1], tasks=tasks, **options)
    return prepare_dataset(table, selection)


@pytest.mark.parametrize(
    ("targets", "expected"),
    [
        ([0.5, 1.25, 7.5, 2.0], Task.REGRESSION),
        ([3, 8, 20], Task.REGRESSION),
        (list(range(11)) * 3, Task.REGRESSION),
        (list(range(10)) * 3, Task.MULTICLASS),
        (list("cab") * 4, Task.MULTICLASS),
        (list("abcdefghijk") * 4, Task.BINARY),
        (["yes", "no", "unknown"] * 4, Task.BINARY),
        ([0, 1, 0, 1, 99] * 4, Task.BINARY),
        ([300, 500], Task.BINARY),
    ],
)
def test_task_follows_the_target(create_table, targets, expected):
    assert prepare(create_table(targets)).dataset.task is expected


def test_classes_are_sorted_and_integer_codes_get_a_note(create_table):
    prepared = prepare(create_table([10, 2, 5] * 3))
    assert prepared.dataset.class_names == ("2", "5", "10")
    assert prepared.dataset.y.tolist() == [2, 0, 1] * 3
    assert diagnostics.InferredClasses("outcome", 3) in prepared.diagnostics


def test_positive_class_and_apgar_score_give_two_classes(create_table):
    assert prepare(create_table(list("abc") * 3), positive="b").dataset.task is Task.BINARY
    assert prepare(create_table([5, 8, 9] * 3, "Apgar 1")).dataset.task is Task.BINARY


def test_requested_regression_accepts_two_rows(create_table):
    dataset = prepare(create_table([300, 500]), (Task.REGRESSION,)).dataset
    assert (dataset.y.tolist(), dataset.target_name) == ([300, 500], "outcome")


def test_class_that_loses_all_its_rows_is_dropped(create_table):
    prepared = prepare(create_table([*"ab" * 10, "c"], blank_rows=[20]))
    assert prepared.dataset.class_names == ("a", "b")


@pytest.mark.parametrize("targets", [[1.5, "", 2.25, 9.0, 4.5], ["c", "a", "", "b", "a", "b", "c"]])
def test_reduced_table_gives_the_same_dataset(create_table, targets):
    table = create_table(targets)
    selection = create_selection(table, "outcome", tasks=tuple(Task))
    expected = prepare_dataset(table, selection).dataset
    actual = prepare_dataset(reduce_table(table, selection), selection).dataset
    assert actual.class_names == expected.class_names
    np.testing.assert_array_equal(actual.y, expected.y)


@pytest.mark.parametrize(
    ("targets", "task", "options", "error"),
    [
        (list("abc") * 3, Task.REGRESSION, {}, diagnostics.NonNumericRegressionError),
        ([1.5, "inf", 2.5], Task.REGRESSION, {}, errors.InfiniteValueError),
        (list("ab") * 3, Task.MULTICLASS, {}, diagnostics.ClassCountError),
        (list(range(12)), Task.MULTICLASS, {}, diagnostics.ClassCountError),
        ([1, 2, 3], Task.REGRESSION, {"positive": "2"}, diagnostics.ClassesWithoutBinaryTaskError),
    ],
)
def test_impossible_task_is_refused(create_table, targets, task, options, error):
    with pytest.raises(error):
        prepare(create_table(targets), (task,), **options)
