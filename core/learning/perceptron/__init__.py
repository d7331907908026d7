"""The perceptron: a fast learner in floats, and the exact rule with its step-by-step trace."""
