"""What each kind of `graphQuery` returns as `data`. A null number is unknown; it never stands for zero."""

from collections.abc import Sequence
from datetime import date
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import ConfigDict, Field

from tidegraph.schema.backtests import BacktestFigures
from tidegraph.schema.common import Frozen, Named
from tidegraph.schema.measures import Unit
from tidegraph.schema.periods import Period
from tidegraph.schema.short_interest import ShortFigures

Kind = Literal[
    "rotation", "holdings", "changes", "history", "crowding", "holders",
    "flows", "similar", "coordination", "neighborhood", "paths", "central", "screen", "backtest", "shorts",
]  # fmt: skip

# Whole amounts stay integers; funds report fractions of a share.
Amount = int | float


WhyApart = Literal["doubtful", "first_reported"]


class Node(Named):
    node_id: UUID
    kind: str
    key: str
    ticker: str | None = None


class Choice(Node):
    """The node that a name was taken to mean."""

    asked: str
    passed_over: list[str] = Field([], description="Other nodes that fit the name less well.")


class Coverage(Frozen):
    """How much of the market a result rests on."""

    managers_compared: int = Field(description="Managers with every book that the query needs.")
    books_missing: int = Field(description="Managers with a book for one side of a quarter and none for the other.")
    dollars_unclassified: Amount | None = Field(None, description="Dollars in securities that have no sector.")


class Holder(Frozen):
    node_id: UUID
    kind: str
    cik: str = Field(description="The holder's key: for a fund or ETF, its series id or ticker.")
    name: str


class Security(Named):
    node_id: UUID
    cusip: str
    ticker: str | None = None


class Cited(Frozen):
    """The edges behind a row: several when it sums share classes or quarters, and then `edge_id` is the largest."""

    edge_id: UUID | None = None
    edge_ids: list[UUID] = []
    accessions: list[str] = []
    confidence: float | None = None


class Example(Cited, Holder):
    """One edge behind a total."""

    security: Security
    relation: str
    period: Period
    shares: Amount
    value_usd: Amount | None


class SetApart(Example):
    """A doubtful trade, or shares that were first reported in the quarter of their listing."""

    doubt: str | None = Field(None, description="The code of the doubt; null for shares that were first reported.")
    reason: str = Field("", description="Why it is set apart, in words.")


class Apart(Frozen):
    """What is in no total, ranking or other list of a result. Each list has the largest first."""

    doubtful: list[SetApart] = []
    doubtful_count: int = 0
    first_reported: list[SetApart] = Field([], description="Not counted as bought: it may have been held before.")
    first_reported_count: int = 0


class Data(Apart):
    resolved: list[Choice] = Field([], description="What each name in the request was taken to mean, `node` first.")
    period: Period | None = Field(None, description="The quarter, or the last quarter of a range.")
    period_start: Period | None = Field(None, description="The first quarter, when there are several.")
    known_on: date | None = None
    coverage: Coverage | None = None
    truncated: bool = Field(False, description="A list was cut at `limit`. Counts and totals cover every row.")
    next_offset: int | None = Field(None, description="The `offset` that gives the rows that were cut.")
    notes: list[str] = Field([], description="What a reader must know before acting on these figures.")


class Trade(Cited):
    shares: Amount = Field(description="Split-adjusted, positive.")
    value_usd: Amount | None = Field(description="Shares times the quarter-end price.")
    shares_before: Amount | None = None
    shares_after: Amount | None = None
    percent: float | None = Field(None, description="Of the earlier position; null for a new one.")


class Stake(Cited):
    shares: Amount
    value_usd: Amount | None
    put_shares: Amount = 0
    call_shares: Amount = 0
    principal: Amount = 0
    options_value_usd: Amount = Field(0, description="The value of the shares under the puts and calls.")
    change: Amount | None = Field(None, description="In shares since the previous book; null if unknown.")
    set_apart: WhyApart | None = Field(None, description="The list that has its change, which is then null.")
    set_apart_reason: str | None = Field(None, description="Why its change is set apart, in words.")
    doubt_reason: str | None = Field(None, description="Why the position, which is shown as filed, is doubtful.")
    weight: float | None = Field(None, description="The share of the book's gross value. A short's is negative.")


class Total(Frozen):
    count: int
    shares: Amount | None = Field(description="Null for securities whose shares can't be added up.")
    value_usd: Amount | None = Field(description="Of the rows that have a price; null if none has.")
    shares_of: str | None = Field(None, description="The classes in `shares`, if a lesser one is in dollars only.")
    whole: int = Field(0, description="How many of the trades opened or closed a position.")


class Trader(Trade, Holder):
    cusips: list[str] = Field(description="The share classes that the row sums.")


class Unknown(Holder):
    """A holder whose trade cannot be known."""

    shares: Amount = Field(description="What the one book that we have shows.")
    reason: str


class CorporateAction(Named):
    """A change in a position that is probably no trade."""

    action: str
    description: str
    period: Period
    cusip: str
    holder: str | None = None
    shares: Amount | None = Field(None, description="The signed change that it explains.")
    edge_id: UUID | None = None
    accessions: list[str] = []


class IndexEvent(Frozen):
    index: str
    day: date
    action: str
    security: Security
    edge_id: UUID


class Rotation(Data):
    kind: Literal["rotation"] = "rotation"
    securities: list[Security]
    sellers: list[Trader]
    buyers: list[Trader]
    unknown: list[Unknown]
    sold: Total
    bought: Total
    net_shares: Amount | None = Field(None, description="Bought less sold.")
    net_usd: Amount | None = None
    unknown_count: int
    unchanged: int = Field(description="Holders that were compared and did not trade.")
    fund_sellers: list[Trader] = Field([], description="Funds and ETFs: their managers' 13Fs already count them.")
    fund_buyers: list[Trader] = []
    corporate_actions: list[CorporateAction] = []
    index_events: list[IndexEvent] = []

    @property
    def traders(self) -> list[Trader]:
        return [*self.sellers, *self.buyers, *self.fund_sellers, *self.fund_buyers]


class Position(Stake, Security):
    pass


class Holdings(Data):
    kind: Literal["holdings"] = "holdings"
    asof: date
    positions: list[Position]
    position_count: int
    total_value_usd: Amount | None
    accessions: list[str]
    included_in: list[str] = Field([], description="For a manager with no book: the filers whose rows these are.")


class Change(Trade, Security):
    pass


class Changes(Data):
    kind: Literal["changes"] = "changes"
    new: list[Change]
    added: list[Change]
    trimmed: list[Change]
    exited: list[Change]
    corporate_actions: list[CorporateAction]
    sold: Total
    bought: Total
    counts: dict[str, int] = Field(description="The full length of each of the four lists.")
    unknown: str | None = Field(None, description="Why no trade can be known. The lists are then empty.")


class Quarter(Cited):
    """One step of a history. With no book for the quarter, `reported` is false and the figures are null."""

    period: Period
    asof: date | None = None
    reported: bool = True
    value_usd: Amount | None = None
    shares: Amount | None = Field(None, description="Adjusted for every split up to the last quarter shown.")
    shares_as_filed: Amount | None = None
    change: Amount | None = None
    set_apart: WhyApart | None = Field(None, description="For a position, the list that has this quarter's change.")
    weight: float | None = None
    positions: int | None = Field(None, description="For a whole book.")
    holders: int | None = Field(None, description="For a security across all holders.")
    buyers: int | None = None
    sellers: int | None = None
    bought_usd: Amount | None = None
    sold_usd: Amount | None = None


class History(Data):
    """A holder's book, its position in `target`, or a security across all holders."""

    kind: Literal["history"] = "history"
    of: Literal["book", "position", "security"]
    securities: list[Security] = []
    quarters: list[Quarter]


class Crowd(Named):
    node_id: UUID | None = Field(None, description="The issuer, else the security; null for a sector.")
    cusip: str | None = None
    ticker: str | None = None
    tickers: list[str] = Field([], description="Those of all the classes that the row sums.")
    cusips: list[str] = Field([], description="The same.")
    holders: int
    buyers: int
    sellers: int
    held_usd: Amount | None
    bought_usd: Amount | None
    sold_usd: Amount | None
    net_usd: Amount | None
    largest: list[Example] = Field([], description="For the leading rows, the largest position, purchase and sale.")


class Crowding(Data):
    """`rows` is ranked by `ranked_by`; the other lists give the first ten by each measure."""

    kind: Literal["crowding"] = "crowding"
    by: Literal["security", "sector"]
    ranked_by: Literal["holders", "buyers", "sellers"]
    sector: str | None = None
    sector_scheme: str | None = None
    rows: list[Crowd]
    by_holders: list[Crowd]
    by_buyers: list[Crowd]
    by_sellers: list[Crowd]
    by_net_usd: list[Crowd]
    by_net_sales: list[Crowd]


class Owner(Stake, Holder):
    cusips: list[str] = Field(description="The share classes that the row sums.")
    asof: date


def _unlisted(security: Security) -> str:
    return security.cusip if security.display_name == security.name else security.display_name


def class_names(securities: Sequence[Security], rows: Sequence[Trader | Owner]) -> dict[str, str]:
    """Return the ticker, else the name, of each class that the rows have."""
    present = {cusip for row in rows for cusip in row.cusips}
    return {one.cusip: one.ticker or _unlisted(one) for one in securities if one.cusip in present}


class BeneficialOwner(Cited, Holder):
    shares: Amount
    percent: float | None
    asof: date | None
    reported_by: str | None = Field(None, description="In a joint filing, whose figures these are, if not the filer's.")


class Holders(Data):
    kind: Literal["holders"] = "holders"
    securities: list[Security]
    holders: list[Owner]
    total: Total
    funds: list[Owner] = Field([], description="Funds and ETFs: their managers' 13Fs already count them.")
    beneficial_owners: list[BeneficialOwner] = Field([], description="The latest 13D or 13G of each filer.")


class Flow(Holder):
    net_usd: Amount | None
    bought_usd: Amount | None
    sold_usd: Amount | None
    out_of_usd: Amount | None = Field(None, description="Its net dollars in `out_of`.")
    trades: int
    largest: list[Example] = Field(description="Its largest trades in the direction of its net flow.")


class Flows(Data):
    kind: Literal["flows"] = "flows"
    sector: str | None
    sector_scheme: str | None
    of: str | None = Field(description="The sector or the securities, in words; null for the whole market.")
    out_of: str | None = None
    side: Literal["buying", "selling"]
    holders: list[Flow]
    net_buyers: int
    net_sellers: int
    bought_usd: Amount | None
    sold_usd: Amount | None
    net_usd: Amount | None


class SharedHolding(Cited, Security):
    weight: float = Field(description="In the book that was asked about.")
    match_weight: float


class Match(Holder):
    overlap: float = Field(description="The smaller of the two weights in each shared holding, added up: 0 to 1.")
    shared_count: int
    shared: list[SharedHolding]


class Similar(Data):
    kind: Literal["similar"] = "similar"
    matches: list[Match]


class SharedTrade(Cited, Security):
    period: Period
    direction: Literal["bought", "sold"]


class Pair(Frozen):
    ciks: list[str]
    names: list[str]
    node_ids: list[UUID]
    p_value: float
    q_value: float | None = Field(None, description="The p-value adjusted for the number of pairs tested.")
    expected: float | None = Field(None, description="The shared trades that chance would give.")
    shared_count: int
    shared_trades: list[SharedTrade]


class Group(Frozen):
    ciks: list[str]
    names: list[str]
    node_ids: list[UUID]


class Coordination(Data):
    kind: Literal["coordination"] = "coordination"
    pairs: list[Pair]
    groups: list[Group]
    pairs_found: int
    pairs_tested: int


class Column(Frozen):
    name: str
    title: str
    unit: Unit


class ScreenRow(Cited):
    """It has a field for each column, and `holder_id`, `security_id` and `display_name` where it is of one.

    Its edges are those of the three positions that add most to it. One that sums share classes has `summed`: their
    `name`, `tickers`, `cusips` and `issuer_cik`. Its own `ticker` and `cusip` are of one that stands for them all.
    """

    model_config = ConfigDict(extra="allow")

    cusips: list[str] = Field([], description="The securities of its edges, which find their rows in a filing.")

    def __getitem__(self, column: str) -> Any:
        return (self.model_extra or {}).get(column)


class Rows(Apart):
    """What one screen gives."""

    columns: list[Column] = []
    rows: list[ScreenRow] = []
    totals: dict[str, Amount | None] | None = Field(
        None, description="If asked for: `row_count`, `holder_count`, `security_count` and sums, whatever the limit."
    )


class FurtherRows(Rows):
    period: Period
    period_start: Period | None = None


class Tabled(Data, Rows):
    further: list[FurtherRows] = Field([], description="What the request's `further` screens give.")


class Screened(Tabled):
    kind: Literal["screen"] = "screen"


class Neighbor(Node):
    hop: int


class Edge(Frozen):
    edge_id: UUID
    src: UUID
    dst: UUID
    relation: str
    asof: date | None
    weight: Amount
    attrs: dict[str, Any]


class Neighborhood(Tabled):
    """The subgraph around a node; or, with `columns` and `rows`, the one that a screen's rows rest on.

    With `stands_for`, it has the fields of that kind too: see `stand_ins`.
    """

    model_config = ConfigDict(extra="allow")

    kind: Literal["neighborhood"] = "neighborhood"
    nodes: list[Neighbor]
    edges: list[Edge]


class Path(Frozen):
    nodes: list[Node]
    edge_ids: list[UUID]
    weight: float = Field(description="The path's strength, from 0 to 1: the product of its edges' strengths.")


class Paths(Data):
    kind: Literal["paths"] = "paths"
    max_depth: int
    paths: list[Path]
    edges: list[Edge]


class Ranked(Node):
    pagerank: float
    community_id: UUID | None = None


class Central(Data):
    kind: Literal["central"] = "central"
    basis: str
    community: str | None = None
    members: int
    nodes: list[Ranked]


class Backtest(Data, BacktestFigures):
    kind: Literal["backtest"] = "backtest"


class Shorts(Data, ShortFigures):
    kind: Literal["shorts"] = "shorts"


QueryData = Annotated[
    Rotation | Holdings | Changes | History | Crowding | Holders
    | Flows | Similar | Coordination | Neighborhood | Paths | Central | Screened | Backtest | Shorts,
    Field(discriminator="kind"),
]  # fmt: skip


class Split(Frozen):
    cusips: list[str] = Field(description="The security and, if it was given one with the split, its new CUSIP.")
    period: Period
    title: str = Field(description="Such as “10-for-1 split”.")
    ratio: float | None = Field(description="The shares that one became; null if that is uncertain.")
    description: str


class SplitOfPosition(Split):
    shares_after: Amount | None = Field(description="For a split after the filing, what its shares had then become.")


class FiledPosition(Position):
    splits: list[SplitOfPosition] = Field([], description="Those in the filing's quarter and since.")


class FiledRow(Frozen):
    """One row of a filing's table, before a security's rows are summed."""

    number: int = Field(description="Its place in the table, from 1.")
    security: str = Field(description="The key of the security whose position it is part of.")
    name: str | None
    title: str | None = Field(description="The title of the class.")
    amount: Amount
    unit: str = Field(description="What `amount` counts: shares, principal or other.")
    put_call: str | None
    value: Amount | None = Field(description="As filed, in the filing's `value_unit`.")
    discretion: str | None
    other_managers: str | None = Field(description="As filed: mostly numbers from the cover's list of managers.")
    manager_names: list[str] = Field(description="The managers with those numbers, where the cover lists them.")
    voting_sole: Amount | None
    voting_shared: Amount | None
    voting_none: Amount | None


class FilingRows(Frozen):
    """A filing and the positions that rest on it."""

    filing: Node
    filer: Node | None
    form: str | None
    filed_on: date | None
    period: Period | None
    state: str | None = Field(description="In force, superseded, notice or no table. Only one in force has rows.")
    url: str | None = Field(description="Its page on EDGAR.")
    rows: list[FiledPosition]
    position_count: int = Field(description="In the whole filing.")
    truncated: bool
    next_offset: int | None = Field(description="The `offset` that gives the next securities.")
    as_filed: list[FiledRow] = Field(
        [], description="The rows that `rows` sums, then those of no position, as all of a superseded filing's are."
    )
    as_filed_truncated: bool = False
    as_filed_note: str | None = Field(None, description="Why `as_filed` is empty although the filing has a table.")
    value_unit: str | None = Field(None, description="Such as dollars or thousands; null if it is not in force.")
    edition: str | None = Field(None, description="Pages belong together only if this is the same.")
