"""One module for each kind of job. Their plots lie beside them, in modules ending in `_plots`."""
