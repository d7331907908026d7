"""Hyperplane arrangements: bounds, counts and lists of their regions."""
