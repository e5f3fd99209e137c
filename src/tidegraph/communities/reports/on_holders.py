"""A report on a community of holders, written by rule."""

import math
from collections.abc import Iterator

from tidegraph.communities.reports.context import ReportContext
from tidegraph.communities.reports.phrasing import plain_name
from tidegraph.communities.reports.provenance import edge_citation
from tidegraph.schema.communities import TEMPLATE, Community, Finding, Report, SharedPosition
from tidegraph.schema.periods import previous_quarter, quarter_label
from tidegraph.store.communities.reports import EdgeFacts
from tidegraph.wording import counted, dollars, listed, number, percent

# A sector is worth a mention when the group's average book has this many times the others' share of it.
TILT = 1.3

# Dollars held. Each power of ten above it adds 2, so a trillion is rated 10.
_RATED_ZERO = 1e7
# The members that one sentence can list.
_NAMED = 5


def holder_report(context: ReportContext) -> Report:
    community, edges = context.community, {edge.edge_id: edge for edge in context.edges}
    profile, alone = community.profile, community.size == 1
    sides = [("holds", profile.holdings), ("bought", profile.bought), ("sold", profile.sold)]
    if community.basis == "trades":
        sides = [*sides[1:], sides[0]]
    shared = [
        f"{'hold' if relation == 'holds' and not alone else relation} {_securities(positions)}"
        for relation, positions in sides
        if positions
    ]
    moves = [_move(edges[key]) for key in profile.largest_trades if key in edges]
    findings = [
        _finding(community, relation, position, [edges[key] for key in position.edge_ids if key in edges])
        for relation, positions in sides
        for position in positions
    ]
    first, *rest = _introduction(community)
    habits = [f"{'It' if alone else 'More than others, they'} {'; '.join(shared)}."] if shared else []
    biggest = [f"The largest single trade: {move.explanation}" for move in moves[:1]]
    parts = [report.title.partition(": ")[0] for _, report in context.children]
    subgroups = [f"Its largest subgroups: {'; '.join(parts[:3])}."] if parts else []
    value = profile.value_usd
    return Report(
        title=": ".join([_some(_leaders(community), community.size, 2), *shared[:1]]),
        summary=" ".join([first, *habits, *biggest, *rest, *subgroups]),
        key_entities=[member.name for member in profile.top_members],
        findings=[*findings, *([] if alone else moves), *context.child_findings()],
        set_apart=context.set_apart,
        rating=round(
            min(10, max(0, 2 * (math.log10(value / _RATED_ZERO))) if value else math.log2(1 + community.size)), 1
        ),
        rating_explanation=f"By its holdings: {dollars(value)}." if value else "By its number of members.",
        generated_by=TEMPLATE,
    )


def overview(community: Community) -> str:
    """Say who the holders are, why they are together, and what has changed since the quarter before."""
    return " ".join(_introduction(community))


def security_name(position: SharedPosition) -> str:
    name = plain_name(position.display_name, position.ticker)
    return f"{name} ({position.ticker})" if position.ticker else name


def position_text(community: Community, relation: str, position: SharedPosition) -> str:
    verb, alone = "held" if relation == "holds" else relation, community.size == 1
    who = _leaders(community)[0] if alone else f"{position.members:,} of the {community.size:,} members"
    worth = "" if position.value_usd is None else f", worth {dollars(position.value_usd)}"
    book = "its book" if alone else "the average book"
    share = f" and {percent(position.weight)} of {book}" if relation == "holds" and worth else ""
    against = f"; {position.opposed:,} {'sold' if relation == 'bought' else 'bought'} it" if position.opposed else ""
    return f"{who} {verb} {security_name(position)}{worth}{share}{against}."


def _introduction(community: Community) -> Iterator[str]:
    profile, size, leaders = community.profile, community.size, _leaders(community)
    when = quarter_label(community.period) if community.period else ""
    worth = f" with {dollars(profile.value_usd)}" if profile.value_usd else ""
    if size == 1:
        yield f"{leaders[0]}, an institution{worth}, resembles no group in its {community.basis} of {when}."
    else:
        alike = "hold similar portfolios" if community.basis == "holdings" else "made similar trades"
        yield f"A group of {size:,} institutions{worth} that {alike} in {when}: {_some(leaders, size, _NAMED)}."
    if size > _NAMED:
        yield f"The most typical, by PageRank, are {listed([plain_name(m.name) for m in profile.top_members[:3]])}."
    if profile.positions:
        tilts = [
            f"{sector.name} ({percent(sector.share)}, against {percent(sector.elsewhere)} for the others)"
            for sector in profile.sectors
            if sector.share > TILT * sector.elsewhere
        ]
        whose, lean = ("Its book", "it leans") if size == 1 else ("The median book", "the group leans")
        leaning = f", and {lean} to {listed(tilts[:2])}" if tilts else ""
        yield f"{whose} has {counted(profile.positions, 'position')}{leaning}."
    yield from _changes(community)


def _changes(community: Community) -> Iterator[str]:
    if not (lineage := community.profile.lineage) or not community.period:
        return
    since = f"Since {quarter_label(previous_quarter(community.period))}"
    sides = (("joined", lineage.joined, lineage.joined_count), ("left", lineage.left, lineage.left_count))
    moves = [f"{_some(list(map(plain_name, names)), count, 3)} {verb}" for verb, names, count in sides if count]
    if lineage.previous_id:
        yield f"{since}, {'; '.join(moves) or 'nobody has joined or left'}."
    elif lineage.split_from:
        yield f"{since}, it has split from a larger group."
    if lineage.merged_from:
        yield f"It has taken in {counted(len(lineage.merged_from), 'earlier group')}."


def _leaders(community: Community) -> list[str]:
    return [plain_name(name) for name in community.profile.largest]


def _some(names: list[str], count: int, most: int) -> str:
    shown = names[:most]
    return listed(shown + [f"{count - len(shown):,} more"] * (count > len(shown)))


def _securities(positions: list[SharedPosition]) -> str:
    """An issuer's share classes have one name."""
    return listed(list(dict.fromkeys(plain_name(position.display_name, position.ticker) for position in positions))[:3])


def _finding(community: Community, relation: str, position: SharedPosition, cited: list[EdgeFacts]) -> Finding:
    names = [plain_name(edge.source) for edge in cited] if community.size > 1 else []
    leaders = f" {'The largest are' if position.members > len(names) else 'They are'} {listed(names)}." if names else ""
    return Finding(
        summary=f"{relation.capitalize()} {security_name(position)}",
        explanation=position_text(community, relation, position) + leaders,
        citations=[edge_citation(edge) for edge in cited],
    )


def _move(edge: EdgeFacts) -> Finding:
    holder, security = plain_name(edge.source), plain_name(edge.target)
    shares = f"{number(edge.weight)} shares of " if edge.weight else ""
    return Finding(
        summary=f"{holder} {edge.relation} {security}",
        explanation=f"{holder} {edge.relation} {shares}{security}, worth {dollars(edge.attrs.get('valueUsd'))}.",
        citations=[edge_citation(edge)],
    )
