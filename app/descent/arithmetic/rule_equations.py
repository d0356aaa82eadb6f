"""The update rule of one step as equations, for any objective."""

from abc import ABC, abstractmethod
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np

from descentlab.app.api.playback import PlaybackSnapshot
from descentlab.app.descent.arithmetic.declared_formulas import bind_states
from descentlab.app.descent.arithmetic.step_size_equations import (
    Equation,
    create_settings,
    list_rate_equations,
)
from descentlab.app.descent.controllers.highlight import HighlightTarget, UpdateTerm
from descentlab.app.messages.i18n import _
from descentlab.app.messages.numbers import format_number
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.app.widgets.expression import (
    Node,
    create_infix,
    create_number,
    substitute_symbols,
)
from descentlab.app.widgets.expression_parser import parse_formula
from descentlab.core.arrays import FloatArray
from descentlab.core.descent.kernels.update import solve_in_place
from descentlab.core.descent.optimizers import OPTIMIZERS, plain
from descentlab.core.descent.schedules import SCHEDULES

_NOISE_TOLERANCE, _MAX_NOISE_SCALE = 1e-12, 1e3
MAX_RATE_DIGITS = 16  # With 17, a rate of 0.1 would read 0.10000000000000001.
_MAX_HESSIAN_SAMPLES = 20_000  # With more, computing the Hessian would delay the frame.
MAX_EXPANDED_WEIGHTS = 3
_PLACEHOLDER = -7 / 9  # As wide as a typical number, at any count of digits.
_ELLIPSIS = Node("text", "⋮")


class StepEquations(NamedTuple):
    """`rule` and `vectors` are the terms w, w, η and the direction; `vectors` adds the result."""

    rule: tuple[Node, ...]
    vectors: tuple[Node, ...]
    details: list[Equation]


def is_rounding_noise(column: FloatArray, index: int) -> bool:
    """Return whether `column[index]` is nonzero but negligible in `column`."""
    size = abs(column.item(index))
    if not 0 < size < _NOISE_TOLERANCE * _MAX_NOISE_SCALE:  # Usually saves the column's maximum.
        return False
    return bool(size < _NOISE_TOLERANCE * np.abs(column).max())


@cache
def create_tag(term: UpdateTerm | None) -> HighlightTarget | None:
    return HighlightTarget(term=term) if term else None


@lru_cache(maxsize=64)
def _create_weight_tag(index: int, term: UpdateTerm | None) -> HighlightTarget:
    return HighlightTarget(weight_index=index, term=term)


class EquationBuilder(ABC):
    """A subclass explains the gradient. A template has placeholders for what steps change."""

    def __init__(self, snapshot: PlaybackSnapshot, weight_index: int, is_template: bool) -> None:
        self._run, self._trace, self._index = snapshot.run, snapshot.current.trace, weight_index
        self._config, self._is_template = snapshot.run.config, is_template
        self._optimizer = OPTIMIZERS[self._config.optimizer]
        self._digits, trace = snapshot.state.view.digit_count, self._trace
        self._step = max(1, self._run.step_count) if is_template else trace.step
        self._vector_name, self._is_hessian_singular = "w", False
        self._hessian: FloatArray | None = None
        self._direction = self._compute_direction()
        is_symbol = self._optimizer.direction in ("g", "v") and not trace.proximal
        if trace.proximal:
            is_stopped = trace.proximal.signs == 0
            self._direction = np.where(
                is_stopped, trace.update / trace.learning_rate, self._direction
            )
        self._direction_name = self._optimizer.direction if is_symbol else "d"

    @abstractmethod
    def _list_gradient_equations(self) -> list[Equation]: ...

    def create_equations(self, weight_indices: range) -> StepEquations:
        details = [
            *self._list_optimizer_equations(),
            *self._list_gradient_equations(),
            *list_rate_equations(self._run, self._trace, self._step, self._create_number),
        ]
        return StepEquations(*self._create_rule(weight_indices), details)

    def _create_rule(self, indices: range) -> tuple[tuple[Node, ...], tuple[Node, ...]]:
        trace, name = self._trace, self._direction_name
        term: UpdateTerm | None = "gradient" if name == "g" else None
        rule = (
            Node("symbol", self._vector_name, (), create_tag("after")),
            Node("symbol", self._vector_name, (), create_tag("before")),
            Node("symbol", "η"),
            Node("symbol", name, (), create_tag(term)),
        )
        names = [
            Node(
                "symbol",
                format_weight_symbol(self._run.objective, index),
                (),
                _create_weight_tag(index, None),
            )
            for index in indices
        ]
        vectors = (
            self._create_matrix(names, indices),
            self._create_vector(trace.before.parameters, indices, "before"),
            self._create_rate(),
            self._create_vector(self._direction, indices, term),
            self._create_vector(trace.after.parameters, indices, "after"),
        )
        return rule, vectors

    def _list_optimizer_equations(self) -> list[Equation]:
        optimizer, trace, index = self._optimizer, self._trace, self._index
        if optimizer.uses_hessian:
            return self._list_newton_equations()
        outputs = (
            ("d", "=", self._direction_name == "d", self._direction),
            ("v", "←", optimizer.velocity, trace.after.velocity),
            ("s", "←", optimizer.squares, trace.after.squares),
        )
        equations = []
        for output_index, (name, relation, is_used, results) in enumerate(outputs):
            if is_used:
                sides = self._list_rule_sides(output_index)
                if trace.proximal and not trace.proximal.signs[index] and name != "s":
                    sides = self._list_stopping_sides(name)
                result = self._create_number(results[index])
                equations.append(Equation(self._create_symbol(name), relation, (*sides, result)))
        return equations

    def _list_stopping_sides(self, name: str) -> list[Node]:
        """Return the direction or the velocity of a weight that a proximal step stops at zero."""
        if name == "v":
            return []
        formula = parse_formula("w/η")
        weight = self._create_number(self._trace.before.parameters[self._index], "before")
        symbolic = substitute_symbols(formula, {"w": self._create_symbol("w", "before")})
        numbers = substitute_symbols(formula, {"w": weight, "η": self._create_rate()})
        return [symbolic, Node("caption", _("stops at zero"), (numbers,))]

    def _compute_direction(self) -> FloatArray:
        trace, optimizer, objective = self._trace, self._optimizer, self._run.objective
        gradient = trace.gradient
        if optimizer.uses_hessian:
            is_small = len(gradient) <= MAX_EXPANDED_WEIGHTS
            if is_small and objective.evaluated_sample_count <= _MAX_HESSIAN_SAMPLES:
                self._hessian = objective.compute_hessian(trace.before.parameters)
            if self._hessian is None:
                return trace.update / trace.learning_rate
            gradient = gradient.copy()
            solve_in_place(np.vstack([self._hessian, gradient]), gradient)
        velocity, squares = trace.before.velocity, trace.before.squares
        outputs = optimizer.rule(
            gradient, velocity, squares, trace.step, self._config.rule_parameters
        )
        return np.asarray(outputs[0])

    def _list_rule_sides(self, output_index: int) -> list[Node]:
        formula, binding = bind_states(self._optimizer, output_index)
        if binding is None:
            return [formula]
        states, index = (self._trace.before, self._trace.after), self._index
        terms: dict[str, tuple[FloatArray, UpdateTerm | None]] = {
            "g": (self._trace.gradient, "gradient"),
            "v": (states[binding[0]].velocity, None if binding[0] else "momentum"),
            "s": (states[binding[1]].squares, None),
        }
        symbols = {name: self._create_symbol(name, term) for name, (_v, term) in terms.items()}
        values = {
            name: self._create_number(vector[index], term) for name, (vector, term) in terms.items()
        }
        names = (each.symbol for each in self._optimizer.parameters)
        settings = dict(zip(names, self._config.rule_parameters, strict=False))
        values |= create_settings(**{"t": self._step} | settings)
        return [substitute_symbols(formula, symbols), substitute_symbols(formula, values)]

    def _list_newton_equations(self) -> list[Equation]:
        """Return d and, for a few weights, the system that it solves, even if H is singular."""
        name, symbols = Node("symbol", "d"), {"g": Node("symbol", "g", (), create_tag("gradient"))}
        formula = substitute_symbols(parse_formula(self._optimizer.direction), symbols)
        if self._is_hessian_singular:  # The step uses its pseudoinverse.
            inverse = Node("power", "", (Node("symbol", "H"), Node("text", "+")))
            formula = create_infix(inverse, "", symbols["g"])
        definition = Equation(name, "=", (formula,))
        if self._hessian is None or self._optimizer.rule is not plain:
            return [definition]
        indices = range(len(self._hessian))
        columns = (self._create_vector(row, indices, None).children[0] for row in self._hessian)
        numbers = create_infix(Node("matrix", "", tuple(columns)), "·", name)
        gradient = self._create_vector(self._trace.gradient, indices, "gradient")
        return [definition, Equation(symbols["g"], "=", (parse_formula("H·d"), numbers, gradient))]

    def _create_symbol(self, letter: str, term: UpdateTerm | None = None) -> Node:
        return Node(
            "symbol",
            format_weight_symbol(self._run.objective, self._index, letter),
            (),
            create_tag(term),
        )

    def _create_number(self, value: float, term: UpdateTerm | None = None) -> Node:
        return create_number(
            _PLACEHOLDER if self._is_template else value, self._digits, create_tag(term)
        )

    def _create_rate(self) -> Node:
        if SCHEDULES[self._config.schedule].formula or self._trace.trials:
            return self._create_number(self._trace.learning_rate)
        return create_number(self._trace.learning_rate, min(self._digits, MAX_RATE_DIGITS))

    def _create_vector(self, values: FloatArray, indices: range, term: UpdateTerm | None) -> Node:
        cells = []
        for index in indices:
            value = _PLACEHOLDER if self._is_template else values.item(index)
            text = "≈ 0" if is_rounding_noise(values, index) else format_number(value, self._digits)
            cells.append(Node("number", text, (), _create_weight_tag(index, term)))
        return self._create_matrix(cells, indices, "−0." + "0" * self._digits)

    def _create_matrix(self, cells: list[Node], indices: range, widest_text: str = "") -> Node:
        above = [_ELLIPSIS] * (indices.start > 0)
        below = [_ELLIPSIS] * (indices.stop < len(self._direction))
        return Node("matrix", "", (Node("column", widest_text, (*above, *cells, *below)),))
