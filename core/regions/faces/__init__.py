"""The faces and the flats of an arrangement, by dimension.

Each face is a region of the restriction to one flat. So one walk visits every flat, and below each
counts its regions as `restriction` does. A flat is visited once, from the flat that the rest of its
first basis spans: only points whose first hyperplane comes after that basis are taken.

A node's branch i restricts the points before i; branch `normals + i` goes to the flat of point i.
"""
