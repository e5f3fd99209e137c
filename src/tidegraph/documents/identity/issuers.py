"""Join documents that state no CIK to the collection's issuers, by ticker or by name. A doubtful match is none."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tidegraph.ids import node_id
from tidegraph.store.database import Connection
from tidegraph.store.documents import issuer_links
from tidegraph.store.documents.issuer_links import Issuer, Link
from tidegraph.store.graph import writes
from tidegraph.store.graph.writes import NewEdge
from tidegraph.text.names import name_key, same_firm


class Issuers:
    def __init__(self, issuers: Iterable[Issuer]) -> None:
        self._names: dict[str, set[str]] = defaultdict(set)
        self._tickers: dict[str, set[str]] = defaultdict(set)
        self._by_ticker: dict[str, set[str]] = defaultdict(set)
        self._by_name: dict[str, set[str]] = defaultdict(set)
        for cik, names, tickers in issuers:
            self._names[cik].update(names)
            self._tickers[cik].update(map(ticker_key, tickers))
            for ticker in tickers:
                self._by_ticker[ticker_key(ticker)].add(cik)
            for name in names:
                self._by_name[name_key(name)].add(cik)

    def match(self, name: str | None, ticker: str | None) -> Link | None:
        """Tickers are reused and names are shared, so neither counts if the other speaks against it."""
        if listed := self._by_ticker.get(ticker_key(ticker or "")):
            return _only([cik for cik in listed if not name or self._bears(cik, name, any_form=True)], "ticker")
        named = self._by_name.get(name_key(name), set()) if name else set()
        found = _only([cik for cik in named if self._bears(cik, name or "", any_form=False)], "name")
        return None if found and ticker and self._tickers[found.cik] else found

    def _bears(self, cik: str, name: str, *, any_form: bool) -> bool:
        return any(same_firm(name, known, any_form=any_form) for known in self._names[cik])


def ticker_key(ticker: str) -> str:
    return re.sub(r"[\s/-]", ".", ticker.upper())


def _only(ciks: Sequence[str], matched_by: str) -> Link | None:
    return Link(ciks[0], matched_by) if len(ciks) == 1 else None


async def link_issuers(conn: Connection, collection: str) -> None:
    """Bring the links up to date with the documents and the issuers. Hold the collection's lock."""
    documents, before = await issuer_links.without_cik(conn, collection), await issuer_links.stored(conn, collection)
    if not (documents or before):
        return
    issuers = Issuers(await issuer_links.issuers(conn, collection))
    matches = {said: issuers.match(*said) for said in set(documents.values())}
    after = {document: link for document, said in documents.items() if (link := matches[said])}
    edges = {
        (document, link): NewEdge(
            document,
            node_id(collection, "issuer", link.cik),
            "mentions",
            attrs={"accessions": [], "matchedBy": link.matched_by},
        )
        for document, link in (*before.items(), *after.items())
    }
    gone = [edge.id for (document, link), edge in edges.items() if after.get(document) != link]
    await issuer_links.delete_edges(conn, collection, gone)
    # All of them, since an issuer's edges go with the last filing that stated it.
    await writes.put_edges(conn, collection, "documents", [edges[linked] for linked in after.items()])
    if after != before:
        await issuer_links.replace(conn, collection, after)
        left = {link.cik for link in before.values()} - {link.cik for link in after.values()}
        unused = left - await issuer_links.stated(conn, collection, left)
        await writes.delete_nodes(conn, collection, "documents", [node_id(collection, "issuer", it) for it in unused])
