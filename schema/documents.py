"""How documents are indexed, as `graphBuild` takes it."""

import datetime
from typing import Annotated, Literal, Self, get_args

from pydantic import Field, StringConstraints, model_validator

from tidegraph.schema import patterns
from tidegraph.schema.common import Cik, Frozen, Input, Name, NodeName, Text
from tidegraph.schema.entities import EntityCorrection
from tidegraph.schema.fiscal import FiscalPeriodName

PAGES_UNREAD, PAGES_WITHOUT_TEXT = PAGES_LOST = ("pages_unread", "pages_without_text")
"""The warnings of pages that are missing from a loaded document. They make its build `partial`."""

USUAL_TYPES = ["person", "organization", "place", "event", "product", "work", "concept"]
AUTO = ["auto"]
"""As `entity_types`, it has a model fit them to the documents."""

EntityType = Annotated[
    str, StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=40, pattern=patterns.TEXT)
]
Tag = Annotated[
    str,
    StringConstraints(strip_whitespace=True, to_lower=True, min_length=1, max_length=100, pattern=patterns.TAG),
]
Ticker = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True, pattern=patterns.TICKER)]
Label = Literal["company", "ticker", "cik", "form", "fiscal_period", "period_end", "date", "title", "tags"]
LABELS: tuple[str, ...] = get_args(Label)


class DocumentLabels(Input):
    """What you say of a document. It counts before what the document says, and stays when its file is built again."""

    document: Text | None = Field(None, description="An id, file or folder. Without it, every document of this build.")
    company: Name | None = None
    ticker: Ticker | None = None
    cik: Cik | None = Field(None, description="The company's, which joins the document to its issuer.")
    form: Name | None = Field(None, description="Such as 10-K, or a kind of your own.")
    fiscal_period: FiscalPeriodName | None = None
    period_end: datetime.date | None = None
    date: datetime.date | None = Field(None, description="When it was filed or published.")
    title: Name | None = None
    tags: list[Tag] | None = Field(None, max_length=100, description="These replace the tags of earlier builds.")
    clear: list[Label] = Field([], description="Make these unknown, whatever the document says.")
    reset: bool = Field(False, description="First drop the labels of earlier builds.")

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        given = {name for name in LABELS if getattr(self, name) is not None}
        if not (given or self.clear or self.reset):
            raise ValueError(f"give at least one of {', '.join(LABELS)}, clear or reset")
        if both := given.intersection(self.clear):
            raise ValueError(f"`{min(both)}` is both given and in `clear`")
        return self


class DocumentFilter(Input):
    """A document must pass each field that is given."""

    documents: list[Text] = Field([], max_length=1000, description="Only these documents, by id, source or title.")
    date_from: datetime.date | None = Field(None, description="Only documents dated on or after this day.")
    date_to: datetime.date | None = Field(None, description="Only documents dated on or before this day.")
    companies: list[NodeName] = Field([], max_length=100, description="Only their documents: names, tickers or CIKs.")
    forms: list[Name] = Field([], max_length=100, description="Only documents of these forms, such as 10-K.")
    fiscal_periods: list[FiscalPeriodName] = Field(
        [], max_length=100, description="Only documents of these periods, as their company counts. FY2023 is all of it."
    )
    tags: list[Tag] = Field([], max_length=100, description="Only documents that have all these tags.")

    @model_validator(mode="after")
    def _dates_in_order(self) -> Self:
        if self.date_from and self.date_to and self.date_from > self.date_to:
            raise ValueError("date_from is after date_to")
        return self

    @property
    def filtered(self) -> bool:
        return any(getattr(self, name) for name in DocumentFilter.model_fields)


class LabelRow(Frozen):
    labels: DocumentLabels
    place: str = Field(description="Where the user wrote it.")
    table: str = Field("", description="The file that it is from, beside which a relative path is looked for.")


class IndexOptions(Input):
    labels: list[DocumentLabels] = Field(
        [], max_length=1000, description="Companies, periods, dates and tags, for documents new or already loaded."
    )
    remove: list[Text] = Field([], max_length=10_000, description="Documents to delete, by id, file or folder.")
    chunk_tokens: int = Field(600, ge=20, le=8000, description="The usual size of a passage.")
    corrections: list[EntityCorrection] = Field(
        [], max_length=200, description="Entities to merge, split or rename, in order. Later builds keep to them."
    )
    entity_types: list[EntityType] | None = Field(
        None,
        min_length=1,
        max_length=50,
        description='The kinds of entity that a model looks for. `["auto"]` has it fit them to the documents, once. '
        f"By default those that the collection keeps, or else {', '.join(USUAL_TYPES)}.",
    )
    by_rule: bool | None = Field(
        None,
        description="Extract and write reports by rule even when a model is set. The collection keeps this choice.",
    )
    second_pass: bool = Field(False, description="Ask the model once more for what it missed in each passage.")
    batch_api: bool = Field(False, description="Extract through the provider's Batch API: cheaper, and within a day.")

    @property
    def changes_loaded(self) -> bool:
        """Whether it gives a build something to do that has no sources."""
        return bool(self.remove or self.labels or self.corrections or self.by_rule is not None)


class Spared(Frozen):
    """The earlier documents of a file that stay, because their records were rejected this time."""

    keys: list[str] = []
    titles: list[str] = Field([], description="Of the rejected records that have no id.")
    every: bool = Field(False, description="A record is too damaged to tell which document it was.")
