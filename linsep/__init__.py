"""Exact threshold logic, region counting and neural networks, as a job service."""

__version__ = "0.1.0.dev0"
