"""Token counts, and the one way to fit things into a budget."""

import math
import os
import re
import tempfile
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from hashlib import sha1
from pathlib import Path
from typing import TypeVar

import structlog
import tiktoken

from tidegraph.llm.settings import ModelSettings
from tidegraph.schema.errors import TidegraphError

T = TypeVar("T")

ESTIMATE = "estimate"
_TABLE_URL = "https://openaipublic.blob.core.windows.net/encodings/{name}.tiktoken"
_DOWNLOAD_SECONDS = 10
# Each match is about one token. Collections record the name `estimate`, so a changed rule needs a new name.
_PIECE = re.compile(
    r" ?[a-z]{1,7}| ?[A-Z][a-z]{1,7}|[A-Z]{1,3}| ?[0-9]{1,3}|[\u0400-\u04ff]{1,3}|[\u0370-\u06ff]{1,2}"
    r"|[!-/:-@\[-`{-~]{1,2}\n{0,2}|\s{2,16}|[^ ]"
)
_COSTS_MORE = re.compile(r" [0-9]|[^\x00-\u0e7f\u1e00-\u206f\u3000-\u30ff\u4e00-\u9fff\uac00-\ud7af\uff00-\uffef]")
_SPACED_DIGIT = re.compile(" [0-9]")
_MARGIN = 1.04

log = structlog.get_logger()


@dataclass(frozen=True)
class TokenCounter:
    """Counts with a tiktoken table, or by a rule that errs high. It pickles, so it can go to the process pool."""

    name: str = ESTIMATE

    def count(self, text: str) -> int:
        if self.name == ESTIMATE:
            costly = _SPACED_DIGIT if text.isascii() else _COSTS_MORE  # The same count, several times as fast.
            return math.ceil((len(_PIECE.findall(text)) + len(costly.findall(text))) * _MARGIN)
        return len(_table(self.name).encode_ordinary(text))

    def cut(self, text: str, budget: int) -> str:
        """Return the longest start of `text` within `budget`, ending at a word where there is one nearby."""
        if self.count(text) <= budget:
            return text
        low, high = 0, min(len(text), max(budget, 0) * 32)
        while low < high:
            middle = (low + high + 1) // 2
            low, high = (middle, high) if self.count(text[:middle]) <= budget else (low, middle - 1)
        space = text.rfind(" ", max(low - 30, 0), low + 1)
        return text[: space if space > 0 else low]


def load_counter() -> TokenCounter:
    """Return the counter for this environment. It may wait for a download: use `ctx.shared(load_counter)`."""
    settings = ModelSettings()
    if settings.tokenizer != "auto":
        if settings.tokenizer != ESTIMATE:
            _table(settings.tokenizer)
        return TokenCounter(settings.tokenizer)
    name = "o200k_base"
    # Someone with no model, or a local one, has not asked for anything to leave the machine.
    if not (_is_cached(name) or settings.uses_remote_model):
        return TokenCounter()
    try:
        _table(name)
    except TidegraphError as error:
        log.warning("counting tokens by estimate", reason=str(error))
        return TokenCounter()
    return TokenCounter(name)


def take_within(items: Iterable[T], cost: Callable[[T], int], budget: int) -> list[T]:
    """Return the items that fit, in order. One that doesn't fit is passed over, so it can't shut out the rest."""
    taken = []
    for item in items:
        if budget <= 0:
            break
        if (size := cost(item)) <= budget:
            taken.append(item)
            budget -= size
    return taken


def pack(items: Iterable[T], cost: Callable[[T], int], budget: int) -> list[list[T]]:
    """Split all items, in order, into batches within `budget`. An item over the budget gets a batch to itself."""
    batches: list[list[T]] = []
    room = 0
    for item in items:
        size = cost(item)
        if not batches or size > room:
            batches.append([])
            room = budget
        batches[-1].append(item)
        room -= size
    return batches


def _is_cached(name: str) -> bool:
    folder = os.environ.get("TIKTOKEN_CACHE_DIR") or Path(tempfile.gettempdir(), "data-gym-cache")
    return Path(folder, sha1(_TABLE_URL.format(name=name).encode(), usedforsecurity=False).hexdigest()).is_file()


@cache
def _table(name: str) -> tiktoken.Encoding:
    """Load a table on a thread, since tiktoken's download has no timeout."""
    outcome: list[tiktoken.Encoding | Exception] = []

    def load() -> None:
        try:
            outcome.append(tiktoken.get_encoding(name))
        except Exception as error:
            outcome.append(error)

    thread = threading.Thread(target=load, daemon=True)
    thread.start()
    thread.join(None if _is_cached(name) else _DOWNLOAD_SECONDS)
    if outcome and isinstance(outcome[0], tiktoken.Encoding):
        return outcome[0]
    cause = type(outcome[0]).__name__ if outcome else f"no reply in {_DOWNLOAD_SECONDS} s"
    raise TidegraphError(
        f"tiktoken's table {name} could not be loaded ({cause}). Put it in the folder that TIKTOKEN_CACHE_DIR names."
    )
