"""Typed formulas: what they mean, their derivatives, and the faults that they report."""

import random

import numpy as np
import pytest
from numpy import cos, e, exp, log, pi, sin, sqrt, tanh

from descentlab.core.descent.formulas.errors import Fault, FormulaError
from descentlab.core.descent.formulas.expression import FUNCTIONS
from descentlab.core.descent.formulas.formula import parse_formula
from descentlab.core.descent.formulas.notation import format_code, format_text
from descentlab.data.datasets.functions import NAMED_FUNCTIONS, load_function
from support.descent import compute_finite_differences

pytestmark = pytest.mark.filterwarnings("error")

MEANINGS = {
    "x^2": lambda x: x**2,
    "x**2 + 2x": lambda x: x**2 + 2 * x,
    "−x² + x⁻¹": lambda x: -(x**2) + 1 / x,
    "2^x^2": lambda x: 2 ** (x**2),
    "e^-x^2": lambda x: exp(-(x**2)),
    "eˣ·3": lambda x: 3 * e**x,
    "2e^x + 1e-2x": lambda x: 2 * e**x + 0.01 * x,
    "1/2x": lambda x: x / 2,
    "½w² ÷ 3": lambda w: w**2 / 6,
    "0,5x + max(0,1-x)": lambda x: 0.5 * x + max(0, 1 - x),
    "sin x + sen 2x": lambda x: sin(x) + sin(2 * x),
    "sin x^2": lambda x: sin(x**2),
    "sin(x)^2 + cos²x + sin^3(x)": lambda x: 1 + sin(x) ** 3,
    "sin⁻¹(x)": np.arcsin,
    "xsinx": lambda x: x * sin(x),
    "x ln x + log(x) + log10 x + log2(x)": lambda x: (x + 1 + 1 / log(10) + 1 / log(2)) * log(x),
    "2|x - 1||x| + ||x| - 3|": lambda x: 2 * abs(x - 1) * abs(x) + abs(abs(x) - 3),
    "√x + √(1 + x)": lambda x: sqrt(x) + sqrt(1 + x),
    "f(x) = (x-1)(x+2)": lambda x: (x - 1) * (x + 2),
    "y = X^2": lambda x: x**2,
    "J(theta) = theta^2 + 2piθ": lambda t: t**2 + 2 * pi * t,
    "cost(price) = price^2": lambda p: p**2,
    "𝑥² ∗ 3": lambda x: 3 * x**2,
    "np.tanh(x) * math.pi": lambda x: tanh(x) * pi,
    r"\frac{1}{2} \cdot e^{-x} \left(x\right)": lambda x: exp(-x) * x / 2,
    "sigmoid(x) + relu(x - 0.5) + pow(x, 3)": lambda x: 1 / (1 + e**-x) + max(x - 0.5, 0) + x**3,
    "sin x cos y": lambda x, y: sin(x) * cos(y),
    "y + 2xy^2": lambda x, y: y + 2 * x * y**2,
    "f(y, x) = x - 2y": lambda y, x: x - 2 * y,
    "f(x, y) = x²": lambda x, y: x**2,
    "w1 + 2w_0^2 + w[1]w₀": lambda w0, w1: w1 + 2 * w0**2 + w1 * w0,
    "(w - 3)^2 + b": lambda b, w: (w - 3) ** 2 + b,
    "bowl": lambda x, y: x**2 + y**2,
    "Narrow valley": lambda x, y: 0.1 * x**2 + 2 * y**2,
    "saddle": lambda x, y: x**2 - y**2,
    "ROSENBROCK": lambda x, y: (1 - x) ** 2 + 100 * (y - x**2) ** 2,
    "himmelblau": lambda x, y: (x**2 + y - 11) ** 2 + (x + y**2 - 7) ** 2,
    "beale": lambda x, y: sum((c - x + x * y**k) ** 2 for k, c in enumerate((1.5, 2.25, 2.625), 1)),
    "rastrigin": lambda x, y: 20 + sum(v**2 - 10 * cos(2 * pi * v) for v in (x, y)),
    "plateau": lambda x, y: 1 - exp(-(x**2) - y**2),
}


def assert_derivatives_match(function, point, compute_loss):
    gradient, hessian = function.compute_gradient(point), function.compute_hessian(point)
    expected = compute_finite_differences(compute_loss, point)
    assert gradient == pytest.approx(expected, rel=1e-4, abs=1e-5)
    expected = compute_finite_differences(function.compute_gradient, point)
    assert hessian == pytest.approx(expected, rel=1e-4, abs=1e-5)


@pytest.mark.parametrize("text", MEANINGS)
def test_formula_and_its_derivatives_have_the_usual_meaning(text):
    function, meaning = load_function(text), MEANINGS[text]
    for point in np.array([[0.3, 0.8], [0.7, -1.4]])[:, : function.dimension]:
        assert function.compute_loss(point) == pytest.approx(meaning(*point), rel=1e-13)
        assert_derivatives_match(function, point, lambda point: meaning(*point))


def generate_formula(rng, depth):
    if depth == 0:
        return rng.choice(["x", "y", "x", "y", "2", "0.3", "-1.5", "e", "(1/3)"])
    left, right = (generate_formula(rng, rng.randrange(depth)) for _operand in range(2))
    name = rng.choice(list(FUNCTIONS))
    call = f"{name}({', '.join([left, right][: FUNCTIONS[name].operand_count])})"
    infix = f"({left}){rng.choice('+-*/^')}({right})"
    return rng.choice([call, infix, infix, f"-({left})", f"({left})^{rng.randint(-2, 3)}"])


def test_random_formulas_agree_with_differences_their_text_and_their_code():
    rng, checked_count = random.Random(0), 0
    for _trial in range(250):
        try:
            function = load_function("f(x, y) = " + generate_formula(rng, 5))
        except FormulaError as error:
            assert error.fault is Fault.NOT_FINITE
            continue
        point = np.array([rng.uniform(0.1, 0.9), rng.uniform(0.1, 0.9)])
        values = np.r_[function.compute_loss(point), function.compute_hessian(point).ravel()]
        if not np.abs(values).max() < 1e3:
            continue
        checked_count += 1
        assert_derivatives_match(function, point, function.compute_loss)
        pairs = zip(function.formula.gradient, function.compute_gradient(point), strict=True)
        for derivative, expected in pairs:
            retyped = load_function("f(x, y) = " + format_text(derivative))
            assert retyped.compute_loss(point) == pytest.approx(expected, rel=1e-9, abs=1e-12)
            code = format_code(derivative, {"x": "x", "y": "y"})
            assert eval(code, {"np": np, "x": point[0], "y": point[1]}) == expected
    assert checked_count > 150


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("0.1x^3 + x/2", "0.3*x^2 + 0.5"),
        ("x ln x", "ln(x) + 1"),
        ("sqrt(x)", "1/(2*sqrt(x))"),
        ("x/(1 + x^2)", "(1 - x^2)/(1 + x^2)^2"),
        ("-10cos(2pi x)", "20*π*sin(2*π*x)"),
        ("|x|", "sign(x)"),
        ("(x^2 + y - 11)^2 + (x + y^2 - 7)^2", "4*x*(x^2 + y - 11) + 2*(x + y^2 - 7)"),
    ],
)
def test_derivative_reads_as_by_hand(text, expected):
    assert format_text(parse_formula(text).gradient[0]) == expected


@pytest.mark.parametrize(
    ("text", "fault", "begin", "excerpt"),
    [
        (" ", Fault.EMPTY, 0, ""),
        ("x^2 +", Fault.MISSING_OPERAND, 5, ""),
        ("x^^2", Fault.MISSING_OPERAND, 2, "^"),
        ("x 2", Fault.MISSING_OPERATOR, 2, "2"),
        ("2(x + (1)", Fault.UNCLOSED_BRACKET, 1, "("),
        ("|x + 1", Fault.UNCLOSED_BRACKET, 0, "|"),
        ("x + 1)", Fault.UNEXPECTED_TOKEN, 5, ")"),
        ("x^2 = 4", Fault.UNEXPECTED_TOKEN, 4, "="),
        ("1 + sinn(x)", Fault.UNKNOWN_NAME, 4, "sinn"),
        ("cost(x)", Fault.UNKNOWN_NAME, 0, "cost"),
        ("g(x) + 1", Fault.UNKNOWN_NAME, 0, "g"),
        ("x² # 1", Fault.UNKNOWN_CHARACTER, 3, "#"),
        ("1,000x", Fault.AMBIGUOUS_NUMBER, 0, "1,000"),
        ("max(x)", Fault.ARGUMENT_COUNT, 0, "max"),
        ("x + 9^9^9^9", Fault.NOT_FINITE, 6, "9^9^9"),
        ("x/(1 - 1)", Fault.NOT_FINITE, 0, "x/(1 - 1)"),
        ("x + ln(-1)", Fault.NOT_FINITE, 4, "ln(-1)"),
        ("1e999999999x", Fault.NOT_FINITE, 0, "1e999999999"),
        ("2 + 2", Fault.NO_VARIABLE, 0, "2 + 2"),
        ("x + y + z", Fault.TOO_MANY_VARIABLES, 8, "z"),
        ("f(x) = x + y", Fault.UNDECLARED_VARIABLE, 11, "y"),
        ("__import__('os')", Fault.UNKNOWN_NAME, 0, "__import__"),
        ("x.real", Fault.UNKNOWN_CHARACTER, 1, "."),
        ("lambda: x", Fault.UNKNOWN_NAME, 0, "lambda"),
        pytest.param("x+" * 10**5 + "x", Fault.TOO_LONG, 500, "x", id="long"),
        pytest.param("(" * 200 + "x" + ")" * 200, Fault.TOO_COMPLEX, 80, "(", id="nested"),
        pytest.param("x^" * 30 + "x", Fault.TOO_COMPLEX, 0, "x^" * 30 + "x", id="tower"),
    ],
)
def test_error_points_at_the_fault(text, fault, begin, excerpt):
    with pytest.raises(FormulaError) as caught:
        load_function(text)
    assert (caught.value.fault, caught.value.begin, caught.value.excerpt) == (fault, begin, excerpt)


@pytest.mark.parametrize(("text", "expected"), [("sqr(x)", "sqrt"), ("rosenbrok", "rosenbrock")])
def test_misspelled_name_gets_a_suggestion(text, expected):
    with pytest.raises(FormulaError) as caught:
        load_function(text)
    assert caught.value.suggestion == expected


def test_random_text_is_a_function_or_a_formula_error():
    pieces = [
        *"xy2e.,;+-*/^()[]{}|=√²⁻ˣ½₁_ \\π\0\ud800",
        "sin",
        "max",
        "frac",
        "1e308",
        "f(x)=",
        "0",
    ]
    rng, valid_count = random.Random(1), 0
    for _trial in range(4000):
        try:
            function = load_function("".join(rng.choices(pieces, k=rng.randint(1, 7))))
        except FormulaError:
            continue
        valid_count += 1
        assert not np.isnan(function.compute_loss(function.initialize_parameters()))
    assert valid_count > 50


@pytest.mark.parametrize(
    "text", [*NAMED_FUNCTIONS, "x^2", "ln(-x)", "sqrt(x - 4) + y", "(x - 2)^2"]
)
def test_default_start_has_a_value_and_a_slope(text):
    function = load_function(text)
    start = function.initialize_parameters()
    assert np.isfinite(function.compute_loss(start))
    assert 0 < np.abs(function.compute_gradient(start)).max() < np.inf
