"""One module for each kind of job, and beside it one for its plots, ending in `_plots`."""
