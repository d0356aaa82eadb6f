"""Generated and painted data with three or more classes."""

from dataclasses import replace

import numpy as np
import pytest

from descentlab.core.descent.config import PreprocessingConfig
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.errors import DescentLabError
from descentlab.data.datasets import painting
from descentlab.data.datasets.generators import GENERATORS, generate_dataset
from descentlab.data.datasets.regression import REGRESSION_GENERATORS
from descentlab.data.experiments.descent_edits import apply_settings, replace_source
from descentlab.data.experiments.descent_state import DescentState, GeneratedData, PaintedData
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.experiment_file import load_descent_state
from descentlab.data.experiments.saving import save_experiment
from support.multiclass import make_softmax_risk

ORIGIN = np.zeros((1, 2))


def paint_classes(class_count):
    dataset = painting.create_blank_dataset()
    for index in range(2, class_count):
        dataset = painting.add_points(dataset, ORIGIN + index, index)
    return dataset


@pytest.mark.parametrize("shape", [key for key in GENERATORS if key not in REGRESSION_GENERATORS])
@pytest.mark.parametrize("class_count", [3, 10])
def test_every_shape_has_every_class_and_a_learnable_pattern(shape, class_count):
    dataset = generate_dataset(shape, 300, 0.0, 1, class_count)
    assert np.bincount(dataset.y).all() and len(dataset.class_names) == class_count
    points = dataset.X / dataset.X.std(axis=0)
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 1e9 * np.eye(300)
    assert np.mean(dataset.y[distances.argmin(axis=1)] == dataset.y) > 1 / class_count + 0.15


@pytest.mark.parametrize("class_count", [3, 4, 10])
def test_separable_classes_stay_separable_at_the_highest_noise(class_count):
    dataset = generate_dataset("separable", 300, 1.0, 2, class_count)
    risk = make_softmax_risk(build_problem(dataset, PreprocessingConfig()))
    assert risk.find_global_minimum().loss == 0


def test_class_count_switches_the_loss_of_every_run():
    state = replace_source(DescentState(), GeneratedData())
    state = apply_settings(replace(state, pinned_runs=(state.run_config,)), {"classes": 4})
    assert {state.training.loss, state.pinned_runs[0].training.loss} == {"softmax"}
    assert apply_settings(state, {"classes": 2}).training.loss == "squared"
    with pytest.raises(DescentLabError, match="classes"):
        apply_settings(state, {"classes": 11})


def test_painting_adds_up_to_ten_classes():
    dataset = paint_classes(10)
    assert dataset.class_names == tuple("ABCDEFGHIJ") and dataset.y.tolist() == list(range(10))
    with pytest.raises(DescentLabError, match="class_index"):
        painting.add_points(dataset, ORIGIN, 10)


def test_erasing_a_class_removes_it_and_keeps_the_other_names():
    dataset = painting.remove_points(paint_classes(4), np.array([1]))
    assert dataset.class_names == ("A", "C", "D") and dataset.y.tolist() == [0, 1, 2]
    assert painting.add_points(dataset, ORIGIN, 3).class_names == ("A", "C", "D", "E")


def test_relabeling_cycles_through_the_classes():
    assert painting.cycle_labels(paint_classes(3), np.arange(3)).y.tolist() == [1, 2, 0]


def test_painted_classes_are_saved_and_extended_in_place(tmp_path):
    path = tmp_path / "painted.descent"
    for class_count in (2, 3, 4):
        state = replace_source(DescentState(), PaintedData(paint_classes(class_count)))
        save_experiment(Experiment(state), path)
    loaded = load_descent_state(path)
    assert loaded.source.dataset.y.tolist() == [0, 1, 2, 3] and loaded.training.loss == "softmax"
