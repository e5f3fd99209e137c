"""What the page reads beside the queries: suggested names, a company's classes, and a filing's rows."""

from datetime import date

from pydantic import Field

from tidegraph.schema.common import Frozen
from tidegraph.schema.periods import Period
from tidegraph.schema.query_data import Amount, Node, Position, Security


class Suggestion(Node):
    """A company that no reference table names is an `issuer` whose key is the CUSIP of one of its classes."""

    all_classes: bool = Field(False, description="It stands for several securities, and `ticker` is that of just one.")


class Split(Frozen):
    cusips: list[str] = Field(description="The security and, if it was given one with the split, its new CUSIP.")
    period: Period
    title: str = Field(description="Such as “10-for-1 split”.")
    ratio: float | None = Field(description="The shares that one became; null if that is uncertain.")
    description: str


class ShareClasses(Frozen):
    """Which of a company's securities a name covers."""

    node: str = Field(description="A name that gives these securities in a query of any kind.")
    name: str = Field(description="The one security's, or for several the company's.")
    covered: list[Security]
    company: Node = Field(description="Its `kind:key` stands for all the `classes`.")
    classes: list[Security] = Field(description="Those held most lately first, then the largest.")
    former: list[str] = Field(description="The CUSIPs among them that a new one has replaced.")
    splits: list[Split] = Field(description="Of those covered, oldest first.")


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
