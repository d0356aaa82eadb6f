"""The search for what explains a printed run: correct code, known faults, or nothing known."""

from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, partial
from itertools import chain, combinations

import numpy as np

from descentlab.core.descent.check import errors
from descentlab.core.descent.check.faults import FAULTS
from descentlab.core.descent.check.implementation import Implementation
from descentlab.core.descent.check.matching import (
    DOUBLE_PRECISION,
    SINGLE_PRECISION,
    Match,
    StepComparison,
    match_spread,
    replay_readings,
)
from descentlab.core.descent.check.notes import list_notes
from descentlab.core.descent.check.orders import RowOrder, list_usual_orders
from descentlab.core.descent.check.printed_run import (
    PrintedRun,
    Reading,
    iterate_print_intervals,
    list_readings,
)
from descentlab.core.descent.check.result import Note, NoteKind, RunCheck, Verdict
from descentlab.core.descent.check.row_search import (
    RowMatch,
    find_repeated_step,
    has_short_epochs,
    search_rows,
)
from descentlab.core.descent.config import LEARNING_RATE_BOUNDS, TrainingConfig
from descentlab.core.descent.preprocessing.problem import Problem
from descentlab.core.descent.training.loop import count_epoch_operations, get_initial_parameters
from descentlab.core.progress import Progress

HISTORY_NOT_COPIED = "history_not_copied"
FAULT_CODES = (*FAULTS, HISTORY_NOT_COPIED)

_STEP_OVERHEAD = 3_000  # NumPy's cost for one step, in multiplications.
_MAX_OPERATIONS = 1_000_000_000  # For the correct run.
_FAULT_SHARE, _PAIR_SHARE = 30, 1_000  # The limits for one fault and for a pair are so much lower.
_MIN_DECISIVE_ROWS = 10  # So many rows cannot follow a usual order by coincidence.
_MIN_PAIR_ROWS = 4
_MAX_PAIR_STARTS = 2
_MAX_PAIR_GROUPS = 8  # Of a sequential update, each of which costs a gradient.
_MAX_RELATIVE_SPREAD = 0.2
_MAX_LOG_LIKELIHOOD_GAP = 5.0  # For each row.
_CORRECT_DEVIATIONS, _FAULT_DEVIATIONS = 10.0, 5.0  # An accusation needs a wide gap between them.

type _Matcher = Callable[[Implementation, int], list[Match]]  # Takes the step limit.
type _Explanations = dict[tuple[str, ...], Match]


def check_run(
    printed: PrintedRun, problem: Problem, config: TrainingConfig, progress: Progress | None = None
) -> RunCheck:
    """Compare `printed` with the run of `config` on `problem`.

    Unless `config` has starting weights, the first printed row may be any start.

    Raises:
        DescentLabError: If `printed` does not suit the problem, or the run cannot be reproduced.
    """
    progress = progress or Progress()
    check = Diagnoser(printed, problem, config, progress).diagnose_run()
    if check.matches or check.explanations:
        return check
    correct = _create_implementation(problem, config)
    for interval, numbered in iterate_print_intervals(printed, correct):
        with suppress(errors.TooLongToCheckError, errors.WrongColumnCountError):
            diagnoser = Diagnoser(numbered, problem, config, progress)
            if diagnoser.matches_correct_code():
                check = diagnoser.diagnose_run()
                return replace(check, notes=(Note(NoteKind.PRINT_INTERVAL, interval), *check.notes))
    return check


def _create_implementation(problem: Problem, config: TrainingConfig) -> Implementation:
    objective = problem.create_objective(config)
    correct = Implementation(objective, config, get_initial_parameters(objective, config))
    if (correct.network and config.dropout) or (correct.risk is None and config.gradient_noise):
        raise errors.RandomGradientError
    return correct


class Diagnoser:
    """Compares one printed run with the correct and the faulty implementations of `config`."""

    def __init__(
        self, printed: PrintedRun, problem: Problem, config: TrainingConfig, progress: Progress
    ) -> None:
        correct = _create_implementation(problem, config)
        self._printed, self._problem, self._correct = printed, problem, correct
        self._progress, self._precision = progress, DOUBLE_PRECISION
        self._readings = list_readings(printed, correct)
        operations = count_epoch_operations(correct.objective, correct.config)
        self._max_step = _MAX_OPERATIONS // (_STEP_OVERHEAD + operations // correct.steps_per_epoch)
        self._first_step = min(int(each.steps[each.steps > 0][0]) for each in self._readings)
        if self._first_step > self._max_step:
            raise errors.TooLongToCheckError(self._first_step, self._max_step)
        self._orders: list[RowOrder] = []
        if correct.steps_per_epoch > 1:
            self._orders = list_usual_orders(correct.config.seed, correct.objective.sample_count)

    def diagnose_run(self) -> RunCheck:
        """Try the explanations in order of their strength, so that a weak one hides no fault."""
        if check := self._find_uncopied_history():
            return check
        for precision in self._precisions:
            self._precision = precision
            if check := self._find_exact_explanation():
                return check
        best = self._find_longest_match()
        if self._can_hide_order(best):
            check = self._check_spread()
            if check.matches or check.explanations or not self._searchable_readings:
                return check
        # There are many pairs, and each order of the columns may be another start to replay.
        self._readings = list(chain(*self._group_by_start(self._readings)[:_MAX_PAIR_STARTS]))
        for matcher in self._matchers if len(self._printed.values) >= _MIN_PAIR_ROWS else ():
            if explanations := self._replay_faults(matcher, self._iterate_pairs(), _PAIR_SHARE, 0):
                return self._report_faults(explanations)
        return self._create_check("mismatch", best, *self._list_rate_notes(best))

    def matches_correct_code(self) -> bool:
        """Return whether correct code prints the run exactly, in some order of the rows."""
        self._precision = self._precisions[-1]
        return any(_find_fit(matcher(self._correct, self._max_step)) for matcher in self._matchers)

    def matches_fault(self, excluded_codes: Container[str]) -> bool:
        """Return whether a single fault, other than `excluded_codes`, prints the first steps."""
        faults = [each for each in self._iterate_faults() if each[0][0] not in excluded_codes]
        return any(
            self._replay_faults(matcher, iter(faults), _PAIR_SHARE, 0) for matcher in self._matchers
        )

    def compute_shuffle_likelihood(self) -> float:
        """Return the run's log-likelihood per row under correct code's shuffles, or -inf."""
        if not self._orders:
            return -np.inf
        matches = self._match_spread(
            False, _FAULT_DEVIATIONS, self._correct, self._max_step // _FAULT_SHARE
        )
        match = _find_fit(matches)
        if match is None or match.total_spread / match.row_count >= _MAX_RELATIVE_SPREAD:
            return -np.inf
        return match.log_likelihood / match.row_count

    def estimate_rates(self) -> list[float]:
        """Return the rates that the first differing step implies, the roundest first."""
        mismatch = self._find_longest_match().mismatch
        if mismatch is None or mismatch.before is None:
            return []
        expected, actual = mismatch.before - mismatch.expected, mismatch.before - mismatch.actual
        with np.errstate(all="ignore"):
            ratio = abs(actual @ expected) / (expected @ expected)
            estimate = self._correct.config.learning_rate * ratio
        rates = (float(f"{estimate:.{digits}g}") for digits in (1, 2, 3, 12))
        return [
            rate for rate in rates if LEARNING_RATE_BOUNDS[0] <= rate <= LEARNING_RATE_BOUNDS[1]
        ]

    def _find_longest_match(self) -> Match:
        failures = [
            match for matcher in self._matchers for match in matcher(self._correct, self._max_step)
        ]
        return max(failures, key=self._rank_failure)

    def _rank_failure(self, match: Match) -> tuple[int, bool, bool]:
        """Prefer the most agreeing rows, then identified samples, then the configured length."""
        has_full_length = match.reading.steps[-1] == self._correct.step_count
        return (
            match.row_count - match.reading.has_own_start,
            isinstance(match, RowMatch),
            has_full_length,
        )

    @cached_property
    def _precisions(self) -> tuple[float, ...]:
        """Single precision is allowed if each printed value can be a float32."""
        with np.errstate(all="ignore"):
            values, tolerances = self._printed.values, self._printed.tolerances
            is_double = np.abs(values - values.astype(np.float32)) > tolerances + 1e-15 * np.abs(
                values
            )
        return (DOUBLE_PRECISION,) if is_double.any() else (DOUBLE_PRECISION, SINGLE_PRECISION)

    @cached_property
    def _searchable_readings(self) -> list[Reading]:
        is_sgd = self._correct.batch_size == 1 < self._correct.steps_per_epoch
        return [each for each in self._readings if is_sgd and each.has_every_step]

    @cached_property
    def _matchers(self) -> list[_Matcher]:
        if not self._searchable_readings:
            return [self._replay_readings]
        is_decisive = len(self._printed.values) >= _MIN_DECISIVE_ROWS
        return (
            [self._replay_readings, self._search_rows]
            if is_decisive
            else [self._search_rows, self._replay_readings]
        )

    def _group_by_start(self, readings: Sequence[Reading]) -> list[list[Reading]]:
        groups: dict[bytes, list[Reading]] = {}
        for each in readings:
            groups.setdefault(each.values[0].tobytes() * each.has_own_start, []).append(each)
        return list(groups.values())

    def _replay_readings(self, each: Implementation, max_step: int) -> list[Match]:
        arguments = self._orders, self._precision, max_step, self._progress
        groups = self._group_by_start(self._readings)
        return [match for group in groups for match in replay_readings(each, group, *arguments)]

    def _search_rows(self, each: Implementation, max_step: int) -> list[Match]:
        if each.report_offset or each.row_weights is not None:  # See `has_short_epochs`.
            return []
        max_step //= 1 + each.objective.sample_count * len(each.start) // (10 * _STEP_OVERHEAD)
        matches: list[Match] = []
        for reading in self._searchable_readings:
            matches.append(search_rows(each, reading, self._precision, max_step, self._progress))
            if matches[-1].fits:
                break
        return matches

    def _find_exact_explanation(self) -> RunCheck | None:
        for matcher in self._matchers:
            matches = matcher(self._correct, self._max_step)
            if match := _find_fit(matches):
                return self._report_match(match, matcher)
            if self._precision == SINGLE_PRECISION and self._orders:
                continue  # Replaying every fault in every order once more would be slow.
            matched_step = max(each.last_step for each in matches)
            if explanations := self._replay_faults(
                matcher, self._iterate_faults(), _FAULT_SHARE, matched_step
            ):
                return self._find_other_order(explanations) or self._report_faults(explanations)
        return None

    def _find_other_order(self, explanations: _Explanations) -> RunCheck | None:
        """A fault that magnifies rounding from the first row on fits almost any shuffled run."""
        steps = [each.loose_step for each in explanations.values()]
        is_loose = all(step is not None and step <= self._first_step for step in steps)
        if is_loose and self._orders and self._spread_readings:
            check = self._check_spread()
            return check if check.matches else None
        return None

    def _iterate_faults(self) -> Iterator[tuple[tuple[str, ...], Implementation]]:
        for code, fault in FAULTS.items():
            yield from (((code,), each) for each in fault(self._correct, self._problem))

    def _iterate_pairs(self) -> Iterator[tuple[tuple[str, ...], Implementation]]:
        for first, second in combinations(FAULTS, 2):
            for each in FAULTS[first](self._correct, self._problem):
                for both in FAULTS[second](each, self._problem):
                    if len(both.update_groups) <= _MAX_PAIR_GROUPS:
                        yield (first, second), both

    def _replay_faults(
        self,
        matcher: _Matcher,
        candidates: Iterator[tuple[tuple[str, ...], Implementation]],
        share: int,
        matched_step: int,
    ) -> _Explanations:
        """Return the `candidates` that fit, until well after the correct run's `matched_step`."""
        explanations: _Explanations = {}
        max_step = matched_step + self._max_step // share
        for codes, each in candidates if self._first_step <= max_step else ():
            if codes not in explanations and (match := _find_fit(matcher(each, max_step))):
                explanations[codes] = match
        return explanations

    def _report_match(self, match: Match, matcher: _Matcher) -> RunCheck:
        reading, correct, notes = match.reading, self._correct, list[Note]()
        if reading.has_own_start and correct.config.initial_weights:
            mismatch = StepComparison(0, correct.start, reading.values[0], reading.tolerances[0])
            wrong_start = Match(replace(reading, has_own_start=False), mismatch=mismatch)
            return self._create_check("mismatch", wrong_start, Note(NoteKind.WRONG_START))
        verdict: Verdict = "match"
        if isinstance(match, RowMatch):
            notes.append(Note(NoteKind.OTHER_ORDER))
            if match.ambiguous_step:
                verdict = "consistent"
                notes.append(Note(NoteKind.AMBIGUOUS_ROWS, match.ambiguous_step))
            elif step := find_repeated_step(correct, match.samples, correct.steps_per_epoch):
                if has_short_epochs(correct, match.samples):
                    return self._report_short_epochs(match, step)
                notes.append(Note(NoteKind.REPEATED_ROWS, step))
        elif self._orders and match.order is not self._orders[0]:
            notes.append(Note(NoteKind.OTHER_ORDER))
        self._readings = self._searchable_readings = [reading]
        hidden = self._replay_faults(matcher, self._iterate_faults(), 5 * _FAULT_SHARE, 0)
        check = self._create_check(verdict, match, *notes)
        return replace(check, undetectable_faults=tuple(code for (code,) in hidden))

    def _report_short_epochs(self, match: RowMatch, step: int) -> RunCheck:
        """At `step`, the epoch repeats a row. The step itself is right for that row."""
        row = step - int(match.reading.steps[0])
        values, tolerances = match.reading.values[row], match.reading.tolerances[row]
        match.mismatch = StepComparison(step, values, values, tolerances)
        check = self._create_check("mismatch", match, Note(NoteKind.REPEATED_ROWS, step))
        return replace(check, explanations=(("off_by_one",),))

    def _report_faults(self, explanations: _Explanations) -> RunCheck:
        """Show the correct run in the likeliest explanation's reading and order of rows."""
        ranked = sorted(explanations, key=lambda codes: explanations[codes].reading.has_own_start)
        fit = explanations[ranked[0]]
        arguments = (
            [fit.order] if fit.order else [],
            self._precision,
            self._max_step,
            self._progress,
        )
        (match,) = replay_readings(self._correct, [fit.reading], *arguments)
        check = self._create_check("mismatch", match)
        return replace(check, explanations=tuple(ranked))

    def _can_hide_order(self, best: Match) -> bool:
        """Whether an unknown order of rows could be why `best`, the longest match, ends."""
        if not self._orders or best.row_count > _MIN_PAIR_ROWS - 1:
            return False
        return any(each not in self._searchable_readings for each in self._spread_readings)

    @cached_property
    def _spread_readings(self) -> list[Reading]:
        """Those for which the order of the rows cannot be searched for."""
        searchable = self._searchable_readings
        if searchable and len(self._printed.values) > self._correct.config.epochs + 1:
            return []
        return [each for each in self._readings if each not in searchable]

    def _match_spread(
        self, with_replacement: bool, deviations: float, each: Implementation, max_step: int
    ) -> list[Match]:
        arguments = with_replacement, deviations, max_step, self._progress
        groups = self._group_by_start(self._spread_readings)
        return [match for group in groups for match in match_spread(each, group, *arguments)]

    def _check_spread(self) -> RunCheck:
        note = Note(NoteKind.UNKNOWN_ORDER)
        matches = self._match_spread(False, _CORRECT_DEVIATIONS, self._correct, self._max_step)
        if match := _find_fit(matches):
            return self._create_check("consistent", match, note)
        matcher = partial(self._match_spread, False, _FAULT_DEVIATIONS)
        explanations = self._replay_faults(matcher, self._iterate_faults(), _FAULT_SHARE, 0)
        explanations = _select_likely_faults(explanations)
        if not explanations:
            drawn = self._match_spread(True, _CORRECT_DEVIATIONS, self._correct, self._max_step)
            if match := _find_fit(drawn):
                return self._create_check("consistent", match, note)
        readings = [each.reading for each in explanations.values()]
        best = max(matches, key=lambda each: (each.reading in readings[:1], each.row_count))
        return replace(self._create_check("mismatch", best, note), explanations=tuple(explanations))

    def _find_uncopied_history(self) -> RunCheck | None:
        """Equal rows that are not the start: a list of references to one array."""
        reading, values = self._readings[0], self._printed.values
        if reading.loss_scale is not None or len(values) < 3 or (values != values[0]).any():
            return None
        matches = self._replay_readings(self._correct, self._max_step)
        if any(each.fits and not each.reading.has_own_start for each in matches):
            return None
        if (np.abs(reading.values[0] - self._correct.start) <= reading.tolerances[0]).all():
            return None
        check = self._create_check("mismatch", matches[0])
        return replace(check, explanations=((HISTORY_NOT_COPIED,),))

    def _list_rate_notes(self, best: Match) -> list[Note]:
        """Return the learning rate with which correct code prints the run, if there is one."""
        config = self._correct.config
        rates = [config.learning_rate * 10.0**exponent for exponent in (1, -1, 2, -2)]
        for rate in dict.fromkeys(self.estimate_rates() + rates):
            if LEARNING_RATE_BOUNDS[0] <= rate <= LEARNING_RATE_BOUNDS[1]:
                each = replace(self._correct, config=replace(config, learning_rate=rate))
                max_step = best.last_step + self._max_step // _FAULT_SHARE
                if any(_find_fit(matcher(each, max_step)) for matcher in self._matchers):
                    return [Note(NoteKind.OTHER_RATE, rate)]
        return []

    def _create_check(self, verdict: Verdict, match: Match, *notes: Note) -> RunCheck:
        all_notes = [*notes, *list_notes(self._printed, self._correct, match)]
        if self._precision == SINGLE_PRECISION and verdict == "match":
            all_notes.append(Note(NoteKind.SINGLE_PRECISION))
        if verdict == "mismatch" and self._first_step > self._max_step // _FAULT_SHARE:
            all_notes.append(Note(NoteKind.FAULTS_NOT_REPLAYED))
        samples = tuple(match.samples[: match.last_step]) if isinstance(match, RowMatch) else ()
        return RunCheck(
            verdict, match.reading, match.mismatch, samples=samples, notes=tuple(all_notes)
        )


def _select_likely_faults(explanations: _Explanations) -> _Explanations:
    """Rank the faults that fit within their spread, without those that would fit any numbers."""
    scores = {
        codes: match.log_likelihood / match.row_count
        for codes, match in explanations.items()
        if match.total_spread / match.row_count < _MAX_RELATIVE_SPREAD
    }
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    likely = (
        codes for codes in ranked if scores[codes] > scores[ranked[0]] - _MAX_LOG_LIKELIHOOD_GAP
    )
    return {codes: explanations[codes] for codes in likely}


def _find_fit(matches: Sequence[Match]) -> Match | None:
    return next((match for match in matches if match.fits), None)
