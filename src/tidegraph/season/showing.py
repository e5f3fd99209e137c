"""A report for a page, which draws the tables itself."""

from datetime import datetime

from tidegraph.answers.layouts import choose_format, lay_out
from tidegraph.evidence.briefs import Numbering
from tidegraph.schema.answers import AnswerOptions
from tidegraph.schema.season import SeasonInParts, SeasonResult, ToldPart
from tidegraph.season.telling import Part, parts_of, title_of
from tidegraph.season.writing import in_markdown
from tidegraph.wording import plain


def in_parts(report: SeasonResult, written_at: datetime | None = None) -> SeasonInParts:
    numbering = Numbering(report.sources)
    form, _ = choose_format(AnswerOptions(), by_model=False)

    def told(part: Part) -> ToldPart:
        sentences = Part(part.name, "", [one for one in part.paragraphs if not one.columns])
        text = lay_out(form, "", in_markdown([sentences]), numbering)
        return ToldPart(name=part.name, heading=part.heading, raw_answer=plain(str(text)))

    return SeasonInParts(
        title=title_of(report.data),
        written_at=written_at,
        parts=[told(part) for part in parts_of(report.data, every_note=True)],
        sources=[one.model_copy(update={"number": numbering.number(one)}) for one in report.sources],
        data=report.data,
    )
