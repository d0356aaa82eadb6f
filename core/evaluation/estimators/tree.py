"""One decision tree, small enough to draw."""

from dataclasses import replace

from descentlab.core.evaluation.estimators.base import Estimator, EstimatorSpec
from descentlab.core.evaluation.estimators.settings import MAX_DEPTH, MIN_LEAF_SIZE
from descentlab.core.i18n import N_


def _import_class() -> Estimator:
    from sklearn.tree import DecisionTreeClassifier

    return DecisionTreeClassifier


ESTIMATOR = EstimatorSpec(
    key="tree",
    title=N_("Decision tree"),
    description=N_("Asks a few questions in turn, each about one feature."),
    sort_order=60,
    import_class=_import_class,
    settings=(replace(MAX_DEPTH, default=3), replace(MIN_LEAF_SIZE, default=5)),
    is_default=False,
    accepts_class_weight=True,
    accepts_seed=True,
    has_tree=True,
)
