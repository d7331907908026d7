"""The compiled part of the neighbour search."""
