# To see one: linsep assignments check variants.yaml --student NAME --seed ANY-SECRET
title: A sheet of your own
questions:
  - id: unit
    type: unit
    truth_table: {draw: function, inputs: 3}
    integer: true

  - id: separable
    type: separable
    truth_table: {draw: function, inputs: 3, separable: false}
    proof: true

  - id: trace
    type: trace
    dataset: {draw: points, rows: 4}
    start: {weights: [{draw: number, low: -2, high: 2}, 0]}
    conventions: {max_passes: 2}

  - id: lines
    type: count
    variants:
      - prompt: Into how many regions can 5 lines cut the plane?
        of: {kind: regions.bound, params: {hyperplanes: 5, dimension: 2, central: false}}
      - prompt: Into how many regions can 5 planes cut space?
        of: {kind: regions.bound, params: {hyperplanes: 5, dimension: 3, central: false}}
