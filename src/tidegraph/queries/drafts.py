"""An explanation while it is being written: paragraphs, and the evidence that they cite."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from uuid import UUID

from tidegraph.evidence.briefs import Paragraph, Statement
from tidegraph.ids import node_id
from tidegraph.queries.phrases import named, shares_worth
from tidegraph.queries.query import Query, span_label
from tidegraph.schema.answers import Evidence
from tidegraph.schema.queries import Plan, Refusal
from tidegraph.schema.query_data import (
    Cited,
    Example,
)
from tidegraph.wording import counted

SHOWN = 7
"""Rows of a list in the prose. A model reads up to `READ` of them."""
READ = 40
OLDEST_FIRST = "Quarter by quarter"
"""The one list whose last rows matter most."""


@dataclass
class Draft:
    query: Query
    plan: Plan
    paragraphs: list[Paragraph] = field(default_factory=list)
    evidence: dict[str, Evidence] = field(default_factory=dict)
    limits: list[str] = field(default_factory=list)
    conjecture: list[Statement] = field(default_factory=list)
    reading: str = ""
    refusal: Refusal | None = None

    @property
    def shown(self) -> int:
        return min(self.plan.request.limit or self.plan.request.top_k or SHOWN, READ)

    def fact(self, text: str, row: Cited, author: str | None, cusips: Sequence[str] = ()) -> Statement:
        """Record a sentence about a row as evidence, and return it citing itself."""
        return self.edge(text, row.edge_id, row.accessions, author, cusips)

    def edge(
        self, text: str, edge_id: UUID | None, accessions: Sequence[str], author: str | None, cusips: Sequence[str] = ()
    ) -> Statement:
        if edge_id is None:
            return said(text)
        title = author or text[:80]
        item = Evidence(type="Relationships", id=str(edge_id), title=title, author=author, cusips=list(cusips))
        return self.record(item, text, accessions)

    def node(self, text: str, node_id: UUID, name: str, accessions: Sequence[str] = ()) -> Statement:
        item = Evidence(type="Entities", id=str(node_id), title=name, author=name if accessions else None)
        return self.record(item, text, accessions)

    def example(self, row: Example) -> Statement:
        verb = "held" if row.relation == "holds" else row.relation
        what = f"{shares_worth(row.shares, row.value_usd)} of {named(row.security)}"
        text = f"{row.name} {verb} {what} in {span_label(row.period, row.period)}"
        return self.fact(text, row, row.name, [row.security.cusip])

    def write(self, *statements: Statement | None, heading: str = "") -> None:
        if kept := [statement for statement in statements if statement]:
            self.paragraphs.append(Paragraph(statements=kept, heading=heading))

    def enumerate(self, heading: str, statements: Sequence[Statement], count: int = 0, most: int = 0) -> None:
        """Add the first of `statements` as a list. `count` is how many there are in all."""
        self.table(heading, [], statements, count, most)

    def table(
        self,
        heading: str,
        columns: Sequence[str],
        statements: Sequence[Statement],
        count: int = 0,
        most: int = 0,
        holders: int = 0,
    ) -> None:
        """Add the first of `statements` as a table. Each has a cell for every column: see `in_cells`.

        Where the rows are of fewer `holders`, the heading says so, lest its count be taken for theirs.
        """
        shown = list(statements[: most or self.shown])
        if 0 < holders < count:
            apart = f"{counted(holders, 'manager')}, with separate rows for classes that differ in price"
            heading = f"{heading}: " * bool(heading) + apart
        if shown and (count := count or len(statements)) > len(shown):
            heading += f" ({len(shown)} of {count:,})"
        if shown:
            self.paragraphs.append(Paragraph(statements=shown, heading=heading, bullets=True, columns=list(columns)))

    def record(self, item: Evidence, text: str, accessions: Sequence[str] = ()) -> Statement:
        statement = Statement(text=said(text).text, cites=[item.id])
        self.evidence.setdefault(
            item.id, item.model_copy(update={"text": statement.text, "accessions": list(accessions)})
        )
        return statement


def said(text: str, *support: Statement | None) -> Statement:
    """Return a sentence that cites what the sentences in its `support` cite."""
    cites = [key for statement in support if statement for key in statement.cites]
    return Statement(text=text[:1].upper() + text[1:].rstrip(".") + ".", cites=list(dict.fromkeys(cites)))


def in_cells(statement: Statement, *cells: str) -> Statement:
    """Return the sentence with the same facts as a row of a table."""
    return statement.model_copy(update={"cells": list(cells)})


def first(statements: Iterable[Statement]) -> Statement | None:
    return next(iter(statements), None)


def book_fact(draft: Draft, text: str, holder: str, accessions: Sequence[str]) -> Statement:
    """A whole book is cited by its filing."""
    if not accessions:
        return said(text)
    return draft.node(text, node_id(draft.plan.request.collection, "filing", accessions[0]), holder, accessions)
