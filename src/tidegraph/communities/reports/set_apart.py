"""The doubtful trades and first reports of a community's members, which its report names apart from its findings."""

from collections import defaultdict
from collections.abc import Sequence
from uuid import UUID

from tidegraph.communities.reports.phrasing import plain_name
from tidegraph.communities.reports.provenance import edge_citation
from tidegraph.schema.communities import Community, Finding
from tidegraph.schema.periods import quarter_label
from tidegraph.store.communities import reports
from tidegraph.store.database import Database
from tidegraph.store.ownership import set_apart as stored
from tidegraph.store.ownership.positions import Market
from tidegraph.wording import counted, set_apart

_NAMED = 2


async def set_apart_findings(db: Database, collection: str, found: Sequence[Community]) -> dict[UUID, list[Finding]]:
    """Return them by community. All of `found` are of one quarter."""
    if not found or not (period := found[0].period):
        return {}
    members = defaultdict(list)
    for key, node in await reports.members_in_order(db, [one.community_id for one in found]):
        members[key].append(node)
    findings = defaultdict(list)
    for key, holders in members.items():
        apart = await stored.read(db, Market(collection, period, period, tuple(holders)), None, _NAMED)
        for own, summary in (
            (apart.doubtful, f"Left out as doubtful: {counted(apart.doubtful.count, 'trade')}"),
            (apart.first_reported, f"Not counted as buying: {counted(apart.first_reported.count, 'first report')}"),
        ):
            facts = await reports.edge_facts(db, collection, [edge.edge_id for edge in own.edges]) if own.count else {}
            told = [(edge, facts[edge.edge_id]) for edge in own.edges if edge.edge_id in facts]
            sentences = [
                set_apart(plain_name(one.source), one.relation, one.weight, one.target, quarter_label(period), e.reason)
                for e, one in told
            ]
            if told:
                citations = [edge_citation(one) for _, one in told]
                findings[key].append(Finding(summary=summary, explanation=" ".join(sentences), citations=citations))
    return findings
