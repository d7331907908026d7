"""Exact numbers: reading them, computing with them safely, and deciding whether a unit fires."""
