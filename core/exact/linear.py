"""Linear equations and conditions as people type them. They are parsed, and never run.

An equation is `3(x - y)/4 = sqrt(2)`, and a condition is `x1 < x2 <= 2x3 and not x1 = 0`.
"""

import functools
import re
import unicodedata
from collections.abc import Collection, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from lark import Lark, Token, Transformer, UnexpectedInput, v_args

from core.exact.algebraic import Algebraic, Real, square_root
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
    | product factor -> multiply
    | product "/" signed -> divide
?signed: factor | number | number _POWER signed -> power | "+" signed | _MINUS signed -> negate
?factor: symbol | symbol _POWER signed -> power
?symbol: NAME -> variable | KNOWN -> known | "(" sum ")" | _SQRT (symbol | number) -> square_root
number: NUMBER
%declare KNOWN
_SQRT: "√"
_POWER.2: /\^|\*\*/
_EQUALS: /==?/
INEQUALITY: /[<>]=?|!=|[≤≥≠]/
_MINUS: /[-−–]/
_TIMES: /[*·×⋅]/
NUMBER: /([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?/
NAME: /[^\W\d_²³¹⁰-⁹¼-¾⅐-⅞][^\W²³¹⁰-⁹¼-¾⅐-⅞]*/
%ignore /\s+/
"""
CONSTANT = ""
Linear = dict[str, Real]
"""Coefficients by variable, and the constant term."""
FUNCTIONS = re.compile(
    r"(sqrt|cbrt|root|(a|arc)?(sin|cos|tan|cot|sec|csc)h?|exp|ln|lg|log|abs)_?\d*|pi|π",
    re.IGNORECASE,
)
"""With π. In no expression does one of these become a variable, unless it is declared as one."""
_CONSTANTS = re.compile(r"phi|tau|inf|infinity|nan|[φϕτℯ]|sqrt\d\w*", re.IGNORECASE)
_MAX_POWER = 1000
_ONE = Fraction(1)
_RELATIONS = {"≤": "<=", "≥": ">=", "≠": "!="}


class Relation(NamedTuple):
    """`form` compared with zero."""

    sign: str
    form: Linear


class Junction(NamedTuple):
    operator: Literal["and", "or", "not"]
    operands: Sequence["Condition"]


Condition = Relation | Junction


def read_equation(
    text: str, variables: Collection[str] = (), known: Mapping[str, Real] = {}
) -> Linear:
    """The left side less the right. Raises ValueError with the cause.

    `variables` are surely such, whatever their names suggest. `known` names stand for numbers.
    """
    example = "a linear equation such as x + 2y = 1/2"
    return dict(_parse(text, "equation", example, variables, known))


def read_real(text: str, known: Mapping[str, Real] = {}) -> Real:
    """A number such as `(1 + √5)/2` or `2^0.5`. Raises ValueError with the cause."""
    form: Linear = _parse(text, "sum", "it as 2, 0.5, 1/3 or (1 + sqrt(5))/2", (), known)
    if form.keys() != {CONSTANT}:
        raise ValueError(f"{text[:40]!r} is not a number; write it as 2, 0.5, 1/3 or sqrt(2)")
    return form[CONSTANT]


def read_condition(text: str, variables: Collection[str] = ()) -> Condition:
    """Raises ValueError with the cause."""
    example = "a condition such as x1 < x2 or 2x1 >= 1"
    condition: Condition = _parse(text, "condition", example, variables, {})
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

    def known(self, name: Token) -> Linear:
        return {CONSTANT: name.value}

    def square_root(self, value: Linear) -> Linear:
        return {CONSTANT: square_root(_constant(value, "takes the square root of a variable"))}

    def power(self, base: Linear, exponent: Linear) -> Linear:
        number, times = (_constant(each, "has a variable in a power") for each in (base, exponent))
        if (
            isinstance(times, Algebraic)
            or times.denominator > 2
            or abs(Fraction(times)) > _MAX_POWER
        ):
            raise ValueError(f"an exponent should be whole or a half, and within ±{_MAX_POWER}")
        factor = number if times.denominator == 1 else square_root(number)
        value: Real = _ONE
        for bit in f"{abs(times.numerator):b}":
            value = _bounded(value * value * (factor if bit == "1" else 1))
        return self.divide({CONSTANT: _ONE}, {CONSTANT: value}) if times < 0 else {CONSTANT: value}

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
        if not (divisor := _constant(right, "divides by a variable")):
            raise ValueError("it divides by zero")
        return _scaled(left, _ONE / divisor)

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


def _parse(
    text: str, start: str, example: str, variables: Collection[str], known: Mapping[str, Real]
) -> Any:
    parser: Any = _parser(start).parse_interactive(text)
    token = None
    try:
        for token in parser.iter_parse():
            if token.type != "NAME" or token in variables:
                continue
            if token in known:
                token.type, token.value = "KNOWN", known[token]
            elif token.casefold() == "sqrt":
                token.type = "_SQRT"
            elif _is_no_variable(token, text):
                raise ValueError(
                    f"{token[:40]!r} reads as a function or a constant, and only sqrt(…) and a "
                    "named `root` are known; if it is a variable, list it in `variables`"
                )
        return parser.feed_eof(token)
    except UnexpectedInput as error:
        rest = text[error.pos_in_stream or 0 :]
        ends_early = getattr(error, "token", None) == ""
        place = "it ends too early" if ends_early else f"it cannot be read from {rest[:20]!r} on"
        raise ValueError(f"{place}; write {example}") from None


def _is_no_variable(name: Token, text: str) -> bool:
    is_called = text.startswith("(", name.end_pos)
    return bool(is_called or FUNCTIONS.fullmatch(name) or _CONSTANTS.fullmatch(name))


def _constant(value: Linear, fault: str) -> Real:
    if value.keys() != {CONSTANT}:
        raise ValueError(f"it {fault}, so it is not linear")
    return value[CONSTANT]


@functools.cache
def _parser(start: str) -> Lark:
    return Lark(_GRAMMAR, parser="lalr", start=start, transformer=_Evaluate())


def _scaled(value: Linear, factor: Real) -> Linear:
    return {name: _bounded(coefficient * factor) for name, coefficient in value.items()}


def _bounded(number: Real) -> Real:
    if max(number.numerator.bit_length(), number.denominator.bit_length()) > MAX_BITS:
        raise ValueError("a coefficient has about 40,000 digits or more; round it")
    return number
