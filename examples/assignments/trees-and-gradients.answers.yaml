gain: 0.17, 0.42, 0.02
tree:
  split: A2
  branches:
    0: 0
    1: {split: A1, branches: {0: 0, 1: 1}}
one-step:
  outputs: {C: 0.83985}
  weights: {M->A: 1.04442, M->B: -2.01186, S->B: 5, G->C: 2.88704, A->C: -2.08258, B->C: 0.98653}
momentum:
  weights: {a->c: 0.101617, b->c: 0.098799, bias->c: 0.100416, c->d: 0.113474, bias->d: 0.124522}
