"""What a search allocates. Estimates read this, so it imports no Numba."""


def block_rows(k: int, columns: int) -> int:
    """How many queries are searched together."""
    return max(1, min(512, 2**18 // k, 2**21 // max(columns, 1)))


def block_bytes(k: int, columns: int) -> int:
    """One block's neighbours, sketches and tile of bounds."""
    return block_rows(k, columns) * (64 * k + 8 * columns + 2048)


def index_bytes(rows: int, columns: int) -> int:
    """The larger of the two indexes: a copy of the rows, their order, and a tree's boxes."""
    return (rows + 32) * (4 * columns + 16 + 2 * min(columns, 20))
