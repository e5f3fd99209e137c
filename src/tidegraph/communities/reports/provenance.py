"""Nodes and edges as evidence, and the way down from a report's citations to filings and passages."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from uuid import UUID

from tidegraph.schema.answers import Evidence
from tidegraph.schema.communities import Citation, CitedPassage, Community
from tidegraph.store.communities import reports
from tidegraph.store.communities.hierarchy import get_communities
from tidegraph.store.communities.reports import EdgeFacts, NodeFacts
from tidegraph.store.database import Database
from tidegraph.text.terms import terms
from tidegraph.wording import dollars, number

# Enough to check a claim by. Following every citation of every child would reach most of the collection.
PASSAGES_EACH = 2
FOLLOWED_FINDINGS = 3
# Of the passages with most of a finding's words, these many are searched for the finding itself.
_COMPARED = 20


def node_evidence(node: NodeFacts) -> Evidence:
    kind = "" if node.type == "entity" else f" ({node.type})"
    return Evidence(type="Entities", id=str(node.node_id), title=f"{node.name}{kind}", text=node.description)


def edge_evidence(edge: EdgeFacts) -> Evidence:
    title = f"{edge.source} {edge.relation.replace('_', ' ')} {edge.target}"
    if "equityShares" not in edge.attrs:
        text = edge.attrs.get("description") or f"Weight {number(edge.weight)}."
        return Evidence(type="Relationships", id=str(edge.edge_id), title=title, text=text, dated=edge.asof)
    accessions, value = edge.attrs.get("accessions", []), edge.attrs.get("valueUsd")
    size = f"{number(edge.weight)} shares" if edge.weight else "Principal"
    return Evidence(
        type="Relationships",
        id=str(edge.edge_id),
        title=title,
        text=f"{size}, {'with no price known' if value is None else f'worth {dollars(value)}'}.",
        author=edge.source,
        dated=edge.asof,
        accessions=accessions,
        cusips=[edge.cusip] if edge.cusip else [],
    )


def edge_citation(edge: EdgeFacts) -> Citation:
    return Citation(type="relationship", id=edge.edge_id, accessions=edge.attrs.get("accessions", []))


async def with_passages(db: Database, collection: str, community: Community) -> Community:
    """Add the passage behind each finding on entities. It is looked up now, so any stored report has its own."""
    if community.basis != "entities" or not community.report:
        return community
    passages = []
    for place, finding in enumerate(community.report.findings):
        said, stated = finding.explanation or finding.summary, await _stated(db, collection, finding.citations)
        if rows := await reports.nearest_passages(db, collection, stated, sorted(set(terms(said))), _COMPARED):
            quoting = (row for row in rows if said.strip("…") in " ".join(row["text"].split()))
            passages.append(CitedPassage(finding=place, **next(quoting, rows[0])))
    return community.model_copy(update={"passages": passages})


async def _stated(db: Database, collection: str, citations: Sequence[Citation]) -> list[UUID]:
    """Return the cited entities and edges. With none, those that the cited reports' findings cite."""
    own = [it.id for it in citations if it.type != "report"]
    if own or not citations:
        return own
    children = await get_communities(db, collection, [it.id for it in citations])
    below = [it for child in children if child.report for one in child.report.findings for it in one.citations]
    return await _stated(db, collection, below)


async def cited_evidence(db: Database, collection: str, citations: Iterable[Citation]) -> dict[UUID, list[Evidence]]:
    """Return, for each cited id, the nodes and edges that it rests on, each with its passages or its filings.

    A child's report stands for what its first findings cite. What has left the graph since gives an empty list.
    """
    cited: dict[str, list[UUID]] = defaultdict(list)
    for kind, key in dict.fromkeys((citation.type, citation.id) for citation in citations):
        cited[kind].append(key)
    nodes = await reports.node_facts(db, cited["entity"])
    edges = await reports.edge_facts(db, collection, cited["relationship"])
    passages: dict[str, list[Evidence]] = defaultdict(list)
    for row in await reports.passages_behind(db, collection, [*nodes, *edges], PASSAGES_EACH):
        passages[str(row["owner"])].append(Evidence(type="Sources", **row))
    found: dict[UUID, list[Evidence]] = {key: [] for keys in cited.values() for key in keys}
    for item in [*map(node_evidence, nodes.values()), *map(edge_evidence, edges.values())]:
        found[UUID(item.id)] = [item.model_copy(update={"passages": passages[item.id]})]
    below = {
        child.community_id: [c for finding in child.report.findings for c in finding.citations[:1]][:FOLLOWED_FINDINGS]
        for child in await get_communities(db, collection, cited["report"])
        if child.report
    }
    if below:
        deeper = await cited_evidence(db, collection, (citation for listed in below.values() for citation in listed))
        for key, listed in below.items():
            found[key] = [item for citation in listed for item in deeper[citation.id]][:FOLLOWED_FINDINGS]
    return found
