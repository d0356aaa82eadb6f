"""The Markdown of lesson format 2: emphasis, lists and formulas. All other syntax is text."""

from collections.abc import Callable, Sequence
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.dollarmath import dollarmath_plugin

from descentlab.data.lessons.formulas import Formula

_FORMULA_TYPES = ("math_inline", "math_inline_double", "math_block")


def list_formulas(markdown: str) -> list[Formula]:
    formulas: list[Formula] = []

    def collect_formula(formula: Formula) -> str:
        formulas.append(formula)
        return ""

    render_html(markdown, collect_formula)
    return formulas


def render_html(markdown: str, render_formula: Callable[[Formula], str]) -> str:
    """Return `markdown` as escaped HTML, with the HTML of `render_formula` for each formula."""
    html: str = _create_parser().render(markdown, {"render_formula": render_formula})
    return html.strip()


@cache
def _create_parser() -> MarkdownIt:
    # The "zero" preset has no rule for HTML, entities, links or images.
    parser = MarkdownIt("zero").enable(["emphasis", "list", "escape", "newline"])
    parser.use(dollarmath_plugin, allow_labels=False, allow_digits=False, double_inline=True)
    for token_type in _FORMULA_TYPES:
        parser.add_render_rule(token_type, _render_formula_token)
    return parser


def _render_formula_token(
    _renderer: object,
    tokens: Sequence[Token],
    index: int,
    _options: object,
    environment: dict[str, Callable[[Formula], str]],
) -> str:
    token = tokens[index]
    return environment["render_formula"](Formula(token.content, token.type != "math_inline"))
