"""What a search allocates. Estimates read this, so it imports no Numba."""


def block_rows(k: int, columns: int) -> int:
    """How many queries are searched together."""
    return max(1, min(512, 2**18 // k, 2**21 // max(columns, 1)))


def tile_rows(columns: int) -> int:
    """How many training rows they are compared with at a time: a multiple of 32."""
    return 32 * max(1, min(16, 2**16 // max(columns, 1)))


def block_bytes(k: int, columns: int) -> int:
    """One block's neighbours and sketches, and a tile's sketches and bounds."""
    queries, tile = block_rows(k, columns), tile_rows(columns)
    return 64 * queries * k + 8 * (queries + tile) * (columns + 2) + 4 * queries * tile


def least_bytes(rows: int, k: int, columns: int) -> int:
    return 9 * rows + 2 * block_bytes(k, columns)
