"""The equations of a step's size, for any objective: schedule, line search and proximal step."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from descentlab.app.descent.arithmetic.declared_formulas import parse_definition
from descentlab.app.messages.i18n import _
from descentlab.app.widgets.expression import Node, create_infix, create_number, substitute_symbols
from descentlab.app.widgets.expression_parser import parse_formula
from descentlab.core.descent.analysis.snapshot import StepTrace
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.schedules import SCHEDULES
from descentlab.core.descent.training.run import Run

SETTING_DIGITS = 12  # Settings are not rounded: β = 0.999 shown as 1 would make 1 − β zero.

type NumberFactory = Callable[[float], Node]


class Equation(NamedTuple):
    """`name` `relation` `sides[0]` = `sides[1]` = …: the formula, its numbers and the result."""

    name: Node
    relation: str
    sides: tuple[Node, ...]


def create_settings(**values: float) -> dict[str, Node]:
    return {symbol: create_number(value, SETTING_DIGITS) for symbol, value in values.items()}


def list_rate_equations(
    run: Run, trace: StepTrace, step: int, create_value: NumberFactory
) -> list[Equation]:
    """Return how step number `step` gets its rate, unless it is simply the base rate."""
    config, equations = run.config, _list_search_equations(run, trace, create_value)
    if definition := SCHEDULES[config.schedule].formula:
        values = create_settings(k=(step - 1) // run.steps_per_epoch, K=config.epochs)
        values |= create_settings(h=config.half_life, **{"η₀": float(config.get_base_rates(step))})
        rate = create_value(trace.trials[0].rate if trace.trials else trace.learning_rate)
        name = "η₁" if trace.trials else "η"
        equations.append(_create_equation(name, parse_definition(definition), values, rate))
    return equations


def _list_search_equations(
    run: Run, trace: StepTrace, create_value: NumberFactory
) -> list[Equation]:
    """Return the accepted rate, and Armijo's condition on it."""
    if not trace.trials:
        return []
    config, trial = run.config, trace.trials[-1]
    if not trial.is_accepted:
        reason = Node("caption", _("no rate lowers the loss enough"), (create_value(0.0),))
        return [Equation(Node("symbol", "η"), "=", (reason,))]
    values = create_settings(β=config.backtracking_factor, r=len(trace.trials) - 1)
    values["η₁"] = create_value(trace.trials[0].rate)
    rate = _create_equation("η", parse_formula("η₁·β^r"), values, create_value(trial.rate))
    predicted = create_value(trial.required_decrease / config.sufficient_decrease)
    required = create_infix(
        create_number(config.sufficient_decrease, SETTING_DIGITS),
        "·",
        Node("caption", _("predicted decrease"), (predicted,)),
    )
    decrease = Node("caption", _("decrease of the loss"), (create_value(trial.decrease),))
    condition = create_infix(decrease, "≥", required)
    return [rate, Equation(Node("symbol", "r"), ":", (condition,))]


def list_proximal_equations(
    run: Run, trace: StepTrace, index: int, symbol: Node, create_value: NumberFactory
) -> list[Equation]:
    """Return the choice of the sign ξ for the weight at `index`, whose name is `symbol`."""
    if trace.proximal is None or not trace.proximal.l1_strengths[index]:
        return []
    strengths, if_positive, if_negative, signs = trace.proximal
    values = {"z₁": create_value(if_positive[index]), "z₂": create_value(if_negative[index])}
    sign = create_number(signs[index], 1)
    equations = [_create_equation("ξ", parse_formula("[z₁ > 0] − [z₂ < 0]"), values, sign)]
    rule = OPTIMIZERS[run.config.optimizer].rule
    moments = trace.before.velocity[index], trace.before.squares[index]
    for name, candidate_sign in (("z₁", 1), ("z₂", -1)):
        gradient = trace.gradient[index] + (candidate_sign - signs[index]) * strengths[index]
        with np.errstate(all="ignore"):
            direction = rule(gradient, *moments, float(trace.step), run.config.rule_parameters)[0]
        caption = _("d for the sign {sign}").format(sign="+1" if candidate_sign > 0 else "−1")
        numbers = {
            "w": create_value(trace.before.parameters[index]),
            "η": create_value(trace.learning_rate),
            "d": Node("caption", caption, (create_value(float(direction)),)),
        }
        formula = parse_formula("w − η·d")
        sides = substitute_symbols(formula, {"w": symbol}), substitute_symbols(formula, numbers)
        equations.append(Equation(Node("symbol", name), "=", (*sides, values[name])))
    return equations


def _create_equation(name: str, formula: Node, values: dict[str, Node], result: Node) -> Equation:
    return Equation(
        Node("symbol", name), "=", (formula, substitute_symbols(formula, values), result)
    )
