"""Which runs of a question's words are names, and in which roles."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from tidegraph.queries.name_matching import SHARE_CLASS, Candidate, Fit, has_ticker, roles, uses_every_word
from tidegraph.queries.name_search import Matches, match_all
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup

# Only a text's best fit counts here, and of the names that hold a common word the shortest fit it best.
_MOST_PER_TEXT = 50


@dataclass(frozen=True)
class NameFit:
    holder: Fit
    """How well the text fits some manager, fund or ETF."""
    security: Fit
    """How well it fits some issuer or security, an ETF's shares too."""
    other: Fit
    """How well it fits any other node."""
    known: bool
    """It is in the shipped or the user's table of names, even if this collection lacks that filer or company."""
    holder_first: bool
    """Where it fits both roles and the sentence doesn't tell, people mean the holder."""
    meanings: frozenset[str] = frozenset()
    """The keys of the filers and issuers that it fits best. Two names that share one may be the same."""


async def name_fits(conn: Connection, collection: str, texts: Sequence[str]) -> dict[str, NameFit]:
    """Return the texts of which every word is part of some name. `resolve` goes by the same matches."""
    companies = {
        text: text[: end.start()] for text in texts if (end := SHARE_CLASS.search(text)) and end.end() == len(text)
    }
    found = await match_all(conn, collection, [*texts, *companies.values()], _MOST_PER_TEXT)
    found = {text: _word_for_word(matches) for text, matches in found.items()}
    funds = {one.node.node_id for each in found.values() for one in (*each.filed, *each.named) if _is_fund(one)}
    listed = {fund.node_id for fund, _ in await lookup.issued(conn, collection, list(funds))} if funds else set()
    fits = {text: fit for text, matches in found.items() if (fit := _name_fit(matches, listed))}
    for text, company in companies.items():
        if text not in fits and company in fits and fits[company].security:
            fits[text] = replace(fits[company], holder=Fit.NONE, other=Fit.NONE, holder_first=False)
    return {text: fits[text] for text in texts if text in fits}


def _word_for_word(matches: Matches) -> Matches:
    text = matches.text
    filed = [
        one
        for one in matches.filed
        if one.fit == Fit.KEY or has_ticker(one.node, text) or uses_every_word(text, one.node.names)
    ]
    known = [one for one in matches.known if uses_every_word(text, [one.said, *one.filed_as])]
    return Matches(text, filed, known, [one for one in matches.named if one.known in known])


def _name_fit(matches: Matches, listed_funds: set[UUID]) -> NameFit | None:
    shares = [one for one in matches.fitting("security") if not _is_fund(one) or one.node.node_id in listed_funds]
    others = [one for one in matches.filed if len(roles(one.node)) == 1]
    holder, security, other = (
        max((one.fit for one in found), default=Fit.NONE) for found in (matches.fitting("holder"), shares, others)
    )
    holder = max(holder, Fit.WHOLE_NAME) if matches.absent("holder") else holder
    security = max(security, Fit.WHOLE_NAME) if matches.absent("security") else security
    if not (holder or security or other):
        return None
    best = [
        one.node
        for fit, found in ((holder, matches.fitting("holder")), (security, shares))
        for one in found
        if one.fit == fit
    ]
    meanings = frozenset(node.meta.get("issuerKey", node.key) for node in best)
    return NameFit(
        holder, security, other, matches.is_known, bool(holder) and (not security or matches.holder_first), meanings
    )


def _is_fund(one: Candidate) -> bool:
    return one.node.kind in ("fund", "etf")
