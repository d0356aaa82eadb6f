"""The registry of classifiers. Each module of this package that defines `ESTIMATOR` adds one.

These modules load before the window's first frame, so they import scikit-learn in functions only.
"""

from importlib import import_module
from pkgutil import iter_modules

from descentlab.core.evaluation.estimators.base import EstimatorSpec
from descentlab.core.evaluation.estimators.settings import ModelSetting

_modules = [import_module(f"{__name__}.{module.name}") for module in iter_modules(__path__)]
_specs: list[EstimatorSpec] = [
    module.ESTIMATOR for module in _modules if hasattr(module, "ESTIMATOR")
]
ESTIMATORS = {spec.key: spec for spec in sorted(_specs, key=lambda spec: spec.sort_order)}
BASELINE = next(spec.key for spec in _specs if spec.is_baseline)


def list_default_models() -> tuple[str, ...]:
    return tuple(key for key, spec in ESTIMATORS.items() if spec.is_default)


def list_model_settings() -> dict[str, ModelSetting]:
    """Return the settings of all models by their public names, such as `knn.n_neighbors`."""
    specs = ESTIMATORS.items()
    return {f"{key}.{setting.key}": setting for key, spec in specs for setting in spec.settings}


__all__ = ["BASELINE", "ESTIMATORS", "EstimatorSpec", "list_default_models", "list_model_settings"]
