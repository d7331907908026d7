# The perceptron rule learns AND. docs/trace.md lists the other conventions.
kind: perceptron.trace
params:
  dataset:
    rows: [[0, 0], [0, 1], [1, 0], [1, 1]]
    labels: [0, 0, 0, 1]
  start: {weights: [0, 0], bias: 0}
  rate: 0.1
  bias: subtracted  # or added, or none
  on_zero: fires  # or silent, or mistake
