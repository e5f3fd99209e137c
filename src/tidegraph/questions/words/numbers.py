"""Amounts as people write them: 5%, $1.5bn, two million, 50 bps, half, a fifth."""

import re

from tidegraph.questions.words.tags import Tag
from tidegraph.text.number_words import NUMBER_WORDS

_SCALES = {
    **dict.fromkeys(("k", "thousand"), 1e3),
    **dict.fromkeys(("m", "mm", "mn", "mil", "mln", "million"), 1e6),
    **dict.fromkeys(("b", "bn", "bil", "bln", "billion"), 1e9),
    **dict.fromkeys(("t", "tn", "trillion"), 1e12),
    "hundred": 100,
    "dozen": 12,
}
_FRACTIONS = {"half": 2, "third": 3, "quarter": 4, "fifth": 5, "tenth": 10}
_NTH = ("second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_WORD = "|".join(sorted(NUMBER_WORDS, key=len, reverse=True))
_PART = "|".join(_FRACTIONS)
_SCALE = "|".join(sorted(_SCALES, key=len, reverse=True))
_POINTS = r"(?:percentage |pct |% ?)?(?:points?|pts?|ppts?|pp)"
_ANY_CASE = re.IGNORECASE | re.ASCII
_RATIO = re.compile(rf"\b(?:\d+|{_WORD})(?:[ -]for[ -]|:|-to-)(?:\d+|{_WORD})\b", _ANY_CASE)
_MULTIPLE = re.compile(r"\b([1-9]\d{0,3}(?:\.\d+)?) ?(?:x|times|-?fold)\b", _ANY_CASE)
_FRACTION = re.compile(
    rf"\b(?:(?P<count>an?|one|two|three)[ -](?P<part>{_PART})s?|half)\b(?! (?:a )?(?:{_SCALE})\b)", _ANY_CASE
)
_ORDINAL = re.compile(
    rf"\b(?:(?P<word>{'|'.join(_NTH)})|(?P<digits>[2-9]|\d\d)(?:nd|rd|th))\b|# ?(?P<place>[2-9])\b", _ANY_CASE
)
_AMOUNT = re.compile(
    rf"""(?<![\w.])(?P<dollar>(?:us)?\$\ ?)?
    (?:(?P<digits>\d{{1,3}}(?:,\d{{3}})+(?:\.\d+)?|\d{{1,15}}(?:\.\d+)?|\.\d+)
      |(?P<word>{_WORD})(?:[ -](?P<ones>{_WORD}))?
      |(?P<half>half\ )?a(?=\ (?:thousand|million|billion|trillion|hundred|dozen|percent(?!\ of|age)
          |point|percentage\ point)))
    (?:[ -]?(?P<scale>{_SCALE}))?
    (?:[ -]?(?:(?P<points>{_POINTS})|(?P<bps>bps?|basis\ points?)
      |(?P<percent>%|percent|per\ cent|pct)|(?P<usd>dollars?|usd|bucks)))?
    (?!\w)""",
    _ANY_CASE | re.VERBOSE,
)


def find_numbers(text: str) -> list[Tag]:
    """Return every reading. Where they overlap, the caller takes the longest."""
    found = [_tag(match, "action", "ratio", None) for match in _RATIO.finditer(text)]
    found += [_fraction(match) for match in _FRACTION.finditer(text) if _is_a_fraction(match)]
    for match in _ORDINAL.finditer(text):
        place = _NTH.index(match["word"].lower()) + 2 if match["word"] else int(match["digits"] or match["place"])
        found.append(_tag(match, "ordinal", "any", place))
    found += [_tag(match, "number", "percent", float(match[1]) - 1) for match in _MULTIPLE.finditer(text)]
    return found + [_amount(match) for match in _AMOUNT.finditer(text)]


def _is_a_fraction(match: re.Match[str]) -> bool:
    """ "A quarter" and "three quarters" are time, unless they are of something or are what it was cut by."""
    if (match["part"] or "").lower() != "quarter":
        return True
    before, after = match.string[: match.start()].lower(), match.string[match.end() :].lower()
    return bool(
        re.match(r" of (?!\d|buying|selling|adding)", after) or re.search(r"\bby (\w+ (than|least) |over )?$", before)
    )


def _fraction(match: re.Match[str]) -> Tag:
    count = NUMBER_WORDS.get((match["count"] or "").lower(), 1)
    return _tag(match, "number", "percent", count / _FRACTIONS[(match["part"] or "half").lower()])


def _amount(match: re.Match[str]) -> Tag:
    if match["digits"]:
        value = float(match["digits"].replace(",", ""))
    else:
        value = sum(NUMBER_WORDS[match[part].lower()] for part in ("word", "ones") if match[part]) or 1
    value *= _SCALES.get((match["scale"] or "").lower(), 1) / (2 if match["half"] else 1)
    if match["points"] or match["bps"]:
        return _tag(match, "number", "points", value / (10_000 if match["bps"] else 100))
    if match["percent"]:
        return _tag(match, "number", "percent", value / 100)
    return _tag(match, "number", "usd" if match["dollar"] or match["usd"] else "plain", value)


def _tag(match: re.Match[str], kind: str, sense: str, value: float | None) -> Tag:
    return Tag(kind, sense, match[0], match.start(), match.end(), value)
