"""A neural network with one hidden layer."""

from descentlab.core.evaluation.diagnostics import NetworkNotConverged
from descentlab.core.evaluation.estimators.base import (
    Estimator,
    EstimatorCode,
    EstimatorSpec,
    Parameters,
    TrainingData,
    ignore_convergence_warnings,
)
from descentlab.core.evaluation.estimators.settings import ModelSetting
from descentlab.core.i18n import N_
from descentlab.core.progress import Progress

_EXPORTED_CLASS = """
class BalancedMLPClassifier(MLPClassifier):
    def fit(self, X, y):
        return super().fit(X, y, sample_weight=compute_sample_weight("balanced", y))

"""


def _import_class() -> Estimator:
    from sklearn.neural_network import MLPClassifier

    ignore_convergence_warnings()
    return MLPClassifier


class _NetworkSpec(EstimatorSpec):
    """`MLPClassifier` has no `class_weight`, so it is balanced by the weights of its rows."""

    def fit_estimator(self, data: TrainingData, tuned: Parameters, progress: Progress) -> Estimator:
        from sklearn.utils.class_weight import compute_sample_weight

        weights = compute_sample_weight("balanced", data.labels) if data.is_balanced else None
        return self.create_estimator(data, tuned).fit(data.columns, data.labels, weights)

    def generate_code(self, data: TrainingData) -> EstimatorCode:
        code = super().generate_code(data)
        if not data.is_balanced:
            return code
        imports = {**code.imports, "sklearn.utils.class_weight": ["compute_sample_weight"]}
        return EstimatorCode(f"Balanced{code.constructor}", imports, _EXPORTED_CLASS)

    def list_diagnostics(self, estimator: Estimator, data: TrainingData) -> list[object]:
        return [NetworkNotConverged(estimator.max_iter)] * (estimator.n_iter_ >= estimator.max_iter)


ESTIMATOR = _NetworkSpec(
    key="network",
    title=N_("Neural network"),
    description=N_("One hidden layer of ReLU units, trained with Adam."),
    sort_order=80,
    import_class=_import_class,
    hyperparameters={"learning_rate_init": 0.01, "max_iter": 1000},
    settings=(
        ModelSetting(
            "alpha",
            1.0,
            float,
            N_("L2 penalty"),
            N_("A larger penalty keeps the weights smaller, and the boundary smoother."),
            bounds=(1e-6, 1e3),
            candidates=(0.001, 0.01, 0.1, 1.0, 10.0, 100.0),
        ),
        ModelSetting(
            "hidden_layer_sizes",
            16,
            int,
            N_("Hidden units"),
            N_("The width of the hidden layer."),
            bounds=(1, 256),
            candidates=(2, 4, 8, 16, 32, 64),
        ),
    ),
    max_row_count=20_000,  # One fit cannot be cancelled.
    is_default=False,
    accepts_seed=True,
)
