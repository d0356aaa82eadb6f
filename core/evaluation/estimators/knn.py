"""Nearest neighbors."""

from collections.abc import Mapping

from descentlab.core.evaluation.diagnostics import ClassWeightsIgnored, NeighborsLimited
from descentlab.core.evaluation.estimators.base import (
    Candidates,
    Estimator,
    EstimatorSpec,
    Parameters,
    TrainingData,
)
from descentlab.core.evaluation.estimators.settings import ModelSetting
from descentlab.core.i18n import N_


def _import_class() -> Estimator:
    from sklearn.neighbors import KNeighborsClassifier

    return KNeighborsClassifier


class _NeighborsSpec(EstimatorSpec):
    def collect_arguments(self, data: TrainingData) -> dict[str, object]:
        arguments = super().collect_arguments(data)
        if isinstance(count := arguments.get("n_neighbors"), int):
            arguments["n_neighbors"] = min(count, len(data.labels))
        return arguments

    def create_estimator(self, data: TrainingData, tuned: Parameters) -> Estimator:
        """A tuned count is limited too, since a refit may have fewer rows than the search had."""
        limited = {name: min(count, len(data.labels)) for name, count in tuned.items()}
        return super().create_estimator(data, limited)

    def filter_candidates(
        self, candidates: Mapping[str, Candidates], row_count: int
    ) -> Mapping[str, Candidates]:
        return {name: values[values <= row_count] for name, values in candidates.items()}

    def list_diagnostics(self, estimator: Estimator, data: TrainingData) -> list[object]:
        notes: list[object] = [ClassWeightsIgnored(self.key)] * data.is_balanced
        if estimator.n_neighbors == len(data.labels):
            notes.append(NeighborsLimited(len(data.labels)))
        return notes


ESTIMATOR = _NeighborsSpec(
    key="knn",
    title=N_("Nearest neighbors"),
    description=N_("Takes a vote among the nearest training rows."),
    sort_order=50,
    import_class=_import_class,
    settings=(
        ModelSetting(
            "n_neighbors",
            5,
            int,
            N_("Neighbors"),
            N_("How many of the nearest training rows vote. More give a smoother boundary."),
            bounds=(1, 1000),
            candidates=(1, 3, 5, 9, 15, 25, 41, 65, 101),
        ),
    ),
    max_row_count=20_000,  # Each prediction measures the distance to every training row.
    is_default=False,
)
