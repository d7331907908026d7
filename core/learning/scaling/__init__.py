"""The compiled loops that measure and scale a table."""
