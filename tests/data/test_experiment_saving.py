from dataclasses import replace

import numpy as np
import pytest

from descentlab.data.datasets import painting
from descentlab.data.experiments.comparison_state import create_state
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.errors import DataLossError
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import load_experiment, save_experiment
from descentlab.data.experiments.saving import check_data_loss, save_with_backup
from descentlab.data.readers import read_table
from descentlab.data.selection import Selection
from support.user_data import (
    POINTS,
    SELECTION,
    create_painting_experiment,
    create_table,
    create_table_experiment,
)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "x.descent"


@pytest.mark.parametrize(
    "experiment",
    [
        Experiment(DescentState()),
        create_table_experiment(create_table(), features=("x", "y")),
        create_table_experiment(create_table(), negative="a"),
        create_table_experiment(create_table(11)),
        create_table_experiment(create_table(offset=0.5)),
    ],
    ids=["built-in data", "fewer columns", "fewer classes", "fewer rows", "same name"],
)
def test_removing_rows_or_columns_is_data_loss(path, experiment):
    save_experiment(create_table_experiment(create_table()), path)
    with pytest.raises(DataLossError) as caught:
        check_data_loss(experiment, path)
    assert caught.value.data_names == ("t.csv",)


def test_rows_that_have_another_copy_are_not_data_loss(path, tmp_path):
    save_experiment(create_table_experiment(create_table()), path)
    check_data_loss(create_table_experiment(create_table(20)), path)
    check_data_loss(Experiment(DescentState(), create_state(create_table(), SELECTION)), path)
    table = create_table(source=tmp_path / "t.csv")
    table.path.touch()
    check_data_loss(create_table_experiment(table, features=("x", "y")), path)
    check_data_loss(Experiment(DescentState()), path, [table])
    table.path.unlink()
    with pytest.raises(DataLossError):
        check_data_loss(Experiment(DescentState()), path, [table])


def test_only_an_edit_may_remove_painted_points(path):
    save_experiment(create_painting_experiment(POINTS), path)
    check_data_loss(
        create_painting_experiment(painting.add_points(POINTS, np.ones((1, 2)), False)), path
    )
    for edit in (painting.remove_points, painting.cycle_labels):
        experiment = create_painting_experiment(edit(POINTS, np.array([3])))
        check_data_loss(experiment, path, edited_painting=POINTS)
        with pytest.raises(DataLossError):
            check_data_loss(experiment, path)


def test_each_replaced_version_with_unique_data_gets_its_own_backup(path):
    path.write_text('{"format": "descentlab-experiment", "version": 99}')
    for experiment, backup_name in [
        (create_painting_experiment(POINTS), "x.backup-1.descent"),
        (Experiment(DescentState()), "x.backup-2.descent"),
    ]:
        previous = path.read_bytes()
        backup_path = save_with_backup(experiment, path).backup_path
        assert (backup_path.name, backup_path.read_bytes()) == (backup_name, previous)
    assert save_with_backup(Experiment(DescentState()), path).backup_path is None
    assert load_experiment(path).painting is None


def test_saving_a_reopened_table_with_groups_and_dates_is_not_data_loss(path, tmp_path):
    lines = [
        f"P{n // 4:03},2024-{n // 28 + 1:02}-{n % 28 + 1:02},{n * 7 % 11},{n**2 % 13},{n % 2}"
        for n in range(80)
    ]
    (tmp_path / "visits.csv").write_text("\n".join(["patient,date,height,width,class", *lines]))
    table = read_table(tmp_path / "visits.csv")
    selection = Selection(
        "class", "1", ("height", "width"), group_column="patient", time_column="date"
    )
    experiment = Experiment(DescentState(), create_state(table, selection))
    save_experiment(experiment, path)
    check_data_loss(experiment, path)
    reopened = load_experiment(path)
    check_data_loss(reopened, path)
    ungrouped = replace(reopened.classifiers, selection=replace(selection, group_column=None))
    with pytest.raises(DataLossError):
        check_data_loss(replace(reopened, classifiers=ungrouped), path)
