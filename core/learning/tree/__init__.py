"""The textbook's decision-tree learner."""
