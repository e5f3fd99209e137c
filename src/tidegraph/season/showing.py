"""A report for a page, which draws the tables itself."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime
from uuid import UUID

from pydantic import BaseModel

from tidegraph.answers.layouts import choose_format, lay_out
from tidegraph.evidence.briefs import Numbering
from tidegraph.schema.answers import AnswerOptions
from tidegraph.schema.query_data import Holder, Security
from tidegraph.schema.season import SeasonData, SeasonInParts, SeasonResult, Stock, ToldPart, WrittenName
from tidegraph.season.phrases import stock, who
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
        names=_names(report.data),
        sources=[one.model_copy(update={"number": numbering.number(one)}) for one in report.sources],
        data=report.data,
    )


def _names(data: SeasonData) -> list[WrittenName]:
    meanings = defaultdict[str, set[tuple[UUID, str, str]]](set)
    for one in _within(data):
        if isinstance(one, Holder):
            meanings[who(one)].add((one.node_id, one.kind, one.cik))
        elif isinstance(one, Stock) and (one.classes or one.former):
            cusips = [*(it.cusip for it in one.classes or [one]), *one.former]
            meanings[stock(one)].add((one.node_id, "security", "+".join(cusips)))
        elif isinstance(one, Security):
            meanings[stock(one)].add((one.node_id, "security", one.cusip))
    return [
        WrittenName(written=written, node_id=node_id, kind=kind, key=key, period=data.period)
        for written, nodes in meanings.items()
        if written and len({node_id for node_id, *_ in nodes}) == 1
        for node_id, kind, key in [max(nodes, key=lambda node: (len(node[2]), node))]
    ]


def _within(value: object) -> Iterator[BaseModel]:
    if isinstance(value, BaseModel):
        yield value
        value = list(dict(value).values())
    for inner in value if isinstance(value, list) else ():
        yield from _within(inner)
