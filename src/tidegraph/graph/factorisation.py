"""Non-negative matrix factorisation."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.linalg import svds

Matrix = NDArray[np.float64]

_ITERATIONS = 60
_TINY = 1e-12


def factorise(matrix: sparse.csr_array, count: int, seed: int) -> tuple[Matrix, Matrix]:
    """Return W and H, with `count` factors, whose product is near `matrix`. Each row of H has the length 1.

    This is coordinate descent (HALS), started from the larger parts of the singular vectors (NNDSVD). That start
    leaves nothing to chance but the solver's first vector. `count` must be under both of the matrix's sides.
    """
    left, values, right = svds(matrix, count, v0=np.random.default_rng(seed).random(min(matrix.shape)))
    w, h = np.zeros(left.shape), np.zeros(right.shape)
    for factor, n in enumerate(np.argsort(-values)):
        parts = [((sign * left[:, n]).clip(0), (sign * right[n]).clip(0)) for sign in (1, -1)]
        u, v = max(parts, key=lambda part: float(np.linalg.norm(part[0]) * np.linalg.norm(part[1])))
        w[:, factor], h[factor] = u * math.sqrt(values[n]), v * math.sqrt(values[n])
    for _ in range(_ITERATIONS):
        for moved, fixed, target in ((w.T, h, matrix), (h, w.T, matrix.T)):
            products, overlaps = (target @ fixed.T).T, fixed @ fixed.T
            for factor in range(count):
                step = (products[factor] - overlaps[factor] @ moved) / max(overlaps[factor, factor], _TINY)
                moved[factor] = (moved[factor] + step).clip(0)
    lengths = np.maximum(np.linalg.norm(h, axis=1), _TINY)
    return w * lengths, h / lengths[:, None]
