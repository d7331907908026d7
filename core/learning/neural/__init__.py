"""Neural networks: the `mlp` and `lenet` model types.

A `learner` describes an `architecture`, which `training` fits by running a `network`. Only `layers`
and `passes` are compiled, and `layout` describes their memory.
"""
