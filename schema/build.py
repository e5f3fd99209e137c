"""The input and result of graphBuild."""

from datetime import date
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from tidegraph.schema.common import Cik, Frozen, Input, Result, SpendingRequest, Text
from tidegraph.schema.documents import IndexOptions
from tidegraph.schema.entities import Correction
from tidegraph.schema.periods import Period

MAX_REJECTED = 500


class ReadingOptions(Input):
    """What the user says of files that do not say it themselves."""

    cik: Cik | None = Field(None, description="The filer of any 13F table that comes with no cover.")
    period: Period | None = Field(
        None, description="The quarter of any 13F table with no cover, and of the `rotation_edges` to read."
    )
    period_start: Period | None = Field(None, description="The first quarter of `rotation_edges` to read.")
    period_end: Period | None = Field(None, description="The last quarter of `rotation_edges` to read.")
    index: Annotated[Text, StringConstraints(max_length=200)] | None = Field(
        None, description="The index that a file of index changes is about."
    )
    date_order: Literal["mdy", "dmy"] | None = Field(None, description="How to read a date such as 01/02/2024.")
    decimal_mark: Literal[".", ","] | None = Field(None, description="How to read a number such as 1.234.")

    @model_validator(mode="after")
    def _names_one_span(self) -> Self:
        if self.period and (self.period_start or self.period_end):
            raise ValueError("give `period`, or `period_start` and `period_end`, but not both")
        if self.period_start and self.period_end and self.period_start > self.period_end:
            raise ValueError("`period_start` is after `period_end`")
        return self

    @property
    def quarters(self) -> tuple[date | None, date | None]:
        """The first and last quarter asked for; None leaves that side open."""
        return self.period or self.period_start, self.period or self.period_end


class BuildRequest(SpendingRequest, ReadingOptions, IndexOptions):
    sources: list[Text] = Field([], description="Files, folders and zips, as absolute paths; told apart by content.")

    @model_validator(mode="after")
    def _has_something_to_do(self) -> Self:
        if not (self.sources or self.changes_loaded or any(self.quarters)):
            raise ValueError(
                "give `sources`, `remove`, `labels`, `corrections`, or a `period` whose rotation_edges to read"
            )
        return self


class Rejected(Frozen):
    source: str
    reason: str

    def as_sent(self, sent_as: dict[str, str]) -> Self:
        """Blame a replacement, or a member or row of it, by its own name. The file that it was to replace is sound."""
        for staged, sent in sent_as.items():
            if self.source == staged or self.source.startswith((f"{staged}/", f"{staged}, ")):
                return self.model_copy(update={"source": sent + self.source.removeprefix(staged)})
        return self


class Stale(Frozen):
    """A period whose communities and reports are behind the graph."""

    basis: Literal["holdings", "trades", "entities"]
    period: Period | None = None
    mark: int = Field(description="Tells this change from a later one to the same period.")


class Unbuilt(Frozen):
    """What a dry run found that is not in the collection yet."""

    passage_tokens: int = 0
    holders: dict[str, int] = Field({}, description="How many reports with holdings, by quarter, such as 2024Q1.")
    entities: int = Field(0, description="Distinct names in edge lists and in new passages.")


class Tally(Frozen):
    added: int = 0
    replaced: int = 0
    unchanged: int = Field(0, description="Given again, and the same as before.")
    removed: int = Field(0, description="By `remove`, or because the new version of their file lacks them.")


class Loaded(Frozen):
    """What one build did with its inputs. What it rejected is in no count."""

    documents: Tally = Tally()
    data_sources: Tally = Field(Tally(), description="A 13F filing, a whole data set or a table counts as one.")


class BuildResult(Result):
    nodes: int = Field(0, description="In the collection after the build, as are `edges`, `filings` and `documents`.")
    edges: int = 0
    filings: int = 0
    documents: int = 0
    loaded: Loaded | None = Field(None, description="Unknown in a dry run, and in one that release 0.1.0 began.")
    rejected: list[Rejected] = Field([], description=f"The first {MAX_REJECTED}; a warning says if there are more.")
    edges_written: int = Field(0, description="Ownership edges that this run wrote; 0 when nothing changed.")
    stale: list[Stale] = Field(
        [], description="Changed by this or an earlier build and not yet refreshed, oldest first."
    )
    alerts: list[str] = Field([], description="The ids of the alerts that it raised, at most one a watchlist.")
    corrections: list[Correction] = Field([], description="Those that this run made or undid.")
    by_rule: bool = Field(False, description="The collection is indexed by rule, whether or not a model is set.")
    has_model: bool = Field(False, description="A language model is set, so a build may cost money.")
    entity_types: list[str] = Field([], description="What a model was to look for in this run's documents.")
    unbuilt: Unbuilt | None = Field(None, description="Only in a dry run.")
