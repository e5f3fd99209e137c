"""The steps that index documents."""

from typing import Literal
from uuid import UUID

from pydantic import Field

from tidegraph.activities.steps import Step
from tidegraph.schema.build import Rejected, Tally
from tidegraph.schema.common import Frozen, Notice
from tidegraph.schema.communities import OutsideCommunity
from tidegraph.schema.documents import IndexOptions, LabelRow, ReadFile, Spared
from tidegraph.schema.entities import Correction
from tidegraph.schema.jobs import Item, Nothing, Work


class Indexing(Frozen):
    files: Work
    options: IndexOptions


class Reading(Frozen):
    files: Work
    chunk_tokens: int
    date_order: str | None
    in_batches: bool = Field(False, description="The workflow goes on to read the pages of long PDFs and scans.")


class PagesToRead(Frozen):
    pages: int = 0
    batches: Work | None = None
    files: Work | None = None


class IndexingPlan(Frozen):
    """`passages` holds one item a passage for a model, or one for each group of them for the rules."""

    passages: Work
    receipt: Work
    extractor: str
    by_model: bool
    new_tokens: int
    new_names: int
    entity_types: list[str] = []


class FittedTypes(Frozen):
    entity_types: list[str] | None = Field(None, description="None if there are none yet. A warning may say why.")
    warning: Notice | None = None
    partial: bool = False


class RuleChoice(Frozen):
    by_rule: bool


class Queueing(Frozen):
    work: Work
    calls: Literal["first", "second", "summaries"]


class DocumentsToPublish(Indexing):
    extractor: str
    receipt: Work


class Indexed(Frozen):
    tally: Tally | None = None
    rejected: list[Rejected] = []
    rejections: int = Field(0, description="`rejected` lists the first of them.")
    warnings: list[Notice] = []
    new_tokens: int = Field(0, description="In the passages that had no extraction. A dry run foresees reports by it.")
    new_names: int = Field(0, description="Distinct names in those passages. Only a dry run with a model counts them.")
    corrections: list[Correction] = []
    entity_types: list[str] = []


class FileJob(Frozen):
    bundle: Item
    chunk_tokens: int
    date_order: str | None
    in_batches: bool = False


class Read(Frozen):
    source: str
    rejected: list[Rejected]
    spared: Spared
    warnings: list[Notice]
    communities: list[OutsideCommunity]
    labels: list[LabelRow] = []
    file: ReadFile | None = None


class PassageJob(Frozen):
    content_hash: str
    subject: str
    text: str
    label: str
    heading: str | None = Field(None, description="What a model is shown above the text. Without it, the subject.")
    extractor: str
    entity_types: list[str]
    second_pass: bool

    @property
    def title(self) -> str:
        return self.subject if self.heading is None else self.heading


class PassageGroup(Frozen):
    passages: list[PassageJob]


class SummaryJob(Frozen):
    owner_id: UUID
    subject: str
    parts: list[str]


class SummaryText(Frozen):
    text: str


LIST_FILES = Step("list_document_files", Reading, Work, lane="quick")
READ_FILE = Step("read_document_file", Item, Nothing)
LIST_PAGES = Step("list_pages", Work, PagesToRead, lane="quick")
READ_PAGES = Step("read_pages", Item, Nothing)
ASSEMBLE_FILE = Step("assemble_document", Item, Nothing)
KEEP_RULE_CHOICE = Step("keep_rule_choice", RuleChoice, Nothing)
FIT_ENTITY_TYPES = Step("fit_entity_types", Indexing, FittedTypes, lane="bulk")
PLAN_EXTRACTION = Step("plan_extraction", Indexing, IndexingPlan)
EXTRACT_BY_RULE = Step("extract_by_rule", Item, Nothing)
QUEUE_CALLS = Step("queue_indexing_calls", Queueing, Nothing, lane="bulk")
EXTRACT_BY_MODEL = Step("extract_by_model", Item, Nothing, lane="bulk")
PUBLISH_DOCUMENTS = Step("publish_documents", DocumentsToPublish, Indexed)
PLAN_SUMMARIES = Step("plan_descriptions", Nothing, Work)
SUMMARIZE = Step("summarize_description", Item, Nothing, lane="bulk")
PUBLISH_SUMMARIES = Step("publish_descriptions", Work, Nothing)
