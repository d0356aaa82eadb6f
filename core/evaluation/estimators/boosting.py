"""Gradient boosting of shallow trees, on binned features."""

from dataclasses import replace

from descentlab.core.evaluation.estimators.base import Estimator, EstimatorSpec
from descentlab.core.evaluation.estimators.settings import MAX_DEPTH, TREE_COUNT, ModelSetting
from descentlab.core.i18n import N_


def _import_class() -> Estimator:
    from sklearn.ensemble import HistGradientBoostingClassifier

    return HistGradientBoostingClassifier


ESTIMATOR = EstimatorSpec(
    key="boosting",
    title=N_("Gradient boosting"),
    description=N_("Adds up small trees, each fitted to the errors of those before it."),
    sort_order=70,
    import_class=_import_class,
    # Early stopping would hold out random rows, ignoring groups and time. With scikit-learn's 20
    # rows per leaf, a table of under 40 rows would get no split.
    hyperparameters={"early_stopping": False, "min_samples_leaf": 5},
    settings=(
        ModelSetting(
            "learning_rate",
            0.1,
            float,
            N_("Learning rate"),
            N_("The weight of each new tree. A smaller one needs more trees, and overfits less."),
            bounds=(1e-4, 1.0),
            candidates=(0.003, 0.01, 0.03, 0.1, 0.3, 1.0),
        ),
        replace(TREE_COUNT, key="max_iter"),
        replace(MAX_DEPTH, default=3, candidates=(1, 2, 3, 5, 8)),
    ),
    max_row_count=100_000,  # One fit cannot be cancelled.
    is_default=False,
    accepts_class_weight=True,
    accepts_seed=True,
)
