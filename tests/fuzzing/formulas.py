"""Formulas from the grammar, some with damaged characters or extreme nesting."""

from fuzzing.training import train_briefly

from descentlab.core.descent.formulas.notation import list_definitions
from descentlab.data.experiments.descent_edits import replace_source
from descentlab.data.experiments.descent_state import DescentState
from descentlab.data.experiments.function_source import FunctionSource

_ATOMS = [*"xyxyxy0129eπ", "0.5", "1e308", "1e-320", "1e999", "9" * 60, "1e-99999999", "x²", "w₁"]
_TEMPLATES = [
    *("{}+{}", "{}-{}", "{}*{}", "({})({})", "({})/({})", "({})^({})", "{}^{}", "-{}", "|{}|"),
    *(f"{name}({{}})" for name in ("sin", "cos", "tan", "exp", "ln", "sqrt", "abs", "tanh")),
    *("max({},{})", "min({},{})", "√{}", r"\frac{{{}}}{{{}}}", "({})^2", "({})^-1", "({})^99999"),
]
_FRAGMENTS = [*"xz2e.,;+-*/^()[]{}|=√²⁻ˣ½₁_ \\π\0\n\ud800٣", "f(x)=", "f(x,y)=", "sin", "log"]


def _generate_expression(rng, depth):
    if depth == 0 or rng.random() < 0.15:
        return rng.choice(_ATOMS)
    operands = (_generate_expression(rng, depth - 1) for _index in range(2))
    return rng.choice(_TEMPLATES).format(*operands)


def generate_formula(rng):
    text = _generate_expression(rng, rng.randint(1, 5))
    if rng.random() < 0.15:
        template, operand = rng.choice(_TEMPLATES), rng.choice(_ATOMS)
        for _level in range(rng.choice([5, 20, 40, 79, 200])):
            text = template.format(text, operand)
    for _change in range(rng.choice([0, 0, 0, 1, 3])):
        index = rng.randint(0, len(text))
        text = text[:index] + rng.choice(_FRAGMENTS) + text[index + rng.randint(0, 1) :]
    return text


def check_formula(rng, _directory):
    source = FunctionSource(generate_formula(rng))
    assert list_definitions(source.load_function().formula)
    train_briefly(replace_source(DescentState(), source))
