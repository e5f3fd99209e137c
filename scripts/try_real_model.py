"""Run extraction, reports and searches against a real small model, and check that its poor replies end honestly.

    uv run python -m scripts.try_real_model

The model is SmolLM2-135M-Instruct on llama.cpp. It loops and invents, so this tries the protocol and the checks, and
shows nothing about quality. The exit status is 1 if a result hides a failure or cites what the collection lacks.
"""

import argparse
import asyncio
import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scripts import small_model
from scripts.own_service import change_settings, own_service
from tidegraph.answers.citations import cited_numbers
from tidegraph.client import Client
from tidegraph.schema.answers import Answer
from tidegraph.schema.build import BuildResult
from tidegraph.schema.common import Result
from tidegraph.schema.communities import TEMPLATE
from tidegraph.schema.endpoints import Endpoints
from tidegraph.store import communities, usage
from tidegraph.store.database import Pool, connected

MODEL, COLLECTION = "smollm2-135m", "default"
STEPS = ("extraction", "reports", "basicSearch", "globalSearch")
# Made up, and short: on one core the model writes about 25 tokens a second.
TEXT = "Imogen Tarrow leads Halcyon Devices. She ended its contract with Kilnworth Battery after a recall."
QUESTION = "Why did Imogen Tarrow end the contract?"


def show(label: str, text: object) -> None:
    print(f"  {label}: {textwrap.shorten(str(text), 400)}", flush=True)


def show_result(name: str, result: Result) -> None:
    print(f"{name}: {result.status}, {result.usage.calls} calls, {result.usage.completion_tokens:,} reply tokens")
    for warning in result.warnings:
        show(warning.code, warning.message)


def dishonesties(answer: Answer) -> Iterator[str]:
    if set(cited_numbers(answer.raw_answer)) != {(source.type, source.number) for source in answer.sources}:
        yield "an answer's citations are not its sources"
    passages = [it for source in answer.sources for it in (source, *source.passages) if it.type == "Sources"]
    if any(passage.text != TEXT for passage in passages):
        yield "a source quotes what no document says"
    if answer.generated_by == MODEL and not answer.sources and not answer.unverified:
        yield "the model's answer cites nothing, and is not marked"
    if answer.status == "partial" and not answer.warnings:
        yield "a partial answer gives no reason"


async def run(client: Client, workflow: str, **request: object) -> dict[str, Any]:
    result: dict[str, Any] = await (await client.start(workflow, request)).wait()
    return result


async def build_by_rule(endpoints: Endpoints, document: Path) -> None:
    """Give reports and searches a graph to work on, however little the model's extraction finds."""
    await run(await Client.connect(endpoints), "graphRefresh", sources=[str(document)])


async def extract(client: Client, document: Path) -> list[str]:
    built = BuildResult.model_validate(await run(client, "graphBuild", collection="extracted", sources=[str(document)]))
    show_result("graphBuild", built)
    show("graph", f"{built.nodes} nodes, {built.edges} edges")
    return ["a partial build gives no reason"] * (built.status == "partial" and not built.warnings)


async def summarize(client: Client, pool: Pool) -> list[str]:
    result = Result.model_validate(await run(client, "communitySummarize"))
    show_result("communitySummarize", result)
    found = await communities.list_communities(pool, await communities.find_partition(pool, COLLECTION))
    faults = []
    for report in filter(None, (community.report for community in found)):
        show(f"report by {report.generated_by}", report.text)
        show("its unverified", report.unverified)
        if result.status == "complete" and report.generated_by == TEMPLATE:
            faults.append("a report is missing from a run that says it is complete")
        if any(not finding.citations for finding in report.findings):
            faults.append("a finding cites nothing")
    return faults


async def search(client: Client, workflow: str) -> list[str]:
    answer = Answer.model_validate(await run(client, workflow, question=QUESTION))
    show_result(workflow, answer)
    show(f"answer by {answer.generated_by}", answer.answer)
    for item in answer.unverified:
        show(f"unverified {item.kind}", f"{item.reason} {item.text}")
    return list(dishonesties(answer))


async def try_all(endpoints: Endpoints, document: Path, steps: Sequence[str]) -> list[str]:
    client, faults = await Client.connect(endpoints), []
    async with connected(endpoints.database()) as pool:
        for step in steps:
            if step == "extraction":
                faults += await extract(client, document)
            else:
                faults += await (summarize(client, pool) if step == "reports" else search(client, step))
        print("\n| Prompt | Calls | Replies turned down |\n|---|--:|--:|")
        for row in await usage.spending(pool, ["step"]):
            print(f"| {row.group['step']} | {row.usage.calls} | {row.unusable} |")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gguf", type=Path, help="another model's file")
    parser.add_argument("--reply-tokens", type=int, default=300, help="where a reply that loops is cut off")
    parser.add_argument("--steps", nargs="+", choices=STEPS, default=STEPS)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch, own_service({}) as endpoints:
        (document := Path(scratch, "recall.txt")).write_text(TEXT)
        asyncio.run(build_by_rule(endpoints, document))
        with small_model.serving(options.gguf or small_model.weights(), 4096, Path(scratch, "llama.log")) as url:
            change_settings(
                {
                    "OPENAI_BASE_URL": url,
                    "TIDEGRAPH_MODEL": MODEL,
                    "TIDEGRAPH_MODEL_CONCURRENCY": "1",
                    "TIDEGRAPH_MODEL_TIMEOUT": "600",
                    "TIDEGRAPH_MAX_REPLY_TOKENS": str(options.reply_tokens),
                }
            )
            faults = asyncio.run(try_all(endpoints, document, options.steps))
    if faults:
        raise SystemExit(f"Not honest: {'; '.join(faults)}.")
    print("\nEvery result says what it rests on and what failed.")


if __name__ == "__main__":
    main()
