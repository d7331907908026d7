majority: {weights: [2, 2, 3], threshold: 4}
xor:
  separable: No
  certificate: {positive: [1, 2], negative: [0, 3]}
how-many: 1,882
trained: {weights: [0.9, 1.1, 1, 1, 1, 1, 1], threshold: 3.5}
