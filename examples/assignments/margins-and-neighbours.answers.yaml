widest:
  separator: x1 + x2 = 3
  margin: 1/√2
  support_vectors: (1, 1), (2, 2)
origin:
  separable: no
  certificate: {positive: [[2, 2]], negative: [{row: [1, 1], multiplier: 2}]}
nearest: −, +, +
gates: A, C
fires: [(1, 1), (1, 0)]
entropy: 0.971 bits
hebb: [0 -1 1; -1 0 -1; 1 -1 0]
xor:
  - {weights: [[1, 1], [1, 1]], thresholds: [1, 2]}
  - {weights: [1, -1], threshold: 1}
