"""Learners, the data that they learn from, and learning curves."""
