"""Irrational numbers, exactly: sums of square roots, or polynomials in one root of a polynomial.

A number is a rational combination of products of `Root`s. These are either square roots of primes
or one root of an irreducible polynomial. Either way the products are linearly independent, so a
number has one form. Arithmetic gives a `Fraction` whenever the result is rational.
"""

import functools
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from itertools import product
from typing import Any, NamedTuple

from core.exact.rationals import Rational

MAX_DEGREE = 64
MAX_RADICAND = 10**24
"""It has to be factorised."""


class Root(NamedTuple):
    polynomial: tuple[int, ...]
    """Monic and irreducible, from the constant term up."""
    place: int
    """Among its real roots, from the least."""

    @property
    def degree(self) -> int:
        return len(self.polynomial) - 1

    @property
    def is_square_root(self) -> bool:
        return self.polynomial[1:] == (0, 1) and _flint().fmpz(-self.polynomial[0]).is_prime()


Monomial = tuple[tuple[Root, int], ...]
"""Roots in order, each with an exponent from 1 to below its degree."""


@functools.total_ordering
@dataclass(frozen=True)
class Algebraic:
    """Never rational, and so never zero."""

    terms: frozenset[tuple[Monomial, Fraction]]

    def __add__(self, other: "Real") -> "Real":
        return _sum([*self.terms, *_terms(other)])

    def __mul__(self, other: "Real") -> "Real":
        if isinstance(other, Algebraic):
            field_degree(self.roots | other.roots)
        return _sum(
            (monomial, left * right * size)
            for (one, left), (another, right) in product(self.terms, _terms(other))
            for monomial, size in _times(one, another)
        )

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> "Real":
        return self * -1

    def __sub__(self, other: "Real") -> "Real":
        return self + -other

    def __rsub__(self, other: "Real") -> "Real":
        return -self + other

    def __truediv__(self, other: "Real") -> "Real":
        return self * (Fraction(1) / other)

    def __rtruediv__(self, other: "Real") -> "Real":
        """By solving self · x = 1 for the coefficients of x."""
        flint, roots = _flint(), sorted(self.roots)
        field_degree(roots)
        exponents = product(*(range(root.degree) for root in roots))
        basis = [_monomial(dict(zip(roots, each, strict=True))) for each in exponents]
        images = [dict(_terms(self.numerator * _sum([(each, Fraction(1))]))) for each in basis]
        matrix = flint.fmpz_mat([[int(image.get(each, 0)) for image in images] for each in basis])
        solution = matrix.solve(flint.fmpz_mat([[int(not each)] for each in basis])).entries()
        sizes = [Fraction(int(size.p), int(size.q)) for size in solution]
        return _sum(zip(basis, sizes, strict=True)) * self.denominator * other

    def __lt__(self, other: "Real") -> bool:
        difference = self - other
        return (difference._enclosure() if isinstance(difference, Algebraic) else difference) < 0

    def __abs__(self) -> "Real":
        return -self if self < 0 else self

    def __float__(self) -> float:
        return float(self._enclosure())

    def __mod__(self, prime: int) -> int:
        """Of one with whole coefficients, at a prime that `has_roots` accepts."""
        return int(self._at(lambda root: _root_modulo(root.polynomial, prime)) % prime)

    @functools.cached_property
    def roots(self) -> frozenset[Root]:
        return frozenset(root for monomial, _ in self.terms for root, _ in monomial)

    @property
    def denominator(self) -> int:
        return math.lcm(*(size.denominator for _, size in self.terms))

    @property
    def numerator(self) -> "Algebraic":
        common = self.denominator
        return Algebraic(frozenset((monomial, size * common) for monomial, size in self.terms))

    @functools.cached_property
    def height(self) -> int:
        """A bound on its size, whichever complex roots stand in for its own."""
        unsigned = Algebraic(frozenset((monomial, abs(size)) for monomial, size in self.terms))
        return math.ceil(Fraction(unsigned._at(lambda root: _largest_root(root.polynomial))))

    def bit_length(self) -> int:
        return self.height.bit_length()

    def _at(self, value: Any) -> Any:
        return sum(
            size * math.prod(value(root) ** exponent for root, exponent in monomial)
            for monomial, size in self.terms
        )

    def _enclosure(self) -> Any:
        """A ball around it, with 53 right bits. Since it is not zero, the search ends."""
        flint, precision = _flint(), 64
        while True:
            with flint.ctx.workprec(precision := 2 * precision):
                ball: Any = sum(
                    flint.fmpq(size.numerator, size.denominator)
                    * math.prod(_real_roots(r.polynomial)[r.place] ** e for r, e in monomial)
                    for monomial, size in self.terms
                )
                if ball.rel_accuracy_bits() > 53:
                    return ball


Real = int | Fraction | Algebraic


def square_root(number: Real) -> Real:
    """Raises ValueError with the cause."""
    if isinstance(number, Algebraic):
        raise ValueError("it takes the square root of an irrational number; name a `root` instead")
    if number < 0:
        raise ValueError("it takes the square root of a negative number")
    whole = number.numerator * number.denominator
    if math.isqrt(whole) ** 2 == whole:
        return Fraction(math.isqrt(whole), number.denominator)
    if whole > MAX_RADICAND:
        raise ValueError("a square root may be of at most 24 digits")
    factors = [(int(prime), times) for prime, times in _flint().fmpz(whole).factor()]
    inside = {Root((-prime, 0, 1), 1): times % 2 for prime, times in factors}
    outside = math.prod(prime ** (times // 2) for prime, times in factors)
    return _sum([(_monomial(inside), Fraction(outside, number.denominator))])


def real_root(coefficients: Sequence[int], near: Rational | None = None) -> Real:
    """Of the polynomial with these coefficients, highest first: the nearest, or else the greatest.

    Raises ValueError with the cause.
    """
    factors = [factor for factor, _ in _flint().fmpz_poly(list(coefficients[::-1])).factor()[1]]
    found = [_roots_of([int(size) for size in factor.coeffs()]) for factor in factors]
    if not (roots := [root for some in found for root in some]):
        raise ValueError("the polynomial has no real root")
    if near is not None:
        return min(roots, key=lambda root: float(abs(root - near)))
    if sum(map(bool, found)) > 1:
        raise ValueError("the polynomial has several factors; give `near` to say which root")
    return roots[-1]


def field_degree(roots: Iterable[Root]) -> int:
    """Of the field that they make. Raises ValueError if that is more than linsep handles."""
    roots = set(roots)
    if len(roots) > 1 and not all(root.is_square_root for root in roots):
        raise ValueError("it mixes square roots with a named `root`; write them in terms of that")
    if (degree := math.prod(root.degree for root in roots)) > MAX_DEGREE:
        raise ValueError(f"square roots may involve at most {MAX_DEGREE.bit_length() - 1} primes")
    return degree


def has_roots(roots: Iterable[Root], prime: int) -> bool:
    return all(_root_modulo(root.polynomial, prime) is not None for root in roots)


def _roots_of(factor: Sequence[int]) -> list[Real]:
    """An irreducible polynomial's real roots. Times its leading coefficient, they are monic's."""
    *lower, leading = factor
    if len(lower) == 1:
        return [Fraction(-lower[0], leading)]
    if len(lower) == 2 and 0 < (square := lower[1] ** 2 - 4 * leading * lower[0]) <= MAX_RADICAND:
        return [
            (square_root(square) * sign - lower[1]) * Fraction(1, 2 * leading) for sign in (-1, 1)
        ]
    monic = (*(size * leading ** (len(lower) - 1 - k) for k, size in enumerate(lower)), 1)
    places = range(len(_real_roots(monic)))
    return [_sum([(((Root(monic, place), 1),), Fraction(1, leading))]) for place in places]


def _terms(number: Real) -> Iterable[tuple[Monomial, Fraction]]:
    return number.terms if isinstance(number, Algebraic) else [((), Fraction(number))]


def _sum(terms: Iterable[tuple[Monomial, Fraction]]) -> Real:
    sizes: dict[Monomial, Fraction] = defaultdict(Fraction)
    for monomial, size in terms:
        sizes[monomial] += size
    if any(monomial and size for monomial, size in sizes.items()):
        return Algebraic(frozenset(term for term in sizes.items() if term[1]))
    return sizes[()]


def _monomial(exponents: Mapping[Root, int]) -> Monomial:
    return tuple(sorted(power for power in exponents.items() if power[1]))


@functools.lru_cache(1 << 13)
def _times(one: Monomial, other: Monomial) -> list[tuple[Monomial, int]]:
    """Each root's power is reduced by its polynomial."""
    left, right, polynomial = dict(one), dict(other), _flint().fmpz_poly
    terms: list[tuple[dict[Root, int], int]] = [({}, 1)]
    for root in left | right:
        power = polynomial([0, 1]) ** (left.get(root, 0) + right.get(root, 0))
        reduced = (power % polynomial(list(root.polynomial))).coeffs()
        terms = [
            (exponents | {root: exponent}, size * int(factor))
            for exponents, size in terms
            for exponent, factor in enumerate(reduced)
            if factor
        ]
    return [(_monomial(exponents), size) for exponents, size in terms]


def _real_roots(polynomial: tuple[int, ...]) -> list[Any]:
    """As balls, from the least."""
    roots = _flint().fmpz_poly(list(polynomial)).complex_roots()
    return sorted(root.real for root, _ in roots if root.imag == 0)


@functools.lru_cache(256)
def _largest_root(polynomial: tuple[int, ...]) -> Fraction:
    roots = _flint().fmpz_poly(list(polynomial)).complex_roots()
    return Fraction(max(int((64 * abs(root)).upper().ceil().fmpz()) for root, _ in roots), 64)


@functools.lru_cache(1 << 12)
def _root_modulo(polynomial: tuple[int, ...], prime: int) -> int | None:
    roots = _flint().nmod_poly([size % prime for size in polynomial], prime).roots()
    return min((int(root) for root, _ in roots), default=None)


def _flint() -> Any:
    """Loaded late, since most input is rational."""
    import flint

    return flint
