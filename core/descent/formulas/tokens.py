"""Splits a formula, as people type or paste it, into tokens that keep their positions."""

import difflib
import re
import unicodedata
from collections.abc import Collection
from typing import Literal, NamedTuple

from descentlab.core.descent.formulas.errors import Fault, FormulaError
from descentlab.core.descent.formulas.expression import FUNCTIONS

BRACKETS = {"(": ")", "[": "]", "{": "}"}
TWO_ARGUMENT_FUNCTIONS = ("max", "min", "pow")
_FUNCTION_NAMES = {name: name for name in (*FUNCTIONS, "pow", "relu", "frac")} | {
    **{"asin": "arcsin", "acos": "arccos", "atan": "arctan", "log": "ln", "sgn": "sign"},
    **{"maximum": "max", "minimum": "min", "power": "pow", "fabs": "abs", "σ": "sigmoid"},
    **{"sen": "sin", "senh": "sinh", "arcsen": "arcsin", "tg": "tan", "arctg": "arctan"},
    **{"raiz": "sqrt", "raíz": "sqrt", "log₁₀": "log10", "log₂": "log2", "log_10": "log10"},
    **{"log_2": "log2", "máx": "max", "mín": "min"},
}
_GREEK_NAMES = {"pi": "π", "theta": "θ", "alpha": "α", "beta": "β", "phi": "φ", "omega": "ω"}
_COMMON_LETTERS = "xyzwuvtabeπθ"  # Only these are read as a product when they are run together.
_OPERATORS = {"**": "^", "cdot": "*", "times": "*", "ˆ": "^"} | {
    character: operator
    for operator, characters in {"-": "−–—‐‑", "*": "×·⋅∙∗•", "/": "÷∕⁄"}.items()
    for character in characters
}
_SUBSCRIPT = r"(?:[0-9]+(?![0-9.])|[₀-₉]+|_[0-9]+|_\{[0-9]+\}|\[[0-9]+\])"
_IGNORED = re.compile(
    r"\s+|\\left|\\right|\\[,;!]?|\$|(?:numpy|np|math|torch)\.|[\u200b\u2061\u2062]"
)
_NUMBER = re.compile(r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+−]?[0-9]+)?")
_COMMA_NUMBER = re.compile(r"[0-9]+,[0-9]+(?:e[-+−]?[0-9]+)?")
_LETTERS = r"[a-zà-öø-ÿα-ω]"
_NAME = re.compile(rf"{_LETTERS}+{_SUBSCRIPT}?")
_HEADER = re.compile(r"\s*\w+\s*(?:\((?P<arguments>[^()=]*)\))?\s*:?=(?!=)")


class Token(NamedTuple):
    kind: Literal["number", "symbol", "function", "operator", "end"]
    text: str
    begin: int
    end: int


def tokenize(formula: str) -> tuple[list[Token], list[Token]]:
    """Return the arguments that a header such as "f(x, y) =" declares, and the tokens after it."""
    text, arguments, begin = "".join(map(_normalize_character, formula)), [], 0
    if header := _HEADER.match(text):
        begin = header.end()
        if header["arguments"] is not None:
            arguments = _read_arguments(formula, text, *header.span("arguments"))
    declared = [token.text for token in arguments]
    return arguments, _Tokenizer(formula, text, declared).read_tokens(begin)


def _normalize_character(character: str) -> str:
    """Map capitals and mathematical italics to plain letters, keeping every position."""
    if unicodedata.decomposition(character).startswith(("<super>", "<sub>", "<fraction>")):
        return character
    plain = unicodedata.normalize("NFKC", character).lower()
    return plain if len(plain) == 1 else character


def _format_symbol(name: str) -> str:
    """Return `name` as it is displayed: theta_1 becomes θ₁."""
    letters = re.sub(_SUBSCRIPT + "$", "", name)
    digits = re.sub(r"\D", "", unicodedata.normalize("NFKC", name[len(letters) :]))
    return _GREEK_NAMES.get(letters, letters) + "".join(chr(ord("₀") + int(d)) for d in digits)


def _read_arguments(formula: str, text: str, begin: int, end: int) -> list[Token]:
    tokens: list[Token] = []
    for match in re.compile(r"[^,;\s\\]+").finditer(text, begin, end):
        name = _format_symbol(match[0])
        is_taken = name in ("e", "π", *_FUNCTION_NAMES, *(token.text for token in tokens))
        if is_taken or not _NAME.fullmatch(match[0]):
            raise FormulaError(Fault.UNEXPECTED_TOKEN, formula, *match.span())
        tokens.append(Token("symbol", name, *match.span()))
    return tokens


class _Tokenizer:
    def __init__(self, formula: str, text: str, declared: Collection[str]) -> None:
        self._formula, self._text = formula, text
        self._tokens: list[Token] = []
        self._takes_commas = [False]  # For each open bracket. Elsewhere a comma is a decimal one.
        stems = [re.sub(_SUBSCRIPT, "", name) for name in declared]
        self._names = sorted(
            {*_FUNCTION_NAMES, *_GREEK_NAMES, *_COMMON_LETTERS, "cdot", "times", *stems},
            key=len,
            reverse=True,
        )

    def read_tokens(self, position: int) -> list[Token]:
        while position < len(self._text):
            position = self._read_token(position)
        end = len(self._text.rstrip())
        return [*self._tokens, Token("end", "", end, end)]

    def _read_token(self, begin: int) -> int:
        """Append the tokens at `begin`, and return the position after them."""
        text, character = self._text, self._text[begin]
        if match := _IGNORED.match(text, begin):
            return match.end()
        if not self._takes_commas[-1] and (match := _COMMA_NUMBER.match(text, begin)):
            if re.fullmatch(r"[1-9][0-9]{0,2},000", match[0]):
                raise FormulaError(Fault.AMBIGUOUS_NUMBER, self._formula, *match.span())
        else:
            match = _NUMBER.match(text, begin)
        if match:
            number = match[0].replace(",", ".").replace("−", "-")
            self._tokens.append(Token("number", number, *match.span()))
            return match.end()
        if _NAME.match(text, begin):
            return self._read_word(begin)
        decomposition = unicodedata.decomposition(character)
        if decomposition.startswith("<super>"):
            return self._read_superscripts(begin)
        if decomposition.startswith("<fraction>"):
            self._append_group(unicodedata.normalize("NFKC", character), begin, begin + 1)
            return begin + 1
        end = begin + (2 if text.startswith("**", begin) else 1)
        operator = _OPERATORS.get(text[begin:end], character)
        if operator not in "+-*/^()[]{}|,;=√":
            word = re.compile(r"\w{2,}|.", re.DOTALL).match(text, begin)
            end = word.end() if word else end
            fault = Fault.UNKNOWN_CHARACTER if end == begin + 1 else Fault.UNKNOWN_NAME
            raise FormulaError(fault, self._formula, begin, end)
        if operator in BRACKETS:
            previous = self._tokens[-1].text if self._tokens else ""
            self._takes_commas.append(previous in TWO_ARGUMENT_FUNCTIONS)
        elif operator in BRACKETS.values() and len(self._takes_commas) > 1:
            self._takes_commas.pop()
        self._tokens.append(Token("operator", operator, begin, end))
        return end

    def _read_word(self, begin: int) -> int:
        """Split a run of letters, as in "xsiny", into names."""
        text, position = self._text, begin
        word = re.compile(f"{_LETTERS}+").match(text, begin)
        end = word.end() if word else begin
        is_call = text[end:].lstrip().startswith("(")
        is_lone_letter = end == begin + 1 and not (is_call and text[begin] in "fgh")
        while position < end:
            name = next((each for each in self._names if text.startswith(each, position)), "")
            if not (name := name or text[begin] * is_lone_letter):
                raise self._create_name_error(begin, end)
            stop = position + len(name)
            if name in _OPERATORS:
                token = Token("operator", _OPERATORS[name], position, stop)
            elif name in _FUNCTION_NAMES:
                token = Token("function", _FUNCTION_NAMES[name], position, stop)
            else:
                subscript = re.compile(_SUBSCRIPT).match(text, stop)
                stop = subscript.end() if subscript and name not in ("e", "pi", "π") else stop
                token = Token("symbol", _format_symbol(text[position:stop]), position, stop)
            # "cost(x)" and "logb(x)" are unknown functions, not products.
            follows_function = position > begin and self._tokens[-1].kind == "function"
            is_long = stop - begin > 2 and position > begin and token.kind == "symbol"
            if is_call and stop == end and (follows_function or is_long):
                raise self._create_name_error(begin, end)
            self._tokens.append(token)
            position = stop
        return position

    def _create_name_error(self, begin: int, end: int) -> FormulaError:
        similar = difflib.get_close_matches(self._text[begin:end], [*FUNCTIONS, "log"], 1, 0.65)
        return FormulaError(Fault.UNKNOWN_NAME, self._formula, begin, end, "".join(similar))

    def _read_superscripts(self, begin: int) -> int:
        end = begin
        while unicodedata.decomposition((self._text + " ")[end]).startswith("<super>"):
            end += 1
        self._tokens.append(Token("operator", "^", begin, end))
        self._append_group(unicodedata.normalize("NFKC", self._text[begin:end]), begin, end)
        return end

    def _append_group(self, text: str, begin: int, end: int) -> None:
        """Append the tokens of `text` in parentheses, all with the position `begin` to `end`."""
        try:
            tokens = _Tokenizer(text, f"({text})", self._names).read_tokens(0)[:-1]
        except FormulaError as error:
            raise FormulaError(Fault.UNKNOWN_CHARACTER, self._formula, begin, end) from error
        self._tokens += [token._replace(begin=begin, end=end) for token in tokens]
