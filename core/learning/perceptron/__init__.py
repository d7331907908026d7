"""The compiled loops of the `perceptron` model."""
