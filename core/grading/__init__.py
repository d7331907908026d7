"""Grades answers by the property that is asked for. Answers are data; no code is run."""
