"""The community reports that a global search may read."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from uuid import UUID

from tidegraph.documents.selecting import select_documents
from tidegraph.schema.answers import GlobalSearchRequest
from tidegraph.schema.common import Notice
from tidegraph.schema.communities import TEMPLATE, Community, Finding, Partition
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.store.communities import hierarchy as stored
from tidegraph.store.database import Connection, Pool
from tidegraph.store.search.passages import PassageIndex
from tidegraph.store.search.report_sources import communities_in, stated_in
from tidegraph.text.timing import find_timing

_NO_PAST_REPORTS = (
    "The reports on holders rest on every filing that has been loaded, so a global search cannot go back to what was "
    "known on a date. Leave the date out, or choose another method."
)


@dataclass(frozen=True)
class ReportsInScope:
    reports: list[Community]
    """One level; for dynamic selection, that level and all above it."""
    warnings: list[Notice]
    documents: list[UUID] | None
    by_rule: bool
    """The documents' reports are in scope, and most are by rule: they say who goes with whom, and give no themes."""


async def find_reports(connection: Connection, request: GlobalSearchRequest) -> ReportsInScope:
    documents = await select_documents(connection, request.collection, request, request.known_on)
    partitions, within = await _partitions(connection, request)
    found: list[Community] = []
    for partition in partitions:
        level = None if request.dynamic_community_selection else request.community_level
        listed = await stored.list_communities(connection, partition, level, within)
        found += [it for it in listed if it.level <= request.community_level or it.community_id == within]
    reports = [community for community in found if community.report]
    if found and not reports:
        raise NotFound(
            f"The communities of {request.collection!r} have no reports yet. "
            "Refresh the collection, or run `tidegraph summarize`."
        )
    warnings = []
    if unwritten := len(found) - len(reports):
        message = f"{unwritten:,} of {len(found):,} communities have no report yet, and were not searched."
        warnings.append(Notice(code="reports_missing", message=f"{message} A refresh writes them."))
    unchosen = request.known_on and not (request.basis or request.community or request.filtered)
    if unchosen and any(it.period for it in await stored.partitions(connection, request.collection)):
        message = "Only the documents' reports were searched: those on holders cannot go back to a past date."
        warnings.append(Notice(code="reports_left_out", message=message))
    writers = [it.report.generated_by for it in reports if it.report and it.basis == "entities"]
    by_rule = 2 * writers.count(TEMPLATE) > len(writers) or (not found and partitions[-1].basis == "entities")
    if documents is not None:
        reports = await _from_documents(connection, request.collection, partitions[0], reports, documents)
    return ReportsInScope(reports, warnings, documents, by_rule)


async def passages_in_scope(pool: Pool, request: GlobalSearchRequest, documents: list[UUID] | None) -> PassageIndex:
    index = PassageIndex(pool, request.collection, documents=documents)
    if request.community:
        basis = "entities" if request.leaves_out_documents else request.basis
        found = await stored.find_community(pool, request.collection, request.community, basis, request.period)
        index.community = found[1].community_id
    return index


async def _partitions(connection: Connection, request: GlobalSearchRequest) -> tuple[list[Partition], UUID | None]:
    """With no basis or period given, search the documents' communities and the managers' together.

    The managers' are those of the last quarter that the question names, or else of the latest.
    """
    if request.filtered and (request.period or request.basis not in (None, "entities")):
        raise InvalidInput("A filter of documents goes with no period or basis. Filter by fiscal periods instead.")
    collection, basis = request.collection, "entities" if request.leaves_out_documents else request.basis
    if request.known_on:
        await _refuse_holders(connection, request)
    if request.community:
        partition, community = await stored.find_community(
            connection, collection, request.community, basis, request.period
        )
        if request.known_on and partition.period:
            raise InvalidInput(_NO_PAST_REPORTS)
        return [partition], community.community_id
    first = await stored.find_partition(connection, collection, basis, request.period)
    if request.period or not first.period:
        return [first], None
    every = await stored.partitions(connection, collection)
    on_documents = [] if basis else [it for it in every if it.basis == "entities"]
    timing = find_timing(request.question, first.period)[0]
    earliest, last = (timing.first or date.min, timing.last) if timing else (date.min, date.max)
    named = [it for it in every if it.basis == first.basis and it.period and earliest <= it.period <= last]
    if not (named or on_documents):
        named = [await stored.find_partition(connection, collection, first.basis, last)]
    return [*sorted(named, key=lambda it: it.period or date.min)[-1:], *on_documents], None


async def _refuse_holders(connection: Connection, request: GlobalSearchRequest) -> None:
    bases = {it.basis for it in await stored.partitions(connection, request.collection)}
    if request.period or request.basis not in (None, "entities") or (bases and "entities" not in bases):
        raise InvalidInput(_NO_PAST_REPORTS)


async def _from_documents(
    connection: Connection, collection: str, partition: Partition, reports: Sequence[Community], documents: list[UUID]
) -> list[Community]:
    """Cut each report down to the findings that these documents support. Its summary stays only if they are all."""
    wholly = await communities_in(connection, collection, partition.partition_id, documents)
    touched = [(it, it.report) for it in reports if it.report and it.community_id in wholly]
    cited = {citation.id for _, report in touched for finding in report.findings for citation in finding.citations}
    stated = await stated_in(connection, collection, list(cited), documents)

    def is_supported(finding: Finding) -> bool:
        # A character is mentioned all over a book, so where a finding cites relationships, they decide.
        deciding = [it for it in finding.citations if it.type == "relationship"] or finding.citations
        return any(citation.id in stated or citation.id in wholly for citation in deciding)

    kept = []
    for community, report in touched:
        if wholly[community.community_id]:
            kept.append(community)
        elif findings := list(filter(is_supported, report.findings)):
            shortened = report.model_copy(update={"summary": "", "findings": findings})
            kept.append(community.model_copy(update={"report": shortened}))
    return kept
