"""Exact nearest neighbours by Euclidean distance.

Every index returns the same rows: distances are summed in float64 over the float32 inputs, and of
rows equally far the earlier is nearer. An index only rules out rows that are provably farther.
"""
