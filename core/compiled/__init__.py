"""The kernel decorators and every LLVM intrinsic. Nothing else touches Numba's internals."""
