"""Typesetting of a lesson's LaTeX formulas, which are untrusted input."""

import re
import threading
from dataclasses import dataclass
from functools import lru_cache
from xml.etree import ElementTree

from descentlab.core.errors import DescentLabError

MAX_LENGTH = 300
MAX_COST = 1500  # See `_compute_tree_cost`.
UNITS_PER_EM = 100
_MAX_WIDTH_EM, _MAX_HEIGHT_EM = 40, 10
# Allowed besides the symbols. None defines a macro, or takes a length, a color or a URL.
_COMMANDS = frozenset(
    """frac dfrac tfrac sqrt left right text operatorname mathrm mathbf mathit mathbb mathcal
    boldsymbol hat bar tilde vec dot overline quad qquad lt gt to dots ldots cdots top
    exp ln log max min lim sin cos tanh det , ; : ! { } | % $ _""".split()  # noqa: SIM905
) | {" "}
# What TOML makes of \beta, \frac, \theta, \nabla or \rho between double quotes.
_TOML_ESCAPE_PATTERN = re.compile(r"[\x00-\x09\x0b-\x1f]|\n(?:abla|eq?|u|ho|ight(?:arrow)?)\b")
_FONT_LOCK = threading.Lock()  # ziamath's font has one read position, and workers load lessons.


@dataclass(eq=False)
class FormulaError(DescentLabError):
    template = "cannot typeset the formula {source!r}: {reason} {command}"
    source: str
    reason: str  # `app.messages.lessons` has a sentence for each.
    command: str = ""


@dataclass(frozen=True)
class Formula:
    source: str
    is_display: bool = False  # On a line of its own.


@dataclass(frozen=True)
class TypesetFormula:
    """Lengths are in `UNITS_PER_EM`."""

    svg: str
    width: float
    ascent: float
    descent: float


def estimate_cost(formula: Formula) -> int:
    """Return the relative time to typeset `formula`, or raise `FormulaError`."""
    return _compute_tree_cost(ElementTree.fromstring(_convert_to_mathml(formula)))


@lru_cache(maxsize=256)
def typeset_formula(formula: Formula) -> TypesetFormula:
    """Return `formula` as black outlines, or raise `FormulaError`."""
    from ziamath.config import config
    from ziamath.zmath import Math

    mathml = _convert_to_mathml(formula)
    try:
        with _FONT_LOCK:
            config.svg2 = False  # QtSvg reads only SVG 1.
            svg = Math(mathml, UNITS_PER_EM, margin=UNITS_PER_EM / 20).svgxml()
    except Exception as error:  # ziamath has no error type for malformed input.
        raise FormulaError(formula.source, "syntax") from error
    _left, top, width, height = map(float, svg.attrib["viewBox"].split())
    if not (0 < width <= _MAX_WIDTH_EM * UNITS_PER_EM and height <= _MAX_HEIGHT_EM * UNITS_PER_EM):
        raise FormulaError(formula.source, "size")
    return TypesetFormula(ElementTree.tostring(svg, "unicode"), width, -top, height + top)


def _convert_to_mathml(formula: Formula) -> str:
    from ziamath.tex import tex2mml

    source = formula.source
    _check_source(source)
    # The converter does not escape XML, so these would otherwise be read as markup.
    latex = source.replace("<", r"\lt ").replace(">", r"\gt ").replace("\n", " ")
    # ziamath spaces a sign like a subtraction, unless it begins a group.
    latex = re.sub(r"([,=]) *([-+]\d+(?:\.\d+)?)(?![\d.^_])", r"\1{\2}", latex)
    try:
        mathml = tex2mml(latex, inline=not formula.is_display)
        tree = ElementTree.fromstring(mathml)
    except Exception as error:  # latex2mathml's error types share no base class.
        raise FormulaError(source, "syntax") from error
    if "\\" in "".join(tree.itertext()):  # A command that was not converted.
        raise FormulaError(source, "syntax")
    if _compute_tree_cost(tree) > MAX_COST:
        raise FormulaError(source, "size")
    return mathml


def _check_source(source: str) -> None:
    from latex2mathml.symbols_parser import convert_symbol

    if len(source) > MAX_LENGTH:
        raise FormulaError(source, "size")
    if _TOML_ESCAPE_PATTERN.search(source):
        raise FormulaError(source, "escape")
    depth = 0
    for token in re.findall(r"\\[a-zA-Z]+|\\.|[{}%&#]", source, re.DOTALL):
        depth += (token == "{") - (token == "}")
        if depth < 0:
            break
        is_symbol = token[1:].isalpha() and convert_symbol(token) is not None
        if not (token in ("{", "}") or token[1:] in _COMMANDS or is_symbol):
            raise FormulaError(source, "command", token)
    if depth:
        raise FormulaError(source, "syntax")


def _compute_tree_cost(element: ElementTree.Element) -> int:
    """ziamath lays out each row twice, so its time is exponential in the nesting depth."""
    factor = 2 if element.tag.endswith(("mrow", "msqrt")) else 1
    return 1 + factor * sum(map(_compute_tree_cost, element))
