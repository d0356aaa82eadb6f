"""Searches for distinct variants of a question, by rejection sampling."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np
from numpy.random import Generator

from descentlab.core.arrays import FloatArray
from descentlab.core.descent.check.implementation import Implementation
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS
from descentlab.core.descent.exercises.grading import Grading, create_grading
from descentlab.core.descent.exercises.instance import Instance, create_gradient_config
from descentlab.core.descent.exercises.questions import NoVariantError, Question
from descentlab.core.descent.exercises.samplers import (
    Sampler,
    interpolate_geometric,
    round_significant,
)
from descentlab.core.descent.kernels.update import OptimizerState
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.schedules import SCHEDULES
from descentlab.core.progress import Progress

_STRICT_ATTEMPTS = 12  # The relaxation begins after these, and is complete after twice as many.
_SELECTIVE_ATTEMPTS = 60  # After these, a repeated answer or a fault without effect is allowed.
_MAX_ATTEMPTS = 400
_PROBE_COUNT = 6
_MAX_EPOCH, _MAX_HISTORY = 20, 4
_MAX_LOGIT = 6.0  # Beyond it, a probability differs from 0 or 1 only in its last digits.
_MAX_CONDITION_NUMBER = 300.0
_MAX_TRIALS = 4  # Of a line search.
_MAGNITUDE_BOUNDS = (1e-9, 1e12)  # Of a tolerance and of an answer.


@dataclass(frozen=True, eq=False)
class Variant:
    instance: Instance
    values: FloatArray  # The correct vector, of which `grading` sums a part.
    grading: Grading


def iterate_variants(
    sampler: Sampler, seed: Sequence[int], progress: Progress
) -> Iterator[Variant]:
    """Yield distinct variants without end. Raise `NoVariantError` if the search fails."""
    seen_inputs: set[tuple[bytes, ...]] = set()
    seen_answers: set[float] = set()
    with np.errstate(all="ignore"):
        generator = np.random.default_rng([*seed, 0])
        probes = (_draw_instance(sampler, generator, 1.0) for _ in range(_PROBE_COUNT))
        possible_codes = {code for each in probes if each for code, _ in _list_faults(each)}

    @np.errstate(all="ignore")
    def find_variant(number: int) -> Variant:
        generator = np.random.default_rng([*seed, number])
        for attempt in range(_MAX_ATTEMPTS):
            progress.check_cancelled()
            relaxation = min(max(attempt / _STRICT_ATTEMPTS - 1, 0.0), 1.0)
            instance = _draw_instance(sampler, generator, relaxation)
            if instance is None or (inputs := _get_inputs(instance)) in seen_inputs:
                continue
            is_selective, faults = attempt < _SELECTIVE_ATTEMPTS, _list_faults(instance)
            if is_selective and not possible_codes.issubset(code for code, _ in faults):
                continue
            values = instance.compute_values()
            grading = create_grading(values, _get_origin(instance, values), faults, generator)
            if grading is None or not _is_well_conditioned(instance, values, grading):
                continue
            answer = round(grading.answer, grading.decimal_count)
            if not (is_selective and relaxation < 1 and answer in seen_answers):
                seen_inputs.add(inputs)
                seen_answers.add(answer)
                return Variant(instance, values, grading)
        raise NoVariantError(sampler.question, number)

    return map(find_variant, count(1))


def _draw_instance(sampler: Sampler, generator: Generator, relaxation: float) -> Instance | None:
    problem, config, weights = sampler.draw_problem(generator, relaxation)
    objective = problem.create_objective(config)
    program = Implementation(objective, create_gradient_config(config), weights)
    state = OptimizerState(weights, *np.zeros((2, len(weights))))
    instance = Instance(sampler.question, problem, program, state)
    if not (np.isfinite(objective.compute_loss(weights)) and objective.is_defined_at(weights)):
        return None
    if (risk := program.risk) is not None:
        if len(np.unique(risk.data.design_matrix, axis=0)) < risk.sample_count:
            return None
        if risk.loss.link and np.abs(risk.compute_outputs(weights, risk.data)).max() > _MAX_LOGIT:
            return None
    if sampler.question is not Question.WEIGHTS:
        return instance
    return _draw_step(sampler, instance, replace(program, config=config), generator, relaxation)


def _draw_step(
    sampler: Sampler,
    instance: Instance,
    program: Implementation,
    generator: Generator,
    relaxation: float,
) -> Instance | None:
    """Add the batch, the step number, the optimizer's state and the rate to `instance`."""
    config, weights, objective = program.config, program.start, program.objective
    optimizer = OPTIMIZERS[config.optimizer]
    if optimizer.uses_hessian:
        hessian = objective.compute_hessian(weights)
        if hessian is None or not np.isfinite(hessian).all():
            return None
        if not np.linalg.cond(hessian) < _MAX_CONDITION_NUMBER:
            return None
    samples = None
    if program.steps_per_epoch > 1:
        samples = np.sort(generator.permutation(objective.sample_count)[: program.batch_size])
    # Never step 1, where the state is zero and an adaptive rule's step hides most faults.
    step = int(generator.integers(2, _MAX_HISTORY + 2))
    if SCHEDULES[config.schedule].formula:
        epoch = int(generator.integers(1, min(config.epochs, _MAX_EPOCH)))
        step = 1 + epoch * program.steps_per_epoch
    gradient = objective.compute_gradient(weights, samples)
    if not (size := float(np.abs(gradient / sampler.weight_scale).max())) > 0:
        return None
    moments = np.zeros((2, len(weights)))
    for earlier_step in range(1, min(step, _MAX_HISTORY + 1)):
        earlier = generator.normal(gradient, np.abs(gradient).max() / 2)
        update = optimizer.rule(
            earlier, moments[0], moments[1], earlier_step, config.rule_parameters
        )
        moments = np.array(update[1:])
    velocity, squares = (np.array([round_significant(x, 2) for x in each]) for each in moments)
    rate = optimizer.usual_rate or 0.3 / size
    if sampler.rate_factor is not None:
        rate = interpolate_geometric(sampler.rate_factor * config.learning_rate, rate, relaxation)
    if relaxation == 1 and not optimizer.uses_hessian:
        rate *= 10 ** generator.uniform(-0.3, 1)  # A sequential update's error grows with η².
    is_unchanged = sampler.rate_factor == 1 and not relaxation
    rate = round_significant(float(np.clip(rate, *LEARNING_RATE_BOUNDS)), 3 if is_unchanged else 1)
    program = replace(program, config=replace(config, learning_rate=rate, rate_changes=()))
    state = OptimizerState(weights, velocity, squares)
    instance = replace(instance, program=program, state=state, samples=samples, step=step)
    if config.uses_line_search:
        initial_rate = program.config.compute_learning_rates(instance.epoch, 1)[0]
        lowest_rate = initial_rate * config.backtracking_factor ** (_MAX_TRIALS - 0.5)
        if instance.take_step(program)[1] < lowest_rate:
            return None
    return instance


def _get_origin(instance: Instance, values: FloatArray) -> FloatArray:
    return instance.state.parameters if instance.question is Question.WEIGHTS else 0 * values


def _get_inputs(instance: Instance) -> tuple[bytes, ...]:
    """Return a key of the given numbers. A function's stable rate depends only on the function."""
    risk, is_rate = instance.program.risk, instance.question is Question.RATE
    numbers = instance.compute_values() if is_rate and not risk else instance.state.parameters
    rows = sorted((row + 0.0).tobytes() for row in risk.data.design_matrix) if risk else []
    return (*rows, b"" if is_rate and risk else (numbers + 0.0).tobytes())


def _list_faults(instance: Instance) -> list[tuple[str, FloatArray]]:
    """Return the faults whose answer is finite, and differs by more than floating-point error."""
    values = instance.compute_values()
    threshold = 1e-7 * np.abs(values - _get_origin(instance, values)).max()
    return [
        (code, faulty)
        for code, faulty in instance.iterate_faulty_values()
        if threshold < np.abs(faulty - values).max() < np.inf
    ]


def _is_well_conditioned(instance: Instance, values: FloatArray, grading: Grading) -> bool:
    """Return False at a kink or a tie, where rounding would decide the answer."""
    lowest, highest = _MAGNITUDE_BOUNDS
    if not (grading.tolerance > lowest and np.abs(values).max() < highest):
        return False
    weights = instance.state.parameters
    offsets = 1e-6 * (np.abs(weights) + 1e-3) * np.cos(np.arange(len(weights)) ** 2 + 1.0)
    for shifted in (weights + offsets, weights - offsets):
        nearby = replace(instance, state=instance.state._replace(parameters=shifted))
        if not np.abs(nearby.compute_values() - values).max() < grading.tolerance / 10:
            return False
    return True
