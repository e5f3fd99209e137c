"""What a search takes, and the answer that it gives."""

from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints

from tidegraph.schema import patterns
from tidegraph.schema.common import Frozen, Result, SpendingRequest, Text
from tidegraph.schema.documents import DocumentFilter
from tidegraph.schema.jobs import Work
from tidegraph.schema.periods import Period

SourceType = Literal["Reports", "Sources", "Entities", "Relationships", "Claims"]
Method = Literal["global", "local", "drift", "basic", "graph"]
Outcome = Literal["answered", "declined", "ambiguous"]
FILTERS = frozenset({*DocumentFilter.model_fields, "known_on", "community"})
"""The fields of a search that leave documents out."""
Wording = Annotated[str, StringConstraints(strip_whitespace=True, max_length=2000, pattern=patterns.TEXT)]


class AnswerOptions(SpendingRequest):
    """How the last step writes. None of these changes what is retrieved."""

    response_type: Wording = Field("multiple paragraphs", description="The answer's length and shape, in words.")
    answer_format: Wording = Field(
        "default",
        description="`default`, `single_paragraph`, `table`, `list`, `json`, `essay`, `markdown`, "
        "or a template with {placeholders} for the model to fill.",
    )
    reflect: bool = Field(False, description="Have the model check its claims against their sources.")


class SearchRequest(DocumentFilter, AnswerOptions):
    question: Text
    period: Period | None = None
    basis: Literal["holdings", "trades", "entities"] | None = None
    community_level: int = Field(2, ge=0, le=100, description="Reports of this level, and of shallower leaves.")
    community: Text | None = Field(None, description="Search within this community only.")
    retrieve_only: bool = Field(False, description="Return `passages` and write no answer.")
    top_k: int = Field(10, ge=1, le=200)
    known_on: date | None = Field(None, description="Only the filings and documents that were public on this date.")

    @property
    def leaves_out_documents(self) -> bool:
        """A filter asks for some documents alone. `known_on` leaves some out too, but keeps the ownership graph."""
        return self.filtered or self.known_on is not None


ReadTokens = Annotated[
    int,
    Field(
        ge=0, le=10**9, description="How much of the reports a model may read, the most relevant first. 0 reads all."
    ),
]
READ_TOKENS = 24_000


class GlobalSearchRequest(SearchRequest):
    read_tokens: ReadTokens = READ_TOKENS
    dynamic_community_selection: bool = Field(
        False, description="Rate reports from the top down, and map only the relevant ones."
    )
    seed: int = Field(86, ge=0, lt=2**63, description="Shuffles the reports before they are packed.")
    batch_tokens: int = Field(8000, ge=50, le=100_000, description="The size of one map batch.")
    reduce_tokens: int = Field(8000, ge=200, le=100_000, description="How much of the best points the answer reads.")


class Provenance(Frozen):
    """Whose document a passage is from, and of when."""

    author: str | None = Field(None, description="Who wrote or filed it. Without one, a citation uses the title.")
    dated: date | None = None
    form: str | None = None
    fiscal_period: str | None = None
    period_end: date | None = None
    file: str | None = Field(None, description="The end of its path, if another file has the same title.")
    scanned: bool = Field(False, description="It was read by OCR, which can misread a figure.")


class Evidence(Provenance):
    """One thing that can be cited: a report, a passage (`Sources`), an entity, an edge or a claim."""

    type: SourceType
    id: str
    title: str = Field("", description="A report's or document's title, an entity's name, or an edge in a few words.")
    text: str = Field("", description="What the model is shown, and what a reader is quoted.")
    page: int | None = None
    last_page: int | None = Field(None, description="The page on which a passage ends.")
    section: str | None = None
    document: str | None = Field(None, description="The id of the document that a passage is from.")
    url: str | None = None
    accessions: list[str] = []
    cusips: list[str] = Field([], description="The securities of an ownership edge, which find its rows in a filing.")
    passages: list["Evidence"] = Field([], description="What a report, entity or relationship rests on.")


class Source(Evidence):
    """Evidence that an answer cites, under the number that `raw_answer` gives it."""

    number: int
    citation: str = Field("", description="How `answer` cites it.")


class Unverified(Frozen):
    """Something the model wrote that failed a check."""

    kind: Literal["citation", "figure", "claim"]
    text: str
    reason: str


class RetrievedPassage(Provenance):
    title: str
    text: str
    score: float
    id: str | None = None
    document: str | None = None
    page: int | None = None
    last_page: int | None = None
    section: str | None = None


class Understanding(Frozen):
    """What was made of a question."""

    outcome: Outcome = Field("answered", description="Only `answered` carries figures or quotations.")
    reading: str = Field("", description="The question as it was understood, in one plain sentence.")
    plan: dict[str, Any] | None = Field(None, description="The `graphQuery` input that gives the same `data`.")
    suggestions: list[str] = Field([], description="When not answered: questions near this one that can be.")
    follows: str | None = Field(None, description="The `explanation_id` of the answer that the question went on from.")


class Answer(Understanding, Result):
    """With `retrieve_only` only `passages` is filled, and in a dry run only `usage`."""

    answer: str = ""
    raw_answer: str = ""
    sources: list[Source] = []
    unverified: list[Unverified] = []
    generated_by: str = Field("template", description="The model's name, or `template` for text built by rule.")
    explanation_id: str | None = None
    method: Method | None = Field(None, description="The kind of search that answered.")
    passages: list[RetrievedPassage] = []
    from_store: bool = Field(False, description="The same question was answered before, on the same data.")
    filters: dict[str, Any] = Field({}, description="The filters that it was searched within. A follow-up keeps them.")
    typed: str | None = Field(None, description="A follow-up's own words, if it was restated in others.")

    def going_on(self, follows: str, question: str, dropped: list[str], typed: str | None) -> Self:
        """Return the answer to a follow-up, with the `question` that it was restated as in its reading."""
        if self.follows == follows:
            return self
        rest = f": {self.reading[:1].lower()}{self.reading[1:]}" if self.reading else ""
        if dropped:
            rest = f"{rest.rstrip('.')}. Earlier filters that no longer apply: {', '.join(dropped).replace('_', ' ')}."
        return self.model_copy(update={"follows": follows, "typed": typed, "reading": f"“{question}”{rest}"})

    @property
    def of_a_query(self) -> bool:
        return self.method == "graph" or self.plan is not None


class Piece(Frozen):
    """More of an answer, as its model writes it."""

    text: str
    checked: Literal[False] = Field(False, description="Nothing in it is checked yet. The result takes its place.")


class Restart(Frozen):
    """The pieces so far are void."""

    reason: str = "The model's reply was interrupted or unusable, and is being written again."


class Asked(Frozen):
    method: Method
    request: dict[str, Any]


class CollectionState(Frozen):
    version: int
    graph: str = Field(description="Changes with the ownership graph alone. Empty if no build has made one.")


class Recalled(Frozen):
    """The stored answer to a question, if there is one, and the key that a new one is stored under."""

    key: str
    answer: Answer | None = None
    state: CollectionState | None = None


class AnswerOrder(Frozen):
    """Write from the one `Brief` in `brief`. With a `key`, a complete answer is kept for the same question."""

    brief: Work
    key: str | None = None
    filters: dict[str, Any] = {}
    state: CollectionState | None = Field(None, description="As it was before any evidence was read.")
    asked_with: dict[str, Any] | None = None
