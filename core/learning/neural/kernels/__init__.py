"""Compiled forward and backward passes. `layout` describes their memory and loads no Numba."""
