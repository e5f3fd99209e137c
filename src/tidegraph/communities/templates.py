"""Reports written by rule: all there is without a model, and what stands in until a model has written its own."""

import math
from collections.abc import Iterator

from tidegraph.communities.dossiers import Dossier
from tidegraph.communities.grounds import edge_evidence
from tidegraph.schema.communities import TEMPLATE, Citation, Community, Finding, Report, SharedPosition
from tidegraph.schema.periods import previous_quarter, quarter_label
from tidegraph.store.reports import EdgeFacts
from tidegraph.wording import counted, dollars, listed, percent

DESCRIBED_ENTITIES, DESCRIBED_EDGES = 8, 8


def template_report(dossier: Dossier) -> Report:
    return _entity_report(dossier) if dossier.community.basis == "entities" else _holder_report(dossier)


def shortened(text: str, characters: int) -> str:
    """Cut at a sentence's end if there is one late enough, else at a word's."""
    text = " ".join(text.split())
    if len(text) <= characters:
        return text
    head = text[:characters]
    if (stop := head.rfind(". ")) > characters / 2:
        return head[: stop + 1]
    return (head[:space] if (space := head.rfind(" ")) > characters / 2 else head) + "…"


def _entity_report(dossier: Dossier) -> Report:
    size, names = dossier.community.size, [shortened(entity.name, 80) for entity in dossier.entities]
    described = [entity for entity in dossier.entities if entity.description][:DESCRIBED_ENTITIES]
    findings = [
        Finding(
            summary=entity.name,
            explanation=shortened(entity.description, 400),
            citations=[Citation(type="entity", id=entity.node_id)],
        )
        for entity in described
    ]
    for edge in dossier.edges[:DESCRIBED_EDGES]:
        shown = edge_evidence(edge)
        findings.append(Finding(summary=shown.title, explanation=shortened(shown.text, 400), citations=[_cite(edge)]))
    # Two entities, and the edge between them, are often described by the same sentence.
    merged: dict[str, Finding] = {}
    for finding in findings:
        same = finding.explanation if len(finding.explanation) > 30 else finding.summary
        first = merged.get(same)
        merged[same] = first.model_copy(update={"citations": first.citations + finding.citations}) if first else finding
    lead = f" {shortened(described[0].description, 240)}" if described else ""
    return Report(
        title=listed(names[:3]) or dossier.community.title,
        summary=f"{counted(size, 'linked entity', 'linked entities')}, centred on {listed(names[:5])}.{lead}",
        key_entities=names[:10],
        findings=[*merged.values(), *_child_findings(dossier)],
        rating=round(min(10, 1.5 * math.log2(1 + size)), 1),
        rating_explanation=f"By its size: {counted(size, 'entity', 'entities')}.",
        generated_by=TEMPLATE,
    )


def _holder_report(dossier: Dossier) -> Report:
    community, edges = dossier.community, {edge.edge_id: edge for edge in dossier.edges}
    profile, names = community.profile, [member.name for member in community.profile.top_members]
    sides = [("holds", profile.holdings), ("bought", profile.bought), ("sold", profile.sold)]
    if community.basis == "trades":
        sides = [*sides[1:], sides[0]]
    findings = []
    for relation, positions in sides:
        for position in positions:
            cited = [edges[key] for key in position.edge_ids if key in edges]
            leaders = (
                f" The largest: {listed([edge.source for edge in cited])}." if cited and community.size > 1 else ""
            )
            findings.append(
                Finding(
                    summary=f"{relation.capitalize()} {security_name(position)}",
                    explanation=position_text(community, relation, position) + leaders,
                    citations=[_cite(edge) for edge in cited],
                )
            )
    shared = [f"{verb} {listed(_distinct(positions)[:3])}" for verb, positions in sides if positions]
    subject = "It" if community.size == 1 else "Unlike the rest, the group"
    who = (
        names[0] if community.size == 1 else listed(names[:2] + [f"{community.size - 2:,} more"] * (community.size > 2))
    )
    value = profile.value_usd
    return Report(
        title=f"{who}: {shared[0]}" if shared else who,
        summary=" ".join([overview(community), *([f"{subject} {'; '.join(shared)}."] if shared else [])]),
        key_entities=names,
        findings=[*findings, *_child_findings(dossier)],
        rating=round(min(10, max(0, 2 * (math.log10(value) - 7)) if value else math.log2(1 + community.size)), 1),
        rating_explanation=f"By its holdings: {dollars(value)}." if value else "By its number of members.",
        generated_by=TEMPLATE,
    )


def overview(community: Community) -> str:
    """Say who the holders are, why they are together, and what has changed since the quarter before."""
    profile, size = community.profile, community.size
    when = quarter_label(community.period) if community.period else ""
    names = [member.name for member in profile.top_members[:6]]
    alike = "hold similar portfolios" if community.basis == "holdings" else "made similar trades"
    if size == 1:
        sentences = [f"{names[0]} resembles no group of institutions in its {community.basis} of {when}."]
    else:
        everyone = listed(names + [f"{size - len(names):,} more"] * (size > len(names)))
        sentences = [f"A group of {size:,} institutions that {alike} in {when}: {everyone}."]
    if profile.value_usd:
        sectors = listed([f"{sector} ({percent(share)})" for sector, share in profile.sectors.items()])
        led = f", and the largest sectors of the average book are {sectors}" if sectors else ""
        sentences.append(f"Holdings come to {dollars(profile.value_usd)}{led}.")
    return " ".join([*sentences, *_changes(community)])


def _changes(community: Community) -> Iterator[str]:
    if not (lineage := community.profile.lineage) or not community.period:
        return
    since = f"Since {quarter_label(previous_quarter(community.period))}"
    moves = [
        f"{listed(names[:3] + [f'{count - 3:,} more'] * (count > 3))} {verb}"
        for verb, names, count in (
            ("joined", lineage.joined, lineage.joined_count),
            ("left", lineage.left, lineage.left_count),
        )
        if count
    ]
    if lineage.previous_id:
        yield f"{since}, {', and '.join(moves) or 'its members are the same'}."
    elif lineage.split_from:
        yield f"{since}, it has split from a larger group."
    if lineage.merged_from:
        yield f"It has taken in {counted(len(lineage.merged_from), 'earlier group')}."


def security_name(position: SharedPosition) -> str:
    return f"{position.name} ({position.ticker})" if position.ticker else position.name


def position_text(community: Community, relation: str, position: SharedPosition) -> str:
    verb = "held" if relation == "holds" else relation
    who = (
        community.profile.top_members[0].name
        if community.size == 1
        else f"{position.members:,} of the {community.size:,} members"
    )
    worth = "" if position.value_usd is None else f", worth {dollars(position.value_usd)}"
    share = f" and {percent(position.weight)} of the average book" if relation == "holds" and worth else ""
    return f"{who} {verb} {security_name(position)}{worth}{share}."


def _distinct(positions: list[SharedPosition]) -> list[str]:
    """An issuer's share classes have one name."""
    return list(dict.fromkeys(position.name for position in positions))


def _cite(edge: EdgeFacts) -> Citation:
    return Citation(type="relationship", id=edge.edge_id, accessions=edge.attrs.get("accessions", []))


def _child_findings(dossier: Dossier) -> list[Finding]:
    return [
        Finding(
            summary=f"Subgroup: {report.title}",
            explanation=shortened(report.summary, 300),
            citations=[Citation(type="report", id=child)],
        )
        for child, report in dossier.children
    ]
