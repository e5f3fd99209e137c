"""Matches the sector that someone asks for to the labels that a collection's reference data uses."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from tidegraph.schema.errors import NotFound
from tidegraph.store.graph.lookup import SectorLabel
from tidegraph.text.terms import terms, words
from tidegraph.wording import listed

# GICS, SIC-based tables and data vendors name the same sectors differently.
_SYNONYMS = (
    ("information technology", "technology", "tech", "info tech", "it"),
    ("health care", "healthcare", "health"),
    ("financials", "financial", "finance", "financial services"),
    ("consumer discretionary", "discretionary", "consumer cyclical"),
    ("consumer staples", "staples", "consumer defensive"),
    ("communication services", "communication", "communications", "telecommunications", "telecom", "telecoms"),
    ("industrials", "industrial"),
    ("materials", "basic materials"),
    ("real estate", "property"),
    ("energy", "oil and gas", "oil"),
    ("utilities", "utility"),
)
_INDUSTRIES = {
    "chip": ["semiconductor"], "chips": ["semiconductor"], "chipmakers": ["semiconductor"], "semis": ["semiconductor"],
    "pharma": ["pharmaceutical"], "biotech": ["biotechnology", "biological"], "insurers": ["insurance"],
    "etf": ["etfs"], "etfs": ["etfs"], "railroads": ["railroads"], "rails": ["railroads"], "retailers": ["retail"],
    "homebuilders": ["homebuilding", "operative builders"], "restaurants": ["restaurants", "eating places"],
    "autos": ["automobile", "motor vehicles"], "automakers": ["automobile", "motor vehicles"],
    "miners": ["mining", "ores"],
    "hotels": ["hotels"], "aerospace": ["aerospace", "aircraft"], "semi": ["semiconductor"],
    "tobacco": ["tobacco", "cigarettes"],
    "airline": ["airlines", "air transportation"], "reit": ["reits", "real estate investment trusts"],
    "airlines": ["airlines", "air transportation"], "reits": ["reits", "real estate investment trusts"],
}  # fmt: skip
_PLAIN_INDUSTRIES = ("semiconductor", "semiconductors", "software", "bank", "banks", "banking", "insurance", "retail")
_PHRASES = {*(phrase for names in _SYNONYMS for phrase in names), *_INDUSTRIES, *_PLAIN_INDUSTRIES, "consumer"} - {"it"}

_SINGULARS = {word[:-1]: word for word in _INDUSTRIES if word.endswith("ers")}
_SCHEMES = {"user": "the reference table that was loaded", "GICS": "GICS", "SIC": "SIC codes"}


@dataclass(frozen=True)
class Sector:
    """The labels of one field of the issuers' `meta` that make up what was asked for."""

    field: str
    labels: tuple[str, ...]

    @property
    def title(self) -> str:
        return listed(self.labels, limit=3)


def find_sectors(text: str, labels: Iterable[SectorLabel]) -> list[re.Match[str]]:
    """Return where `text` names a sector or an industry."""
    phrases = _PHRASES | _SINGULARS.keys() | {label.label.lower() for label in labels if label.label.lower() != "other"}
    named = "|".join(map(re.escape, sorted(phrases, key=lambda phrase: (-len(phrase), phrase))))
    return list(re.finditer(rf"(?<!\w)(?:{named}|(?-i:IT)(?= (?:stocks|sector|names)))(?!\w)", text, re.IGNORECASE))


def match_sector(asked: str, labels: list[SectorLabel]) -> Sector:
    """Prefer a whole sector under any of its names, then a whole industry, then labels that hold the words."""
    spelled = " ".join(words(asked.replace("&", " and ")))
    synonyms = next((names for names in _SYNONYMS if spelled in names), (spelled,))
    wanted = [set(terms(phrase)) for phrase in _INDUSTRIES.get(_SINGULARS.get(spelled, spelled), [spelled])]
    whole = [one for one in labels if " ".join(words(one.label.replace("&", " and "))) in synonyms]
    partial = [one for one in labels if any(stems and stems <= set(terms(one.label)) for stems in wanted)]
    for fitting in (whole, partial):
        for field in ("sector", "industry"):
            if found := sorted({one.label for one in fitting if one.field == field}):
                return Sector(field, tuple(found))
    if known := sorted({one.label for one in labels if one.field == "sector"}):
        raise NotFound(f"No sector or industry is called {asked!r}. The sectors are {listed(known, limit=20)}.")
    raise NotFound("This collection has no sectors. Build it with a reference table that has a sector column.")


def scheme(labels: Iterable[SectorLabel]) -> str | None:
    """Name the classifications in use, the one that wins first."""
    used = {label.scheme for label in labels if label.field == "sector"}
    return ", else ".join(name for key, name in _SCHEMES.items() if key in used) or None
