"""Checks NumPy's products against long double sums, which use no BLAS. 22 calls a check."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np


def check(seed):
    random = np.random.default_rng(seed)
    for dtype in (np.float32, np.float64, np.complex64, np.complex128):
        is_complex = np.issubdtype(dtype, np.complexfloating)
        parts = random.uniform(-1, 1, (2, 2, 150, 150))
        a, b = (parts[0] + 1j * parts[1] if is_complex else parts[0]).astype(dtype)
        pairs = [(a, b), (a.T, b), (a, b.T), (a[3:90, 5:77], b.T[1:73, 9:140])]
        if not is_complex:
            pairs += [(a, a.T), (a, b[0]), (b[:, 1], a)]  # syrk, and gemv both ways
        for x, y in pairs:
            exact = x.astype(np.clongdouble) @ y.astype(np.clongdouble)
            np.testing.assert_allclose(x @ y, exact, rtol=0, atol=600 * np.finfo(dtype).eps)


check(0)
with ThreadPoolExecutor(4) as threads:
    list(threads.map(check, range(4)))
with multiprocessing.get_context("fork").Pool(2) as children:
    children.map(check, range(6))
