"""What the scripts that fit weights share."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit

Floats = NDArray[np.float64]


def logistic(features: Floats, gold: Floats, penalty: float) -> list[float]:
    def loss(weights: Floats) -> tuple[float, Floats]:
        odds = features @ weights
        return np.logaddexp(0, odds).sum() - odds @ gold, features.T @ (expit(odds) - gold)

    return minimum(loss, features.shape[1], penalty)


def minimum(loss: Callable[[Floats], tuple[float, Floats]], size: int, penalty: float) -> list[float]:
    """`loss` gives its value and its gradient. The penalty is L2."""

    def penalised(weights: Floats) -> tuple[float, Floats]:
        value, gradient = loss(weights)
        return value + penalty / 2 * float(weights @ weights), gradient + penalty * weights

    found = minimize(penalised, np.zeros(size), jac=True, method="L-BFGS-B")
    if not found.success:
        raise SystemExit(f"The fit did not converge: {found.message}")
    # A second decimal would be noise, and would differ between processors as the embeddings do.
    return [round(float(weight), 1) for weight in found.x]
