"""Whitney numbers of an arrangement that has symmetries, from its flats up to symmetry.

A *flat* is an intersection of hyperplanes, and the k-th Whitney number is the sum of |μ| over the
flats of rank k. Call |μ| a flat's *mass*. The whole space has mass 1. By Weisner's theorem, a flat
that lies in a hyperplanes passes the share c / (a + c) of its mass to each of its *covers*: the
flats of the next rank, which lie in c more.

Flats that a symmetry maps to each other have the same future, so their masses are added and one of
them is kept. Merging fewer than is possible only costs time. So floats and hashes may choose what
to try, as long as each symmetry and each merge is proved.
"""
