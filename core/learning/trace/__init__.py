"""The perceptron rule, replayed in exact fractions under the conventions of any course."""
