"""The named test functions, and the objective of a name or of a typed formula."""

import difflib
from dataclasses import dataclass, replace
from functools import lru_cache

from descentlab.core.descent.formulas.errors import Fault, FormulaError
from descentlab.core.descent.formulas.formula import parse_formula
from descentlab.core.descent.objectives.formula_function import Box, FormulaFunction
from descentlab.core.i18n import N_


@dataclass(frozen=True)
class NamedFunction:
    title: str
    formula: str
    start: tuple[float, float]
    box: Box
    learning_rate: float | None = None  # None where the constant Hessian determines it.


NAMED_FUNCTIONS = {
    "bowl": NamedFunction(N_("Bowl"), "x^2 + y^2", (-4, 3), ((-4, -3), (4, 3))),
    "valley": NamedFunction(N_("Narrow valley"), "0.1x^2 + 2y^2", (-5, -2), ((-5, -2), (2, 2))),
    "saddle": NamedFunction(N_("Saddle"), "x^2 - y^2", (2, 0), ((-2, -1.5), (2, 1.5))),
    "rosenbrock": NamedFunction(
        "Rosenbrock", "(1 - x)^2 + 100(y - x^2)^2", (-1.2, 1), ((-1.4, -0.2), (1.4, 1.6)), 0.001
    ),
    "himmelblau": NamedFunction(
        "Himmelblau", "(x^2 + y - 11)^2 + (x + y^2 - 7)^2", (0, 0), ((-4, -3.2), (4, 3.2)), 0.01
    ),
    "beale": NamedFunction(
        "Beale",
        "(1.5 - x + x y)^2 + (2.25 - x + x y^2)^2 + (2.625 - x + x y^3)^2",
        (1, 1),
        ((-3, -1.6), (3.2, 1.6)),
        0.02,
    ),
    "rastrigin": NamedFunction(
        "Rastrigin",
        "20 + x^2 - 10cos(2πx) + y^2 - 10cos(2πy)",
        (2.45, 1.4),
        ((-2.5, -1.6), (2.5, 1.6)),
        0.001,
    ),
    "plateau": NamedFunction(
        N_("Plateau"), "1 - exp(-(x^2 + y^2))", (-3, 1.5), ((-3, -1.8), (3, 1.8)), 0.2
    ),
}


def find_function_key(text: str) -> str | None:
    """Return the key of the function that `text` names by key or title, in any letter case."""
    name = " ".join(text.lower().replace("_", " ").replace("-", " ").split())
    named = NAMED_FUNCTIONS.items()
    is_name = text.strip()[:1].isalpha()
    return next((key for key, each in named if is_name and name in (key, each.title.lower())), None)


def get_formula_text(text: str) -> str:
    """Return the formula of the function that `text` names, or else `text`."""
    return NAMED_FUNCTIONS[key].formula if (key := find_function_key(text)) else text


@lru_cache(maxsize=32)
def load_function(text: str) -> FormulaFunction:
    """Return the named function or the formula `text`. Raise `FormulaError` if it is neither."""
    if key := find_function_key(text):
        named = NAMED_FUNCTIONS[key]
        formula = parse_formula(named.formula)
        return FormulaFunction.from_formula(formula, named.start, named.box, named.learning_rate)
    try:
        return FormulaFunction.from_formula(parse_formula(text))
    except FormulaError as error:
        similar = difflib.get_close_matches(text.strip().lower(), NAMED_FUNCTIONS, 1, 0.7)
        if similar and error.fault is Fault.UNKNOWN_NAME:
            raise replace(error, suggestion=similar[0]) from None
        raise
