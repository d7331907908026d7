title: The perceptron rule by hand
description: Write every vector with the bias first. Fractions and decimals are both fine.
questions:
  - id: one-pass
    type: trace
    points: 3
    prompt: >-
      Make one pass. For each point give its score and the weights from before its step,
      and then the weights at the end.
    dataset: &five-points
      rows: [[1, 1], [3, 2], [2, 4], [3, 4], [2, 3]]
      labels: [-1, 1, 1, 1, -1]
    start: &start {bias: -1, weights: [0, 0]}
    conventions: {bias: added, update: label, record: before, max_passes: 1}
    ask: [steps, final]
    columns: [score, weights]

  - id: to-the-end
    type: trace
    prompt: Let a program go on until a pass is clean. Where does it end, after how many updates?
    dataset: *five-points
    start: *start
    conventions: {bias: added, update: label}
    ask: [final, updates]

  - id: not
    type: trace
    points: 2
    prompt: Teach NOT to a unit that fires only above zero. List the weights after each mistake.
    dataset: {rows: [[0], [1]], labels: [1, 0]}
    conventions: {bias: subtracted, on_zero: silent, show: mistakes}

  - id: small-rate
    type: trace
    points: 2
    prompt: Make one pass with the update 0.1·y·x, and list the weights after each step.
    dataset:
      rows: [[1, 1, 0.5], [-1, 1, 0.5], [1, 0, 0], [-1, -0.5, -0.5]]
      labels: [1, -1, -1, 1]
    start: {bias: 0, weights: [0.1, 0.1, -0.2]}
    conventions: {bias: added, update: label, rate: 0.1, max_passes: 1}

  - id: and
    type: trace
    prompt: Learn AND from zero at rate 0.1. Beware of a program that rounds.
    dataset: and-2
    conventions: {rate: 0.1}
    ask: [final, updates]

  - id: xor
    type: trace
    prompt: On XOR, a pass soon leaves the weights as it found them. Has the rule converged?
    dataset: xor-2
    ask: [converged]
