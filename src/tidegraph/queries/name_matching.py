"""How well a name that someone typed fits a node, and which of several fitting nodes they mean."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from functools import lru_cache
from typing import Literal

from tidegraph.queries.known_names import KnownName
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.text.names import CONNECTORS, LEGAL_FORMS, covered, name_words, short_name, spelled_words
from tidegraph.text.terms import STOP_WORDS, words

Role = Literal["holder", "security", "any"]
HOLDER_KINDS = ("manager", "fund", "etf")
SECURITY_KINDS = ("issuer", "security")

# A namesake this many times smaller is present in name only: "Berkshire" is not Berkshire Asset Management.
DWARFED = 50

SHARE_CLASS = re.compile(r",? +(?:class|cl) +([a-z])\b", re.IGNORECASE)


class Fit(IntEnum):
    NONE = 0
    SOME_WORDS = 1
    LOWER_CASE_TICKER = 2
    FIRST_WORDS = 3
    WHOLE_NAME = 4
    LEGAL_NAME = 5
    TICKER = 6
    KEY = 7


@dataclass(frozen=True)
class Candidate:
    """A node that a name may mean. An issuer comes with its securities."""

    node: NodeRow
    fit: Fit
    securities: tuple[NodeRow, ...] = ()
    last_present: date | None = None
    dollars: float = 0
    known: KnownName | None = None
    """The row of a table of names through which it was found."""


@lru_cache(maxsize=2000)
def as_ticker(text: str) -> str:
    return re.sub(r"[\s/\-]+", ".", text.strip().lstrip("$").upper())


@lru_cache(maxsize=2000)
def possible_keys(text: str) -> tuple[str, ...]:
    """Return the values of `key_txt` that `text` may spell: a CIK or a CUSIP may have lost its leading zeros."""
    keys = [text, text.upper(), as_ticker(text)]
    if digits := re.fullmatch(r"(?:CIK\s*)?([0-9]{1,10})", text, re.IGNORECASE):
        keys += [digits[1].zfill(10), digits[1].zfill(9)]
    return tuple(dict.fromkeys(keys))


def search_terms(text: str) -> list[str]:
    """Return the index terms of which every node that fits `text` has at least one."""
    asked = name_words(text)
    return list(
        dict.fromkeys(
            [*asked[:1], "".join(asked[:2]), *_surname_first(asked)[:1], "".join(asked), "".join(words(text))]
        )
    )


def fit(text: str, node: NodeRow) -> Fit:
    if node.key in possible_keys(text) and node.key not in node.tickers and node.kind != "document":
        return Fit.KEY if any(map(str.isdigit, text)) else max(Fit.WHOLE_NAME, _fit_by_name(text, node))
    by_name = _fit_by_name(text, node)
    if not has_ticker(node, text):
        return by_name
    if written_as_ticker(text):
        return Fit.TICKER
    # "Meta" is both a first word and the ticker; "Ford" is the ticker of another company.
    return max(by_name, Fit.WHOLE_NAME) if by_name >= Fit.FIRST_WORDS else Fit.LOWER_CASE_TICKER


def has_ticker(node: NodeRow, text: str) -> bool:
    """BRK.B is also written BRKB, but "a b" is not AB."""
    asked = as_ticker(text)
    return any(asked in (ticker, ticker.replace(".", "")) for ticker in node.tickers)


def written_as_ticker(text: str) -> bool:
    return text.isupper() or bool(re.search(r"[$./\-]|^\w{2,4} [a-c]$", text))


def uses_every_word(text: str, names: Sequence[str]) -> bool:
    """Whether a text that fits one of `names` is nothing more than that name, as "apple and" and "in tel" are."""
    said = spelled_words(text)
    loose = [word for word in said if word in STOP_WORDS and (len(word) > 1 or word in "ai")]
    if len(said) < 2 or not loose:
        return True
    for name in names:
        # A name that was cut short may end in the IN of INC.
        own = spelled_words(name.upper().removesuffix(" IN"))
        # Filers drop "of" and "and", or write "&". Between the name's own words, in their order, these are part of it.
        inner = CONNECTORS - {"the"} if covered(name_words(text), name_words(name)) else frozenset()
        opens = said[0] not in CONNECTORS or said[:1] == own[:1]
        if opens and said[-1] not in CONNECTORS and all(word in own or word in inner for word in loose):
            return True
    return False


def _fit_by_name(text: str, node: NodeRow) -> Fit:
    asked = name_words(text)
    return max(_fit_words(asked, name_words(name), len(short_name(name))) for name in node.names) if asked else Fit.NONE


def _fit_words(asked: tuple[str, ...], name: tuple[str, ...], whole: int) -> Fit:
    spelled = covered(asked, name)
    if spelled > whole:
        return Fit.LEGAL_NAME
    if spelled:
        return Fit.WHOLE_NAME if spelled == whole else Fit.FIRST_WORDS
    if len(name) > 1 and len(name[1]) == 1 and (turned := _surname_first(asked)) and covered(turned, name):
        return _fit_words(turned, name, whole)
    if len(asked) > 1 and asked[-1] in LEGAL_FORMS:
        return _fit_words(asked[:-1], name, whole)
    if set(asked) <= set(name):
        # EDGAR files people as ICAHN CARL C. A firm that opens with initials has nothing else to be told by.
        spelled_out = {word for word in name[:whole] if len(word) > 1 or len(name[0]) == 1}
        return Fit.WHOLE_NAME if spelled_out <= set(asked) else Fit.SOME_WORDS
    return Fit.NONE


def _surname_first(asked: tuple[str, ...]) -> tuple[str, ...]:
    """The SEC's lists have W. R. Berkley as BERKLEY W R. Return nothing for a name that opens with no initials."""
    count = 2 if len(asked) > 2 and len(asked[0]) == len(asked[1]) == 1 else 1
    opens = len(asked) > count and len(asked[0]) <= 2 and asked[0] not in STOP_WORDS - {"a", "d", "m", "s", "t"}
    return (asked[count], *asked[:count], *asked[count + 1 :]) if opens else ()


def roles(node: NodeRow) -> set[Role]:
    if node.kind == "manager":
        return {"holder", "any"}
    if node.kind in HOLDER_KINDS:
        return {"holder", "security", "any"}
    return {"security", "any"} if node.kind in SECURITY_KINDS else {"any"}


def contenders(candidates: Sequence[Candidate], role: Role) -> list[Candidate]:
    """Keep those whose names fit so well that only their presence can tell them apart."""
    best = max((one.fit for one in candidates), default=Fit.NONE)
    # Apple, held or not, is never Apple Hospitality; but related managers do share their first words.
    floor = Fit.FIRST_WORDS if best == Fit.WHOLE_NAME and role == "holder" else best
    kept = [one for one in candidates if one.fit >= floor]
    # That a 10-K says "Berkshire" is no reason to pass over Berkshire Hathaway. An edge list's key is its name.
    if best == Fit.WHOLE_NAME and all(one.node.kind == "entity" and one.node.key != one.node.name for one in kept):
        kept += [one for one in candidates if one.fit == Fit.FIRST_WORDS and len(roles(one.node)) > 1]
    return kept


def choose(candidates: Sequence[Candidate], since: date | None) -> list[Candidate]:
    """Narrow contenders by their presence from `since` on. Several, largest first, mean that the name is ambiguous."""
    since = since or max((one.last_present for one in candidates if one.last_present), default=None)
    present = [one for one in candidates if since and one.last_present and one.last_present >= since]
    left = present or [one for one in candidates if one.last_present] or list(candidates)
    managers = {one.node.key for one in left if one.node.kind == "manager"}
    left = [one for one in left if one.node.kind == "manager" or one.node.key not in managers]
    left.sort(key=lambda one: (-one.dollars, -one.fit, one.node.name, one.node.key))
    left = [one for one in left if one.dollars * DWARFED >= left[0].dollars]
    return left[:1] if all(one.fit < left[0].fit for one in left[1:]) else left
