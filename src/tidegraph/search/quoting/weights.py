"""The weights of an excerpt's features, which `scripts/fit_quoting.py` writes to `weights.json`."""

import json
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel

FILE = Path(__file__).with_name("weights.json")


class Weights(BaseModel):
    """One set is for words alone, and one for words with the reranker's scores."""

    excerpt: dict[str, float] = {}
    """Which excerpt answers: a softmax over all of them."""
    answers: dict[str, float] = {}
    """Whether the best one does: log odds, so that below 0 the question is declined."""


def weighted(features: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(value * weights.get(name, 0.0) for name, value in features.items() if value)


_FITTED = json.loads(FILE.read_text(encoding="utf-8"))
BY_WORDS, RERANKED = Weights(**_FITTED["by words"]), Weights(**_FITTED["reranked"])
