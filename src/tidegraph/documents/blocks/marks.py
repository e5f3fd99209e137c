"""Raised text. A footnote's mark becomes "27[4]" and an exponent "10^6", so that neither joins a number."""

import re
from collections import Counter
from collections.abc import Iterable

# Unicode keeps these two for a program's own use. They stand round raised text until the whole document is known.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
RAISED = re.compile(f"{_OPEN}([^{_OPEN}{_CLOSE}]*){_CLOSE}")
_AFTER_ITS_BASE = re.compile(rf"(?P<base>(?<![\w.,])\w{{1,2}})?{RAISED.pattern}|[{_OPEN}{_CLOSE}]")
_OPENING = re.compile(rf"[{_OPEN}(\[]*(\d{{1,3}})[{_CLOSE})\].\s]+\D")
_POWER = re.compile(r"(?!1$)[-−–+]?\d{1,3}|[nx]")
# What takes an exponent in prose: these numbers, a unit of length or time, and a letter in a formula.
_BASES = re.compile(r"10|2|[kcm]m|ft|yd|mi|[a-z]")
_LENGTHS = re.compile(r"[kcm]?m|ft|yd|mi")
_AS_IT_IS = re.compile(r"st|nd|rd|th|e|er|re|[®©™℠°ºª$€£]|TM|SM")
# Characters. More is a line set higher than its neighbour.
_LONGEST_MARK = 12
# An anchor is a number in more such characters. It marks a place whose offset is wanted, and leaves no trace.
_ANCHOR_DIGITS = "".join(chr(0xFDE0 + n) for n in range(10))
ANCHOR = re.compile(f"\ufdd2([{_ANCHOR_DIGITS}]+)")


def anchor(number: int) -> str:
    return "\ufdd2" + "".join(_ANCHOR_DIGITS[int(digit)] for digit in str(number))


def lift_anchors(text: str, start: int, offsets: dict[int, int]) -> str:
    """Return a text that begins at `start` without its anchors, and note where each first stood."""
    for match in ANCHOR.finditer(text):
        offsets.setdefault(int("".join(str(_ANCHOR_DIGITS.index(c)) for c in match[1])), start + match.start())
        start -= len(match[0])
    return ANCHOR.sub("", text)


def raised(text: str) -> str:
    """Return `text` as a reader passes a superscript to the writer."""
    before, mark, after = text.partition(text.strip()) if text.strip() else (text, "", "")
    return f"{before}{_OPEN}{mark}{_CLOSE}{after}" if 0 < len(mark) <= _LONGEST_MARK else f" {text} " if mark else text


def unmarked(text: str) -> str:
    text = ANCHOR.sub("", text)
    return RAISED.sub("", text).strip() if _OPEN in text else text


def settle_marks(texts: Iterable[str]) -> list[str]:
    """Write each raised text of a document's blocks as a mark or an exponent."""
    texts = [text.replace(_CLOSE + _OPEN, "") for text in texts]
    if not any(_OPEN in text or _CLOSE in text for text in texts):
        return texts
    # "10⁴" cites a note if there is a note 4, and nothing else cites it.
    notes = {match[1] for text in texts if (match := _OPENING.match(text))}
    cited = Counter(match[1] for text in texts for match in RAISED.finditer(text) if match.start())

    def written(match: re.Match[str]) -> str:
        base, mark = match["base"] or "", match[2]
        if mark is None or _AS_IT_IS.fullmatch(mark):
            return base + (f" {mark}" if mark in ("TM", "SM") else mark or "")
        is_area = _LENGTHS.fullmatch(base) and mark in ("2", "3")
        if is_area or (_BASES.fullmatch(base) and _POWER.fullmatch(mark) and not (mark in notes and cited[mark] == 1)):
            return f"{base}^{mark}"
        mark = ", ".join(re.findall(r"[^\s,()\[\]]+", mark))
        glued = not match.start() and match.string[match.end() :][:1].strip()
        return f"{base}[{mark}]{' ' if glued else ''}" if mark else base + match[2]

    return [_AFTER_ITS_BASE.sub(written, text) if _OPEN in text or _CLOSE in text else text for text in texts]
