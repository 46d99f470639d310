"""Checks NumPy's products against long double sums, which use no BLAS. Eight GEMMs a check."""

import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import numpy as np


def check(seed):
    random = np.random.default_rng(seed)
    for dtype in (np.float32, np.float64):
        a, b = random.uniform(-1, 1, (2, 150, 150)).astype(dtype)
        for x, y in ((a, b), (a.T, b), (a, b.T), (a[3:90, 5:77], b.T[1:73, 9:140])):
            exact = x.astype(np.longdouble) @ y.astype(np.longdouble)
            np.testing.assert_allclose(x @ y, exact, rtol=0, atol=300 * np.finfo(dtype).eps)


check(0)
with ThreadPoolExecutor(4) as threads:
    list(threads.map(check, range(4)))
with multiprocessing.get_context("fork").Pool(2) as children:
    children.map(check, range(6))
