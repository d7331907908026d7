"""The engine of the `mlp` and `lenet` model types.

`settings.NetworkLearner` is what both extend. It describes an `architecture.Architecture`, which
`network.Network` lays out for the kernels and `training.train` fits.
"""
