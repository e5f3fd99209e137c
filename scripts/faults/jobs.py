"""The four jobs that faults are injected into, and what each leaves behind."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from scripts.make_market import write_market
from tidegraph import sample
from tidegraph.client import Client
from tidegraph.store import collections
from tidegraph.store.database import Pool

# The record of the run itself, which a fault may lengthen, as opposed to what the run made.
_LEDGERS = ("collections", "model_calls", "model_budgets", "model_replies", "answered_questions", "work_items")
_VOLATILE_COLUMNS = ["created_at", "mark", "read_version", "version", "explanation_id"]
_VOLATILE_FIELDS = ("usage", "explanation_id", "stale", "edges_written", "summarized", "reused", "warnings")


@dataclass(frozen=True)
class Job:
    """A workflow, after those that prepare its collection, which has the job's name."""

    name: str
    workflow: str
    request: Mapping[str, Any]
    before: tuple[tuple[str, Mapping[str, Any]], ...] = ()
    calls_model: bool = True

    async def prepare(self, client: Client, pool: Pool) -> None:
        if await collections.find(pool, self.name):
            await collections.drop(pool, self.name)
        for workflow, request in self.before:
            await (await client.start(workflow, {"collection": self.name, **request})).wait()

    @property
    def input(self) -> dict[str, Any]:
        return {"collection": self.name, **self.request}


def four_jobs(folder: Path) -> dict[str, Job]:
    write_market(folder, 60, 6_000)
    market = {"sources": [str(path) for path in sorted(folder.iterdir())]}
    grouped = (("graphBuild", market), ("communityDetect", {"max_cluster_size": 4}))
    question = {"question": "Which groups of managers hold the same securities?", "batch_tokens": 1000}
    jobs = (
        Job("documents", "graphBuild", {"sources": [str(sample.DOCUMENTS)], "chunk_tokens": 50}),
        Job("filings", "graphBuild", market, calls_model=False),
        Job("reports", "communitySummarize", {}, grouped),
        Job("search", "globalSearch", question, (*grouped, ("communitySummarize", {"template": True}))),
    )
    return {job.name: job for job in jobs}


async def outcome(pool: Pool, collection: str, result: Mapping[str, Any]) -> dict[str, Any]:
    """Return a digest of each of the collection's tables, and the fields of the run's result."""
    found = {f"result.{field}": value for field, value in result.items() if field not in _VOLATILE_FIELDS}
    for table in await collections.tables(pool):
        if table not in _LEDGERS:
            found[table] = await pool.fetchval(
                f"""
                SELECT count(*) || ' rows ' || coalesce(md5(string_agg(digest, '' ORDER BY digest)), '') FROM (
                    SELECT md5((to_jsonb(t) - $2::text[] #- '{{answer,usage}}' #- '{{answer,explanation_id}}')::text)
                    FROM {table} t WHERE collection = $1
                ) AS rows (digest)
                """,
                collection,
                _VOLATILE_COLUMNS,
            )
    return found


def differences(expected: Mapping[str, Any], found: Mapping[str, Any]) -> list[str]:
    return [name for name in {**expected, **found} if expected.get(name) != found.get(name)]
