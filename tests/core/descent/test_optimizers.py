from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from sklearn.linear_model import SGDClassifier

from descentlab.core.dataset import Task
from descentlab.core.descent import errors
from descentlab.core.descent.config import PreprocessingConfig, TrainingConfig
from descentlab.core.descent.kernels.backend import INTERPRETED_BACKEND
from descentlab.core.descent.kernels.linear import COMPILED_LOSSES
from descentlab.core.descent.losses import LOSSES
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.preprocessing.problem import build_problem
from descentlab.core.descent.training.shuffling import Shuffler
from descentlab.core.errors import OutOfRangeError, UnknownChoiceError
from descentlab.data.datasets.generators import generate_dataset
from support.descent import (
    compute_total_loss,
    get_risk_spec,
    load_backend,
    make_iris_problem,
    make_noisy_problem,
    make_run,
    run_training,
)

# 30 batch epochs from (1, 5, 2), by torch.optim 2.13 in float64 with momentum 0.9.
TORCH_RESULTS = {  # (loss, optimizer, rate, final loss): final weights
    ("squared", "plain", 0.002, 14.632359985617184): (
        0.0012379400392864123, -0.09871957444188638, 0.824254064858734
    ),
    ("squared", "momentum", 0.002, 27.53140015472977): (
        0.044042800857539276, -0.4046318739653835, 1.5606063219928443
    ),
    ("squared", "nesterov", 0.002, 14.238047126500906): (
        -0.00033995291805629735, -0.3340631792092258, 1.0639487240966916
    ),
    ("squared", "adagrad", 0.1, 993.8236909501837): (
        0.2657020371800865, 4.09193247206664, 1.118866189552854
    ),
    ("squared", "rmsprop", 0.1, 22.044733233371375): (
        3.5869862105053755e-16, 0.23797007509953222, 0.5853059703728967
    ),
    ("squared", "adam", 0.1, 232.31346418768976): (
        -0.03396751664681712, 2.298977593297609, -0.44883091360299315
    ),
    ("logistic", "plain", 0.002, 71.77753360702843): (
        0.6348152694472438, 3.8690455885463617, 2.6386305844909432
    ),
    ("logistic", "momentum", 0.002, 15.329532247099511): (
        0.03980919664474609, -1.0082712268338652, 4.7360810785830605
    ),
    ("logistic", "nesterov", 0.002, 15.234666677721764): (
        0.11248980536461521, -0.9597199188170237, 4.6518494127129335
    ),
    ("logistic", "adagrad", 0.1, 72.05212840975534): (
        0.2693183024738417, 4.059346882048867, 2.871254391259099
    ),
    ("logistic", "rmsprop", 0.1, 14.167264532168755): (
        0.5554327234208793, -0.8565728841861486, 5.398131037426623
    ),
    ("logistic", "adam", 0.1, 35.25256175912081): (
        0.055817075075201866, 2.1267048554380388, 4.522572411953832
    ),
}  # fmt: skip


@pytest.mark.parametrize(("loss", "optimizer", "rate", "final_loss"), TORCH_RESULTS)
def test_rules_match_pytorch(loss, optimizer, rate, final_loss):
    run = make_run(loss=loss, optimizer=optimizer, rate=rate, epochs=30, start=(1, 5, 2))
    assert run.weights == pytest.approx(TORCH_RESULTS[loss, optimizer, rate, final_loss], abs=1e-10)
    assert run.losses[-1] == pytest.approx(final_loss, rel=1e-10)


@pytest.mark.parametrize("feature_count", [2, 5])
@pytest.mark.parametrize(
    ("loss", "sklearn_loss"),
    [
        ("squared", "squared_error"),
        ("logistic", "log_loss"),
        ("perceptron", "perceptron"),
        ("hinge", "hinge"),
    ],
)
def test_sgd_matches_scikit_learn_on_the_same_order(loss, sklearn_loss, feature_count):
    problem = make_noisy_problem(60, feature_count)
    rng = np.random.default_rng(3)
    order = np.concatenate([rng.permutation(60) for _ in range(4)])
    classifier = SGDClassifier(
        sklearn_loss, penalty=None, learning_rate="constant", eta0=0.013, shuffle=False
    )
    classifier.partial_fit(
        problem.train.design_matrix[order, 1:], problem.train.targets[order], classes=[-1, 1]
    )
    run = make_run(problem, loss=loss, mode="sgd", rate=0.013, epochs=4, seed=3)
    assert run.weights == pytest.approx(
        np.r_[classifier.intercept_, classifier.coef_[0]], abs=1e-12
    )


@pytest.mark.parametrize("row_count", [2, 3, 4, 5, 64, 65, 100, 30_000])
def test_shuffles_equal_successive_numpy_permutations(row_count):
    rng = np.random.default_rng(7)
    shuffler = Shuffler(load_backend(), 7, row_count)
    for epochs, next_epoch_count in [(1, 1), (1, 2), (2, 2), (3, 0)] * (
        1 if row_count > 100 else 40
    ):
        for order in shuffler.generate_orders(epochs, next_epoch_count):
            assert (order == rng.permutation(row_count)).all()
    resumed = Shuffler(load_backend(), 7, row_count)
    resumed.state = shuffler.state
    assert (resumed.generate_orders(1)[0] == rng.permutation(row_count)).all()


@pytest.mark.parametrize("seed", [0, 2**31 - 1])
def test_interpreted_shuffles_equal_successive_numpy_permutations(seed):
    rng, shuffler = np.random.default_rng(seed), Shuffler(INTERPRETED_BACKEND, seed, 37)
    for _ in range(5):
        assert (shuffler.generate_orders(1)[0] == rng.permutation(37)).all()


@pytest.mark.parametrize("loss", [each.key for each in COMPILED_LOSSES])
def test_losses_from_the_background_thread_match_the_oracle(loss):
    shape = "blobs" if Task.BINARY in LOSSES[loss].tasks else "plane"
    problem = build_problem(generate_dataset(shape, 30_000), PreprocessingConfig(test_size=0.2))
    run = make_run(problem, loss=loss, rate=0.3, reduction="mean", penalty="l2", epochs=5)
    spec = get_risk_spec(run.config)
    for split, losses in ((problem.train, run.losses), (problem.test, run.test_losses)):
        expected = [compute_total_loss(split, spec, weights) for weights in run.path]
        assert losses == pytest.approx(expected, rel=1e-13)


def test_early_stop_discards_the_epochs_that_ran_ahead_of_their_losses():
    problem, settings = make_noisy_problem(60_000), {"loss": "logistic", "mode": "sgd"}
    stopped = make_run(problem, **settings, rate=2e-5, epochs=50, tolerance=1000.0)
    assert 2 < stopped.epoch_count < 50
    expected = make_run(problem, **settings, rate=2e-5, epochs=stopped.epoch_count)
    assert (stopped.weights == expected.weights).all()
    assert (stopped.losses == expected.losses).all()


@pytest.mark.parametrize(("optimizer", "loss"), list(product(OPTIMIZERS, ["squared", "logistic"])))
def test_interpreted_and_compiled_runs_are_bit_identical(optimizer, loss):
    mode = "batch" if optimizer == "newton" else "sgd"
    config = TrainingConfig(loss=loss, mode=mode, learning_rate=0.02, epochs=3, optimizer=optimizer)
    interpreted_run = run_training(make_iris_problem(), config, INTERPRETED_BACKEND)
    assert (interpreted_run.path == run_training(make_iris_problem(), config).path).all()


@pytest.mark.parametrize("loss", ["logistic", "hinge", "perceptron"])
@pytest.mark.parametrize("feature_count", [1, 2, 4])
def test_fused_sgd_loop_is_bit_identical_to_the_general_loop(feature_count, loss):
    problem = make_noisy_problem(50, feature_count)
    fused_run = make_run(problem, loss=loss, mode="sgd", rate=0.3, epochs=5)
    general_config = replace(fused_run.config, optimizer="momentum", optimizer_parameters=(0.0,))
    assert (run_training(problem, general_config).path == fused_run.path).all()


def test_minibatch_of_all_rows_equals_a_batch_step():
    settings = {"penalty": "l2", "strength": 3.0, "start": (1, 5, 2)}
    minibatch_run = make_run(mode="minibatch", batch_size=1000, **settings)
    assert minibatch_run.weights == pytest.approx(make_run(**settings).weights, abs=1e-12)


def test_mean_reduction_equals_sum_with_a_scaled_rate():
    mean_run, sum_run = make_run(reduction="mean", rate=0.1), make_run(rate=0.001)
    assert mean_run.weights == pytest.approx(sum_run.weights, abs=1e-12)
    assert 100 * mean_run.losses == pytest.approx(sum_run.losses)


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [
        ("constant", [1, 1, 1, 1]),
        ("inverse", [1, 2 / 3, 1 / 2, 2 / 5]),
        ("step", [1, 1, 1 / 2, 1 / 2]),
        ("cosine", [1, 0.8535533906, 1 / 2, 0.1464466094]),
    ],
)
def test_schedule_values(schedule, expected):
    config = TrainingConfig(learning_rate=1, epochs=4, half_life=2, schedule=schedule)
    assert config.compute_learning_rates(0, 4) == pytest.approx(expected)


def test_tolerance_stops_at_the_first_small_change():
    changes = np.abs(np.diff(make_run(epochs=500, tolerance=0.01).losses))
    assert changes[-1] < 0.01 <= changes[:-1].min()


@pytest.mark.parametrize(
    ("settings", "error_type"),
    [
        ({"rate": 0}, OutOfRangeError),
        ({"rate": float("nan")}, OutOfRangeError),
        ({"epochs": 1_000_001}, OutOfRangeError),
        ({"optimizer": "adam", "parameters": (1.0, 0.9, 1e-8)}, OutOfRangeError),
        ({"loss": "unregistered"}, UnknownChoiceError),
        ({"optimizer": "unregistered"}, UnknownChoiceError),
        ({"start": (1, 2)}, errors.WrongLengthError),
        ({"optimizer": "adam", "parameters": (0.5,)}, errors.WrongLengthError),
        ({"optimizer": "newton", "mode": "sgd"}, errors.NewtonNeedsBatchError),
        ({"optimizer": "newton", "loss": "hinge"}, errors.NewtonNeedsCurvatureError),
    ],
)
def test_invalid_settings_raise(settings, error_type):
    with pytest.raises(error_type):
        make_run(**settings)
