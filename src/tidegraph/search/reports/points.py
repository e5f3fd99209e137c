"""What global search's map, or a step of DRIFT, hands to the step that writes the answer."""

from collections.abc import Iterable, Sequence

from tidegraph.evidence.briefs import Numbering, Statement
from tidegraph.evidence.citations import to_statement
from tidegraph.evidence.support import Support
from tidegraph.schema.answers import Evidence, Unverified
from tidegraph.schema.common import Frozen
from tidegraph.schema.communities import Community


class Point(Statement):
    score: float

    def as_note(self) -> Statement:
        return Statement(text=self.text, cites=self.cites, relayed=True)


class Mapped(Frozen):
    """What one batch gave."""

    points: list[Point] = []
    unverified: list[Unverified] = []


def checked_points(scored: Iterable[tuple[str, int]], evidence: Sequence[Evidence]) -> Mapped:
    """Check a model's points against the evidence that it was shown, and turn their numbers into ids.

    A point that rests on none of it is left out. A figure or quotation that its citations lack is marked.
    """
    numbering, points, unverified = Numbering(evidence), [], []
    support = Support(numbering)
    for written, score in scored:
        statement, failed = to_statement(written, numbering)
        text = statement.text
        unverified += failed
        if not (score and text):
            continue
        if not statement.cites:
            unverified.append(Unverified(kind="claim", text=text, reason="It cited nothing, so it was left out."))
            continue
        [marked], failed = support.check(written)
        unverified += failed
        points.append(Point(text=to_statement(marked, numbering)[0].text, cites=statement.cites, score=score))
    return Mapped(points=points, unverified=unverified)


def report_line(community: Community) -> Evidence:
    """Return a community's report as a model reads it."""
    report = community.report
    assert report
    body = report.text.removeprefix(report.title).strip()
    return Evidence(
        type="Reports", id=str(community.community_id), title=report.title, text=body, dated=community.period
    )
