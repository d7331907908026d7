"""The activation regions of a network of ReLU, step, sign and linear units.

Where the earlier units keep their sides, a unit's net input is affine. So the first units'
hyperplanes cut the domain, the next ones cut each part, and so on. A point is written (x, 1), which
makes each region a cone. Doubles with proven error bounds split most cones; one in which they
cannot tell a sign goes to the exact splitter of `core.regions`.
"""
