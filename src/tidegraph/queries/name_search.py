"""The nodes that texts may name, by key, by filed name and through the tables of names, and which of those count."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from tidegraph.queries.companies import is_fund
from tidegraph.queries.known_names import KnownName, known_names
from tidegraph.queries.name_matching import (
    HOLDER_KINDS,
    SECURITY_KINDS,
    Candidate,
    Fit,
    Role,
    fit,
    has_ticker,
    possible_keys,
    roles,
    search_terms,
    written_as_ticker,
)
from tidegraph.store.database import Connection
from tidegraph.store.graph import lookup
from tidegraph.store.graph.lookup import KINDS, NodeRow
from tidegraph.text.names import name_words, same_firm, spelled_words

KINDS_IN: dict[Role, Sequence[str]] = {
    "holder": HOLDER_KINDS,
    "security": (*SECURITY_KINDS, "fund", "etf"),
    "any": KINDS,
}
_NODE_ID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)


@dataclass(frozen=True)
class Matches:
    """All that one text may mean in a collection."""

    text: str
    filed: list[Candidate] = field(default_factory=list)
    """Nodes whose own key, ticker or name it fits."""
    known: list[KnownName] = field(default_factory=list)
    named: list[Candidate] = field(default_factory=list)
    """The nodes that `known` points at."""

    def fitting(self, role: Role) -> list[Candidate]:
        """Return the candidates in a role: by key, else a user's name, a ticker or legal name, a shipped name."""
        filed, named = ([one for one in found if role in roles(one.node)] for found in (self.filed, self.named))
        named = list({one.node.node_id: one for one in reversed(named)}.values())[::-1]
        best = max((one.fit for one in filed), default=Fit.NONE)
        if best == Fit.KEY:
            return [one for one in filed if one.fit == best]
        if role == "any" and named:
            first = "holder" if self.holder_first else "security"
            named = [one for one in named if first in roles(one.node)] or named
        if any(one.is_own for one in self.known) and (named or self.absent(role)):
            return named
        if spoken := [one for one in named if one.known and not one.known.is_ticker]:
            # The investor TCI is better known than the stock with that ticker.
            return spoken if best < Fit.LEGAL_NAME or (role == "any" and best == Fit.TICKER) else filed
        if self.absent(role) or self.person_for(role):
            return [one for one in filed if self._is_no_look_alike(one, role)]
        if best > Fit.WHOLE_NAME:
            return filed
        if named and (best < Fit.WHOLE_NAME or written_as_ticker(self.text)):
            # A well-known ticker beats a first word: "t" is AT&T before it is T-Mobile.
            return [one for one in filed if has_ticker(one.node, self.text)] or named
        if role == "holder" and self.is_known and any(one.role == "security" for one in self.known):
            return [one for one in filed if one.fit >= Fit.WHOLE_NAME or not one.node.meta.get("cik")]
        return filed

    def absent(self, role: Role) -> KnownName | None:
        """Return the row that gives the text a meaning in this role, if the collection has nothing of it."""
        for one in self._as_written:
            if one.role is None or role in (one.role, "any"):
                wanted = role if one.role else "any"
                return None if any(wanted in roles(found.node) for found in self.named) else one
        return None

    def person_for(self, role: Role) -> KnownName | None:
        """Return the person that the text names, where a security is wanted and no company is so called."""
        if role != "security" or any(one.role == "security" for one in self._as_written):
            return None
        return next((one for one in self.known if one.is_person), None)

    @property
    def is_known(self) -> bool:
        return bool(self._as_written)

    @property
    def holder_first(self) -> bool:
        """Whether, with nothing else to go by, the text means a holder and not a security."""
        best = {role: self._best(role) for role in ("holder", "security")}
        holders = [one for one in self.filed if one.fit == best["holder"] and "holder" in roles(one.node)]
        if (known := self._as_written) and Fit.KEY not in best.values():
            if any(one.is_own for one in known) and self.named:
                present = {role for one in self.named for role in roles(one.node)}
                return "holder" in present and ("security" not in present or known[0].holder_first)
            is_fund = best["holder"] == Fit.TICKER and any(one.node.kind != "manager" for one in holders)
            return is_fund or any(one.holder_first and not one.is_ticker for one in known)
        # A company that also files 13Fs, as NVIDIA does, is first of all a stock.
        issuers = {one.node.key for one in self.filed if one.node.kind == "issuer" and one.fit < Fit.KEY}
        if best["holder"] == best["security"] and holders and all(one.node.key in issuers for one in holders):
            return False
        return best["holder"] >= best["security"] and bool(holders)

    def _best(self, role: str) -> Fit:
        return max((one.fit for one in self.filed if role in roles(one.node)), default=Fit.NONE)

    @property
    def _as_written(self) -> list[KnownName]:
        """In lower case, "all" and "now" are words before they are tickers."""
        return [one for one in self.known if not one.is_ticker or written_as_ticker(self.text)]

    def _is_no_look_alike(self, one: Candidate, role: Role) -> bool:
        """A novel's characters and an edge list's nodes keep their names, whatever the tables say."""
        if self.person_for(role):
            return one.fit >= Fit.LEGAL_NAME
        keyed_by_name = one.node.kind == "manager" and not one.node.meta.get("cik")
        floor = Fit.FIRST_WORDS if keyed_by_name and not any(row.is_person for row in self.known) else Fit.WHOLE_NAME
        return one.fit >= floor or len(roles(one.node)) == 1


async def match(conn: Connection, collection: str, text: str) -> Matches:
    return (await match_all(conn, collection, [text]))[text]


async def match_all(
    conn: Connection, collection: str, texts: Sequence[str], most: int = lookup.MOST_PER_TERM
) -> dict[str, Matches]:
    """Match any number of texts in five statements. Of the names that merely hold a text's words, `most` are kept."""
    found = {text: Matches(text, exact) for text, exact in (await _exact(conn, collection, texts)).items()}
    spoken = [text for text in dict.fromkeys(texts) if text not in found]
    known = await known_names(conn, collection, spoken)
    rows = {one for named in known.values() for one in named}
    keys = [*(key for text in spoken for key in possible_keys(text)), *(key for one in rows for key in _keys(one))]
    tickers = [*spoken, *(one.ticker for one in rows if one.ticker)]
    groups = [*map(name_words, spoken), *([term] for text in tickers for term in _ticker_terms(text))]
    names = [*spoken, *(name for one in rows for name in one.filed_as)]
    pool = _Pool(
        [
            *await lookup.by_keys(conn, collection, list(set(keys))),
            *await lookup.by_terms(conn, collection, groups, most=most),
            *await lookup.opening_with(conn, collection, (term for name in names for term in search_terms(name))),
        ]
    )
    for text in spoken:
        filed = [Candidate(node, how) for node in pool.near(text) if (how := fit(text, node))]
        named = [Candidate(node, _fit_of(one, text), known=one) for one in known[text] for node in pool.meant_by(one)]
        found[text] = Matches(text, filed, known[text], named)
    return found


async def _exact(conn: Connection, collection: str, texts: Sequence[str]) -> dict[str, list[Candidate]]:
    ids = {text: UUID(text) for text in texts if _NODE_ID.fullmatch(text)}
    by_id = await lookup.by_ids(conn, collection, ids.values()) if ids else {}
    found = {text: [by_id[key]] if key in by_id else [] for text, key in ids.items()}
    split = {text: (kind.lower(), key) for text in texts for kind, _, key in [text.partition(":")]}
    handles = {text: (kind, key) for text, (kind, key) in split.items() if key and kind in KINDS}
    keys = [spelling for _, key in handles.values() for spelling in possible_keys(key.strip())]
    keyed = await lookup.by_keys(conn, collection, keys) if keys else []
    for text, (kind, key) in handles.items():
        if nodes := [node for node in keyed if node.kind == kind and node.key in possible_keys(key.strip())]:
            found[text] = [node for node in nodes if node.key == key] or nodes
    exact = {text: [Candidate(node, Fit.KEY) for node in nodes] for text, nodes in found.items()}
    # `issuer:CUSIP` is the security's company, which may have no node. As a name would, it brings in every class.
    for text, (kind, key) in handles.items():
        issued = [node for node in keyed if node.kind == "security" and node.key in possible_keys(key.strip())]
        if kind == "issuer" and issued:
            exact.setdefault(text, [Candidate(issued[0], Fit.KEY if is_fund(issued[0]) else Fit.WHOLE_NAME)])
    return exact


def _ticker_terms(text: str) -> set[str]:
    return {"".join(name_words(text)), "".join(spelled_words(text))}


def _keys(known: KnownName) -> Iterator[str]:
    yield from known.ciks
    yield from filter(None, (known.key, known.ticker))


def _fit_of(known: KnownName, text: str) -> Fit:
    if not known.is_ticker:
        return Fit.WHOLE_NAME
    return Fit.TICKER if written_as_ticker(text) else Fit.LOWER_CASE_TICKER


class _Pool:
    """Fetched nodes, indexed so that each text is compared with few of them."""

    def __init__(self, nodes: Iterable[NodeRow]) -> None:
        self._nodes = list({node.node_id: node for node in nodes}.values())
        self._keyed: dict[str, set[int]] = defaultdict(set)
        self._holding: dict[str, set[int]] = defaultdict(set)
        self._opening: dict[str, set[int]] = defaultdict(set)
        for place, node in enumerate(self._nodes):
            self._keyed[node.key].add(place)
            for said in map(name_words, (*node.names, *node.tickers)):
                for word in said:
                    self._holding[word].add(place)
                for opening in (*said[:1], "".join(said[:2])):
                    self._opening[opening].add(place)

    def near(self, text: str) -> list[NodeRow]:
        asked = name_words(text)
        places = set.intersection(*(self._holding[word] for word in asked)) if asked else set()
        places = places.union(*(self._opening[term] for term in search_terms(text)))
        places = places.union(*(self._keyed[key] for key in possible_keys(text)))
        return [self._nodes[place] for place in sorted(places)]

    def meant_by(self, known: KnownName) -> list[NodeRow]:
        if known.key and (keyed := self._by_keys([known.key])):
            return keyed
        if known.ticker and (listed := [node for node in self.near(known.ticker) if has_ticker(node, known.ticker)]):
            return listed
        keyed = self._by_keys(known.ciks)
        if known.role == "holder":
            keyed = [node for node in keyed if node.kind in HOLDER_KINDS]
        near = {node.node_id: node for name in known.filed_as for node in self.near(name)}
        # A company that reorganises gets a new CIK, and reference data may have only that one.
        ciks = known.ciks if any(node.kind == "issuer" for node in keyed) else None
        return keyed + [node for node in near.values() if node not in keyed and _is_filed_for(node, known, ciks)]

    def _by_keys(self, keys: Iterable[str]) -> list[NodeRow]:
        return [self._nodes[place] for key in keys for place in sorted(self._keyed[key])]


def _is_filed_for(node: NodeRow, known: KnownName, issuers: Sequence[str] | None) -> bool:
    """Whether a node that no CIK ties to anyone else bears the firm's name. A former filer goes by its name alone."""
    names = known.filed_as
    if known.role != "holder":
        unclaimed = node.kind == "security" and (not issuers or node.meta.get("issuerCik") in (None, *issuers))
    elif (unclaimed := node.kind == "manager") and node.meta.get("cik"):
        names = names[len(known.ciks) :]
    # A sponsor's name, which some filers give its ETFs, is no former name of theirs.
    own = [node.name] if is_fund(node) else node.names
    return unclaimed and any(same_firm(name, filed) for name in own for filed in names)
