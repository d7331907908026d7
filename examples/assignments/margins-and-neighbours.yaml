title: Margins and neighbours
questions:
  - id: widest
    type: margin
    points: 3
    prompt: Find the line with the greatest margin, that margin, and the support vectors.
    dataset: &points
      rows: [[1, 1], [0, 1], [2, 2], [3, 2], [0, 0]]
      labels: ["-", "-", "+", "+", "-"]

  - id: origin
    type: separable
    prompt: Can a line through the origin separate these points? Prove it.
    dataset: {rows: [[1, 1], [2, 2], [3, 0]], labels: [-1, 1, 1]}
    through_origin: true
    proof: true

  - id: nearest
    type: knn
    points: 2
    prompt: Classify each point by its three nearest neighbours.
    dataset: *points
    k: 3
    queries: [[0.5, 0], [3, 3], [2, 0.9]]

  - id: gates
    type: choice
    prompt: Which of these can one unit compute?
    options: [AND, XOR, NAND, XNOR]
    value: [AND, NAND]

  - id: fires
    type: set
    prompt: On which Boolean inputs does $2x_1 - x_2 \ge 1$ hold?
    members: points
    value: [[1, 0], [1, 1]]

  - id: entropy
    type: number
    prompt: What is the entropy of a class that has three of five rows?
    value: 0.97095
    tolerance: 0.001
    unit: bits

  - id: hebb
    type: number
    prompt: Give the weights, with a zero diagonal, of a Hopfield network that stores (1, −1, 1).
    value: [[0, -1, 1], [-1, 0, -1], [1, -1, 0]]

  - id: xor
    type: network
    points: 2
    prompt: Compute XOR with as few hidden units as you like.
    truth_table: "0110"
    shape: [2, 3, 1]
    at_most: true
