"""Whitney numbers of any rational arrangement, by deletion and restriction.

Take the normals of a central arrangement in order, as points of a projective space. Branch i > 0
of a node restricts to hyperplane i: it projects the points before i from point i, and keeps the
first of those that then coincide. The nodes at depth k number the k-th Whitney number of the affine
arrangement that has hyperplane 0 at infinity.

A *path* lists the branches taken. Paths compare as tuples do, which is the order of the walk.
"""
