"""Data sets: built in, given inline, or read from files. Nothing here imports Numba."""
