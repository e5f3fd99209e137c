"""Deriving a collection's graph from its facts, inside the caller's transaction."""

import asyncio
from collections.abc import Awaitable, Mapping
from dataclasses import dataclass
from datetime import date
from functools import partial

import polars as pl

from tidegraph.ids import stable_id
from tidegraph.ownership.books.quarter import QuarterBooks
from tidegraph.ownership.findings import BuildFinding, attributed
from tidegraph.ownership.publishing import events, hindsight, nodes, quarters
from tidegraph.ownership.publishing.catalog import Catalog, make_catalog
from tidegraph.ownership.publishing.differences import Difference
from tidegraph.ownership.publishing.fingerprints import Fingerprints, find_changes
from tidegraph.ownership.publishing.loading import load_quarter, with_filed_rows
from tidegraph.ownership.publishing.nodes import Subgraph
from tidegraph.ownership.publishing.plain_graphs import write_edge_lists
from tidegraph.ownership.publishing.rotations import rotation_trades
from tidegraph.ownership.publishing.statements import read_stated
from tidegraph.schema.periods import previous_quarter
from tidegraph.store.database import Connection, Database
from tidegraph.store.graph.segments import EdgeLoader
from tidegraph.store.graph.writes import id_of
from tidegraph.store.ownership import aliases, derivations, facts

RULES = "7:"
"""Raise this when a rule of derivation changes, and the next build of each collection derives it afresh."""

EDGE_LISTS = "edge lists"
_SECURITIES = "securities"
_PUBLIC_DAYS = "public days"


async def derive(conn: Connection, collection: str, credited: str | None = None) -> int | None:
    """Bring the graph up to the collection's sources. Return the number of edges written, or None if it was.

    New findings that are no one file's go to the source `credited`.
    """
    file_names = await facts.sources(conn, collection)
    if await derivations.published_as(conn, collection) == _fingerprint(file_names):
        return None
    loader, difference = EdgeLoader(conn, collection), Difference(collection)
    outline = await read_outline(conn, collection, file_names)
    await write_graph(loader, difference, outline, credited)
    return loader.written + len(difference.edges)


@dataclass(frozen=True)
class Outline:
    """All that follows from the sources without a look at their positions."""

    file_names: Mapping[str, str]
    known_on: date | None
    catalog: Catalog
    holders: Subgraph
    """With the stakes and the changes to indexes."""
    rotations: pl.DataFrame
    findings: list[BuildFinding]
    described_by: list[str]
    """The sources that say what securities are."""

    @property
    def periods(self) -> set[date]:
        return {*self.catalog.reports["period"].unique(), *self.rotations["period"].unique()}

    def securities(self) -> Subgraph:
        return nodes.securities_subgraph(self.catalog.directory, nodes.funds_by_ticker(self.holders))


async def read_outline(
    conn: Connection, collection: str, file_names: Mapping[str, str], known_on: date | None = None
) -> Outline:
    stated = await read_stated(conn, collection, file_names, known_on)
    catalog = await asyncio.to_thread(make_catalog, stated, known_on)
    found = await asyncio.to_thread(_catalog_subgraph, collection, catalog, file_names)
    described_by = [source for topic in ("references", "stakes") for source in stated[topic]["source"].unique().sort()]
    return Outline(file_names, known_on, catalog, *found, described_by)


async def write_graph(
    loader: EdgeLoader,
    difference: Difference,
    outline: Outline,
    credited: str | None = None,
    securities: Awaitable[Subgraph] | None = None,
) -> None:
    """Write all in which the graph of the `outline` differs from the one that the stored derivations describe.

    Give the outline's `securities` if they are being named already.
    """
    conn, collection, catalog, file_names = loader.conn, loader.collection, outline.catalog, outline.file_names
    derived = await derivations.fingerprints(conn, collection)

    async def save(part: str, fingerprint: str, subgraph: Subgraph, findings: list[BuildFinding]) -> None:
        fingerprints = await asyncio.to_thread(
            difference.add, subgraph, await derivations.state(conn, collection, part)
        )
        findings = await _attributed(conn, collection, part, findings, credited)
        await derivations.save(conn, collection, part, fingerprint, fingerprints, findings)

    await save(derivations.CATALOG, _fingerprint(file_names), outline.holders, outline.findings)
    await derivations.save(conn, collection, _PUBLIC_DAYS, RULES, {"days": catalog.public_days})
    await aliases.save(conn, collection, catalog.directory.references.aliases())

    periods = sorted(outline.periods | await published_periods(conn, collection))
    for plan in await asyncio.to_thread(quarters.plan_quarters, catalog, outline.rotations, periods):
        plan = quarters.with_file_names(catalog, file_names, plan)
        plan = await quarters.with_earlier_splits(conn, collection, catalog, plan)
        plan = await quarters.with_unproven(conn, collection, plan)
        stored = derived.get(str(plan.period))
        recorded = await derivations.state(conn, collection, hindsight.part(plan.period))
        if stored != RULES + plan.fingerprint or not hindsight.changes_nothing(plan.inputs.issuers, recorded):
            before = await load_quarter(loader, catalog, previous_quarter(plan.period), published=True)
            now = await load_quarter(loader, catalog, plan.period)
            await _write_quarter(loader, difference, plan, before, now, file_names, stored, credited)

    beside = repr((nodes.funds_by_ticker(outline.holders), outline.described_by))
    # What a stake says of a company may not have been public yet, though its source is the same.
    day = str(outline.known_on or "")
    fingerprint = RULES + (day or await asyncio.to_thread(catalog.directory.fingerprint, beside))
    if derived.get(_SECURITIES) != fingerprint:
        subgraph = await (securities or loader.meanwhile(outline.securities))
        await save(_SECURITIES, fingerprint, subgraph, catalog.directory.references.findings)

    lists = await facts.sources_with(conn, collection, "edges")
    written = (await derivations.state(conn, collection, EDGE_LISTS)).get("sources", [])
    if lists != written:
        await write_edge_lists(loader, written, lists, outline.known_on)
        await derivations.save(conn, collection, EDGE_LISTS, RULES, {"sources": lists})

    await difference.write(conn)
    await loader.finish()


def _fingerprint(file_names: Mapping[str, str]) -> str:
    return RULES + stable_id(repr(sorted(file_names.items()))).hex


async def published_periods(conn: Connection, collection: str) -> set[date]:
    return {date.fromisoformat(part) for part in await derivations.fingerprints(conn, collection) if part[0].isdigit()}


async def is_outdated(database: Database, collection: str) -> bool:
    """Say whether earlier rules derived the collection's graph."""
    return not (await derivations.published_as(database, collection) or RULES).startswith(RULES)


async def last_public_day(conn: Connection, collection: str, until: date) -> str | None:
    """Return the last day up to `until` on which a fact of the published graph became known."""
    days: list[str] = (await derivations.state(conn, collection, _PUBLIC_DAYS)).get("days", [])
    return max((day for day in days if day <= until.isoformat()), default=None)


def _catalog_subgraph(
    collection: str, catalog: Catalog, file_names: Mapping[str, str]
) -> tuple[Subgraph, pl.DataFrame, list[BuildFinding]]:
    """Return the holders and events, and the trades that `rotation_edges` states. These add to the directory."""
    subgraph, directory = Subgraph(), catalog.directory
    nodes.add_holders(subgraph, catalog)
    events.add_stakes(subgraph, catalog.stakes, file_names)
    named = subgraph.nodes if catalog.rotations.height else {}
    holders = {str(id_of(collection, node)): node for node in named if not node.startswith("filing:")}
    rotations, findings = rotation_trades(catalog.rotations, holders)
    for holder in rotations["holder"].unique().sort():
        subgraph.node(holder, None, cik=holder.partition(":")[2])
    for cusip in rotations["security"].unique().sort():
        directory.by_cusip(cusip)
    events.add_index_events(subgraph, catalog.index_changes, directory)
    return subgraph, rotations, findings + directory.findings


async def _write_quarter(
    loader: EdgeLoader,
    difference: Difference,
    plan: quarters.QuarterPlan,
    before: QuarterBooks,
    now: QuarterBooks,
    file_names: Mapping[str, str],
    stored: str | None,
    credited: str | None,
) -> None:
    conn, collection, part = loader.conn, loader.collection, str(plan.period)
    old = await derivations.state(conn, collection, part)
    if stored and not stored.startswith(RULES):
        old = {name: dict.fromkeys(fingerprints, "") for name, fingerprints in old.items()}
    inputs = await with_filed_rows(conn, collection, plan.inputs, before, now)
    changes = await loader.meanwhile(partial(find_changes, collection, before, now, inputs, old))
    await loader.open_quarter(plan.period)
    gained = await quarters.write_edges(loader, plan.period, changes, first=stored is None)
    fingerprints = changes.fingerprints | await quarters.write_books(conn, collection, now, changes, plan.inputs, old)

    def filings() -> dict[str, Fingerprints]:
        subgraph = Subgraph()
        nodes.add_filings(subgraph, now, file_names)
        nodes.add_included(subgraph, now, plan.inputs.reporters)
        nodes.add_handovers(subgraph, plan.period, changes.handovers)
        return difference.add(subgraph, old)

    fingerprints |= await loader.meanwhile(filings)
    splits = {split.security: (split.ratio, split.inferred, split.confidence) for split in changes.splits}
    state = {**fingerprints, "pricing": now.pricing.to_json(), "splits": splits}
    findings = await _attributed(conn, collection, part, changes.findings, credited)
    await derivations.save(conn, collection, part, RULES + plan.fingerprint, state, findings, gained)
    unproven = {"positions": changes.review.unproven}
    await derivations.save(conn, collection, quarters.unproven_part(plan.period), RULES, unproven)
    record = hindsight.record(inputs.issuers, changes)
    await derivations.save(conn, collection, hindsight.part(plan.period), RULES + stable_id(repr(record)).hex, record)


async def _attributed(
    conn: Connection, collection: str, part: str, findings: list[BuildFinding], credited: str | None
) -> list[BuildFinding]:
    return attributed(findings, map(BuildFinding._make, await derivations.findings(conn, collection, part)), credited)
