"""Linear equations and conditions as people type them. They are parsed, and never run.

An equation is `3(x - y)/4 = 0.1`, and a condition is `x1 < x2 <= 2x3 and not x1 = 0`.
"""

import functools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from core.exact.reader import to_fraction

MAX_BITS = 1 << 17
"""Of a coefficient: about 40,000 digits."""


_GRAMMAR = r"""
equation: sum _EQUALS sum -> subtract
?condition: conjunction | conjunction ("or" conjunction)+ -> either
?conjunction: negation | negation ("and" negation)+ -> both
?negation: "not" negation -> opposite | "(" condition ")" | sum (relation sum)+ -> chain
relation: INEQUALITY | _EQUALS
?sum: product | sum "+" product -> add | sum _MINUS product -> subtract
?product: signed
    | product _TIMES signed -> multiply
    | product symbol -> multiply
    | product "/" signed -> divide
?signed: symbol | NUMBER -> number | "+" signed | _MINUS signed -> negate
?symbol: NAME -> variable | "(" sum ")"
_EQUALS: /==?/
INEQUALITY: /[<>]=?|!=|[≤≥≠]/
_MINUS: /[-−–]/
_TIMES: /[*·×⋅]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
NAME: /[^\W\d_²³¹⁰-⁹¼-¾⅐-⅞][^\W²³¹⁰-⁹¼-¾⅐-⅞]*/
%ignore /\s+/
"""
CONSTANT = ""
Linear = dict[str, Fraction]
"""Coefficients by variable, and the constant term."""
_RELATIONS = {"≤": "<=", "≥": ">=", "≠": "!="}


class Relation(NamedTuple):
    """`form` compared with zero."""

    sign: str
    form: Linear


class Junction(NamedTuple):
    operator: Literal["and", "or", "not"]
    operands: Sequence["Condition"]


Condition = Relation | Junction


def read_equation(text: str) -> Linear:
    """The left side less the right. Raises ValueError with the cause."""
    return dict(_parse(text, "equation", "a linear equation such as x + 2y = 1/2"))


def read_condition(text: str) -> Condition:
    """Raises ValueError with the cause."""
    condition: Condition = _parse(text, "condition", "a condition such as x1 < x2 or 2x1 >= 1")
    return condition


def in_natural_order(names: Iterable[str]) -> list[str]:
    """Alphabetically whatever the case, with x2 before x10."""

    def key(name: str) -> tuple[str, str]:
        plain = unicodedata.normalize("NFKC", name).casefold()
        return re.sub(r"\d+", lambda digits: digits[0].zfill(20), plain), name

    return sorted(names, key=key)


@v_args(inline=True)
class _Evaluate(Transformer[Token, Any]):
    """Runs as the parser reduces, so deep nesting builds no tree and no recursion."""

    def number(self, text: str) -> Linear:
        return {CONSTANT: to_fraction(str(text))}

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
            if factor.keys() == {CONSTANT}:
                return _scaled(value, factor[CONSTANT])
        raise ValueError("it multiplies variables together, so it is not linear")

    def divide(self, left: Linear, right: Linear) -> Linear:
        if right.keys() != {CONSTANT}:
            raise ValueError("it divides by a variable, so it is not linear")
        if not right[CONSTANT]:
            raise ValueError("it divides by zero")
        return _scaled(left, 1 / right[CONSTANT])

    def relation(self, sign: str = "=") -> str:
        return _RELATIONS.get(sign, str(sign))

    def chain(self, *parts: Any) -> Condition:
        links = zip(parts[:-1:2], parts[1::2], parts[2::2], strict=True)
        return self.both(*(Relation(sign, self.subtract(dict(a), b)) for a, sign, b in links))

    def both(self, *operands: Condition) -> Condition:
        return Junction("and", operands)

    def either(self, *operands: Condition) -> Condition:
        return Junction("or", operands)

    def opposite(self, operand: Condition) -> Condition:
        return Junction("not", [operand])


def _parse(text: str, start: str, example: str) -> Any:
    try:
        return _parser(start).parse(text)
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream or 0 :]
        ends_early = getattr(error, "token", None) == ""
        place = "it ends too early" if ends_early else f"it cannot be read from {rest[:20]!r} on"
        raise ValueError(f"{place}; write {example}") from None


@functools.cache
def _parser(start: str) -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=start, transformer=_Evaluate())


def _scaled(value: Linear, factor: Fraction) -> Linear:
    return {name: _bounded(coefficient * factor) for name, coefficient in value.items()}


def _bounded(number: Fraction) -> Fraction:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_BITS:
        raise ValueError("a coefficient has about 40,000 digits or more; round it")
    return number
