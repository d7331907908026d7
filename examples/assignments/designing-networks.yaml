title: Designing networks
conventions: {bias: added}
questions:
  - id: ascending
    type: network
    points: 3
    prompt: Choose step units that fire exactly when four real inputs strictly increase.
    shape: [4, 3, 1]
    fires_when: x1 < x2 < x3 < x4
    solution:
      - {weights: [[1, -1, 0, 0], [0, 1, -1, 0], [0, 0, 1, -1]], biases: [0, 0, 0]}
      - {weights: [-1, -1, -1], biases: [0.5]}

  - id: adder
    type: recurrent
    points: 3
    prompt: >-
      Two binary numbers arrive a bit of each at a time, lowest first. At every step, output
      that bit of their sum. The hidden units start at 0, and all units fire only above zero.
    shape: [2, 3, 1]
    conventions: {on_zero: silent}
    machine:
      start: clear
      states:
        clear:
          00: {next: clear, output: 0}
          01: {next: clear, output: 1}
          10: {next: clear, output: 1}
          11: {next: carry, output: 0}
        carry:
          00: {next: clear, output: 1}
          01: {next: carry, output: 0}
          10: {next: carry, output: 0}
          11: {next: carry, output: 1}
    solution:
      - weights: [[1, 1], [1, 1], [1, 1]]
        recurrent: [[0, 1, 0], [0, 1, 0], [0, 1, 0]]
        biases: [-0.5, -1.5, -2.5]
      - {weights: [1, -1, 1], biases: [-0.5]}

  - id: recall
    type: recurrent
    points: 2
    prompt: This Hopfield network stores one pattern. Update a unit at a time until it settles.
    conventions: {activation: sign, on_zero: keeps}
    network:
      layers:
        - recurrent:
            - [0, -0.2, 0.2, -0.2, -0.2]
            - [-0.2, 0, -0.2, 0.2, 0.2]
            - [0.2, -0.2, 0, -0.2, -0.2]
            - [-0.2, 0.2, -0.2, 0, 0.2]
            - [-0.2, 0.2, -0.2, 0.2, 0]
    start: [1, 1, 1, 1, -1]
