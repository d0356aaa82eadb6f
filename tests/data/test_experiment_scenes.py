import json
from dataclasses import replace

import pytest

from descentlab.data.experiments.comparison_state import create_initial_state
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.errors import CorruptExperimentError, DataLossError
from descentlab.data.experiments.experiment import Experiment, Scene
from descentlab.data.experiments.experiment_file import load_experiment, save_experiment
from descentlab.data.experiments.saving import check_data_loss, save_with_backup
from support.user_data import (
    POINTS,
    create_painting_experiment,
    create_table,
    create_table_experiment,
)

TABLE, PAINTING = create_table_experiment(create_table()), create_painting_experiment(POINTS)
COMPARISON = Experiment(classifiers=create_initial_state(), tab="classifiers")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "class.descent"


def create_class(*parts):
    scenes = tuple(Scene(f"Scene {index}", part) for index, part in enumerate(parts))
    return Experiment(DescentState(), scenes=scenes)


def write_scenes(path, scenes):
    header = {"format": "descentlab-experiment", "version": 2, "descent": {}}
    path.write_text(json.dumps(header | {"scenes": scenes}))


def test_documented_keys_load(path):
    write_scenes(path, [{"title": "Fast", "experiment": {"descent": {"settings": {"rate": 0.5}}}}])
    (scene,) = load_experiment(path).scenes
    assert (scene.title, scene.experiment.descent.training.learning_rate) == ("Fast", 0.5)


def test_repeated_data_is_written_once_and_shared_after_loading(path):
    save_experiment(create_class(TABLE, PAINTING, COMPARISON, PAINTING, TABLE), path)
    saved = [scene["experiment"]["descent"] for scene in json.loads(path.read_text())["scenes"]]
    assert (saved[3]["source"]["dataset"], saved[4]["source"]["table"]) == (1, 0)
    loaded = load_experiment(path)
    parts = loaded.parts[1:]
    assert [part.tab for part in parts] == ["descent"] * 2 + ["classifiers"] + ["descent"] * 2
    assert parts[0].descent.source.table is parts[4].descent.source.table
    assert loaded.paintings == [parts[1].painting]
    assert parts[3].painting.X.tolist() == POINTS.X.tolist()
    assert loaded.user_data_names == [POINTS.name, "t.csv"]


def test_scene_saves_only_the_columns_it_uses(path):
    narrow = create_table_experiment(create_table(), features=("x", "y"))
    save_experiment(create_class(narrow), path)
    table = load_experiment(path).scenes[0].experiment.descent.source.table
    assert set(table.column_names) == {"x", "y", "class"}


@pytest.mark.parametrize(("part", "name"), [(TABLE, "t.csv"), (PAINTING, "")])
def test_removing_the_only_scene_with_some_data_is_data_loss(path, part, name):
    save_experiment(create_class(part), path)
    check_data_loss(part, path)
    with pytest.raises(DataLossError) as caught:
        check_data_loss(create_class(COMPARISON), path)
    assert caught.value.data_names == (name,)


def test_saving_without_interaction_keeps_the_scenes(path):
    save_experiment(create_class(PAINTING, TABLE), path)
    result = save_with_backup(Experiment(replace(DescentState(), threshold=0.5)), path)
    loaded = load_experiment(path)
    assert (len(loaded.scenes), loaded.descent.threshold, result.backup_path) == (2, 0.5, None)


@pytest.mark.parametrize(
    ("experiment", "count", "entry"),
    [
        ({"descent": {"settings": {"rate": "x"}}}, 1, "scenes[0].experiment.descent.settings.rate"),
        ({"descent": {}, "scenes": []}, 1, "scenes[0].experiment.scenes"),
        ({"descent": {"source": {"kind": "painted", "dataset": 0}}}, 1, "dataset"),
        ({"descent": {}}, 201, "scenes"),
    ],
)
def test_invalid_scene_is_named(path, experiment, count, entry):
    write_scenes(path, [{"title": "A", "experiment": experiment}] * count)
    with pytest.raises(CorruptExperimentError) as caught:
        load_experiment(path)
    assert caught.value.cause.entry == entry
