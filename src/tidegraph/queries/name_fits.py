"""Which runs of a question's words are names, and in which roles."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from tidegraph.queries.name_matching import (
    SHARE_CLASS,
    Fit,
    fit,
    known_as,
    name_words,
    possible_keys,
    roles,
    search_terms,
)
from tidegraph.queries.resolve import exact_nodes
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup
from tidegraph.store.graph.lookup import NodeRow
from tidegraph.text.terms import STOP_WORDS, words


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


async def name_fits(conn: Connection, collection: str, texts: Sequence[str]) -> dict[str, NameFit]:
    """Return the texts of which every word is part of some name."""
    spelled = {text: known_as(SHARE_CLASS.sub("", text)) or SHARE_CLASS.sub("", text) for text in texts}
    terms = {term for spelling in spelled.values() for term in search_terms(spelling)} - STOP_WORDS
    keyed = await lookup.by_keys(conn, collection, [key for text in texts for key in possible_keys(text)])
    by_term: dict[str, list[NodeRow]] = defaultdict(list)
    for node in await lookup.by_terms(conn, collection, [[term] for term in terms]):
        for term in {t for name in (*node.names, *node.tickers) for t in (*name_words(name), *search_terms(name))}:
            by_term[term].append(node)
    found = {}
    for text, spelling in spelled.items():
        if (exact := await exact_nodes(conn, collection, text)) is not None:
            fits = [(Fit.KEY, node) for node in exact]
        else:
            near = [*keyed, *(node for term in search_terms(spelling) for node in by_term[term])]
            fits = [(how, node) for node in near if (how := fit(spelling, node)) and _uses_every_word(text, node)]
        holder, security = [
            max((how for how, node in fits if role in roles(node)), default=Fit.NONE) for role in ("holder", "security")
        ]
        other = max((how for how, node in fits if len(roles(node)) == 1), default=Fit.NONE)
        if SHARE_CLASS.search(text):
            holder = other = Fit.NONE
        if holder or security or other:
            found[text] = NameFit(holder, security, other, known_as(text) is not None, holder >= security)
    return found


def _uses_every_word(text: str, node: NodeRow) -> bool:
    said = words(SHARE_CLASS.sub("", text))
    own = {word for name in (*node.names, *node.tickers) for word in words(name)}
    return all(word in own or word not in ("the", "of", "and") for word in (*said[:1], *said[-1:]))
