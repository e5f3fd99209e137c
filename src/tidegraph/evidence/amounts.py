"""Reading figures: their kind, their scale, and how exactly they are written."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from tidegraph.text.months import MONTHS
from tidegraph.text.number_words import NUMBER_WORDS, spelled_number

Kind = Literal["money", "shares", "percent", "number", "count"]
"""A `count` is a bare whole number. A `number` has a separator, a point or a scale."""

YEAR = re.compile(r"(?<![\d$,.])(?:19|20)\d\d(?![\d%]|[,.]\d)")
# A smaller number some words before "shares" counts something else: "3 funds sold shares".
_FEWEST_SHARES = 100
_SCALES = {
    **dict.fromkeys(("thousand", "k"), 3),
    **dict.fromkeys(("million", "mm", "mn", "m"), 6),
    **dict.fromkeys(("billion", "bn", "b"), 9),
    **dict.fromkeys(("trillion", "tn", "t"), 12),
}
_SCALE, _WORD = "|".join(_SCALES), "|".join(NUMBER_WORDS)
# The guards at both ends keep out the digits of accession numbers, CUSIPs, dates, times and quarters.
_FIGURE = re.compile(
    rf"""(?:(?P<currency>(?:US)?[$€£¥]|\b(?:USD|EUR|GBP))\s?[-−]?|(?<![\w.,])(?<!\w-)(?<!\d[:/]))
         (?P<open>\((?=[\d.,]++\s?%?(?:\s\w+)?\)))?
         (?:(?P<digits>(?>[0-9]{{1,3}}(?:,[0-9]{{3}}(?!\d)){{1,6}}|[0-9]{{1,20}})(?>\.[0-9]{{1,12}})?+|\.[0-9]{{1,12}}+)
           |(?P<spelled>(?:{_WORD})\b(?:[\s-](?:{_WORD}|hundred(?:\sand)?)\b){{0,4}}+))
         (?(open)\)?+)
         (?:[\s-]?(?P<scale>{_SCALE})\b(?!-[a-z]\b))?+
         (?:\s?(?P<percent>%|per\s?cent(?:age\spoints?)?\b|pp\b)|\s?(?P<basis>basis\spoints?\b|bps?\b)
           |\s(?P<cents>cents?\b)|(?P<times>[x×](?!\w)|\stimes(?=\s(?:as|the|that|more|\w+er)\b)))?+
         (?(percent)|(?!\w|[-:/]\d|\.\d))
         (?=[*_]*\s(?:(?P<money>dollars|euros|USD)\b|(?:(?!of\b|in\b|the\b)[^\W\d]+\s){{0,2}}(?P<shares>shares)\b))?""",
    re.IGNORECASE | re.VERBOSE,
)
_RANGE_HYPHEN = re.compile(rf"(?<=[\d%])-(?=\$?[\d.,]{{1,8}}\s?(?:%|percent|(?:{_SCALE})\b))", re.IGNORECASE)
_RANGE = re.compile(r"\s?[–—]\s?|\s(?:to|and|or|-)\s")
_MONTH = "|".join(f"{name[:3]}(?:{name[3:]}|t)?" for name in MONTHS)
_DAY = re.compile(rf"\b(?:{_MONTH})\.?\s\d\d?\b(?![,.]\d{{1,3}}\b|%)|(?<![\d$,.])\d\d?\s(?:{_MONTH})\b", re.IGNORECASE)
_MINUS = re.compile(r"(?<![\w%)])[-−]\Z")


@dataclass(frozen=True)
class Amount:
    start: int
    end: int
    kind: Kind
    face: float
    """The digits as they stand, without sign or scale."""
    places: int
    """How many digits follow the point."""
    scale: int
    negative: bool
    spelled: bool

    @property
    def value(self) -> float:
        return self.face * 10.0**self.scale


def amounts(text: str) -> list[Amount]:
    """Return the figures of `text`, without years and days. In "$5 to $6 billion" both are in billions."""
    text = _DAY.sub(lambda match: "_" * len(match[0]), _RANGE_HYPHEN.sub("–", text))
    found = list(_amounts(text))
    for n in range(len(found) - 1):
        low, high = found[n], found[n + 1]
        if (
            low.scale
            or not _RANGE.fullmatch(text, low.end, high.start)
            or not high.face / 10 <= low.face <= high.face * 3
        ):
            continue
        if low.kind in ("count", "number") or low.kind == high.kind:
            found[n] = replace(low, kind=high.kind, scale=high.scale)
    return found


def _amounts(text: str) -> Iterator[Amount]:
    for match in _FIGURE.finditer(text):
        digits, scale = match["digits"] or "", _SCALES.get((match["scale"] or "").lower(), 0)
        face = float(digits.replace(",", "") or spelled_number(match["spelled"]) or 0)
        is_year, end = YEAR.fullmatch(digits), match.end()
        beside_shares = match["shares"] and not text[end : match.start("shares")].strip(" *_")
        kind: Kind = "count"
        if match["percent"] or match["basis"]:
            kind, scale = "percent", -2 if match["basis"] else 0
        elif match["currency"] or match["money"] or match["cents"]:
            kind, scale = "money", -2 if match["cents"] else scale
            end = max(end, match.end("money"))
        elif not is_year and (beside_shares or (match["shares"] and face * 10**scale >= _FEWEST_SHARES)):
            kind, end = "shares", match.end("shares")
        elif "," in digits or "." in digits or len(match["scale"] or "") > 1 or match["times"]:
            kind = "number"
        elif is_year or scale or (digits[1:] and digits[0] == "0"):  # 3M is a name, and 037833100 a CUSIP.
            continue
        start = match.start()
        negative = match["open"] or _MINUS.search(text, max(0, start - 1), start) or re.search("[-−][.0-9]", match[0])
        places = len(digits.partition(".")[2])
        yield Amount(start, end, kind, face, places, scale, bool(negative), not digits)
