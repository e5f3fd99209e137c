"""What global search's map hands to its reduce."""

from tidegraph.answers.evidence import Statement
from tidegraph.schema.answers import Evidence, Unverified
from tidegraph.schema.common import Frozen
from tidegraph.schema.communities import Community


class Point(Statement):
    score: float


class Mapped(Frozen):
    """What one batch gave."""

    points: list[Point] = []
    unverified: list[Unverified] = []


def report_line(community: Community) -> Evidence:
    """Return a community's report as a model reads it."""
    report = community.report
    assert report
    body = report.text.removeprefix(report.title).strip()
    return Evidence(
        type="Reports", id=str(community.community_id), title=report.title, text=body, dated=community.period
    )
