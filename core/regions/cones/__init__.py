"""Counts the regions of an arrangement inside each face of a simplicial cone."""
