"""The optional models, edited and tuned hyperparameters, and their curves, against scikit-learn."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import RepeatedStratifiedKFold, cross_val_score, validation_curve
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from descentlab.core.dataset import Dataset, Feature
from descentlab.core.errors import DescentLabError
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.fitting import fit_model
from descentlab.core.evaluation.learning_curve import _take_nested_parts, compute_learning_curve
from descentlab.core.evaluation.learning_results import (
    LearningTrend,
    extract_tree,
    list_validation_curves,
)
from descentlab.core.evaluation.model_settings import get_model_values, set_model_value
from descentlab.core.evaluation.search_grid import SearchGrid
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress
from support.comparisons import make_gaussians, make_mixed_dataset


def create_three_classes(row_count=120):
    rng = np.random.default_rng(3)
    y = rng.integers(3, size=row_count)
    X = rng.normal(size=(row_count, 3)) + 1.5 * np.eye(3)[y]
    return Dataset("three", X, tuple(map(Feature, "abc")), y, ("p", "q", "r"))


def fit_with_values(dataset, model, values):
    config = EvaluationConfig(grid=SearchGrid(fold_count=3))
    for key, value in values.items():
        config = set_model_value(config, f"{model}.{key}", value)
    split = split_dataset(dataset, config.split)
    return fit_model(model, split.train, config, Progress()), split, config


@pytest.mark.parametrize(
    ("model", "values", "estimator"),
    [
        ("knn", {}, KNeighborsClassifier()),
        ("tree", {"max_depth": None}, DecisionTreeClassifier(min_samples_leaf=5, random_state=0)),
        (
            "boosting",
            {"max_iter": 10},
            HistGradientBoostingClassifier(max_iter=10, max_depth=3, min_samples_leaf=5),
        ),
        (
            "network",
            {"hidden_layer_sizes": 4},
            MLPClassifier(4, alpha=1, learning_rate_init=0.01, max_iter=1000, random_state=0),
        ),
        ("logistic", {"alpha": 30}, LogisticRegression(alpha=30)),
        ("bayes", {"var_smoothing": 0.5}, GaussianNB(var_smoothing=0.5)),
        ("forest", {"n_estimators": 7}, RandomForestClassifier(7, random_state=0)),
    ],
)
def test_edited_model_equals_scikit_learn(model, values, estimator):
    fitted, split, _config = fit_with_values(create_three_classes(), model, values)
    reference = make_pipeline(StandardScaler(), estimator).fit(split.train.X, split.train.y)
    actual = fitted.predict(split.test.X, Progress())[0]
    np.testing.assert_allclose(actual, reference.predict_proba(split.test.X), atol=1e-7)


@pytest.mark.parametrize(
    ("dataset", "scoring"),
    [(create_three_classes(), "accuracy"), (make_gaussians(120, 3, 0.15), "roc_auc")],
)
def test_validation_curve_equals_scikit_learn(dataset, scoring):
    fitted, split, _config = fit_with_values(dataset, "knn", {"n_neighbors": "tune"})
    (curve,) = list_validation_curves(fitted.search)
    assert curve.values.max() == 41  # Each fold trains on 56 rows.
    train_scores, scores = validation_curve(
        make_pipeline(StandardScaler(), KNeighborsClassifier()),
        split.train.X,
        split.train.y,
        param_name="kneighborsclassifier__n_neighbors",
        param_range=curve.values,
        cv=3,
        scoring=scoring,
    )
    np.testing.assert_allclose([curve.scores, curve.train_scores], [scores, train_scores])
    assert fitted.estimator.n_neighbors == curve.values[scores.mean(axis=1).argmax()]


def test_tuning_and_learning_parts_respect_groups_and_time():
    groups, times = np.arange(120) // 4, np.arange(120.0)
    grouped = replace(make_gaussians(), groups=groups, group_name="patient")
    fitted, split, _config = fit_with_values(grouped, "tree", {"max_depth": "tune"})
    for train, held_out in fitted.search.fold_rows:
        assert not set(groups[train]) & {*groups[held_out], *groups[split.test.indices]}
    for part in _take_nested_parts(split.train, [0]):
        assert len(part) == 4 * part.group_count
    serial = replace(make_gaussians(), timestamps=times, time_name="t", is_time_requested=True)
    fitted, split, _config = fit_with_values(serial, "tree", {"max_depth": "tune"})
    for train, held_out in fitted.search.fold_rows:
        assert train.max() < held_out.min() <= held_out.max() < split.test.indices.min()
    for part in _take_nested_parts(split.train, [0]):
        assert part.indices.tolist() == split.train.indices[-len(part) :].tolist()


def test_learning_curve_ends_at_the_cross_validated_auc():
    fitted, split, config = fit_with_values(make_gaussians(150), "bayes", {})
    curve = compute_learning_curve(fitted, split.train, config, Progress())
    folds = RepeatedStratifiedKFold(n_splits=5, n_repeats=3, random_state=0)
    expected = cross_val_score(
        GaussianNB(), split.train.X, split.train.y, cv=folds, scoring="roc_auc"
    )
    np.testing.assert_allclose(curve.scores[-1], expected)
    assert curve.row_counts[-1] == 84


@pytest.mark.parametrize(
    ("column_count", "expected"), [(2, LearningTrend.LEVEL), (300, LearningTrend.RISING)]
)
def test_learning_trend_follows_the_rows_per_feature(column_count, expected):
    dataset = make_gaussians(1500, column_count, distance=1.5)
    fitted, split, config = fit_with_values(dataset, "logistic", {"alpha": 1000})
    assert compute_learning_curve(fitted, split.train, config, Progress()).trend is expected


def test_drawn_tree_predicts_as_the_model_in_original_units():
    fitted, split, _config = fit_with_values(make_mixed_dataset(200), "tree", {"max_depth": 4})
    root, X = extract_tree(fitted, 4), split.train.X

    def follow_questions(row):
        node = root
        while node.children:
            value = row[node.feature_index]
            is_yes = value <= node.threshold if node.category is None else value == node.category
            node = node.children[not is_yes]
        return node.predicted_class

    filled = np.where(np.isnan(X), fitted.encoder.fill_values, X)
    assert list(map(follow_questions, filled)) == fitted.predict(X, Progress())[1].tolist()
    assert root.class_counts.tolist() == np.bincount(split.train.y).tolist()


@pytest.mark.parametrize("value", [0, 2.5, None, "many"])
def test_invalid_value_names_the_setting(value):
    with pytest.raises(DescentLabError, match=r"knn\.n_neighbors"):
        set_model_value(EvaluationConfig(), "knn.n_neighbors", value)


def test_svm_values_are_its_grid():
    config = set_model_value(EvaluationConfig(), "svm.C", 3)
    assert get_model_values(config, "svm") == {"C": 3.0, "gamma": "tune"}
    assert config.grid.c_range.to_array() == pytest.approx([3])
    assert set_model_value(config, "svm.C", "tune") == EvaluationConfig()
