"""The worked solution of a variant, with every intermediate value."""

import numpy as np

from descentlab.app.exercises.blocks import (
    Block,
    Formulas,
    Table,
    create_column_table,
    create_weight_tables,
    format_result,
)
from descentlab.app.exercises.statement import (
    format_component,
    format_graded_sum,
    format_unit_symbol,
    list_requested_indices,
)
from descentlab.app.messages.i18n import _
from descentlab.app.messages.weight_names import format_weight_symbol
from descentlab.core.arrays import FloatArray, IntArray
from descentlab.core.descent.exercises.instance import Instance
from descentlab.core.descent.exercises.questions import Question
from descentlab.core.descent.exercises.variants import Variant
from descentlab.core.descent.formulas.notation import list_definitions
from descentlab.core.descent.objectives.empirical_risk import EmpiricalRisk
from descentlab.core.descent.objectives.formula_function import FormulaFunction
from descentlab.core.descent.optimizers import OPTIMIZERS
from descentlab.core.descent.training.line_search import LineSearch
from descentlab.core.descent.training.step import compute_step, split_objective


def describe_solution(variant: Variant) -> list[Block]:
    instance, grading = variant.instance, variant.grading
    solve = {
        Question.WEIGHTS: _solve_step,
        Question.LOSS: _solve_loss,
        Question.GRADIENT: _solve_gradient,
        Question.RATE: _solve_rate,
    }[instance.question]
    results = [
        ", ".join(
            f"{format_component(instance, index)} = {format_result(variant.values[index])}"
            for index in list_requested_indices(variant)
        )
    ]
    if len(grading.indices) > 1:
        results.append(f"{format_graded_sum(variant)} = {format_result(grading.answer)}")
    return [*solve(instance), _("Answer:"), Formulas(results)]


def _get_rows(instance: Instance) -> IntArray:
    count = instance.program.objective.sample_count
    return np.arange(count) if instance.samples is None else instance.samples


def _tabulate_rows(instance: Instance, columns: dict[str, FloatArray]) -> Table:
    return create_column_table(_("Row"), _get_rows(instance) + 1, columns, False)


def _name_columns(
    risk: EmpiricalRisk, layer: int, values: FloatArray, letter: str = ""
) -> dict[str, FloatArray]:
    return {format_unit_symbol(risk, layer, i, letter): each for i, each in enumerate(values.T)}


def _trace_forward(instance: Instance, risk: EmpiricalRisk) -> list[Block]:
    weights, batch = instance.state.parameters, risk.data[_get_rows(instance)]
    blocks: list[Block] = [_("The forward pass:")]
    if network := instance.program.network:
        for index, layer in enumerate(network.trace_forward(weights, batch.design_matrix)[:-1]):
            columns = _name_columns(risk, index, layer.pre_activations)
            columns |= _name_columns(risk, index, layer.activations, "a")
            blocks.append(_tabulate_rows(instance, columns))
    outputs, last = risk.compute_outputs(weights, batch), len(risk.model.layout.shapes) - 1
    columns = _name_columns(risk, last, outputs)
    if (probabilities := risk.loss.compute_probabilities(outputs)) is not None:
        is_binary = outputs.shape[1] == 1
        columns |= (
            {"σ(f)": probabilities[:, 1]}
            if is_binary
            else _name_columns(risk, last, probabilities, "p")
        )
    if instance.question is Question.LOSS:
        columns["E"] = risk.loss.compute_values(outputs, batch.targets)
    return [*blocks, _tabulate_rows(instance, columns)]


def _trace_backward(instance: Instance, risk: EmpiricalRisk) -> list[Block]:
    weights, batch = instance.state.parameters, risk.data[_get_rows(instance)]
    errors = risk.loss.compute_derivatives(risk.compute_outputs(weights, batch), batch.targets)
    columns = _name_columns(risk, len(risk.model.layout.shapes) - 1, errors, "e")
    formulas = [risk.loss.derivative_formula]
    if (network := instance.program.network) and network.hidden_sizes:
        trace = network.trace_forward(weights, batch.design_matrix)
        layers = network.trace_backward(weights, trace, errors)[:-1]
        for index, layer in reversed(list(enumerate(layers))):
            columns |= _name_columns(risk, index, layer.deltas, "e")
        formulas.append(f"∂a/∂z = {network.activation.derivative_formula}")
        formulas.append(_("A hidden unit's e is its ∂a/∂z times Σ w·e over the units it feeds."))
    return [
        _("Each unit's error e is the derivative of E in the unit's weighted sum:"),
        Formulas(formulas),
        _tabulate_rows(instance, columns),
    ]


def _solve_loss(instance: Instance) -> list[Block]:
    if (risk := instance.program.risk) is None:
        return [_("Substitute the values into the formula.")]
    weights = instance.state.parameters
    losses = risk.loss.compute_values(risk.compute_outputs(weights, risk.data), risk.data.targets)
    total = " + ".join(map(format_result, losses))
    total = f"({total}) / {len(losses)}" if risk.is_mean else total
    lines = []
    if risk.penalty:
        penalty = format_result(risk.penalty.compute_values(weights[None])[0])
        lines, total = [f"{_('Penalty')} = {penalty}"], f"{total} + {penalty}"
    return [*_trace_forward(instance, risk), Formulas([*lines, f"L = {total}"])]


def _list_derivatives(instance: Instance) -> list[Block]:
    function = instance.program.objective
    if not isinstance(function, FormulaFunction):
        return []
    return [Formulas(list_definitions(function.formula)[1:])]


def _solve_gradient(instance: Instance) -> list[Block]:
    program, weights, rows = instance.program, instance.state.parameters, _get_rows(instance)
    objective = split_objective(program.objective, program.config).remainder
    vectors = {"g": objective.compute_gradient(weights, instance.samples)}
    if not isinstance(objective, EmpiricalRisk):
        return [*_list_derivatives(instance), *create_weight_tables(program, vectors, False)]
    terms, row_vectors = objective.compute_gradient_terms(weights, rows), {}
    for row, errors in zip(rows, terms.output_gradients, strict=True):
        inputs = objective.data.design_matrix[[row]]
        label = _("Row {row}").format(row=row + 1)
        row_vectors[label] = objective.model.backward(weights, inputs, errors[None])
    if objective.is_mean and len(rows) > 1:
        row_vectors[_("Mean")] = np.mean(list(row_vectors.values()), axis=0)
    if objective.penalty:
        row_vectors[_("Penalty")] = terms.penalty_gradient
    return [
        *_trace_forward(instance, objective),
        *_trace_backward(instance, objective),
        _("A row's gradient in a weight is its unit's e times its input, which is 1 for a bias:"),
        *create_weight_tables(program, row_vectors | vectors, False),
    ]


def _tabulate_hessian(instance: Instance) -> tuple[FloatArray, list[Block]]:
    objective = instance.program.objective
    hessian = objective.compute_hessian(instance.state.parameters)
    assert hessian is not None
    symbols = [format_weight_symbol(objective, index) for index in range(len(hessian))]
    table = create_column_table("H", symbols, dict(zip(symbols, hessian, strict=True)), False)
    if instance.program.risk is None:
        return hessian, [_("The Hessian holds the second derivatives:"), table]
    text = _(
        "Each row adds ∂²E/∂f² times the product of two inputs to the Hessian, with 1 as the bias's"
        " input. A mean divides that sum, and an L2 penalty then adds λ on the weights' diagonal:"
    )
    return hessian, [text, table]


def _solve_step(instance: Instance) -> list[Block]:
    program, state, config = instance.program, instance.state, instance.program.config
    optimizer, blocks = OPTIMIZERS[config.optimizer], _solve_gradient(instance)
    after, rate = instance.take_step(program)
    direction, vectors = after.gradient[0], dict[str, FloatArray]()
    if optimizer.uses_hessian:
        hessian, hessian_blocks = _tabulate_hessian(instance)
        blocks += hessian_blocks
        direction = vectors["H⁻¹g"] = np.linalg.solve(hessian, direction)
    split = split_objective(program.objective, config)
    share = len(_get_rows(instance)) / program.objective.sample_count if split.is_shared else 1
    strengths = share * split.l1_strengths
    if config.uses_line_search:
        search = LineSearch(program.objective, config, state, instance.step, direction, strengths)
        initial_rate = config.compute_learning_rates(instance.epoch, 1)[0]
        trials = np.array(list(search.iterate_trials(initial_rate)))
        columns = dict(zip(["η", _("Loss"), _("Decrease"), "c·|D|"], trials.T, strict=True))
        blocks.append(create_column_table("", range(1, len(trials) + 1), columns, False))
    if proximal := compute_step(config, state, direction, rate, instance.step, strengths).proximal:
        vectors |= {"sign = +1": proximal.if_positive, "sign = −1": proximal.if_negative}
    vectors |= {"v": after.velocity[0]} if optimizer.velocity else {}
    vectors |= {"s": after.squares[0]} if optimizer.squares else {}
    vectors |= {"Δw": after.parameters[0] - state.parameters, "w + Δw": after.parameters[0]}
    return [
        *blocks,
        _("The step, with η = {rate}:").format(rate=format_result(rate)),
        *create_weight_tables(program, vectors, False),
    ]


def _solve_rate(instance: Instance) -> list[Block]:
    hessian, blocks = _tabulate_hessian(instance)
    largest = format_result(np.linalg.eigvalsh(hessian)[-1])
    lines = [f"λmax = {largest}", "η = 2 / λmax"]
    if len(hessian) == 2:
        lines[:1] = [
            f"T = tr H = {format_result(np.trace(hessian))}",
            f"D = det H = {format_result(np.linalg.det(hessian))}",
            f"λmax = (T + √(T² − 4D)) / 2 = {largest}",
        ]
    text = _("A step multiplies the error by I − ηH, so the largest eigenvalue sets the limit:")
    return [*_list_derivatives(instance), *blocks, text, Formulas(lines)]
