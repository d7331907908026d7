"""The catalogue of job kinds. Importing it loads no Numba: kinds import kernels as they run."""
