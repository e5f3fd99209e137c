"""The input and the result of `graphQuery`."""

from datetime import date
from typing import Literal, Self

from pydantic import Field, model_validator

from tidegraph.schema.answers import Answer, AnswerOptions, Outcome
from tidegraph.schema.backtests import PriceSource
from tidegraph.schema.common import Frozen, Input, NodeName, NodeNames, Notice, Text
from tidegraph.schema.periods import Period
from tidegraph.schema.query_data import Kind, QueryData
from tidegraph.schema.query_kinds import KINDS
from tidegraph.schema.screens import Either, Screen
from tidegraph.schema.short_interest import ShortMeasure

MAX_ROWS = 2000
MOST_FURTHER = 5

Side = Literal["buying", "selling"]
Subject = Literal["holder", "stock", "sector", "quarter", "position", "book"]

FIELDS: dict[Kind, set[str]] = {name: kind.fields for name, kind in KINDS.items()}
REQUIRED: dict[Kind, tuple[str, ...]] = {name: kind.required for name, kind in KINDS.items() if kind.required}


class QueryRequest(AnswerOptions):
    """A `kind` with its fields, a `question`, or both. Fields that are given win over what the question says."""

    kind: Kind | None = None
    question: Text | None = None
    follows: NodeName | None = Field(None, description="The `explanation_id` of the answer that it goes on from.")
    node: NodeName | None = Field(None, description="A CIK, CUSIP, ticker, name, node id or `kind:key`.")
    target: NodeName | None = Field(None, description="The position in `history`; the far end in `paths`.")
    nodes: NodeNames | None = Field(None, description="The securities of `flows`.")
    holders: NodeNames | None = Field(None, description="Count only these holders, or those of a saved watchlist.")
    sector: NodeName | None = Field(None, description="A sector or an industry; `all` for the whole market.")
    out_of: list[NodeName] | None = Field(
        None, min_length=1, max_length=500, description="In `flows`, only net sellers of these securities or sector."
    )
    period: Period | None = Field(None, description="The latest, unless given.")
    period_start: Period | None = None
    period_end: Period | None = None
    known_on: date | None = Field(None, description="Answer from the filings that were public on this date.")
    by: Literal["security", "sector"] | None = None
    side: Side | None = Field(None, description="Which end of `flows` or `crowding` comes first.")
    hops: int | None = Field(None, ge=1, le=6, description="2 unless given.")
    relations: list[NodeName] | None = Field(None, min_length=1, max_length=100)
    min_weight: float | None = Field(None, ge=0)
    max_depth: int | None = Field(None, ge=1, le=8, description="4 unless given.")
    community: NodeName | None = Field(None, description="Its id, its number or part of its title.")
    basis: Literal["holdings", "trades", "entities"] | None = None
    screen: Screen | None = Field(None, description="Which positions, grouped how, and measured by what.")
    further: list[Screen] | None = Field(
        None, max_length=MOST_FURTHER, description="More screens, on the same snapshot."
    )
    subgraph: bool | None = Field(
        None, description="Give a newer kind's data inside a `neighborhood`, which any client can parse."
    )
    benchmark: NodeName | None = Field(None, description="The security to stand beside. Default: an S&P 500 ETF.")
    prices: PriceSource | None = Field(
        None, description="filings or daily. Default: daily, if a table of prices has at least half of the picks."
    )
    rank_by: ShortMeasure | None = Field(None, description="shares or days_to_cover. Default: shares.")
    limit: int | None = Field(None, ge=1, description=f"Rows in a list, or nodes in a subgraph: up to {MAX_ROWS:,}.")
    top_k: int | None = Field(None, ge=1, description="The same as `limit`; in `backtest`, the positions to copy.")
    offset: int | None = Field(None, ge=0, le=10**9, description="Rows of each list to skip: see `next_offset`.")

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        if self.kind is None and self.question is None:
            raise ValueError(f"give a `question`, or a `kind`: {', '.join(FIELDS)}")
        if self.period and (self.period_start or self.period_end):
            raise ValueError("give `period`, or `period_start` and `period_end`, not both")
        if self.period_start and self.period_end and self.period_start > self.period_end:
            raise ValueError("`period_start` is after `period_end`")
        if self.sector and self.nodes:
            raise ValueError("give `sector` or `nodes`, not both")
        if self.node and self.rank_by:
            raise ValueError("give `node` for one stock, or `rank_by` to rank them all, not both")
        if self.kind is None:
            return self
        for name in sorted(set().union(*FIELDS.values()) - FIELDS[self.kind]):
            if getattr(self, name) is not None:
                raise ValueError(
                    f"`{name}` is no field of {self.kind}, which takes {', '.join(sorted(FIELDS[self.kind]))}"
                )
        if self.question is None:
            for name in REQUIRED.get(self.kind, ()):
                if getattr(self, name) is None:
                    raise ValueError(f"{self.kind} needs `{name}`")
            if (choices := KINDS[self.kind].needs_one_of) and not any(getattr(self, name) for name in choices):
                raise ValueError(f"{self.kind} needs {' or '.join(f'`{name}`' for name in choices)}")
        return self


class QueryResult(Answer):
    """`data` always. The fields of the answer are filled when a question was asked."""

    kind: Kind
    data: QueryData
    edition: str | None = Field(
        None, description="Pages belong together only if this is the same. Null when an answer was just written."
    )


class Refusal(Frozen):
    outcome: Outcome = "declined"
    text: str
    reading: str
    suggestions: list[str]
    unplaced: bool = Field(description="The grammar could not read it, so a model may try.")
    off_topic: bool = Field(False, description="Nothing in it is about ownership or the graph.")


class Part(Input):
    """One thing that a question asks, as a screen and the way to read its rows."""

    screen: Screen
    about: Subject = Field(description="What the answer names or counts. `position` is one holder's in one security.")
    form: Literal["list", "rank", "count", "total", "whether"] = Field(
        "list", description="The first sentence says how many rows there are, the first of them, a sum, or yes or no."
    )
    whether: list[Either] = Field([], description="For yes or no of a position: what would make it yes.")
    nth: int | None = Field(None, ge=1, le=100, description="The place asked for, as in “the second largest”.")
    shown: Literal["both", "sentence", "table", "aside"] = Field("both", description="An aside is said if it has rows.")
    every_row: bool = Field(False, description="The question asks for the full list.")


class Plan(Frozen):
    """A question as it was read: the query whose `data` goes with the answer, and what the answer is written from."""

    request: QueryRequest
    parts: list[Part] = Field([], description="If there are none, the request's kind explains its own data.")
    premise: Side | None = Field(None, description="The direction of trading that the question assumes or asks about.")
    assumes: bool = Field(False, description="It claims, or asks whether, the trading went that way.")
    why: bool = False
    topical: bool = Field(False, description="It also asks about the company's own affairs.")
    ignored: list[str] = Field([], description="Words of the question that the answer takes no account of.")
    assumptions: list[str] = Field([], description="How the question was taken, where it could be taken otherwise.")
    refusal: Refusal | None = None
    gaps: list[Notice] = Field([], description="What failed while it was planned, so that another try may do better.")
