"""What a page needs beside the queries: names as they are typed, and the rows of a filing."""

import asyncio
import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import date
from typing import Any
from uuid import UUID

from tidegraph.queries.company_classes import company_of, stands_for_a_company
from tidegraph.queries.known_names import all_names
from tidegraph.queries.name_matching import Fit, fit
from tidegraph.queries.name_search import match, match_all
from tidegraph.queries.resolve import close_spellings, meanings
from tidegraph.queries.rows import as_security, as_stake, by_value, node_of
from tidegraph.queries.split_marks import since, splits_of
from tidegraph.sample import is_made_up
from tidegraph.schema.browsing import Suggestion
from tidegraph.schema.errors import NotFound
from tidegraph.schema.periods import quarter_end
from tidegraph.schema.query_data import FiledPosition, FilingRows, Node, Split
from tidegraph.store import collections
from tidegraph.store.database import Connection, Pool, snapshot
from tidegraph.store.graph import editions, lookup
from tidegraph.store.graph.lookup import KINDS, NodeRow
from tidegraph.store.ownership import facts, positions
from tidegraph.store.ownership.positions import EdgeRow
from tidegraph.text.names import name_key, name_words

_ACCESSION = re.compile(r"[0-9]{10}-[0-9]{2}-[0-9]{6}")
_NAMED_KINDS = [kind for kind in KINDS if kind != "filing"]
_WEIGHED = 60
_FEWEST_LETTERS, _COMPLETED = 3, 20


async def suggest(pool: Pool, collection: str, text: str, limit: int = 10) -> list[Suggestion]:
    """Return what a query would take `text` to mean, and then the nodes that it begins to name, the largest first."""
    text = text.replace("\x00", "").strip()[:100]
    async with snapshot(pool) as conn:
        await collections.require(conn, collection)
        if not name_words(text):
            return []
        matches = await match(conn, collection, text)
        subjects = await meanings(conn, collection, matches)
        meant = [one.node for one in subjects if not stands_for_a_company(one)]
        found = [one.node for one in (*matches.filed, *matches.named)]
        found += await lookup.starting_with(conn, collection, text, _NAMED_KINDS, _WEIGHED)
        begun = await _known_beginning(conn, collection, text)
        if not (subjects or found or begun or matches.absent("any")):
            begun = [node for _, node in await close_spellings(conn, collection, text, "any") if node]
        fits = {node.node_id: _closeness(text, node) for node in found}
        fits |= {node.node_id: max(fits.get(node.node_id, Fit.NONE), Fit.FIRST_WORDS) for node in begun}
        fits |= {one.node.node_id: one.fit for one in matches.named if one.fit >= Fit.WHOLE_NAME}
        nodes = list({node.node_id: node for node in (*found, *begun)}.values())
        nodes.sort(key=lambda node: (-fits[node.node_id], len(node.name), node.key))
        issuers = {node.key for node in (*meant, *nodes) if node.kind == "issuer"}
        nodes = [node for node in nodes if node.meta.get("issuerCik") not in issuers and node not in meant][:_WEIGHED]
        issued = await lookup.issued(conn, collection, [node.node_id for node in nodes if node.kind == "issuer"])
        stands_for = {node.node_id: node.node_id for node in nodes}
        stands_for |= {security.node_id: issuer.node_id for issuer, security in issued}
        size = dict.fromkeys(stands_for.values(), 0.0)
        for key, (_, dollars) in (await lookup.presence(conn, collection, list(stands_for), date.max)).items():
            size[stands_for[key]] += dollars
    nodes.sort(key=lambda node: (-fits[node.node_id], not _opens_with(text, node), -size.get(node.node_id, 0)))
    classes = defaultdict(list)
    for issuer, security in issued:
        classes[issuer.node_id].append(security)
    first = [
        _suggestion(company_of(one) if stands_for_a_company(one) else node_of(one.node), one.securities)
        for one in subjects
    ]
    return [*first, *(_suggestion(node_of(node), classes[node.node_id]) for node in nodes)][:limit]


def _suggestion(node: Node, securities: Sequence[NodeRow]) -> Suggestion:
    return Suggestion(**dict(node), all_classes=node.kind == "issuer" and len(securities) > 1)


async def _known_beginning(conn: Connection, collection: str, text: str) -> list[NodeRow]:
    """Return the nodes behind the names in the tables that start with `text`: "Buff" is on its way to Buffett."""
    typed = "".join(name_words(text))
    known = await all_names(conn, collection) if len(typed) >= _FEWEST_LETTERS else []
    names = sorted(
        {one.said for one in known if name_key(one.said).startswith(typed)}, key=lambda said: (len(said), said)
    )
    found = await match_all(conn, collection, names[:_COMPLETED])
    return [one.node for matches in found.values() for one in matches.named]


def _opens_with(text: str, node: NodeRow) -> bool:
    """Letter for letter, and not by an abbreviation: NATL may stand for "Natural", but "Natural" surely does."""
    return any(name_key(name).startswith(name_key(text)) for name in (node.display_name, *node.names))


def _closeness(text: str, node: NodeRow) -> Fit:
    return max(fit(text, node), Fit.FIRST_WORDS if node.name.casefold().startswith(text.casefold()) else Fit.NONE)


async def filing_rows(
    pool: Pool,
    collection: str,
    accession: str,
    cusips: Collection[str] = (),
    limit: int = 500,
    offset: int = 0,
    most_filed: int | None = None,
) -> FilingRows:
    """Return a filing with the positions that rest on it, largest first, and the rows as filed that they sum.

    `limit` and `offset` count securities. Each comes with all its rows, unless `most_filed` cuts those.
    """
    async with snapshot(pool) as conn:
        await collections.require(conn, collection)
        found = await lookup.by_keys(conn, collection, [accession.replace("\x00", "")], ["filing"])
        if not found:
            raise NotFound(f"The collection {collection!r} has no filing {accession[:60]!r}.")
        filing = found[0]
        holder = await positions.filer(conn, collection, filing.node_id)
        edges = await positions.resting_on(conn, collection, holder, filing.key) if holder else []
        nodes = await lookup.by_ids(conn, collection, [*filter(None, [holder]), *(edge.dst for edge in edges)])
        if any(edge.relation == "holds" and len(edge.attrs["accessions"]) > 1 for edge in edges):
            edges = await _own_part(conn, collection, filing, edges, nodes)
        wanted, window = {*cusips, *map(str.upper, cusips)}, slice(offset, offset + limit)
        chosen = [edge for edge in by_value(edges, nodes) if not wanted or nodes[edge.dst].key in wanted]
        # Only a filing's page has a use for polars.
        from tidegraph.queries.rows_as_filed import rows_as_filed

        filed = await rows_as_filed(conn, collection, filing, [nodes[edge.dst] for edge in chosen], wanted, window)
        splits = await splits_of(conn, collection, {edge.dst for edge in chosen[window]})
        edition = await editions.of_pages(conn, collection)
    truncated = max(len(chosen), filed.securities) > window.stop
    return FilingRows(
        filing=node_of(filing),
        filer=node_of(nodes[holder]) if holder else None,
        form=filing.meta.get("form"),
        filed_on=filing.meta.get("filed"),
        period=filing.meta.get("asof"),
        state=filing.meta.get("state"),
        url=edgar_url(filing),
        rows=[_position(edge, nodes[edge.dst], splits) for edge in chosen[window]],
        position_count=len(edges),
        truncated=truncated,
        next_offset=window.stop if truncated else None,
        as_filed=filed.rows[:most_filed],
        as_filed_truncated=most_filed is not None and len(filed.rows) > most_filed,
        as_filed_note=filed.note,
        value_unit=filing.meta.get("unit"),
        edition=edition,
    )


def _position(edge: EdgeRow, security: NodeRow, splits: Sequence[Split]) -> FiledPosition:
    return FiledPosition(**as_security(security), **as_stake([edge], None), splits=since(edge, security.key, splits))


async def _own_part(
    conn: Connection, collection: str, filing: NodeRow, edges: list[EdgeRow], nodes: dict[UUID, NodeRow]
) -> list[EdgeRow]:
    """An amendment that adds holdings shares its book with the original, so go back to the rows as filed."""
    sources = await facts.sources_with(conn, collection, "positions")
    parts = await facts.read(conn, collection, "positions", list(set(sources)), quarter_end(edges[0].asof))
    filed = await asyncio.to_thread(_rows_of, filing.key, parts)
    unit = 1000 if filing.meta.get("unit") == "thousands" else 1

    def as_filed(edge: EdgeRow, row: dict[str, Any]) -> EdgeRow:
        attrs = {
            "accessions": [filing.key],
            "confidence": edge.attrs["confidence"],
            "valueUsd": None if row["share_value"] is None else (row["share_value"] + row["other_value"]) * unit,
            "optionsValueUsd": row["options_value"] * unit,
            "putShares": row["put_shares"],
            "callShares": row["call_shares"],
            "principal": row["principal"],
        }
        return replace(edge, weight=row["shares"], attrs=attrs)

    # Rows that came with no accession number are stored under a key of their own, and can't be told apart.
    return [as_filed(edge, filed[key]) for edge in edges if (key := nodes[edge.dst].key) in filed] if filed else edges


def _rows_of(report: str, parts: list[tuple[str, bytes]]) -> dict[str, dict[str, Any]]:
    import polars as pl

    for _, content in parts:
        rows = pl.scan_parquet(content).filter(pl.col("report").cast(pl.String) == report).collect()
        if rows.height:
            return {row["security"]: row for row in rows.iter_rows(named=True)}
    return {}


def edgar_url(filing: NodeRow) -> str | None:
    cik = str(filing.meta.get("cik", ""))
    if not (_ACCESSION.fullmatch(filing.key) and cik.isdigit()) or is_made_up(filing.key):
        return None
    return f"https://www.sec.gov/Archives/edgar/data/{int(cik)}/{filing.key.replace('-', '')}/{filing.key}-index.htm"
