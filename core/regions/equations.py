"""Linear equations as people type them: `x + 2y = 1/2`, `w1 + w2 = θ`, `3(x - y)/4 = 0.1`."""

import functools
import re
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from core.base.errors import Refusal
from core.exact.reader import to_fraction
from core.regions.arrangement import MAX_ROW_BITS, Arrangement, refuse_if_too_many

_GRAMMAR = r"""
start: sum _EQUALS sum -> subtract
?sum: product | sum "+" product -> add | sum _MINUS product -> subtract
?product: signed
    | product _TIMES signed -> multiply
    | product symbol -> multiply
    | product "/" signed -> divide
?signed: symbol | NUMBER -> number | "+" signed | _MINUS signed -> negate
?symbol: NAME -> variable | "(" sum ")"
_EQUALS: /==?/
_MINUS: /[-−–]/
_TIMES: /[*·×⋅]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
NAME: /[^\W\d_²³¹⁰-⁹¼-¾⅐-⅞][^\W²³¹⁰-⁹¼-¾⅐-⅞]*/
%ignore /\s+/
"""
_CONSTANT = ""
Linear = dict[str, Fraction]
"""Coefficients by variable, and the constant term."""


@v_args(inline=True)
class _Evaluate(Transformer[Token, Linear]):
    """Runs as the parser reduces, so deep nesting builds no tree and no recursion."""

    def number(self, text: str) -> Linear:
        return {_CONSTANT: to_fraction(str(text))}

    def variable(self, name: str) -> Linear:
        return {str(name): Fraction(1)}

    def add(self, left: Linear, right: Linear) -> Linear:
        for name, coefficient in right.items():
            left[name] = _bounded(left.get(name, 0) + coefficient)
        return left

    def negate(self, value: Linear) -> Linear:
        return _scaled(value, Fraction(-1))

    def subtract(self, left: Linear, right: Linear) -> Linear:
        return self.add(left, self.negate(right))

    def multiply(self, left: Linear, right: Linear) -> Linear:
        for factor, value in ((left, right), (right, left)):
            if factor.keys() == {_CONSTANT}:
                return _scaled(value, factor[_CONSTANT])
        raise ValueError("it multiplies variables together, so it is not linear")

    def divide(self, left: Linear, right: Linear) -> Linear:
        if right.keys() != {_CONSTANT}:
            raise ValueError("it divides by a variable, so it is not linear")
        if not right[_CONSTANT]:
            raise ValueError("it divides by zero")
        return _scaled(left, 1 / right[_CONSTANT])


def read(equations: Sequence[str], variables: Sequence[str] | None = None) -> Arrangement:
    """Without `variables`, those that occur are taken in alphabetical order, x2 before x10."""
    forms = [_parse(text, f"equations[{index}]") for index, text in enumerate(equations)]
    if variables is None:
        variables = sorted({name for form in forms for name in form} - {_CONSTANT}, key=_natural)
    if len(known := {*variables, _CONSTANT}) <= len(variables):
        raise Refusal("a name appears twice; give each once", "variables")
    refuse_if_too_many(len(forms) * len(known), "equations")
    for index, form in enumerate(forms):
        if unknown := form.keys() - known:
            message = f"{min(unknown)[:40]!r} is not among `variables`; add it there"
            raise Refusal(message, f"equations[{index}]")
    rows = [[*(form.get(name, 0) for name in variables), -form.get(_CONSTANT, 0)] for form in forms]
    return Arrangement.of(rows, len(variables), "equations", list(variables))


def _parse(text: str, field: str) -> Linear:
    try:
        form: Any = _parser().parse(text)
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream or 0 :]
        ends_early = getattr(error, "token", None) == ""
        place = "it ends too early" if ends_early else f"it cannot be read from {rest[:20]!r} on"
        raise Refusal(f"{place}; write a linear equation such as x + 2y = 1/2", field) from None
    except ValueError as error:
        raise Refusal(str(error), field) from None
    return dict(form)


@functools.cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, parser="lalr", transformer=_Evaluate())


def _scaled(value: Linear, factor: Fraction) -> Linear:
    return {name: _bounded(coefficient * factor) for name, coefficient in value.items()}


def _bounded(number: Fraction) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_ROW_BITS:
        raise ValueError("a coefficient has about 40,000 digits or more; round it")
    return number


def _natural(name: str) -> tuple[str, int, str]:
    stem = re.sub(r"[0-9₀-₉]+$", "", name)
    return stem, len(name), name
