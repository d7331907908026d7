"""One module for each model type. It ends in `LEARNER = TheClass`, and imports no Numba."""
