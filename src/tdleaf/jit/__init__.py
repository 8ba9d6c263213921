"""Compiling with Numba: decorators, the cache, intrinsics and SIMD."""
