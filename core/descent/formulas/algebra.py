"""Sums, products and powers that collect like terms, so that a derivative reads as by hand."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from fractions import Fraction
from functools import partial, reduce

from descentlab.core.descent.formulas.expression import Expression, create_number, create_operation

ZERO, ONE = create_number(0), create_number(1)


def multiply(*factors: Expression | Fraction | int) -> Expression:
    return _join_factors(*_split_factors((each, 1) for each in factors))


def divide(numerator: Expression | int, denominator: Expression) -> Expression:
    return _join_factors(*_split_factors([(numerator, 1), (denominator, -1)]))


def raise_to_power(base: Expression, exponent: Expression | int) -> Expression:
    exponent = create_number(exponent) if isinstance(exponent, int) else exponent
    if exponent is ZERO or exponent is ONE:
        return base if exponent is ONE else ONE
    return create_operation("^", base, exponent)


def add(*terms: Expression) -> Expression:
    coefficients: defaultdict[Expression, Fraction] = defaultdict(Fraction)
    stack = [(term, 1) for term in reversed(terms)]
    while stack:
        term, sign = stack.pop()
        if term.kind in ("+", "-"):
            left, right = term.operands
            stack += [(right, sign if term.kind == "+" else -sign), (left, sign)]
        else:
            coefficient, exponents = _split_factors([(term, 1)])
            coefficients[_join_factors(Fraction(1), exponents)] += sign * coefficient
    total = ZERO
    for term, coefficient in coefficients.items():
        if total is ZERO:
            total = multiply(coefficient, term)
        elif coefficient:
            kind = "+" if coefficient > 0 else "-"
            total = create_operation(kind, total, multiply(abs(coefficient), term))
    return total


def subtract(left: Expression, right: Expression) -> Expression:
    return add(create_operation("-", left, right))


def _split_factors(
    factors: Iterable[tuple[Expression | Fraction | int, int]],
) -> tuple[Fraction, Counter[Expression]]:
    """Return the coefficient, and each base's integer exponent. A factor has exponent 1 or −1."""
    coefficient, stack = Fraction(1), list(factors)[::-1]
    exponents: Counter[Expression] = Counter()
    while stack:
        factor, sign = stack.pop()
        if not isinstance(factor, Expression):
            coefficient *= Fraction(factor) ** sign
        elif factor.kind == "number" and (factor.number or sign > 0):
            stack.append((factor.number, sign))
        elif factor.kind == "negate":
            stack += [(-1, 1), (factor.operands[0], sign)]
        elif factor.kind in ("*", "/"):
            left, right = factor.operands
            stack += [(right, sign if factor.kind == "*" else -sign), (left, sign)]
        elif factor.kind == "^" and _is_integer(exponent := factor.operands[1]):
            exponents[factor.operands[0]] += sign * int(exponent.number)
        else:
            exponents[factor] += sign
    return coefficient, exponents


def _is_integer(expression: Expression) -> bool:
    return expression.kind == "number" and expression.number.is_integer()


def _join_factors(coefficient: Fraction, exponents: Counter[Expression]) -> Expression:
    if not coefficient:
        return ZERO
    # Constants come first and variables next, as in 2πx·sin(x).
    bases = sorted(exponents, key=lambda base: (base.value is None, bool(base.operands), base.name))
    above = [raise_to_power(base, exponents[base]) for base in bases if exponents[base] > 0]
    below = [raise_to_power(base, -exponents[base]) for base in bases if exponents[base] < 0]
    is_reciprocal = below and abs(coefficient.numerator) == 1
    is_ratio = (
        is_reciprocal or 10**6 % coefficient.denominator
    ) and 1 < coefficient.denominator < 1000
    if is_ratio and (above or below):  # 1/(2√x) and x/3, but 0.5x.
        below.insert(0, create_number(coefficient.denominator))
        coefficient *= coefficient.denominator
    if coefficient == -1 and above:
        above[0] = create_operation("negate", above[0])
    elif coefficient != 1 or not above:
        above.insert(0, create_number(coefficient))
    product = partial(reduce, partial(create_operation, "*"))
    return create_operation("/", product(above), product(below)) if below else product(above)
