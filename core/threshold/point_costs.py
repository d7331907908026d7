"""What deciding a data set costs. The constants are fits to measured times."""

from collections.abc import Sequence
from decimal import Decimal

from core.exact.rationals import Rational

MAX_SOLVE_SECONDS = 7
"""One exact linear solve cannot be interrupted, so it has to end well within a worker's lease."""
_SECONDS_PER_PASSED_CELL = 1.5e-9


def row_bits(point: Sequence[Rational | Decimal]) -> int:
    """A bound on the size of the point's coordinates over a common denominator."""
    tops, bottoms = zip(*[value.as_integer_ratio() for value in point], strict=True)
    return max(map(int.bit_length, tops)) + sum(map(int.bit_length, set(bottoms)))


def solve_seconds(unknowns: int, bits: int) -> float:
    """One exact least-squares solve."""
    return float(6e-7 * unknowns**2.6 * (bits / 64) ** 1.4)


def most_proposal_steps(rows: int, width: int) -> int:
    """SciPy's `nnls` cannot be interrupted either. Each of its steps passes over the matrix."""
    affordable = int(MAX_SOLVE_SECONDS / (_SECONDS_PER_PASSED_CELL * rows * width))
    return max(1, min(10 * rows, affordable))


def core_seconds(rows: int, features: int, bits: int) -> float:
    unknowns = min(rows, features + 2)
    per_cell = 3e-6 + 1e-7 * (bits / 64) ** 1.4
    solving = min(solve_seconds(unknowns, bits), MAX_SOLVE_SECONDS)
    # Doubles cannot tell long numbers apart, and then each unknown takes a few exact solves.
    return float(rows * (features + 3) * per_cell + solving * (3 * unknowns if bits > 53 else 1))


def megabytes(rows: int, features: int, bits: int) -> float:
    """The points are held as fractions, as integers, centred, and signed."""
    return rows * (features + 3) * (250 + bits) / 2**20
