"""SQL is the truth: the models, every query, and the job state machine."""
