"""The text of a question: every number and every convention that its answer depends on."""

import re

import numpy as np

from descentlab.app.descent.arithmetic.declared_formulas import bind_states, get_displayed_target
from descentlab.app.exercises.blocks import (
    Block,
    Formulas,
    create_column_table,
    create_weight_tables,
    format_given,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.weight_names import (
    format_layer_symbol,
    format_weight_factor,
    format_weight_symbol,
)
from descentlab.core.dataset import Task
from descentlab.core.descent.exercises.instance import Instance
from descentlab.core.descent.exercises.questions import Question
from descentlab.core.descent.exercises.variants import Variant
from descentlab.core.descent.formulas.notation import list_definitions
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.formula_function import FormulaFunction
from descentlab.core.descent.optimizers import OPTIMIZERS, Optimizer
from descentlab.core.descent.penalties import PENALTIES
from descentlab.core.descent.preprocessing.expansion import format_subscript
from descentlab.core.descent.preprocessing.problem import DataProblem
from descentlab.core.descent.schedules import SCHEDULES

_MAX_REQUESTED_WEIGHTS = 6


def describe_setup(instance: Instance) -> list[Block]:
    program, problem = instance.program, instance.problem
    if program.risk and isinstance(problem, DataProblem):
        blocks = _describe_data(instance, program.risk, problem)
    else:
        blocks = _describe_function(instance)
    if instance.question is Question.RATE:
        return blocks
    vectors = {"w": instance.state.parameters}
    if instance.question is not Question.WEIGHTS:
        return [
            *blocks,
            _("The current values are:"),
            *create_weight_tables(program, vectors, True),
        ]
    optimizer = OPTIMIZERS[program.config.optimizer]
    vectors |= {"v": instance.state.velocity} if optimizer.velocity else {}
    vectors |= {"s": instance.state.squares} if optimizer.squares else {}
    return [
        *blocks,
        *_describe_step(instance, optimizer),
        _("The values before this step are:"),
        *create_weight_tables(program, vectors, True),
    ]


def list_requested_indices(variant: Variant) -> list[int]:
    """Return every component, or only those in the graded sum if the model is large."""
    is_small = len(variant.values) <= _MAX_REQUESTED_WEIGHTS
    return list(range(len(variant.values)) if is_small else variant.grading.indices)


def format_component(instance: Instance, index: int) -> str:
    loss_symbol = "L" if instance.program.risk else "f"
    weight = format_weight_symbol(instance.program.objective, index)
    return {
        Question.WEIGHTS: weight,
        Question.LOSS: loss_symbol,
        Question.GRADIENT: f"∂{loss_symbol}/∂{weight}",
        Question.RATE: "η",
    }[instance.question]


def format_graded_sum(variant: Variant) -> str:
    return " + ".join(format_component(variant.instance, each) for each in variant.grading.indices)


def describe_task(variant: Variant) -> str:
    task = {
        Question.WEIGHTS: _("Take this one step, and compute the new values."),
        Question.LOSS: _("Compute the loss at these values."),
        Question.GRADIENT: _("Compute the gradient of the loss at these values."),
        Question.RATE: _(
            "Batch gradient descent repeats w ← w − η·g with a constant η, where g is the gradient"
            " of the loss. Compute the largest stable rate: the η above which the run diverges."
        ),
    }[variant.instance.question]
    return f"{task} {_('Keep at least five significant digits as you work.')}"


def _describe_function(instance: Instance) -> list[Block]:
    function = instance.program.objective
    assert isinstance(function, FormulaFunction)
    definition = list_definitions(function.formula)[0]
    text = _("The loss is this function of w = ({variables}):")
    blocks: list[Block] = [
        text.format(variables=", ".join(function.variable_names)),
        Formulas([definition, *_define_symbols(definition)]),
    ]
    if re.search(r"sin|cos|tan", definition):
        blocks.append(_("Angles are in radians."))
    return blocks


def _describe_data(instance: Instance, risk: EmpiricalRisk, problem: DataProblem) -> list[Block]:
    config, loss, count = instance.program.config, risk.loss, risk.sample_count
    symbols = problem.expansion.symbols
    columns = dict(zip(symbols[1:], risk.data.design_matrix.T[1:], strict=True))
    columns["y"] = np.asarray(get_displayed_target(loss, risk.data.targets))
    labels = {
        Task.BINARY: _("The labels y are 0 and 1.")
        if loss.link
        else _("The labels y are −1 and +1."),
        Task.MULTICLASS: _("The labels y are class numbers, from 0."),
        Task.REGRESSION: _("The target y is a number."),
    }[risk.task]
    penalty = PENALTIES[config.penalty]
    total = f"L = (Σ E) / {count}" if risk.is_mean else "L = Σ E"
    formulas = [loss.formula, *[loss.derivative_formula] * bool(loss.parameter), total]
    constants = {"δ": loss.parameter} if loss.parameter else {}
    if risk.penalty:
        formulas[-1] += f" + {penalty.formula}"
        constants["λ"] = config.penalty_strength
    reduction = (
        _("The loss L is the mean of the rows' losses E.")
        if risk.is_mean
        else _("The loss L is the sum of the rows' losses E.")
    )
    penalty_text = (
        _("It adds a penalty on every weight but the biases.")
        if risk.penalty
        else _("There is no penalty.")
    )
    model = _list_model_formulas(instance, risk, symbols)
    blocks: list[Block] = [
        _("Use these rows as printed, without scaling them.") + " " + labels,
        create_column_table(_("Row"), range(1, count + 1), columns, True),
        _("The model lists each bias first:"),
        Formulas(model),
        f"{reduction} {penalty_text}",
        Formulas([*formulas, *_format_constants(constants)]),
    ]
    if definitions := _define_symbols(" ".join([*model, *formulas])):
        blocks.append(Formulas(definitions))
    return blocks


def _list_model_formulas(instance: Instance, risk: EmpiricalRisk, symbols: list[str]) -> list[str]:
    program, lines = instance.program, list[str]()
    for layer_index, layer in enumerate(program.split_layers(np.arange(risk.parameter_count))):
        for unit, (bias, *weights) in enumerate(layer.tolist()):
            terms = (
                f"{format_weight_symbol(risk, index)}·{format_weight_factor(risk, index, symbols)}"
                for index in weights
            )
            name = format_unit_symbol(risk, layer_index, unit)
            lines.append(f"{name} = {' + '.join([format_weight_symbol(risk, bias), *terms])}")
    if (network := program.network) and network.hidden_sizes:
        lines.append(f"a = {network.activation.formula}")
    return lines


def format_unit_symbol(risk: EmpiricalRisk, layer: int, unit: int, letter: str = "") -> str:
    """Return z⁽¹⁾₂ for a hidden unit, and f or f₀ for an output; or the same with `letter`."""
    shapes = risk.model.layout.shapes
    if layer < len(shapes) - 1:
        return format_subscript(format_layer_symbol(letter or "z", layer), unit + 1)
    return format_subscript(letter or "f", unit) if shapes[-1][0] > 1 else letter or "f"


def _define_symbols(formulas: str) -> list[str]:
    definitions = {
        "σ(": "σ(z) = 1 / (1 + exp(−z))",
        "sigmoid(": "sigmoid(z) = 1 / (1 + exp(−z))",
        "softmax(": "softmax(f)[k] = exp(fₖ) / Σ exp(fⱼ)",
        "Φ(": _("Φ is the standard normal distribution function."),
    }
    return [text for symbol, text in definitions.items() if symbol in formulas]


def _format_constants(constants: dict[str, float]) -> list[str]:
    line = ", ".join(f"{symbol} = {format_given(value)}" for symbol, value in constants.items())
    return [line] if line else []


def _describe_step(instance: Instance, optimizer: Optimizer) -> list[Block]:
    config = instance.program.config
    values = zip(optimizer.parameters, config.optimizer_values.values(), strict=True)
    schedule = SCHEDULES[config.schedule].formula
    constants = {"η₀" if schedule else "η": config.learning_rate}
    constants |= {parameter.symbol: value for parameter, value in values}
    updates = _list_updates(optimizer)
    counters = {"k": instance.epoch, "h": config.half_life, "K": config.epochs}
    constants |= {symbol: value for symbol, value in counters.items() if symbol in schedule}
    if any(re.search(r"ᵗ|\bt\b", line) for line in updates):
        constants["t"] = instance.step
    text = _("The optimizer ({optimizer}) applies these lines in order, to all weights at once:")
    blocks: list[Block] = [
        _describe_gradient(instance, optimizer),
        text.format(optimizer=_(optimizer.title)),
        Formulas([*[schedule] * bool(schedule), *updates, *_format_constants(constants)]),
    ]
    is_proximal = bool(config.is_proximal and (risk := instance.program.risk) and risk.penalty.l1)
    if is_proximal:
        blocks.append(
            _(
                "The step is proximal. For each weight but the biases, take it twice: with"
                " sign(wⱼ) = +1 in the penalty's derivative, and with −1. Keep the first result if"
                " it is positive, or the second if it is negative. With neither or both, the weight"
                " becomes 0."
            )
        )
    if config.uses_line_search:
        decrease = "g·(w − w′)" + " + λ Σ(|wⱼ| − |w′ⱼ|)" * is_proximal
        text = _(
            "Line search: multiply η by β until the new values w′ lower the loss by at least c·|D|."
        )
        constants = {"β": config.backtracking_factor, "c": config.sufficient_decrease}
        blocks += [text, Formulas([f"D = {decrease}", *_format_constants(constants)])]
        blocks += [_("In D, g leaves the penalty out.")] * is_proximal
    return blocks


def _describe_gradient(instance: Instance, optimizer: Optimizer) -> str:
    risk = instance.program.risk
    if risk is None or instance.samples is None:
        text = _("g is the gradient of the loss.")
        return f"{text} {_('H is its Hessian.')}" if optimizer.uses_hessian else text
    rows = ", ".join(str(index + 1) for index in instance.samples)
    if len(instance.samples) == 1:
        template = _("This step uses only row {rows}: g is the gradient of its E.")
    elif risk.is_mean:
        template = _("This step uses only rows {rows}: g is the mean of their gradients of E.")
    else:
        template = _("This step uses only rows {rows}: g is the sum of their gradients of E.")
    text = template.format(rows=rows)
    if risk.penalty:
        share = "1" if risk.is_mean else f"{len(instance.samples)}/{risk.sample_count}"
        text += " " + _("Add the penalty's gradient times {share}.").format(share=share)
    return text


def _list_updates(optimizer: Optimizer) -> list[str]:
    """A state's update precedes the weights' only if the direction uses its new value."""
    lines = [f"w ← w − η·{optimizer.direction}"]
    if optimizer.velocity or optimizer.squares:
        uses_new = bind_states(optimizer, 0)[1] or (1, 1)
        states = zip("vs", (optimizer.velocity, optimizer.squares), uses_new, strict=True)
        for symbol, formula, is_new in reversed(list(states)):
            if formula:
                lines.insert(0 if is_new else len(lines), f"{symbol} ← {formula}")
    return lines
