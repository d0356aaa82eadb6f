"""From scenes to exercises. The window and `descentlab exercises` share this."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from descentlab.app.api.playback import Timeline
from descentlab.app.api.run_comparison import ComparisonRequest, compute_comparison
from descentlab.app.messages.text import replace_unprintable
from descentlab.core.descent.exercises.questions import (
    MAX_VARIANTS,
    Exclusion,
    NoVariantError,
    Question,
    find_exclusion,
)
from descentlab.core.descent.exercises.samplers import Adaptation, SourceRun, create_sampler
from descentlab.core.descent.exercises.variants import Variant, iterate_variants
from descentlab.core.errors import check_range
from descentlab.core.hyperparameters import SEED_BOUNDS
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_state import DescentState, ViewConfig
from descentlab.data.experiments.experiment import Experiment
from descentlab.data.experiments.function_source import FunctionSource

MAX_EXERCISES = 20_000
DEFAULT_VARIANT_COUNT = 10


@dataclass(frozen=True, eq=False)
class ExerciseSource:
    number: int  # Of a scene, from 1. Zero is the experiment's own view.
    title: str
    state: DescentState | None  # None for a scene of the Classifiers tab.

    def find_exclusion(self, question: Question) -> Exclusion | None:
        if self.state is None:
            return Exclusion.NO_DESCENT
        source = self.state.source
        function = source.load_function() if isinstance(source, FunctionSource) else None
        return find_exclusion(question, self.state.training, function)


@dataclass(frozen=True, eq=False)
class Exercise:
    source: ExerciseSource
    question: Question
    variants: tuple[Variant, ...]
    adaptations: tuple[Adaptation, ...]


@dataclass(frozen=True, eq=False)
class ExerciseSet:
    title: str
    seed: int
    exercises: tuple[Exercise, ...]


def list_sources(experiment: Experiment, view_title: str) -> list[ExerciseSource]:
    """Return the experiment's own view, then its scenes, so that an index is a `number`."""
    titles = [view_title, *(scene.title for scene in experiment.scenes)]
    return [
        ExerciseSource(number, replace_unprintable(title), part.descent)
        for number, (title, part) in enumerate(zip(titles, experiment.parts, strict=True))
    ]


def generate_exercises(
    title: str,
    questions: Mapping[ExerciseSource, Sequence[Question]],
    variant_count: int,
    seed: int,
    progress: Progress,
) -> ExerciseSet:
    """Return `variant_count` variants of each of `questions`, which must apply to their sources.

    A variant depends only on `seed`, its source, its question and its number.
    """
    total = variant_count * sum(map(len, questions.values()))
    check_range("variants", variant_count, 1, MAX_VARIANTS)
    check_range("variants × questions", total, 1, MAX_EXERCISES)
    check_range("seed", seed, *SEED_BOUNDS)
    exercises: list[Exercise] = []
    for source, selected in questions.items():
        if source.state is None or not selected:
            continue
        run = _compute_source_run(source.state, progress)
        for question in selected:
            sampler, variants = create_sampler(run, question), list[Variant]()
            seeds = seed, source.number, list(Question).index(question)
            try:
                for variant in islice(iterate_variants(sampler, seeds, progress), variant_count):
                    variants.append(variant)
                    progress.report((len(exercises) * variant_count + len(variants)) / total)
            except NoVariantError as error:
                raise replace(error, title=source.title) from None
            adaptations = tuple(each for each in Adaptation if each in sampler.adaptations)
            exercises.append(Exercise(source, question, tuple(variants), adaptations))
    return ExerciseSet(replace_unprintable(title), seed, tuple(exercises))


def _compute_source_run(state: DescentState, progress: Progress) -> SourceRun:
    """Use the weights at the playhead, or the start if the loss has risen since."""
    state = replace(state, pinned_runs=(), checked_run="", view=ViewConfig())
    child_progress = progress.create_child(None)
    comparison = compute_comparison(ComparisonRequest(state), child_progress)
    current, run = comparison.current, comparison.current.run
    step = Timeline(comparison, "epoch").epoch_to_position(state.epoch)
    weights = current.replay.get_recent_states(step, progress).parameters[-1]
    if not run.objective.compute_loss(weights) <= run.losses[0]:
        weights = run.path[0]
    rate = float(run.config.get_base_rates(step + 1))
    config = replace(run.config, learning_rate=rate, rate_changes=())
    is_private = bool(Experiment(state).user_data_names)
    return SourceRun(current.problem, config, weights, is_private)
