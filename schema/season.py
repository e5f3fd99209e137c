"""The input and the result of `seasonReport`. A null number is unknown; it never stands for zero.

Stored reports are read back into these models, so a field that is added needs a default.
"""

from datetime import date, datetime
from typing import Literal
from uuid import UUID

from pydantic import Field

from tidegraph.schema.answers import Answer, Source
from tidegraph.schema.common import Frozen, NodeNames, Request
from tidegraph.schema.periods import Period
from tidegraph.schema.query_data import Amount, Cited, Coverage, Example, Holder, Node, Security, SetApart

Section = Literal["filers", "positions", "consensus", "crowding", "sectors", "sellers", "groups", "apart"]


class SeasonRequest(Request):
    period: Period | None = Field(None, description="The latest, unless given.")
    holders: NodeNames | None = Field(None, description="Only these holders, or those of a saved watchlist.")
    known_on: date | None = Field(None, description="Report from the filings that were public on this date.")


class Filer(Holder):
    value_usd: Amount | None = Field(None, description="Of its book, with options. If it has none, of the one before.")
    reason: str = Field("", description="Why it has no book, or why its trades are unknown.")
    filing_id: UUID | None = Field(None, description="The node of the filing that shows this.")
    accessions: list[str] = []
    span: tuple[date, date] | None = Field(None, description="The dates that its trades run between, if no quarter's.")


class Filers(Frozen):
    """Who has filed and who has not. Each list has the largest books first, and each count is complete."""

    filed_count: int
    value_usd: Amount | None = Field(description="Of all their books, options included.")
    last_filed: date | None
    filed: list[Filer]
    uncompared: list[Filer] = Field(description="Those of `filed_count` whose trades are unknown.")
    uncompared_count: int
    missing: list[Filer] = Field(description="With no filing: they had a book a quarter earlier, or were asked for.")
    missing_count: int
    elsewhere: list[Filer] = Field(description="With no book, because another filer reports their holdings.")
    elsewhere_count: int
    off_quarter: list[Filer] = Field([], description="Those of `filed_count` that have a `span`, as a fund may.")
    off_quarter_count: int = 0


class Sides(Frozen):
    bought_usd: Amount | None = Field(description="Of the purchases that have a price; null if only others were made.")
    sold_usd: Amount | None
    unpriced_purchases: int = Field(0, description="With no known price, and so in no sum of dollars.")
    unpriced_sales: int = 0


class Trading(Sides):
    new_count: int | None = Field(description="Null if the trades are only stated, with no books behind them.")
    exit_count: int | None


class Stock(Security):
    """A security or, with `classes`, an issuer's classes that are alike in price, under the first of them."""

    classes: list[Security] = Field([], description="All that its figures add up, if they are several.")
    issuer: Node | None = Field(None, description="Of those `classes`, if the graph has it.")
    former: list[str] = Field([], description="Former CUSIPs under which some of the cited positions are reported.")


class Move(Cited):
    """One holder's trade in one stock, at the quarter-end price."""

    holder: Holder
    security: Stock
    shares: Amount | None = Field(description="Split-adjusted, positive.")
    value_usd: Amount | None


class Consensus(Cited):
    security: Stock
    buyers: int
    sellers: int
    net_usd: Amount | None


class CrowdChange(Cited):
    """Holders that came and went by trading: a listing, a merger or a missing book moves none."""

    security: Stock
    opened: int
    closed: int
    holders: int = Field(description="At the quarter's end.")


class WidelyHeld(Cited):
    security: Stock
    holders: int
    value_usd: Amount | None


class StockExample(Example):
    """One holder's net trade in one stock."""

    security: Stock


class SectorFlow(Cited, Sides):
    sector: str | None = Field(description="Null for the securities whose sector is unknown.")
    net_usd: Amount | None = Field(description="Null if either side is.")
    example: StockExample | None = Field(None, description="A large trade in the direction of `net_usd`.")


class OtherSide(Frozen):
    """All managers' trades in a stock that was sold. Filings do not say who traded with whom."""

    buyers: list[Move]
    buyer_count: int
    shares_bought: Amount | None
    shares_sold: Amount | None = Field(description="By all sellers, this one included.")


class Seller(Cited, Sides):
    holder: Holder
    net_usd: Amount | None = Field(description="Null if none of its purchases has a price.")
    book_usd: Amount | None
    book_before_usd: Amount | None
    sales: list[Move]
    purchases: list[Move] = Field(description="Of the same quarter. Filings do not say what paid for them.")
    absorbed: OtherSide | None = Field(description="Of the first of `sales`.")


class GroupChange(Frozen):
    """What became of a top-level community by holdings. Lists of names are cut, and counts are not."""

    change: Literal["formed", "broke_up", "merged", "gained"]
    community_id: UUID = Field(description="For a group that ended, its community of the quarter before.")
    number: int
    period: Period
    size: int
    largest: list[str]
    other: list[str] = Field([], description="The largest members of the group that it split from, or merged into.")
    moved: list[str] = Field([], description="For `gained`, those that came from other groups.")
    moved_count: int = 0
    absent_count: int = Field(0, description="For a group that ended, its members that are in no group now.")


class Apart(Frozen):
    """One holder's trades that are doubtful for one reason, or the first reports of one security."""

    count: int
    largest: SetApart


class Action(Cited):
    security: Security
    description: str
    holders: int = Field(description="Of the security, a quarter earlier.")
    value_before_usd: Amount | None


class SeasonData(Frozen):
    """The report's tables. Each has its first rows, which are more than the text shows."""

    period: Period
    known_on: date | None = None
    holders: list[Holder] = Field([], description="Those that it was asked for. Empty for the whole collection.")
    securities: list[Security] = Field([], description="The same, of securities.")
    holder_titles: list[str] = Field([], description="The watchlists that gave `holders`, then those named with them.")
    security_titles: list[str] = Field([], description="The watchlists that gave `securities`.")
    coverage: Coverage
    omitted: dict[Section, str] = Field({}, description="Why a section could not be written. Its lists are empty.")
    filers: Filers
    trading: Trading | None = Field(None, description="Null if the quarter's trades are unknown.")
    new_positions: list[Move] = []
    exits: list[Move] = []
    consensus_buys: list[Consensus] = []
    consensus_sales: list[Consensus] = []
    crowding_rose: list[CrowdChange] = []
    crowding_fell: list[CrowdChange] = []
    most_held: list[WidelyHeld] = Field([], description="Only where the trades are unknown.")
    sectors: list[SectorFlow] = Field([], description="From the most bought to the most sold, then the unknown.")
    sector_scheme: str | None = None
    sellers: list[Seller] = Field([], description="The largest net sellers, by the trades that have a price.")
    groups: list[GroupChange] = []
    group_count: int = Field(0, description="The quarter's groups, changed or not.")
    group_changes: dict[str, int] = Field({}, description="How many there are of each `change`.")
    doubtful: list[Apart] = []
    doubtful_count: int = 0
    first_reported: list[Apart] = []
    first_reported_count: int = 0
    corporate_actions: list[Action] = []
    corporate_action_count: int = 0
    notes: list[str] = Field([], description="What a reader must know before acting on these figures.")


class SeasonResult(Answer):
    data: SeasonData


class ToldPart(Frozen):
    name: str = Field(description="`lead`, a section, or `basis`.")
    heading: str
    raw_answer: str = Field(description="Its sentences in Markdown, with citations and without its tables.")


class WrittenName(Frozen):
    written: str = Field(description="As the report's sentences have it.")
    node_id: UUID
    kind: str
    key: str
    period: Period


class SeasonInParts(Frozen):
    title: str
    written_at: datetime | None = Field(description="Of a stored report. Null for one on today's data.")
    parts: list[ToldPart]
    names: list[WrittenName] = Field(description="A spelling that two nodes share is left out.")
    sources: list[Source]
    data: SeasonData


class StoredReport(Frozen):
    explanation_id: UUID
    period: Period
    title: str
    by_refresh: bool = Field(description="A refresh wrote it, and none has replaced it: a quarter has one such.")
    created_at: datetime
