"""Exact linear arithmetic over the reals, as SMT-LIB text for z3."""

import ast
from collections.abc import Iterable, Sequence
from fractions import Fraction

from core.base.errors import Refusal
from core.exact.rationals import Rational
from core.exact.reader import to_fraction
from core.grading.question import Undecided
from core.networks.activations import LOW
from core.networks.circuit import Circuit
from linsep.codec import exact_integer, exact_text

SOLVER_SECONDS = 10.0
_RELATIONS = {
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "=",
    ast.NotEq: "distinct",
}
_ARITHMETIC = {ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/"}


def satisfy(
    names: Sequence[str], lines: Iterable[str], seconds: float, sort: str = "Real"
) -> list[Fraction] | None:
    """Values of the names that meet the assertions, or None if it is proved that none do."""
    import z3

    solver = z3.SimpleSolver()
    solver.set(timeout=max(1, round(1000 * seconds)))
    solver.from_string("".join([*(f"(declare-const {name} {sort})" for name in names), *lines]))
    if (outcome := solver.check()) == z3.unknown:
        raise Undecided(f"the solver did not finish within {seconds:g} s")
    if outcome == z3.unsat:
        return None
    model, constant = solver.model(), getattr(z3, sort)
    texts = (model.eval(constant(name), model_completion=True).as_string() for name in names)
    return [Fraction(*map(exact_integer, text.split("/"))) for text in texts]


def literal(number: Rational) -> str:
    size = f"(/ {exact_text(abs(number.numerator))}.0 {exact_text(number.denominator)}.0)"
    return f"(- {size})" if number < 0 else size


def fires(net: str, on_zero: str) -> str:
    return f"({'>=' if on_zero == 'fires' else '>'} {net} 0)"


def define(circuit: Circuit, prefix: str) -> tuple[list[str], list[str]]:
    """The definitions of a network's units over x1, x2, …, and the names of its outputs."""
    first, lines = len(circuit.inputs), []
    names = [f"x{n + 1}" if n < first else f"{prefix}{n}" for n in range(len(circuit.names))]
    for node, unit in circuit.feed_forward():
        links = zip(unit.weights, unit.sources, strict=True)
        terms = " ".join(f"(* {literal(weight)} {names[source]})" for weight, source in links)
        value = net = f"(+ 0.0 {literal(unit.offset)} {terms})"
        if unit.activation in LOW:
            low = literal(LOW[unit.activation])
            value = f"(ite {fires(net, circuit.conventions.on_zero)} 1.0 {low})"
        elif unit.activation == "relu":
            value = f"(ite (> {net} 0) {net} 0.0)"
        lines.append(f"(define-fun {names[node]} () Real {value})")
    return lines, [names[node] for node in circuit.outputs]


def condition(text: str, inputs: Sequence[str], field: str) -> str:
    """From text such as `x1 < x2 <= 2*x3 and not x1 == 0`. It is parsed, never run."""
    source = " ".join(text.replace("−", "-").replace("≤", "<=").replace("≥", ">=").split())

    def truth(node: ast.expr) -> str:
        match node:
            case ast.BoolOp(op, values):
                return f"({type(op).__name__.lower()} {' '.join(map(truth, values))})"
            case ast.UnaryOp(ast.Not(), operand):
                return f"(not {truth(operand)})"
            case ast.Compare(left, ops, others):
                sides = [term(side) for side in (left, *others)]
                pairs = zip(ops, sides, sides[1:], strict=False)
                return f"(and {' '.join(f'({_RELATIONS[type(o)]} {a} {b})' for o, a, b in pairs)})"
        raise ValueError

    def term(node: ast.expr) -> str:
        match node:
            case ast.Name(name) if name in inputs:
                return name
            case ast.Constant():
                return literal(to_fraction(ast.get_source_segment(source, node)))
            case ast.UnaryOp(ast.USub(), operand):
                return f"(- {term(operand)})"
            case ast.BinOp(left, op, right):
                a, b, sign = term(left), term(right), _ARITHMETIC[type(op)]
                is_divisor = isinstance(right, ast.Constant) and right.value != 0
                if {"*": "x" not in a or "x" not in b, "/": is_divisor}.get(sign, True):
                    return f"({sign} {a} {b})"
        raise ValueError

    try:
        return truth(ast.parse(source, mode="eval").body)
    except (SyntaxError, ValueError, KeyError, RecursionError):
        message = f"should compare linear sums of x1 to {inputs[-1]}, joined by and, or and not"
        raise Refusal(f"{message}, as in `x1 < x2 or 2*x1 >= 1`", field) from None
