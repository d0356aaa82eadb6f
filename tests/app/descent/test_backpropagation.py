"""Every equation of a pass by hand adds up, and agrees with independent derivatives."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from descentlab.app.api.playback import create_snapshot
from descentlab.app.api.run_comparison import ComparisonRequest, compute_comparison
from descentlab.app.descent.arithmetic.equation_layout import format_equations, layout_equations
from descentlab.app.descent.network.arithmetic import create_network_equations
from descentlab.app.descent.network.row_trace import RowTrace, list_stages
from descentlab.core.descent.analysis.backpropagation import SampleTrace
from descentlab.core.descent.analysis.representations import fit_projection
from descentlab.core.progress import Progress
from descentlab.data.datasets.builtin import load_builtin
from descentlab.data.experiments.descent_edits import adapt_to_task, apply_settings
from descentlab.data.experiments.descent_state import (
    DescentState,
    GeneratedData,
    create_table_source,
)
from support.network import (
    ORACLE_ACTIVATIONS,
    ORACLE_LOSSES,
    make_network_risk,
    make_random_problem,
)

FUNCTIONS = {"tanh": math.tanh, "σ": special.expit, "ln": math.log, "exp": math.exp, "max": max}
FUNCTIONS |= {"Φ": special.ndtr, "φ": stats.norm.pdf, "sign": np.sign, "sqrt": math.sqrt}
FUNCTIONS |= {"clip": lambda value: np.clip(value, -1, 1)}
XOR = GeneratedData(shape="xor", row_count=30)
CASES = {
    "two classes": (XOR, {"loss": "logistic", "optimizer": "adam", "penalty": "l2"}),
    "dropout": (XOR, {"loss": "hinge", "dropout": 0.4, "mode": "minibatch", "activation": "relu"}),
    "held out": (
        XOR,
        {"dropout": 0.3, "test_share": 0.4, "activation": "gelu", "reduction": "mean"},
    ),
    "terms": (XOR, {"expansion": "chosen", "sines": True, "hidden": (11, 10), "mode": "sgd"}),
    "no hidden layer": (XOR, {"hidden": (), "standardize": False}),
    "four classes": (
        GeneratedData(shape="spiral", row_count=30, class_count=4),
        {"activation": "sigmoid", "dropout": 0.2, "mode": "minibatch", "reduction": "mean"},
    ),
    "one input": (
        GeneratedData(shape="wave", row_count=30),
        {"loss": "huber", "activation": "leaky_relu", "optimizer": "momentum"},
    ),
    "thirteen inputs": ("wine", {"activation": "linear", "rate": 1e-4}),
}


def compute_comparison_of(case):
    source, settings = CASES[case]
    if isinstance(source, str):
        source = create_table_source(load_builtin(source), uses_all_features=True)
    values = {"model": "network", "hidden": (3, 2), "rate": 0.01, "epochs": 3, "digits": 17}
    state = apply_settings(adapt_to_task(DescentState(source=source)), values | settings)
    return compute_comparison(ComparisonRequest(state), Progress())


def create_view_snapshot(comparison, **view):
    state = comparison.state
    state = replace(state, epoch=2.4, view=state.view.replace_values(view))
    return create_snapshot(comparison, state, Progress())


def evaluate_side(text):
    """Return the value of a side that has only numbers, or else None."""
    text = re.sub(r" \{.*?\}", "", text).replace("ln", "ln ").replace(")(", ")*(")
    text = re.sub(r"ln (σ\(\(?[^()]*\)?\))", r"ln(\1)", text)
    text = re.sub(r"√([\d.e−]+)", r"√(\1)", text).replace(")ln", ")*ln")
    text = re.sub(r"(?<=\d)(?=[(a-df-z])", "*", text)
    names = {"·": "*", "^": "**", "√": "sqrt", "≤": "<=", "[": "(", "]": ")", "−": "-"}
    try:
        return float(eval(text.translate(str.maketrans(names)), dict(FUNCTIONS)))
    except NameError, SyntaxError:
        return None


def read_lines(snapshot):
    """Return each equation's numeric sides, having checked that they are equal."""
    equations = create_network_equations(snapshot, range(3), 1, None, False)
    assert layout_equations(equations, 700).height > 0
    lines = []
    for line in format_equations(equations).splitlines():
        sides = re.split(r" [=≈←] (?![^\[]*\])", line)
        values = [value for value in map(evaluate_side, sides[1:]) if value is not None]
        assert values and values == pytest.approx([values[-1]] * len(values), abs=1e-9), line
        lines.append(values)
    return lines


def compute_row_loss(snapshot, weights, row_index, is_in_batch):
    """Return one row's loss without the app's forward pass."""
    problem, config, network = snapshot.data_problem, snapshot.run.config, snapshot.risk.model
    values = problem.expansion.transform(problem.inputs[[row_index]])[:, 1:]
    samples = np.flatnonzero(problem.train_indices == row_index)
    scales = network.draw_dropout_scales(snapshot.current.trace.step, samples)
    for index, layer in enumerate(network.split_layers(weights)):
        values = layer[:, 0] + values @ layer[:, 1:].T
        if index < len(config.hidden_sizes):
            values = ORACLE_ACTIVATIONS[config.activation](values)
            values = values * scales[index] if scales and is_in_batch else values
    targets = problem.dataset.y[[row_index]].astype(float)
    targets = 2 * targets - 1 if problem.task == "binary" else targets
    return ORACLE_LOSSES[config.loss](values, targets, config.huber_delta)[0]


@pytest.mark.usefixtures("qapp")
@pytest.mark.parametrize("case", CASES)
def test_chain_rule_matches_an_independent_derivative_and_leads_to_the_new_weight(case):
    comparison, rng = compute_comparison_of(case), np.random.default_rng(0)
    network = comparison.current.risk.model
    for index in rng.permutation(network.layout.parameter_count)[:8].tolist():
        row_number = int(rng.integers(31)) * (index % 2)
        snapshot = create_view_snapshot(comparison, selected_weight=index, traced_row=row_number)
        step, row_index = snapshot.current.trace, snapshot.traced_row_index
        batch = slice(None) if step.sample_indices is None else step.sample_indices
        is_in_batch = row_index in snapshot.data_problem.train_indices[batch]
        offset = 1e-6 * (np.arange(snapshot.parameter_count) == index)
        upper, lower = (
            compute_row_loss(snapshot, step.before.parameters + each, row_index, is_in_batch)
            for each in (offset, -offset)
        )
        chain, check, *_factors, update = read_lines(snapshot)
        assert len(chain) == len(check) == len(update) == 2
        assert [chain[0], check[0]] == pytest.approx([(upper - lower) / 2e-6] * 2, abs=1e-7)
        assert update[-1] == step.after.parameters[index]


@pytest.mark.usefixtures("qapp")
@pytest.mark.parametrize("case", CASES)
def test_every_stage_adds_up(case):
    comparison = compute_comparison_of(case)
    for index, stage in enumerate(list_stages(comparison.current.risk.model)):
        snapshot = create_view_snapshot(comparison, by_hand=True, stage=index, traced_unit=2)
        lines = read_lines(snapshot)
        if stage.phase in ("forward", "backward"):
            assert len(lines[0]) == 2 and len(lines[-1]) + (case == "thirteen inputs") >= 2
        elif stage.phase == "loss":
            weights = snapshot.current.trace.before.parameters
            expected = compute_row_loss(snapshot, weights, snapshot.traced_row_index, True)
            assert lines[-1][-1] == pytest.approx(expected)


@pytest.mark.parametrize("case", ["dropout", "held out", "four classes"])
def test_rows_traced_by_hand_add_up_to_the_gradient_that_training_used(case):
    snapshot = create_view_snapshot(compute_comparison_of(case))
    traces = [RowTrace(snapshot, index) for index in range(30)]
    used = [trace for trace in traces if trace.is_in_batch]
    assert all(bool(trace.dropout_scales) == trace.is_in_batch for trace in traces)
    indices = range(snapshot.parameter_count)
    total = np.sum([[trace.get_chain_rule(i).gradient for i in indices] for trace in used], axis=0)
    count = len(used) if snapshot.run.config.is_mean else 1
    np.testing.assert_allclose(total / count, snapshot.current.trace.gradient, atol=1e-12)


@pytest.mark.parametrize(
    ("activation", "weights", "verdict"),
    [
        ("tanh", [0.2, 0.5, 0.1, 1], "agrees"),
        ("relu", [0, 0, 0.1, 1], "kink"),
        ("tanh", [16, 0, 0.1, 1], "rounding"),
    ],
)
def test_finite_difference_says_why_it_cannot_confirm_a_gradient(activation, weights, verdict):
    problem = make_random_problem("regression", feature_count=1)
    risk = make_network_risk(problem, hidden=(1,), activation=activation)
    trace = SampleTrace(risk, np.array(weights, dtype=float), problem.train[:1])
    assert trace.check_gradient(0).verdict == verdict


def test_projection_takes_the_readout_first_and_else_the_principal_components():
    from sklearn.decomposition import PCA

    activations = np.random.default_rng(0).normal(size=(50, 4)) * [1, 5, 0.1, 3]
    projection, expected = fit_projection(activations), PCA(2).fit(activations)
    np.testing.assert_allclose(projection.basis.T, expected.components_, atol=1e-9)
    assert projection.variance_ratio == pytest.approx(expected.explained_variance_ratio_.sum())
    basis = fit_projection(activations, np.array([[0.0, 0, -3, 4]])).basis
    np.testing.assert_allclose(basis[:, 0], [0, 0, -0.6, 0.8])
    np.testing.assert_allclose(basis.T @ basis, np.eye(2), atol=1e-12)
