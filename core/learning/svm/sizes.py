"""What the solver allocates. Estimates read this, so it imports no Numba."""

TILE_VALUES = 2**17
"""The size of one block of kernel values."""
QUERY_ROWS = 512
WORKING_ROWS = 1024
"""The most rows that are optimised together."""
FEW_ROWS = 320
"""So many are solved whole, in one round."""
KEPT_BLOCKS = 32
"""Classes with so few rows whose own kernel matrix is kept."""
LEAST_CACHED_ROWS = 32
SHIFTED_COPIES = 4
LITTLE_WORK = 200_000_000
"""Products, below which threads take longer to start than they save."""


def with_shifted(rows: int) -> int:
    """The most rows in a second fit, on support vectors and their shifted copies."""
    return rows + min(SHIFTED_COPIES * rows, 10_000)


def standing_bytes(rows: int, columns: int, classes: int) -> int:
    """The lifted rows, the support vectors and their coefficients, if every row is one;
    and the kernel matrices of small classes."""
    blocks = 8 * FEW_ROWS * min(rows, min(classes, KEPT_BLOCKS) * FEW_ROWS)
    return rows * (12 * columns + 32 * classes + 32) + blocks + 2000 * classes**2 + 2**22


def solver_bytes(rows: int, columns: int) -> int:
    """One solver's vectors and blocks, without its cache of kernel rows."""
    working = min(rows, WORKING_ROWS) + 8
    return 128 * rows + 16 * working * (working + columns) + 32 * min(TILE_VALUES, rows * rows)


def query_rows(columns: int, classes: int) -> int:
    """How many rows are classified together."""
    return max(1, min(QUERY_ROWS, 2**20 // (columns + classes * classes)))


def query_bytes(columns: int, classes: int) -> int:
    return 32 * (query_rows(columns, classes) * (columns + classes * classes) + TILE_VALUES)
