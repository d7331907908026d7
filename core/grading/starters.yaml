# A question of each type, for an instructor to start from. Each lacks only its `id` and `type`.
unit:
  title: find weights for a function
  yaml: |
    points: 2
    prompt: Find weights $w_1, w_2$ and a threshold $\theta$ with which one unit computes AND.
    truth_table: "0001"
separable:
  title: prove whether one unit can do it
  yaml: |
    points: 2
    prompt: Can one unit compute this function? Prove it.
    truth_table: {draw: function, inputs: 3, separable: false}
    proof: true
trace:
  title: run the perceptron rule by hand
  yaml: |
    points: 3
    prompt: Make one pass of the perceptron rule, and give the weights after each step.
    dataset: {draw: points, rows: 4}
    conventions: {max_passes: 1}
network:
  title: design a network
  yaml: |
    points: 3
    prompt: Give weights with which this network computes XOR.
    truth_table: "0110"
    shape: [2, 2, 1]
recurrent:
  title: follow a Hopfield network
  yaml: |
    prompt: Update one unit at a time until the network settles.
    network:
      layers:
        - recurrent: [[0, 1, -1], [1, 0, -1], [-1, -1, 0]]
    start: [1, 1, 1]
    conventions: {activation: sign, on_zero: keeps}
backprop:
  title: take a step of gradient descent
  yaml: |
    points: 3
    prompt: Take one step of gradient descent, and give the new weights.
    network:
      layers:
        - {weights: [[0.1, 0.4], [-0.2, 0.3]], biases: [0, 0]}
        - {weights: [[0.5, -0.6]], biases: [0.1]}
    examples: [{inputs: [1, 1], targets: [1]}]
    rate: 0.5
margin:
  title: find the widest margin
  yaml: |
    points: 3
    prompt: Find the separator with the widest margin.
    dataset: {draw: points, rows: 6}
knn:
  title: classify by nearest neighbours
  yaml: |
    prompt: Classify each query by its nearest neighbours.
    dataset: {rows: [[0, 0], [1, 0], [0, 1], [3, 3], [4, 2], [3, 1]], labels: [a, a, a, b, b, b]}
    k: 3
    queries: [[1, 1], [3, 2]]
tree:
  title: build a decision tree
  yaml: |
    points: 3
    prompt: Build the decision tree for these examples.
    dataset: restaurant
model:
  title: train a model, graded on hidden rows
  yaml: |
    points: 3
    prompt: Train a perceptron that says whether most of seven bits are 1.
    test: majority-7
    max_hidden_layers: 0
    bands: [{accuracy: 0.8, credit: 0.5}, {accuracy: 0.98, credit: 1}]
number:
  title: a number, a vector or a matrix
  yaml: |
    values: {a: {draw: number, low: 1, high: 9}, b: {draw: number, low: 1, high: 9}}
    prompt: What is $\|w\|$ for $w = ({{a}}, {{b}})$?
    value: sqrt({{a}}^2 + {{b}}^2)
    tolerance: 0.01
count:
  title: a whole number, perhaps from a job
  yaml: |
    prompt: Into how many regions can 5 lines cut the plane?
    of: {kind: regions.bound, params: {hyperplanes: 5, dimension: 2, central: false}}
set:
  title: a set of numbers, points or words
  yaml: |
    prompt: On which Boolean inputs $(x_1, x_2)$ is $2x_1 - x_2 \ge 1$?
    members: points
    value: [[1, 0], [1, 1]]
choice:
  title: choose among options
  yaml: |
    prompt: Which of these can one unit compute?
    options: [AND, XOR, NAND]
    value: [AND, NAND]
