"""A package for each family of models, and what they share: encoding, splits, scores and curves.

Each family's `learner.py` loads no Numba, since the API reads it for settings and estimates.
"""
