title: Trees and gradients
questions:
  - id: gain
    type: number
    prompt: How many bits does each of A1, A2 and A3 gain on the rows of the next question?
    value: [0.1710, 0.4200, 0.0200]
    tolerance: 0.005

  - id: tree
    type: tree
    points: 3
    prompt: Grow a tree, always splitting on an attribute of the greatest gain.
    dataset:
      features: [A1, A2, A3]
      rows: [[1, 0, 0], [1, 0, 1], [0, 1, 0], [1, 1, 1], [1, 1, 0]]
      labels: [0, 0, 0, 1, 1]

  - id: one-step
    type: backprop
    points: 3
    prompt: These sigmoid units have no biases. Give the output, then each weight after one step.
    network:
      inputs: [M, S, G]
      units: [{name: A}, {name: B}, {name: C}]
      links:
        - {from: M, to: A, weight: 1}
        - {from: M, to: B, weight: -2}
        - {from: S, to: B, weight: 5}
        - {from: G, to: C, weight: 3}
        - {from: A, to: C, weight: -2}
        - {from: B, to: C, weight: 1}
    examples: [{inputs: [1, 0, 1], targets: [0]}]
    ask: [outputs, weights]

  - id: momentum
    type: backprop
    points: 3
    prompt: Take a step for each of the two examples, with momentum. Give all five weights.
    conventions: {bias: added}
    network:
      inputs: [a, b]
      layers:
        - {names: [c], weights: [[0.1, 0.1]], biases: [0.1]}
        - {names: [d], weights: [[0.1]], biases: [0.1]}
    examples: [{inputs: [1, 0], targets: [1]}, {inputs: [0, 1], targets: [0]}]
    rate: 0.3
    momentum: 0.9
    tolerance: 0.00001
