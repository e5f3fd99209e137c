"""How far a security's holders all trade it the same way, judged without the holders who are being tested.

A security has a pull, which is added to each holder's log odds of trading it. Ten holders say little about one pull,
and if six are a ring they say what the ring did. So the spread of pulls is learnt from the whole market (empirical
Bayes), and a holder's chance is what that spread and the security's other holders predict.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from tidegraph.graph.network import Flags, Floats, Ints

# The spread has no fixed shape, since a takeover or an index change moves every holder where most news moves few.
PULLS = np.array([-6, -4, -3, -2, -1.5, -1, -0.5, 0, 0.5, 1, 1.5, 2, 3, 4, 6])
# Made-up securities with every pull, so that a small market rules none out.
PRIOR_SECURITIES = 2.0
_ROUNDS = 40
_OUTCOMES = np.array([[False], [True]])


@dataclass(frozen=True)
class Herding:
    """`belief` has a row for each security: the probability of each pull, given all its holders."""

    belief: Floats

    @classmethod
    def fit(cls, log_odds: Floats, held: sparse.csr_array, traded: sparse.csr_array) -> Self:
        """Fit to each holder's log odds of trading, the positions held, and those of them that were traded."""
        left, made = np.log(_likelihood(log_odds, _OUTCOMES))
        likelihood = softmax(held.T @ left + traded.T @ (made - left), axis=1)
        telling, spread = likelihood[held.sum(axis=0) > 1], np.full(len(PULLS), 1 / len(PULLS))
        for _ in range(_ROUNDS):
            spread = spread * ((1 / (telling @ spread)) @ telling) + PRIOR_SECURITIES / len(PULLS)
            spread /= spread.sum()
        return cls(likelihood * spread / (likelihood @ spread)[:, None])

    def one_out(self, log_odds: Floats, holder: Ints, security: Ints, made: Flags) -> Floats:
        """Return the chance that each position is traded, judged by the security's other holders."""
        inverse, row = 1 / _likelihood(log_odds, _OUTCOMES).reshape(-1, len(PULLS)), made * len(log_odds) + holder
        # The harmonic mean of an observation's likelihood is its probability given all the other observations.
        seen = 1 / sum(belief[security] * one[row] for belief, one in zip(self.belief.T, inverse.T, strict=True))
        return np.where(made, seen, 1 - seen)

    def several_out(self, log_odds: Floats, security: Ints, made: Flags, held: Flags, hidden: Flags) -> Floats:
        """Return each holder's chance of trading each security, judged without the holders in its row of `hidden`.

        `log_odds`, `made` and `held` have a row for each holder and a column for each of `security`.
        """
        own = np.log(_likelihood(log_odds, made)) * held[..., None]
        belief = self.belief[security] * np.exp(-np.tensordot(hidden, own, 1))
        return np.asarray((belief * expit(log_odds[..., None] + PULLS)).sum(axis=-1) / belief.sum(axis=-1))


def _likelihood(log_odds: Floats, made: Flags) -> Floats:
    return np.asarray(expit(np.where(made, 1, -1)[..., None] * (log_odds[..., None] + PULLS)))
