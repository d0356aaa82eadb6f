"""The Apgar lab's SVM search: 25 × 25 cells and 10 folds, on 156 rows."""

from functools import partial

import numpy as np
from benchmarks.measure import Measurement, measure_median_ms, measure_ms
from joblib.externals.loky import get_reusable_executor

from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.search import run_grid_search
from descentlab.core.evaluation.splits import split_dataset
from descentlab.core.progress import Progress
from descentlab.data.experiments.comparison_state import create_initial_state
from descentlab.data.selection import prepare_dataset
from support.comparisons import load_search_kernel, make_grid_search


def run():
    load_search_kernel()
    state = create_initial_state()
    dataset = prepare_dataset(state.table, state.selection).dataset
    train = split_dataset(dataset, state.config.split).train
    run_search = partial(run_grid_search, ESTIMATORS["svm"], train, state.config, Progress())
    our_ms, result = measure_median_ms(run_search), run_search()

    # The fits are so short that multiprocessing overhead can exceed its gain.
    for job_count in (-1, 1):
        peer = make_grid_search(state.config.grid, n_jobs=job_count, refit=False)
        # The peer runs once, since it takes most of a minute.
        peer_ms = measure_ms(partial(peer.fit, train.X, train.y))
        np.testing.assert_array_equal(result.scores.ravel(), peer.cv_results_["mean_test_score"])
        assert np.ravel_multi_index(result.best_index, result.scores.shape) == peer.best_index_
        label = "The lab's SVM search, same 625 scores"
        yield Measurement(
            label, our_ms, "ms", peer_ms, f"GridSearchCV(n_jobs={job_count})", "4×, aim for 10×"
        )
    get_reusable_executor().shutdown()  # Its idle workers would outlive this process.
