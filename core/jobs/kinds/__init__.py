"""One module for each kind of job. The catalogue finds them here."""
