ascending:
  layers:
    - {weights: [[0, 0, 2, -2], [0, 1, -1, 0], [1/3, -1/3, 0, 0]], biases: [0, 0, 0]}
    - {weights: [-1, -2, -3], bias: 0}
adder:
  layers:
    - weights: [[1, 1], [1, 1], [1, 1]]
      recurrent: [[1, 0, 0], [1, 0, 0], [1, 0, 0]]
      biases: [-1, 0, -2]
    - {weights: [-1, 1, 1], bias: 0}
recall:
  - [1, -1, 1, 1, -1]
  - [1, -1, 1, -1, -1]
