"""A question's words and punctuation, and the runs of them that may be names."""

import re
from collections.abc import Sequence

MOST_WORDS = 120
_LONGEST_NAME = 9
_TOKEN = re.compile(
    r"""[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12} | \$[a-z]+(?:\.[a-z])? | \w+(?=n't\b) | n't\b
      | '(?:s|re|ve|ll|d|m)\b
      | [a-z_]+:\w[\w.]*\w | \w+(?:[.&]\w+)* | (?<=\s)[-−](?=\$?\d) | [€£¥]
      | [<>]=? | [,;:.?!()&/+%$\#=≥≤—–\n] | \ -+\ """,
    re.IGNORECASE | re.VERBOSE,
)


def possible_names(question: str) -> list[str]:
    """Return each run of words that `Known.names` should have, if it is a name."""
    text = with_plain_quotes(question)
    tokens = tokens_of(text)[:MOST_WORDS]
    runs = [text[tokens[n].start() : tokens[last].end()] for n in range(len(tokens)) for last in name_ends(tokens, n)]
    return list(dict.fromkeys([*runs, *(run[:-1] for run in runs if run.endswith("s") and run[-2:-1].isalpha())]))


def with_plain_quotes(question: str) -> str:
    return re.sub("[’‘`]", "'", question)


def tokens_of(text: str) -> list[re.Match[str]]:
    return list(_TOKEN.finditer(text))


def name_ends(tokens: Sequence[re.Match[str]], n: int) -> list[int]:
    """Return where a name that begins at `n` may end, the furthest first."""
    ends = []
    for last in range(n, min(n + _LONGEST_NAME, len(tokens))) if re.match(r"\$?\w", tokens[n][0]) else ():
        if tokens[last][0].strip() in "?!;:()—–\n":
            break
        if re.search(r"\w", tokens[last][0]):
            ends.append(last)
    return ends[::-1]
