"""Compiled loops over truth tables."""
