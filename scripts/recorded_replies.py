"""Questions with a model's recorded replies, and the evidence that it was shown, read again from the shared data.

The file holds none of that data. A passage is named by its file, page and hash, so a change to the ranking leaves a
record true. An ownership question's evidence comes from an exact query, which is run again.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from hashlib import sha256
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from tidegraph.activities.algorithms.queries import brief_of, plan_query
from tidegraph.activities.context import Context, Resources
from tidegraph.activities.processes import Processes
from tidegraph.answers.layouts import choose_format
from tidegraph.answers.writing import Shown, answer_call, show
from tidegraph.evidence.briefs import Brief
from tidegraph.llm.prompts import Call
from tidegraph.llm.tokens import TokenCounter
from tidegraph.schema.answers import AnswerOptions, Evidence, SearchRequest
from tidegraph.schema.common import Frozen
from tidegraph.schema.jobs import Job
from tidegraph.schema.queries import QueryRequest
from tidegraph.search.basic import gather_basic
from tidegraph.search.retrieval import Searcher
from tidegraph.settings import Settings
from tidegraph.store.database import connected
from tidegraph.store.search.passages import PassageIndex

RECORDS = Path(__file__).parent.parent / "tests" / "evidence" / "recorded_replies.jsonl"
SOURCES = {
    "fb": ["corpora/financebench/docs"],
    "carol": ["corpora/christmas_carol/staves"],
    "ownership": [
        "sec/13f-main/01jan2024-29feb2024_form13f.zip",
        "sec/13f-main/01mar2024-31may2024_form13f.zip",
        "sec/reference/cusip-ticker-cik-sic.csv",
    ],
}
"""Each set (`fb` is FinanceBench) is a collection of its name, built from these parts of the shared data."""
_BUDGET = 6000
_COUNTER = TokenCounter()


class Reference(Frozen):
    file: str
    page: int | None = None
    hash: str


class Record(Frozen):
    set: Literal["fb", "carol", "ownership"]
    question: str
    options: dict[str, Any] = {}
    unanswerable: bool = False
    passages: list[Reference] = []
    evidence_hash: str = ""
    """Of the ids of all that was shown of an ownership query, in order."""
    reply: str = ""
    wrong: list[str] = []
    """The figures and quotations of the reply that are wrong, as a model that read the evidence labelled them."""


def read_records() -> list[Record]:
    return [Record.model_validate_json(line) for line in RECORDS.read_text("utf-8").splitlines()]


def write_records(records: list[Record]) -> None:
    RECORDS.write_text("".join(f"{it.model_dump_json(exclude_defaults=True)}\n" for it in records), "utf-8")


@asynccontextmanager
async def opened(database_url: str) -> AsyncIterator[Resources]:
    processes = Processes()
    try:
        async with connected(database_url, size=4) as pool:
            yield Resources(Settings(), pool, processes, database_url)
    finally:
        processes.close()


async def first_prompt(resources: Resources, record: Record) -> tuple[Record, Call[Any]]:
    """Gather the evidence as the product does. Return the record with references to it, and the prompt."""
    if record.set == "ownership":
        brief = await _of_query(resources, record)
        shown = show(brief, _BUDGET, _COUNTER)
        record = record.model_copy(update={"evidence_hash": _ids_hash(shown)})
    else:
        request = SearchRequest(collection=record.set, question=record.question, **record.options)
        searcher = await Searcher.over(PassageIndex(resources.pool, record.set), None)
        brief = (await gather_basic(searcher, request)).brief
        shown = show(brief, _BUDGET, _COUNTER)
        record = record.model_copy(update={"passages": [_reference(item) for item in shown.evidence]})
    return record, answer_call(brief, choose_format(brief.options, by_model=True)[0], shown)


async def read_again(resources: Resources, record: Record) -> tuple[Brief, Shown] | None:
    """Return what the model was shown, or None if the data is now read or worded otherwise."""
    if record.set == "ownership":
        brief = await _of_query(resources, record)
        shown = show(brief, _BUDGET, _COUNTER)
        return (brief, shown) if _ids_hash(shown) == record.evidence_hash else None
    rows = await resources.pool.fetch(
        """SELECT chunk_id::text FROM filing_chunks
           WHERE collection = $1 AND left(encode(sha256(convert_to(text, 'UTF8')), 'hex'), 16) = ANY($2)""",
        *(record.set, [it.hash for it in record.passages]),
    )
    lookup = (await Searcher.over(PassageIndex(resources.pool, record.set), None)).lookup
    await lookup.load([row[0] for row in rows])
    found = {_reference(item): item for item in (passage.evidence() for passage in lookup.passages.values())}
    if not found.keys() >= set(record.passages):
        return None
    evidence, options = [found[it] for it in record.passages], AnswerOptions(**record.options)
    brief = Brief(question=record.question, method="basic", options=options, draft=[], evidence=evidence)
    return brief, show(brief, brief.budget, _COUNTER)


async def _of_query(resources: Resources, record: Record) -> Brief:
    ctx = Context(resources, Job(id="", workflow_id="", collection=record.set, budget_id=""), "")
    plan = await plan_query(ctx, QueryRequest(collection=record.set, question=record.question, **record.options))
    return (await brief_of(ctx, plan))[1]


def _reference(item: Evidence) -> Reference:
    return Reference(file=PurePosixPath(item.document or "").name, page=item.page, hash=_hash(item.text))


def _hash(text: str) -> str:
    return sha256(text.encode()).hexdigest()[:16]


def _ids_hash(shown: Shown) -> str:
    return _hash(" ".join(item.id for item in shown.numbering.items))
