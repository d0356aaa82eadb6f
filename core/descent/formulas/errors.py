"""The faults of a typed formula."""

from dataclasses import dataclass
from enum import StrEnum

from descentlab.core.errors import DescentLabError

MAX_LENGTH = 500  # In characters.
MAX_DEPTH = 80  # Of nested operations. Each term of a sum adds a level.
MAX_VARIABLES = 2


class Fault(StrEnum):
    EMPTY = "the formula is empty"
    TOO_LONG = f"the formula exceeds {MAX_LENGTH} characters"
    TOO_COMPLEX = "the formula or its derivatives exceed the size limit"
    UNKNOWN_CHARACTER = "unknown character"
    UNKNOWN_NAME = "unknown name"
    AMBIGUOUS_NUMBER = "a comma could be a decimal or a thousands separator"
    MISSING_OPERAND = "expected an operand"
    MISSING_OPERATOR = "expected an operator"
    UNCLOSED_BRACKET = "unclosed bracket"
    UNEXPECTED_TOKEN = "unexpected token"
    ARGUMENT_COUNT = "wrong number of arguments"
    NOT_FINITE = "a constant is not a finite number"
    NO_VARIABLE = "the formula has no variable"
    TOO_MANY_VARIABLES = f"the formula has more than {MAX_VARIABLES} variables"
    UNDECLARED_VARIABLE = "a variable is not among the declared arguments"


@dataclass(eq=False)
class FormulaError(DescentLabError):
    """`formula[begin:end]` is at fault. The range is empty where something is missing."""

    template = "invalid formula at index {begin}: {fault}"
    fault: Fault
    formula: str
    begin: int = 0
    end: int = 0
    suggestion: str = ""  # A known name that resembles an unknown one.

    @property
    def excerpt(self) -> str:
        return self.formula[self.begin : self.end]
