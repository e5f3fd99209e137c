"""Finds the figures and quotations of a reply, and makes wrong copies of them. It shares no code with the checks."""

import random
import re
from collections.abc import Iterator
from dataclasses import dataclass

_CITATION = re.compile(r"\[Data: [^\]]*\]")
_QUOTATION = re.compile(r"“[^“”\n]+”|\"[^\"\n]+\"")
_FIGURE = re.compile(
    r"(?<![\w.,-])(?P<sign>-?\$?)(?P<digits>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?)(?![\w-]|,\d{3})"
    r"(?P<unit>%| percentage points?| times\b| (?:thousand|million|billion|trillion)\b)?"
)
_SHORTEST_QUOTATION, _LARGEST_TALLY = 3, 31
_SCALES = {" thousand": " million", " million": " billion", " billion": " million", " trillion": " billion"}
_INVENTED = [
    "we expect these pressures to ease considerably in the coming year",
    "our results reflect the strength and resilience of the business",
    "I have never been so ashamed of myself in all my life",
    "there is no good to be had from keeping Christmas",
    "it was the coldest night that he could remember",
]
_OTHER_WORDS = ["never", "always", "great", "little", "good", "poor", "strong", "higher", "money", "year"]


@dataclass(frozen=True)
class Found:
    start: int
    end: int
    text: str
    is_quotation: bool


def stated(text: str) -> list[Found]:
    """Return quotations of three words or more, and outside them every figure but years, days and small counts."""
    rest = _CITATION.sub(lambda match: " " * len(match[0]), text)
    quoted = [it for it in _QUOTATION.finditer(rest) if len(it[0].split()) >= _SHORTEST_QUOTATION]
    for it in quoted:
        rest = f"{rest[: it.start()]}{' ' * len(it[0])}{rest[it.end() :]}"
    found = [Found(*it.span(), it[0], True) for it in quoted]
    for it in _FIGURE.finditer(rest):
        digits = it["digits"]
        is_bare = digits.isdigit() and not (it["unit"] or "$" in it["sign"])
        is_named = re.search(r"(?:[a-z,] [A-Z]\w*|Item|Note) \Z", rest[: it.start()]) or re.match(
            r" [A-Z]{3}", rest[it.end() :]
        )
        if not (is_bare and (int(digits) <= _LARGEST_TALLY or 1900 <= int(digits) <= 2100 or is_named)):
            found.append(Found(*it.span(), it[0], False))
    return sorted(found, key=lambda it: it.start)


def wrong_copies(found: Found, material: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    """Yield each kind of error that `found` can have, with its wrong text."""
    copies = _of_quotation(found.text, rng) if found.is_quotation else _of_figure(found.text, material, rng)
    return ((kind, text) for kind, text in copies if text != found.text)


def _of_figure(text: str, material: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    match = _FIGURE.fullmatch(text)
    assert match
    sign, digits, unit = match["sign"], match["digits"], match["unit"] or ""
    value, places = float(digits.replace(",", "")), len(digits.partition(".")[2])
    if not value:
        return
    significant = [
        it.start() for it in re.finditer(r"\d", digits) if it.start() >= len(digits) - len(digits.lstrip("0."))
    ]
    at = rng.choice(significant[:3])
    other = rng.choice([it for it in "0123456789"[at == significant[0] :] if it != digits[at]])
    yield "Changed digit", f"{sign}{digits[:at]}{other}{digits[at + 1 :]}{unit}"
    if unit in _SCALES:
        yield "Wrong scale", f"{sign}{digits}{_SCALES[unit]}"
    step = 10 ** (len(str(int(value))) - 1)
    if value > 1 and value % step > step / 2:
        yield "Rounded too coarsely", f"{sign}{int(value // step * step):,}{unit}"
    if not re.search(rf"(?<![\d.,]){re.escape(digits)}(?!\d|[.,]\d)", material):
        wrong = value * (1 + rng.choice([-1, 1]) * rng.uniform(0.02, 0.25))
        yield "Wrong result of arithmetic", f"{sign}{wrong:,.{places}f}{unit}"


def _of_quotation(text: str, rng: random.Random) -> Iterator[tuple[str, str]]:
    words = list(re.finditer(r"[A-Za-z]+(?:['’][a-z]+)?", text))
    word = rng.choice(words)
    other = rng.choice([it for it in _OTHER_WORDS if it != word[0].lower()])
    yield "Changed word", f"{text[: word.start()]}{other}{text[word.end() :]}"
    # Beside an ellipsis, a word may be left out.
    inner = [it for it in words[1:-1] if not re.search(r"…|\.\.\.", text[max(it.start() - 6, 0) : it.end() + 6])]
    if inner:
        word = rng.choice(inner)
        yield "Word left out", f"{text[: word.start()]}{text[word.end() :].lstrip(' ')}"
    yield "Invented quotation", f"{text[0]}{rng.choice(_INVENTED)}{text[-1]}"
