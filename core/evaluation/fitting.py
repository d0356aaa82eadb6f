"""Encoding, tuning and fitting one classifier, on training rows only."""

from dataclasses import replace

import numpy as np

from descentlab.core.errors import check_choice
from descentlab.core.evaluation import diagnostics
from descentlab.core.evaluation.config import EvaluationConfig
from descentlab.core.evaluation.decisions import fit_decisions
from descentlab.core.evaluation.errors import ConstantFeaturesError
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.estimators.base import Parameters, TrainingData
from descentlab.core.evaluation.results import FittedModel
from descentlab.core.evaluation.search import run_grid_search
from descentlab.core.evaluation.search_grid import (
    COARSE_SEARCH_ROWS,
    FULL_SEARCH_ROWS,
    coarsen_grid,
)
from descentlab.core.evaluation.subset import Subset
from descentlab.core.progress import Progress

_MIN_RANGE = 1e-100  # Naive Bayes divides by its square.
_SMALL_GRID_ROW_FACTOR = 5  # A search over a few candidates can afford more rows than the SVM's.


def fit_model(
    model: str,
    train: Subset,
    config: EvaluationConfig,
    progress: Progress,
    coarse_search: bool = False,
) -> FittedModel:
    """Fit the classifier with the key `model`. `coarse_search` tunes it on a smaller grid."""
    check_choice("model", model, ESTIMATORS)
    spec, subset = config.get_estimator(model), train
    if coarse_search:
        config = replace(config, grid=coarsen_grid(config.grid))
    if spec.max_row_count and not (spec.uses_grid and config.grid.is_exhaustive):
        subset = train.subsample(spec.max_row_count, config.split.seed)
    notes: list[object] = []
    if subset is not train:
        notes.append(diagnostics.FittedOnSubsample(model, len(subset), len(train)))
    data = _encode_rows(subset, config)

    search = None
    tuned: Parameters = {}
    if spec.search_space is not None:
        max_row_count = COARSE_SEARCH_ROWS if coarse_search else FULL_SEARCH_ROWS
        max_row_count *= 1 if spec.uses_grid else _SMALL_GRID_ROW_FACTOR
        search = run_grid_search(spec, train, config, progress, max_row_count)
        if search is None:
            notes.append(diagnostics.NotTuned(model))
        tuned = search.best_parameters if search else spec.search_space.get_defaults(data)
    progress.check_cancelled()
    estimator = spec.fit_estimator(data, tuned, progress)
    notes += spec.list_diagnostics(estimator, data)
    fitted = FittedModel(
        spec, subset, data.encoder, data.class_indices, estimator, tuned, search, tuple(notes)
    )
    return fit_decisions(fitted, config, progress)


def refit_model(
    fitted: FittedModel, subset: Subset, config: EvaluationConfig, progress: Progress
) -> FittedModel:
    """Fit the classifier of `fitted` on `subset`, with the hyperparameters that it already has."""
    data, spec = _encode_rows(subset, config), fitted.spec
    estimator = spec.fit_estimator(data, fitted.params, progress)
    return FittedModel(
        spec, subset, data.encoder, data.class_indices, estimator, fitted.params, None, ()
    )


def _encode_rows(subset: Subset, config: EvaluationConfig) -> TrainingData:
    data = subset.encode(config)
    if not np.ptp(data.columns, axis=0).max(initial=0) > _MIN_RANGE:
        raise ConstantFeaturesError
    return data
