"""Boolean functions, separability and counts of threshold functions."""
