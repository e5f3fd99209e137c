"""Cut text at places that its content chooses, so that an edit moves no distant boundary.

Counting tokens from the top would shift every later boundary. Here each possible cut is ranked by hashes of the words
that follow it, and cuts are taken in that order wherever a stretch is still too long.
"""

from bisect import bisect_left, insort
from collections.abc import Iterable
from itertools import accumulate, pairwise
from zlib import crc32

from tidegraph.llm.tokens import TokenCounter

# The estimate is the same on every machine, whereas tiktoken's table may be missing on some.
count_tokens = TokenCounter().count

LONGEST = 1.4
"""As a share of the usual size: the slack that lets content choose a cut."""
# How much nearby text ranks a cut: little, so that few edits move it. A change here cuts every document anew.
_RANKED_PAIRS, _RANKED_CHARACTERS = 3, 24

Span = tuple[int, int]


def split(text: str, span: Span, candidates: Iterable[int], size: float, shortest: float) -> list[Span]:
    """Cut `span` where it is too long, and leave no piece under `shortest` times `size` tokens."""
    start, end = span
    if count_tokens(text[start:end]) <= size * LONGEST:
        return [span]
    offsets = [start, *(at for at in candidates if start < at < end), end]
    tokens = list(accumulate((count_tokens(text[a:b]) for a, b in pairwise(offsets)), initial=0))
    ranked = sorted(range(1, len(offsets) - 1), key=lambda n: _rank(text, offsets[n], offsets[n + 1]))
    chosen = [0, len(offsets) - 1]
    for n in ranked:
        place = bisect_left(chosen, n)
        before, after = tokens[n] - tokens[chosen[place - 1]], tokens[chosen[place]] - tokens[n]
        if before + after > size * LONGEST and min(before, after) >= size * shortest:
            insort(chosen, n)
    return list(pairwise(offsets[n] for n in chosen))


def _rank(text: str, start: int, end: int) -> list[int]:
    """Go by the least hashes of the stretch's word pairs, which few edits change, then by its first characters."""
    pairs = {crc32(b" ".join(pair)) for pair in pairwise(text[start:end].encode().split())}
    return [*sorted(pairs)[:_RANKED_PAIRS], 2**32 + crc32(text[start : start + _RANKED_CHARACTERS].encode())]
