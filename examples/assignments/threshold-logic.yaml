title: Threshold logic
max_attempts: 3
questions:
  - id: majority
    type: unit
    points: 2
    prompt: Find small whole numbers with which one unit takes the majority of three inputs.
    truth_table: "00010111"
    integer: true
    max_weight: 3

  - id: xor
    type: separable
    points: 2
    prompt: Can one unit compute this? Prove it.
    expression: x1 xor x2
    proof: true

  - id: how-many
    type: count
    prompt: How many Boolean functions of four inputs can one unit compute?
    of: {kind: threshold.count, params: {n: 4}}

  - id: trained
    type: model
    points: 3
    prompt: Train a perceptron that says whether most of seven bits are 1.
    test: majority-7
    max_hidden_layers: 0
    bands: [{accuracy: 0.8, credit: 0.5}, {accuracy: 0.98, credit: 1}]
