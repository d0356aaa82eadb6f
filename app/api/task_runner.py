"""Running independent tasks side by side, where no window schedules them."""

from collections.abc import Sequence

from descentlab.app.api.comparison_tasks import Task
from descentlab.core.evaluation.estimators import ESTIMATORS
from descentlab.core.evaluation.parallel import map_in_threads
from descentlab.core.progress import Progress

_SEARCH_WEIGHT = 5  # The share of the progress of a task that tunes, relative to one that does not.


def run_tasks[T](tasks: Sequence[Task[T]], progress: Progress) -> dict[str, T]:
    """Return the result of each of `tasks` by its model, in their order."""
    models = [task.model or "" for task in tasks]
    for model in models:
        ESTIMATORS[model].import_class()  # Two threads in one circular import can deadlock.
    weights = {task: _SEARCH_WEIGHT if task.search_space else 1 for task in tasks}
    fractions, batch_progress = dict.fromkeys(tasks, 0.0), progress.create_child(None)

    def run_task(task: Task[T]) -> T:
        def report_fraction(fraction: float, _partial: object = None) -> None:
            fractions[task] = fraction
            completed = sum(weights[each] * fractions[each] for each in tasks)
            progress.report(completed / sum(weights.values()))

        result = task.run(batch_progress.create_child(report_fraction))
        report_fraction(1.0)
        return result

    ordered = sorted(tasks, key=weights.__getitem__, reverse=True)  # The longest start first.
    results = dict(zip(ordered, map_in_threads(run_task, ordered, batch_progress), strict=True))
    return {model: results[task] for model, task in zip(models, tasks, strict=True)}
