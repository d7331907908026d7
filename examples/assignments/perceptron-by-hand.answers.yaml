one-pass:
  steps:
    - {score: -1, weights: [-1, 0, 0]}
    - {score: -1, weights: [-1, 0, 0]}
    - {score: 14, weights: [0, 3, 2]}
    - {score: 17, weights: [0, 3, 2]}
    - {score: 12, weights: [0, 3, 2]}
  final: [-1, 1, -1]
to-the-end: {final: [-24, 10, 1], updates: 339}
not: [[-1, 0], [0, -1], [-1, -1]]
small-rate:
  - (0, 0.1, 0.1, −0.2)
  - (0, 0.1, 0.1, −0.2)
  - (−0.1, 0, 0.1, −0.2)
  - (0, −0.1, 0.05, −0.25)
and: {final: [0.3, 1/5, 0.1], updates: 11}
xor: {converged: No}
