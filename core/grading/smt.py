"""Exact linear arithmetic over the reals, as SMT-LIB text for z3."""

from collections.abc import Iterable, Sequence
from fractions import Fraction

from core.base.errors import Refusal
from core.exact.firing import comparison_of
from core.exact.linear import CONSTANT, Condition, Junction, read_condition
from core.exact.rationals import Rational
from core.grading.question import Undecided
from core.networks.circuit import LOW, Circuit
from linsep.codec import exact_integer, exact_text

SOLVER_SECONDS = 10.0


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


def weighted_sum(sizes: Sequence[Rational], names: Sequence[str]) -> str:
    terms = (f"(* {literal(size)} {name})" for size, name in zip(sizes, names, strict=True) if size)
    return f"(+ 0 0 {' '.join(terms)})"


def fires(net: str, on_zero: str) -> str:
    return f"({comparison_of(on_zero)} {net} 0)"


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
    """From text such as `x1 < x2 <= 2x3 and not x1 = 0`."""

    def formula(part: Condition) -> str:
        if isinstance(part, Junction):
            return f"({part.operator} {' '.join(map(formula, part.operands))})"
        if unknown := part.form.keys() - {CONSTANT, *inputs}:
            raise ValueError(f"{min(unknown)[:40]!r} is not an input")
        sizes = {name: size for name, size in part.form.items() if isinstance(size, int | Fraction)}
        if sizes != part.form:
            raise ValueError("a coefficient is irrational")
        terms = " ".join(f"(* {literal(size)} {name or 1})" for name, size in sizes.items())
        return f"({part.sign.replace('!=', 'distinct')} (+ 0 {terms}) 0)"

    try:
        return formula(read_condition(text, inputs))
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, ValueError) else "it nests too deeply"
        message = f"should compare linear sums of x1 to {inputs[-1]}, joined by and, or and not"
        raise Refusal(f"{message}: {cause}", field) from None
