"""Which reports a model reads for a question, in what order, and when more of them would add nothing."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from uuid import UUID

from tidegraph.evidence.briefs import evidence_tokens
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import Evidence
from tidegraph.schema.communities import Community, Finding
from tidegraph.search.reports.points import Mapped, report_line
from tidegraph.search.reports.relevance import importance_of, report_terms
from tidegraph.search.subjects import Subject
from tidegraph.text.terms import terms

# Tokens of reports in the first round. Each later one has as many as all before it, so there are few.
FIRST_ROUND = 8000
# Tokens. Of a report that has none of the question's words, the summary and the first findings are read.
_ABRIDGED = 250
# A point adds something if it scores half of the best so far, and no earlier one has most of its terms.
_HELPFUL, _REPEATED = 0.5, 0.7


@dataclass(frozen=True)
class Ranked:
    line: Evidence
    source: str


def in_order(
    reports: Sequence[Community],
    subject: Subject,
    sources: Mapping[UUID, str],
    counter: TokenCounter,
) -> list[Ranked]:
    """Return the reports with the question's words first, and then the others by importance.

    The sources take turns: a report's worth is divided by its place among its own source's, as seats are shared out.
    With no words to go by, every source's best therefore comes before any source's second.
    """
    asked = {*subject.terms, *subject.hints}
    held = {it.community_id: report_terms(it) & asked if asked else set() for it in reports}
    rarity = {
        term: math.log(1 + len(reports) / n) for term, n in Counter(t for it in held.values() for t in it).items()
    }
    scored = []
    for community in reports:
        source = sources.get(community.community_id, community.basis)
        fit = sum(rarity[term] for term in sorted(held[community.community_id])) / (sum(sorted(rarity.values())) or 1)
        assert community.report
        in_title = bool(asked.intersection(terms(community.report.title)))
        worth = (1 + importance_of(community)) * (fit**2 * (1 + in_title) or 1)
        scored.append((not fit, worth, source, community))
    scored.sort(key=lambda it: (it[0], -it[1], it[3].basis, it[3].number))
    taken, placed = Counter[tuple[bool, str]](), []
    for unworded, worth, source, community in scored:
        taken[unworded, source] += 1
        placed.append((unworded, -worth / taken[unworded, source], source, community))
    placed.sort(key=lambda it: it[:2])
    several = len(set(sources.values())) > 1
    ranked = []
    for unworded, _, source, community in placed:
        line = _abridged(community, counter) if unworded else report_line(community)
        if several and community.community_id in sources:
            line = line.model_copy(update={"text": f"(Mostly from: {source}.) {line.text}"})
        ranked.append(Ranked(line, source))
    return ranked


def _abridged(community: Community, counter: TokenCounter) -> Evidence:
    report = community.report
    assert report
    room, findings = _ABRIDGED - counter.count(f"{report.title} {report.summary}"), list[Finding]()
    for finding in report.findings:
        room -= counter.count(f"{finding.summary} {finding.explanation}")
        if room < 0 and (findings or report.summary):
            break
        findings.append(finding)
    return report_line(community.model_copy(update={"report": report.model_copy(update={"findings": findings})}))


def in_rounds(ranked: Sequence[Ranked], budget: int, counter: TokenCounter) -> list[list[Evidence]]:
    """Cut the first `budget` tokens into rounds. A larger budget gives the same first rounds, which are paid once."""
    rounds: list[list[Evidence]] = [[]]
    read, end = 0, FIRST_ROUND
    for report in ranked:
        tokens = evidence_tokens(report.line, counter)
        if rounds[0] and read + tokens > budget:
            break
        if rounds[-1] and read + tokens > end:
            read, end = max(read, end), 2 * max(read, end)
            if read + tokens > budget:
                break
            rounds.append([])
        rounds[-1].append(report.line)
        read += tokens
    return rounds


def adds_nothing(earlier: Sequence[Mapped], last: Sequence[Mapped]) -> bool:
    """Tell whether the last round only repeats earlier points, or helps far less. With none yet, the search goes on."""
    before = [point for mapped in earlier for point in mapped.points]
    if not before:
        return False
    least, said = _HELPFUL * max(point.score for point in before), [set(terms(point.text)) for point in before]
    helpful = (set(terms(point.text)) for mapped in last for point in mapped.points if point.score >= least)
    return all(any(len(new & old) >= _REPEATED * len(new) for old in said) for new in helpful)
