from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from descentlab.app.messages.formatter import format_message
from descentlab.core.descent.config import PreprocessingConfig, RunConfig, TrainingConfig
from descentlab.core.errors import DescentLabError
from descentlab.core.progress import CancelledError, Progress
from descentlab.data.datasets import painting
from descentlab.data.experiments.arrangement import Arrangement, create_row
from descentlab.data.experiments.comparison_state import create_initial_state, create_state
from descentlab.data.experiments.descent_state import (
    DescentState,
    GeneratedData,
    PaintedData,
    TableData,
    ViewConfig,
    load_dataset,
)
from descentlab.data.experiments.errors import TabNotSavedError
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import (
    load_comparison_state,
    load_experiment,
    save_experiment,
)
from descentlab.data.experiments.tab_layout import Camera, TabLayout
from descentlab.data.selection import Selection, ThresholdRule, prepare_dataset
from descentlab.data.table import Column, ColumnKind, Table

VERSION_1 = Path(__file__).parent / "fixtures" / "version-1.descent"
VERSION_2 = VERSION_1.with_stem("version-2")
SELECTION = Selection("score", ThresholdRule(">", 7), ("<b>x", "=1+1", "ward"))


def create_patient_table():
    nan = np.nan
    return Table(
        "births.csv",
        (
            Column("name", ColumnKind.TEXT, np.arange(6.0), tuple(f"Secret {n}" for n in range(6))),
            Column("<b>x", ColumnKind.NUMBER, np.array([0.1, 1 / 3, 1e-300, 4, 777.125, 6])),
            Column("=1+1", ColumnKind.NUMBER, np.array([1, 2, 3, 5, nan, 8.0])),
            Column(
                "ward", ColumnKind.CATEGORY, np.array([0, 2, 0, 2, 1, 0.0]), ("á", "Secret", "ñ")
            ),
            Column("score", ColumnKind.NUMBER, np.array([9, 3, 8, 5, 9, 10.0])),
        ),
        source=Path("/home/Secret/births.csv"),
    )


def create_painting():
    return painting.add_points(
        painting.create_blank_dataset(), np.array([[0.1, 1 / 3], [2.0, -5.0]]), True
    )


def save_and_load(experiment, directory):
    save_experiment(experiment, directory / "x.descent")
    return load_experiment(directory / "x.descent")


def assert_same_data(actual, expected):
    np.testing.assert_array_equal(actual.X, expected.X)
    np.testing.assert_array_equal(actual.is_positive, expected.is_positive)
    assert actual.name == expected.name
    assert (actual.features, actual.class_names) == (expected.features, expected.class_names)


def test_settings_pinned_runs_view_and_playhead_round_trip(tmp_path):
    state = DescentState(
        source=GeneratedData(shape="moons", row_count=321, noise=0.1, seed=7),
        preprocessing=PreprocessingConfig(standardize=False, test_size=0.25),
        training=TrainingConfig(
            loss="logistic", mode="sgd", learning_rate=1 / 3, initial_weights=(1.0, 5.0, 2.0)
        ),
        threshold=-0.5,
        pinned_runs=(
            RunConfig(
                PreprocessingConfig(),
                TrainingConfig(optimizer="adam", optimizer_parameters=(0.8, 0.99, 1e-8)),
            ),
        ),
        view=ViewConfig(axis_weights=(0, 2), bounds=(-1.0, 1.0, -2.0, 2.0)),
        epoch=12.37,
    )
    assert save_and_load(Experiment(state), tmp_path) == Experiment(state)


@pytest.mark.parametrize(
    "source",
    [
        TableData(create_patient_table(), SELECTION),
        PaintedData(create_painting()),
        DescentState().source,
    ],
)
def test_rows_round_trip_in_order(source, tmp_path):
    loaded = save_and_load(Experiment(DescentState(source=source)), tmp_path)
    assert_same_data(load_dataset(loaded.descent.source)[0], load_dataset(source)[0])


def test_unused_columns_dropped_rows_and_the_path_are_not_written(tmp_path):
    table = create_patient_table()
    experiment = Experiment(
        DescentState(source=TableData(table, SELECTION)), create_state(table, SELECTION)
    )
    loaded = save_and_load(experiment, tmp_path).classifiers
    text = (tmp_path / "x.descent").read_text(encoding="utf-8")
    assert "Secret" not in text
    assert "777.125" not in text
    assert (loaded.table.column_names, len(loaded.table)) == (("<b>x", "=1+1", "ward", "score"), 5)
    assert experiment.user_data_names == ["births.csv"]


def test_an_apgar_table_keeps_both_scores_its_split_and_its_rows(tmp_path):
    state = create_initial_state()
    state = replace(state, table=replace(state.table, builtin=None), focused_model="svm")
    loaded = save_and_load(Experiment(classifiers=state, tab="classifiers"), tmp_path).classifiers
    assert set(loaded.table.column_names) == {*state.table.apgar.names, *state.selection.features}
    assert len(state.table.apgar.names) == 2
    assert replace(loaded, table=state.table) == state
    assert loaded.table.is_simulated
    assert_same_data(
        *(prepare_dataset(item.table, item.selection).dataset for item in (loaded, state))
    )


def test_version_1_file_opens():
    loaded = load_experiment(VERSION_1)
    training = loaded.descent.training
    assert (training.loss, training.learning_rate) == ("logistic", 0.05)
    assert loaded.descent.epoch == 12
    assert loaded.descent.pinned_runs[0].training.optimizer == "adam"
    assert_same_data(loaded.descent.source.dataset, create_painting())
    assert_same_data(
        prepare_dataset(loaded.classifiers.table, loaded.classifiers.selection).dataset,
        prepare_dataset(create_patient_table(), SELECTION).dataset,
    )


def test_version_1_tables_keep_a_note_that_their_row_numbers_are_unknown(tmp_path):
    def has_note(state):
        diagnostics = prepare_dataset(state.table, state.selection).diagnostics
        return any(
            "may not match the original table" in format_message(item) for item in diagnostics
        )

    for name in ("version-1", "version-1-table"):
        experiment = load_experiment(VERSION_1.with_stem(name))
        for version in (experiment, save_and_load(experiment, tmp_path)):
            assert [has_note(state) for state in version.user_table_states] == [True]
    assert not has_note(load_experiment(VERSION_2).classifiers)


def test_version_2_file_opens_with_its_layout_and_row_numbers():
    experiment = load_experiment(VERSION_2)
    rows = (create_row(70, contour_panel=60, race_panel=40), create_row(30, loss_panel=50))
    assert experiment.descent_layout == TabLayout(
        "race_panel", ("contour_panel",), Camera(1.25, 0.5), Arrangement(rows)
    )
    assert experiment.classifiers_layout == TabLayout("table", ("table",))
    assert_same_data(experiment.painting, create_painting())
    state = experiment.classifiers
    dataset = prepare_dataset(state.table, state.selection).dataset
    assert dataset.row_numbers.tolist() == [1, 2, 3, 4, 6]


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ('"version": 1', '"version": 3', "newer Descent Lab, in format 3"),
        ('"version": 1', '"version": "1"', "“version”"),
        ("descentlab-experiment", "other", "not a saved experiment"),
        ('"rate": 0.05', '"rate": NaN', "“descent.settings.rate”"),
        ('"rate": 0.05', '"rate": -1', "rate must be between"),
        ('"rate": 0.05', '"rat": 0.05', "“descent.settings.rat”"),
        ('"kind": "painted"', '"kind": "os.system"', "“descent.source.kind”"),
        ('"positive": [false, ', '"positive": [', "“descent.source.dataset.positive”"),
        ('"name": "ward"', '"name": "room"', "no column “ward”"),
        ('"epochs": 50', '"epochs": 50.5', "“descent.settings.epochs”"),
        ('"epochs": 50', '"epochs": true', "“descent.settings.epochs”"),
        ('"epochs": 50', '"epochs": "50"', "“descent.settings.epochs”"),
        ('"optimizer": "adam"', '"optimizer": 1', "“descent.pinned[0].settings.optimizer”"),
        ('"pinned": [', '"pinned": [' + "{}, " * 6, "“descent.pinned”"),
        ('"steps": 25', '"size": 25', "“classifiers.protocol.grid.costs.size”"),
        ('"features": ["<b>x", "=1+1", "ward"],', "", "“classifiers.selection.features”"),
        ('"tab"', f'"{"x" * 60}"', f"“{'x' * 50}”"),
        ('"tab"', '"t\\ud800b"', "“t?b”"),
    ],
)
def test_error_names_the_cause_in_a_corrupt_or_newer_file(old, new, expected, tmp_path):
    path = tmp_path / "bad.descent"
    path.write_text(VERSION_1.read_text("utf-8").replace(old, new), "utf-8")
    with pytest.raises(DescentLabError) as caught:
        load_experiment(path)
    assert expected in format_message(caught.value)
    assert "bad.descent" in format_message(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_file_with_a_byte_order_mark_and_crlf_opens(encoding, tmp_path):
    path = tmp_path / "edited.descent"
    path.write_text(VERSION_1.read_text("utf-8"), encoding, newline="\r\n")
    assert load_experiment(path).classifiers.table.get_column("ward").labels == ("á", "ñ")


def test_a_missing_tab_is_named(tmp_path):
    save_and_load(Experiment(DescentState()), tmp_path)
    with pytest.raises(TabNotSavedError):
        load_comparison_state(tmp_path / "x.descent")


def test_a_cancelled_save_leaves_the_earlier_file(tmp_path):
    path, progress = tmp_path / "x.descent", Progress()
    path.write_text("earlier")
    progress.is_cancelled = True
    with pytest.raises(CancelledError):
        save_experiment(Experiment(DescentState()), path, progress)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]
