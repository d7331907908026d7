"""The compiled part of the dual solver."""
