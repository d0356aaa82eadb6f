"""What `descentlab selftest` checks on the Classifiers tab."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from descentlab.app.classifiers.tab import ClassifiersTab
from descentlab.app.export.comparison import SUFFIXES
from descentlab.app.messages.evaluation import get_model_name
from descentlab.app.messages.formatter import format_message
from descentlab.app.messages.i18n import _
from descentlab.core.evaluation.results import Comparison
from descentlab.core.evaluation.search_grid import LogRange, SearchGrid
from descentlab.data.experiments.comparison_state import create_initial_state

WaitUntil = Callable[[Callable[[], bool], float], bool]
_SMALL_GRID = SearchGrid(LogRange(10, 1000, 3), LogRange(1e-3, 0.1, 3), fold_count=3)
_TIMEOUT_SECONDS = 120


def check_tab(tab: ClassifiersTab, wait_until: WaitUntil) -> list[str]:
    """Fit every model, open every page and write every export. Return the failures."""
    model, state = tab.model, create_initial_state()
    model.restore_state(replace(state, config=replace(state.config, grid=_SMALL_GRID)))
    model.start()
    wait_until(lambda: not model.is_busy, _TIMEOUT_SECONDS)
    if (
        not model.controller.is_current
        or model.comparison is None
        or not model.comparison.is_complete
    ):
        return [_describe_failure(_("Classifiers"), model.error)]
    failures = _check_results(model.comparison)
    for key in [*tab.pages, "results"]:
        if key != "stability":  # It loads nothing that the Results page has not.
            tab.show_page(key)
            if not wait_until(lambda: not model.is_busy, _TIMEOUT_SECONDS):
                failures.append(
                    _describe_failure(tab.tab_widget.tabText(tab.tab_widget.currentIndex()))
                )
            tab.repaint()
    with tempfile.TemporaryDirectory() as directory:
        for kind, suffix in SUFFIXES.items():
            path = Path(directory, kind + suffix)
            model.export_comparison(kind, path)
            if not wait_until(lambda: not model.is_busy, _TIMEOUT_SECONDS) or not path.exists():
                failures.append(_describe_failure(path.name, model.error))
    model.clear_messages()
    return failures


def _describe_failure(subject: str, error: Exception | None = None) -> str:
    sentence = _("The check of {subject} failed.").format(subject=subject)
    return sentence if error is None else f"{sentence} {format_message(error)}"


def _check_results(comparison: Comparison) -> list[str]:
    """Compare the accuracies with scikit-learn's, and return the failures."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV, train_test_split
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler
    from sklearn.svm import SVC

    dataset = comparison.dataset
    x_train, x_test, y_train, y_test = train_test_split(
        dataset.X, dataset.is_positive, test_size=0.3, random_state=0
    )
    grid = {
        "svc__C": _SMALL_GRID.c_range.to_array(),
        "svc__gamma": _SMALL_GRID.gamma_range.to_array(),
    }
    references = {
        "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
        "svm": GridSearchCV(
            make_pipeline(StandardScaler(), SVC()), grid, cv=_SMALL_GRID.fold_count
        ),
    }
    failures = [
        _describe_failure(get_model_name(model))
        for model, reference in references.items()
        if comparison.results[model].accuracy
        != reference.fit(x_train, y_train).score(x_test, y_test)
    ]
    if not comparison.significance.beats_chance.significant_models:
        failures.append(_describe_failure(_("Verdict")))
    return failures
