import json
import math

import numpy as np
import pandas as pd
import pytest

from descentlab.app import library as dl
from descentlab.app.cli import main

RNG = np.random.default_rng(0)
X = RNG.normal(size=(40, 3))
SIGNS = np.where(X @ [1, -2, 0.5] + RNG.normal(size=40) > 0, 1, -1)
RAW = {"loss": "squared", "rate": 1e-3, "epochs": 8, "standardize": False}


def run_numpy_descent(X, y, rate=1e-3, epochs=8, gradient_factor=1):
    design = np.column_stack([np.ones(len(X)), X])
    path = [np.zeros(design.shape[1])]
    for _epoch in range(epochs):
        path.append(path[-1] - rate * gradient_factor * design.T @ (design @ path[-1] - y))
    return np.array(path)


def run_json_command(capsys, *arguments):
    assert main([*map(str, arguments), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_arrays_give_the_numbers_of_numpy():
    run, expected = dl.fit(X, SIGNS, **RAW), run_numpy_descent(X, SIGNS)
    np.testing.assert_allclose(run.path, expected, atol=1e-14)
    np.testing.assert_allclose(run.weights, expected[-1], atol=1e-14)
    assert run.history["step"].tolist() == list(range(9))
    assert run.history["loss"].tolist() == run.losses.tolist()
    outputs = expected[-1, 0] + X @ expected[-1, 1:]
    assert run.predict(X).tolist() == np.where(outputs >= 0, 1, -1).tolist()
    assert run.predict(X[0]).tolist() == run.predict(X)[:1].tolist()


def test_explicit_data_bypass_the_heuristics():
    ages = np.where(np.arange(40) % 7 == 0, -999, RNG.integers(20, 60, 40))
    frame = pd.DataFrame({"sex": SIGNS > 0, "id": np.arange(40), "age": ages, "constant": 1.0})
    y = pd.Series(np.where(np.arange(40) % 9 == 0, 99, RNG.integers(0, 10, 40)), name="apgar1")
    run = dl.fit(frame, y, **RAW | {"rate": 1e-8})
    expected = run_numpy_descent(frame.to_numpy(float), y.to_numpy(), 1e-8)[-1]
    np.testing.assert_allclose(run.weights, expected, rtol=1e-12)
    outputs = expected[0] + frame.to_numpy(float) @ expected[1:]
    np.testing.assert_allclose(run.predict(frame.iloc[:, ::-1]), outputs, rtol=1e-9)


@pytest.mark.parametrize(
    "labels",
    [(False, True), (0, 1), (2.5, 7.0), ("NA", "unknown"), ("Yes", "yes", " a"), (3, 1, 2)],
)
def test_predict_returns_the_callers_labels(labels, tmp_path):
    indices = np.arange(30) % len(labels)
    features, y = np.eye(3)[indices] + RNG.normal(0, 0.01, (30, 3)), np.array(labels)[indices]
    run = dl.fit(features, y, loss="logistic" if len(labels) == 2 else "softmax", epochs=20)
    assert run.predict(features).tolist() == y.tolist()
    assert run.classes[run.predict_proba(features).argmax(axis=1)].tolist() == y.tolist()
    run.save(tmp_path / "run.descent")
    loaded = dl.load(tmp_path / "run.descent")
    assert loaded.weights.tolist() == run.weights.tolist()
    assert loaded.predict_proba(features).tolist() == run.predict_proba(features).tolist()


def test_predict_encodes_categories_and_warns_of_gaps():
    frame = pd.DataFrame({"kind": np.where(SIGNS > 0, "a", "b"), "size": X[:, 0]})
    run = dl.fit(frame, SIGNS, epochs=30)
    assert run.predict(frame).tolist() == SIGNS.tolist()
    assert run.predict([["a", 0.0], ["b", 0.0]]).tolist() == [1, -1]
    with pytest.warns(UserWarning, match="1 missing .* 'size'"):
        run.predict(pd.DataFrame({"kind": ["a"], "size": [np.nan]}))
    with pytest.raises(ValueError, match="size"):
        run.predict(frame[["kind"]])


def test_a_frame_gives_the_commands_json(tmp_path, capsys):
    frame = pd.DataFrame(X, columns=["a", "b, c", "d"]).assign(y=np.where(SIGNS > 0, "yes", "no"))
    frame.insert(0, "id", range(1, 41))
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    expected = run_json_command(
        capsys,
        *("fit", path, "--target=y", '--features=d,"b, c"', "--mode=sgd", "--epochs=3"),
        *("--start=0.1,0,-1", "--rate-changes=20:0.001", "--race=optimizer=adam,rate=0.1"),
    )
    run = dl.fit(
        frame,
        target="y",
        features=["d", "b, c"],
        mode="sgd",
        epochs=np.int64(3),
        start=np.array([0.1, 0, -1]),
        rate_changes={20: 0.001},
        race={"optimizer": "adam", "rate": 0.1},
    )
    assert run.summary == expected | {"table": "data frame"}


def test_compare_gives_the_commands_json(tmp_path, capsys):
    frame = pd.DataFrame(X, columns=list("abc")).assign(y=SIGNS > 0)
    frame.to_csv(path := tmp_path / "table.csv", index=False)
    expected = run_json_command(
        capsys, "compare", path, "--target=y", "--models=logistic,tree", "--set=tree.max_depth=2"
    )
    result = dl.compare(frame, target="y", models=["logistic", "tree"], set={"tree.max_depth": 2})
    assert result.summary["models"] == expected["models"]
    assert result.scores.loc["tree", "accuracy"] == expected["models"]["tree"]["accuracy"]
    assert (result.predict(frame, "logistic") == frame["y"]).mean() > 0.75
    result.save(tmp_path / "models.descent")
    assert dl.load(tmp_path / "models.descent").scores.equals(result.scores)
    result.export(tmp_path / "results.csv")
    assert pd.read_csv(tmp_path / "results.csv")["model"].tolist() == list(result.scores.index)


def test_check_names_the_fault():
    correct = dl.check(run_numpy_descent(X, SIGNS), X, SIGNS, **RAW)
    assert (correct.matches, correct.first_mismatch_step, correct.diagnosis) == (True, None, [])
    assert dl.check(correct.history, X, SIGNS, **RAW).matches
    doubled = run_numpy_descent(X, SIGNS, gradient_factor=2)
    for history in (doubled, list(doubled), str(doubled), pd.DataFrame(doubled)):
        result = dl.check(history, X, SIGNS, **RAW)
        assert (result.matches, result.first_mismatch_step) == (False, 1)
        assert result.diagnosis[0] == "doubled_gradient"


def test_check_takes_tuples_of_weights_and_bias():
    history = [(row[1:], row[0]) for row in run_numpy_descent(X, SIGNS)]
    assert dl.check(history, X, SIGNS, **RAW).matches


def test_check_takes_a_flat_history_of_one_variable():
    history = [5 * 0.8**step for step in range(9)]
    assert dl.check(history, function="x^2", rate=0.1).matches
    assert dl.check(history, function="x^2", rate=0.05).diagnosis == ["doubled_gradient"]


def test_check_names_a_missing_file(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"run-2\.csv"):
        dl.check(str(tmp_path / "run-2.csv"), X, SIGNS)


def test_minimize_takes_a_formula_or_callables(tmp_path):
    settings = {"start": (-5, -2), "rate": 0.1, "epochs": 20}
    expected = [-5 * 0.8**20, -2 * 0.6**20]
    np.testing.assert_allclose(dl.minimize("x^2 + 2*y^2", **settings).weights, expected)
    run = dl.minimize(lambda w: w @ ([1, 2] * w), lambda w: [2, 4] * w, **settings)
    np.testing.assert_allclose(run.weights, expected)
    assert run.predict([[1, 1], [0, 2]]).tolist() == [3, 8]
    assert "f(x0, x1)" in repr(run)
    run.save(tmp_path / "run.descent")
    np.testing.assert_allclose(dl.load(tmp_path / "run.descent").weights, expected)


def test_a_traced_formula_keeps_precedence_and_digits(tmp_path):
    def compute_value(w):
        return -(w[0] ** 2) / -3 + (-2) ** 2 * 2 ** -w[1] - (1e-7 - np.log(abs(w[1]) + 1 / 3))

    def compute_gradient(w):
        return [2 * w[0] / 3, -4 * math.log(2) * 2 ** -w[1] + 1 / (w[1] + 1 / 3)]

    run = dl.minimize(compute_value, compute_gradient, start=(1, 2), rate=0.1, epochs=3, race="all")
    run.save(tmp_path / "run.descent")
    np.testing.assert_allclose(dl.load(tmp_path / "run.descent").losses, run.losses, rtol=1e-13)


@pytest.mark.parametrize("optimizer", ["plain", "adam", "newton"])
def test_minimize_selects_a_rate_for_a_callable_of_many_variables(optimizer):
    center = np.arange(5.0)
    run = dl.minimize(
        lambda w: ((w - center) ** 2).sum(),
        lambda w: 2 * (w - center),
        hessian=(lambda w: 2 * np.eye(5)) if optimizer == "newton" else None,
        start=np.ones(5),
        optimizer=optimizer,
        epochs=300,
    )
    np.testing.assert_allclose(run.weights, center, atol=1e-3)
    assert run._repr_html_() is None


@pytest.mark.parametrize(
    ("function", "gradient", "cause"),
    [
        (lambda w: math.cosh(w[0]), np.sinh, "only arithmetic"),
        (lambda w: w[0] ** 2 if w[0] != 9 else 0, lambda w: 2 * w, "branches"),
        (lambda w: np.exp(-w[0]) + w[0] / 2, lambda w: np.exp(-w) + 0.5, "its derivatives give"),
    ],
)
def test_a_callable_without_an_equal_formula_is_not_saved(function, gradient, cause, tmp_path):
    with pytest.raises(ValueError, match=cause):
        dl.minimize(function, gradient, start=1, rate=0.1, epochs=3).save(tmp_path / "a.descent")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("arguments", "error_type", "pattern"),
    [
        ({"rate": -1}, ValueError, "rate.*-1"),
        ({"rate": math.nan}, ValueError, "rate.*nan"),
        ({"rate": "fast"}, TypeError, "rate.*'fast'"),
        ({"epochs": 2.5}, TypeError, r"epochs.*2\.5"),
        ({"standardize": "no"}, TypeError, "standardize.*'no'"),
        ({"loss": "sqared"}, ValueError, "loss.*'sqared'"),
        ({"learning_rate": 0.1}, TypeError, "learning_rate=0.1.*'rate'"),
        ({"start": (1, 2)}, ValueError, r"start=\(1, 2\)"),
        ({"gradient_noise": 1}, ValueError, "gradient_noise=1"),
        ({"features": ["x9"]}, ValueError, r"features=\['x9'\]"),
        ({"language": "fr"}, ValueError, "language.*'fr'"),
        ({"y": SIGNS[:5]}, ValueError, r"y .*40.*\(5,\)"),
        ({"y": None}, TypeError, "y or target"),
        ({"y": X[:, 0], "loss": "hinge"}, ValueError, "y must have 2 distinct values.*40"),
        ({"X": np.where(X > 1, np.nan, X)}, ValueError, "X has NaN"),
        ({"X": np.where(X > 1, np.inf, X)}, ValueError, "inf"),
        ({"X": X[None]}, ValueError, r"X .*\(1, 40, 3\)"),
        ({"X": {"a": 1}}, TypeError, "X must be an array"),
    ],
)
def test_bad_input_names_the_parameter_and_its_value(arguments, error_type, pattern):
    with pytest.raises(error_type, match=pattern):
        dl.fit(**{"X": X, "y": SIGNS} | arguments)
