"""The symbols and names of an objective's weights."""

from collections.abc import Sequence

from descentlab.app.messages.table_names import translate_name
from descentlab.core.descent.models.linear import LinearModel
from descentlab.core.descent.objectives.analytic import AnalyticFunction
from descentlab.core.descent.objectives.base import Objective
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.network.risk import NetworkRisk
from descentlab.core.descent.preprocessing.expansion import format_subscript
from descentlab.core.descent.preprocessing.problem import DataProblem, Problem

_MAX_CLASS_NAME_LENGTH = 20


def locate_class_weight(objective: Objective, index: int) -> tuple[int, int] | None:
    """Return the class and the term of weight `index`, if each class has its own weights."""
    model = objective.model if isinstance(objective, EmpiricalRisk) else None
    if isinstance(model, LinearModel) and model.output_count > 1:
        return divmod(index, model.input_count)
    return None


def format_layer_symbol(letter: str, layer: int) -> str:
    """Return `letter` with the number of a network's `layer`, such as a⁽¹⁾ for index 0."""
    return f"{letter}⁽{'¹²³⁴⁵⁶⁷'[layer]}⁾"


def format_weight_symbol(objective: Objective, index: int, letter: str = "w") -> str:
    """Return w₁, or w₂,₁ for the weight of x₁ in class 2. A function has its own variables.

    In a network, w⁽³⁾₂,₁ leads from unit 1 to unit 2 of layer 3, and w⁽³⁾₂,₀ is that unit's bias.
    Classes count from 0, as in the linear model.
    """
    if isinstance(objective, AnalyticFunction) and objective.variable_names and letter == "w":
        return objective.variable_names[index]
    if isinstance(objective, NetworkRisk):
        layer, unit, source = objective.model.get_position(index)
        is_class = layer == len(objective.model.hidden_sizes) and objective.model.output_count > 1
        symbol = format_subscript(format_layer_symbol(letter, layer), unit + (not is_class))
        return symbol + format_subscript(",", source)
    if (position := locate_class_weight(objective, index)) is None:
        return format_subscript(letter, index)
    return format_subscript(letter, position[0]) + format_subscript(",", position[1])


def format_weight_factor(risk: EmpiricalRisk, index: int, term_symbols: Sequence[str]) -> str:
    """Return what weight `index` multiplies: one of `term_symbols`, or a hidden activation."""
    if not isinstance(risk, NetworkRisk):
        return term_symbols[index % len(term_symbols)]
    layer, _unit, source = risk.model.get_position(index)
    if layer and source:
        return format_subscript(format_layer_symbol("a", layer - 1), source)
    return term_symbols[source]


def format_weight_name(problem: Problem, objective: Objective, index: int) -> str:
    """Return the symbol of weight `index`, followed by its class if it has one."""
    symbol, position = format_weight_symbol(objective, index), locate_class_weight(objective, index)
    if position is None or not isinstance(problem, DataProblem):
        return symbol
    name = translate_name(problem.dataset.class_names[position[0]])
    return f"{symbol} ({name[:_MAX_CLASS_NAME_LENGTH]}{'…' * (len(name) > _MAX_CLASS_NAME_LENGTH)})"
