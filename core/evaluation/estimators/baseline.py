"""The majority baseline, against which every other classifier is tested."""

from descentlab.core.evaluation.estimators.base import Estimator, EstimatorSpec
from descentlab.core.i18n import N_


def _import_class() -> Estimator:
    from sklearn.dummy import DummyClassifier

    return DummyClassifier


ESTIMATOR = EstimatorSpec(
    key="baseline",
    title=N_("Majority baseline"),
    description=N_("Always answers the commonest class of the training rows."),
    sort_order=0,
    import_class=_import_class,
    is_baseline=True,
)
