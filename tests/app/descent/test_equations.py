import math
import re
from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from descentlab.app.api.playback import create_snapshot
from descentlab.app.api.run_comparison import ComparisonRequest, compute_comparison
from descentlab.app.descent.arithmetic.equation_layout import format_equations
from descentlab.app.descent.arithmetic.step_equations import create_step_equations
from descentlab.app.descent.controllers.highlight import HighlightTarget
from descentlab.app.export.images import render_svg
from descentlab.app.widgets.expression import evaluate_node
from descentlab.app.widgets.expression_parser import parse_formula
from descentlab.core.descent.optimizers import OPTIMIZERS, Optimizer, Parameter
from descentlab.core.progress import Progress
from descentlab.data.experiments.descent_edits import apply_settings
from descentlab.data.experiments.descent_state import DescentState, create_table_source
from support.descent_tab import process_events_until, send_mouse
from support.tables import parse_table

NUMBER = re.compile(r"\d+(?:\.\d+)?(?:e-?\d+)?")
FUNCTIONS = {
    "sqrt": math.sqrt,
    "floor": math.floor,
    "cos": math.cos,
    "sign": np.sign,
    "pi": math.pi,
    "sigmoid": lambda value: 1 / (1 + math.exp(-value)),
}
VARIANTS = [
    {},
    {"mode": "sgd", "loss": "logistic", "penalty": "l2", "schedule": "inverse"},
    {"mode": "minibatch", "reduction": "mean", "penalty": "l1", "schedule": "cosine"},
    {"mode": "minibatch", "loss": "hinge", "penalty": "l1", "schedule": "step", "half_life": 1},
    {"mode": "sgd", "loss": "perceptron", "reduction": "mean", "penalty": "l2", "test_share": 0.2},
]


def compute_snapshot(state):
    comparison = compute_comparison(ComparisonRequest(state, None), Progress())
    return create_snapshot(comparison, state, Progress())


def format_step(settings, digits=6, weight_index=1, epoch=2.37):
    settings = {"rate": 0.003, "epochs": 4, "start": (0.3, -0.7, 0.2)} | settings
    state = apply_settings(DescentState(), settings)
    state = replace(state, epoch=epoch, view=replace(state.view, digit_count=digits))
    equations = create_step_equations(compute_snapshot(state), range(3), weight_index, 17)
    return format_equations(equations).splitlines()


def to_python(text):
    text = re.sub(r" \{.*?\}", "", text).replace("≈ 0", "0").replace("−", "-")
    text = re.sub(r"√([\d.e-]+)", r"√(\1)", text).replace(")(", ")*(")
    names = {"·": "*", "^": "**", "√": "sqrt", "σ": "sigmoid", "π": "pi", "≤": "<="}
    return text.translate(str.maketrans(names | {"[": "(", "]": ")", "⌊": "floor(", "⌋": ")"}))


def assert_adds_up(expression, result, digits):
    """Allow each displayed non-integer an error of half a unit in its last significant digit."""
    code = f"({to_python(expression)}) - ({to_python(result)})"
    residual, tolerance = eval(code, dict(FUNCTIONS)), 1e-13
    for match in NUMBER.finditer(code):
        if not match[0].isdigit() or len(match[0]) >= digits or match.end() == len(code) - 1:
            value = float(match[0])
            error = 0.5 * 10 ** (math.floor(math.log10(value)) + 1 - digits) if value else 0
            changed = f"{code[: match.start()]}{value + error!r}{code[match.end() :]}"
            tolerance += abs(eval(changed, dict(FUNCTIONS)) - residual)
    assert abs(residual) <= 1.1 * tolerance, (expression, result)


def check_lines(lines, digits, weight_index=1):
    """Recompute every line from its text, and return each named result."""
    before, direction, after = (each.split("; ") for each in re.findall(r"\[(.*?)\]", lines[1])[1:])
    rate = re.search(r"\] − (\S+) ·", lines[1])[1]
    for old, step, new in zip(before, direction, after, strict=True):
        assert_adds_up(f"{old} − {rate}·({step})", new, digits)
    results = {}
    for line in lines[2:]:
        name, _formula, numbers, result = re.split(" [=←] ", line)
        assert_adds_up(numbers, result, digits)
        results[name[0]] = result
    assert results[lines[0][-1]] == direction[weight_index]
    assert results.get("η", rate) == rate
    assert results["e"] + "·" in next(line for line in lines if line.startswith("g"))
    return results


@pytest.mark.parametrize("optimizer", [key for key in OPTIMIZERS if key != "newton"])
@pytest.mark.parametrize("variant", VARIANTS)
def test_displayed_numbers_add_up(optimizer, variant):
    for digits, weight_index in ((3, 2), (6, 0), (11, 1)):
        lines = format_step({"optimizer": optimizer} | variant, digits, weight_index)
        results = check_lines(lines, digits, weight_index)
        assert ("f" in results) == (variant.get("mode") == "sgd")
        assert ("η" in results) == ("schedule" in variant)


def test_wrong_last_digits_are_detected():
    assert_adds_up("0.9·(−50.7655) + (−9.62051)", "−55.3094", 6)
    with pytest.raises(AssertionError):
        assert_adds_up("0.9·(−50.7655) + (−9.62051)", "−55.3099", 6)


@pytest.mark.parametrize("penalty", ["none", "l2"])
def test_newton_direction_solves_the_displayed_system(penalty):
    lines = format_step(
        {"optimizer": "newton", "loss": "logistic", "rate": 1.0, "penalty": penalty}
    )
    direction = re.findall(r"\[(.*?)\]", lines[1])[2].split("; ")
    matrix, gradient = (each.split("; ") for each in re.findall(r"\[(.*?)\]", lines[3]))
    for row, result in zip(matrix, gradient, strict=True):
        products = (f"({a})·({b})" for a, b in zip(row.split(", "), direction, strict=True))
        assert_adds_up(" + ".join(products), result, 6)


def lion(g, v, s, t, p):
    return np.sign(p[0] * v + (1 - p[0]) * g), 0.99 * v + 0.01 * g, s


def register_lion(monkeypatch, direction):
    parameters = (Parameter("mix", "β", 0.9),)
    optimizer = Optimizer("Lion", lion, direction, "0.99v + 0.01g", parameters=parameters)
    monkeypatch.setitem(OPTIMIZERS, "momentum", optimizer)


def test_added_optimizer_is_substituted_with_the_state_that_its_rule_reads(monkeypatch):
    register_lion(monkeypatch, "sign(βv + (1 − β)g)")
    lines = format_step({"optimizer": "momentum"})
    check_lines(lines, 6)
    old_velocity = re.search(r"= 0\.99·(\S+) ", lines[3])[1]
    assert f"sign(0.9·{old_velocity} " in lines[2]


@pytest.mark.parametrize("direction", ["the sign, roughly", "βv + g", "sign(", "q·g"])
def test_formula_that_does_not_match_its_rule_gets_no_numbers(monkeypatch, direction):
    register_lion(monkeypatch, direction)
    _name, _formula, result = format_step({"optimizer": "momentum"})[2].split(" = ")
    assert result in ("1", "−1")


@pytest.mark.parametrize(
    ("formula", "expected"),
    [("−g²", -9), ("2^⌊g/2⌋", 2), ("g⁻¹·6", 2), ("|1 - g|g", 6), ("sqrt(g + 1)/2/g", 1 / 3)],
)
def test_formula_precedence(formula, expected):
    assert evaluate_node(parse_formula(formula), {"g": 3.0}) == pytest.approx(expected)


def hover(view, target):
    view.viewport().repaint()
    rect = next(rect for rect, each in view.regions if each == target)
    send_mouse(view, QEvent.Type.MouseMove, rect.center().toTuple())


def test_hovering_a_number_highlights_its_weight_and_term(driver):
    view, target = (
        driver.tab.panels["arithmetic_panel"].equations,
        HighlightTarget(None, 2, "gradient"),
    )
    hover(view, target)
    assert driver.controller.highlight.target == target
    assert "g₂ = Σ e·x₂" in view.text
    marked = view.grab().toImage()
    QApplication.sendEvent(view, QEvent(QEvent.Type.Leave))
    assert driver.controller.highlight.target == HighlightTarget()
    assert view.grab().toImage() != marked


def test_highlighted_row_is_worked_out_and_scrolled_into_the_table(driver):
    panel, highlight = driver.tab.panels["arithmetic_panel"], driver.controller.highlight
    highlight.set_target(HighlightTarget(row_index=76))
    assert "{row 77}" in panel.equations.text
    driver.click("step_table")
    table = panel.tables.rows_table
    highlight.set_target(HighlightTarget(row_index=80))
    first_row = table.verticalScrollBar().value()
    assert 60 < first_row <= 80 and not panel.equations.isVisible()
    send_mouse(table, QEvent.Type.MouseMove, (30, 1.5 * table.line_height))
    assert highlight.target == HighlightTarget(row_index=first_row)


def test_accessible_description_follows_the_step(driver):
    view = driver.tab.panels["arithmetic_panel"].equations
    previous = view.text
    driver.controller.seek(3)
    assert view.text != previous
    process_events_until(lambda: view.accessibleDescription() == view.text, timeout=5)


def test_digits_apply_to_equations_loss_and_export(driver):
    panel = driver.tab.panels["arithmetic_panel"]
    driver.select_option("digits", 3)
    assert "= [≈ 0; −0.171; 0.897]" in panel.equations.text
    assert panel.loss_label.text().endswith("14 → 14")
    svg = render_svg(panel)
    assert "−0.171" in {text.strip() for text in ElementTree.fromstring(svg).itertext()}


def test_keys_reach_every_weight_of_a_large_model(driver):
    driver.controller.session.apply_settings({"expansion": "radial", "rate": 1e-4})
    driver.wait_until_idle()
    view, count = driver.tab.panels["arithmetic_panel"].equations, driver.snapshot.parameter_count
    for _press in range(2):
        QTest.keyClick(view, Qt.Key.Key_Up)
    assert driver.controller.highlight.target.weight_index == count - 1
    assert f"; {driver.snapshot.current.weights[-1]:.6g}]".replace("-", "−") in view.text


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_equations_fit_the_panel_and_grow_with_it(driver, optimizer):
    driver.controller.session.apply_settings({"optimizer": optimizer})
    driver.wait_until_idle()
    panel = driver.tab.panels["arithmetic_panel"]
    view = panel.equations
    panel.setFixedSize(480, 280)
    driver.wait_until_idle()
    view.viewport().repaint()
    assert view.font_pixels >= 12 and view.verticalScrollBar().maximum() == 0
    assert all(view.rect().contains(rect.center().toPoint()) for rect, _target in view.regions)
    panel.setFixedSize(1300, 620)
    driver.wait_until_idle()
    assert view.font_pixels >= 24


def test_last_of_2000_weights_adds_up():
    values = np.random.default_rng(0).normal(size=(12, 1999)).round(3)
    rows = [[*map(str, row), "ab"[index % 2]] for index, row in enumerate(values)]
    names = [*(f"sensor{index}" for index in range(1999)), "class"]
    table = parse_table("\n".join(map(",".join, [names, *rows])))
    source = create_table_source(table, uses_all_features=True)
    state = apply_settings(DescentState(source=source), {"optimizer": "adam", "epochs": 2})
    snapshot = compute_snapshot(state)
    assert snapshot.parameter_count == 2000
    equations = create_step_equations(snapshot, range(1997, 2000), 1999, None)
    lines = format_equations(equations).replace("⋮; ", "").splitlines()
    assert lines[1].startswith("[w₁₉₉₇; w₁₉₉₈; w₁₉₉₉]")
    check_lines(lines, 6, weight_index=2)


@pytest.mark.parametrize("optimizer", ["plain", "momentum", "adam"])
def test_proximal_step_adds_up(optimizer):
    settings = {"optimizer": optimizer, "penalty": "l1", "proximal": True, "strength": 60.0}
    signs = set()
    for weight_index, epoch in ((1, 1), (2, 1), (1, 4), (2, 4)):
        start = {"start": (0.3, -0.001, 0.2), "mode": "batch"}
        lines = format_step(settings | start, 6, weight_index, epoch)
        is_stopped_velocity = [line.endswith(" ← 0") for line in lines]
        lines = [line for line, skips in zip(lines, is_stopped_velocity, strict=True) if not skips]
        signs.add(check_lines(lines, 6, weight_index)["ξ"])
    assert signs >= {"0", "1"}


def test_line_search_shows_its_rate_and_its_condition():
    *lines, condition = format_step({"line_search": True, "rate": 1.0})
    assert check_lines(lines, 6)["η"] == "0.0078125"
    assert lines[-1] == "η = η₁·β^r = 1·0.5^7 = 0.0078125"
    decrease, required = to_python(condition.removeprefix("r : ")).split("≥")
    assert eval(decrease) >= eval(required) > 0
