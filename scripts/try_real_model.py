"""Run extraction, reports and searches against a real small model, and check that its poor replies end honestly.

    uv run python -m scripts.try_real_model

The model is SmolLM2-135M-Instruct on llama.cpp. It loops and invents, so this tries the protocol and the checks, and
shows nothing about quality. The exit status is 1 if a result hides a failure or cites what the collection lacks.
"""

import argparse
import asyncio
import textwrap
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from scripts import small_model
from scripts.own_service import own_service
from tidegraph.answers.citations import cited_numbers
from tidegraph.client import Client
from tidegraph.schema.answers import Answer
from tidegraph.schema.common import Result
from tidegraph.schema.communities import TEMPLATE
from tidegraph.schema.endpoints import Endpoints
from tidegraph.schema.errors import NotFound
from tidegraph.schema.refresh import RefreshResult
from tidegraph.store import communities, usage
from tidegraph.store.database import Pool, connected

MODEL, COLLECTION = "smollm2-135m", "default"
# Made up, and short: on one core the model writes about 25 tokens a second.
DOCUMENTS = {
    "recall.txt": "Halcyon Devices recalled the Halo 5 phone because Kilnworth Battery had made a faulty battery.",
    "contract.txt": "Imogen Tarrow leads Halcyon Devices. She ended its contract with Kilnworth Battery.",
}
QUESTIONS = {"basicSearch": "Why was the Halo 5 recalled?", "globalSearch": "What are the main themes?"}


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
    if any(passage.text not in DOCUMENTS.values() for passage in passages):
        yield "a source quotes what no document says"
    if answer.generated_by == MODEL and not answer.sources and not answer.unverified:
        yield "the model's answer cites nothing, and is not marked"
    if answer.status == "partial" and not answer.warnings:
        yield "a partial answer gives no reason"


async def index(client: Client, pool: Pool, folder: Path) -> list[str]:
    built = RefreshResult.model_validate(await (await client.start("graphRefresh", {"sources": [str(folder)]})).wait())
    show_result("graphRefresh", built)
    show("graph", f"{built.build.nodes} nodes, {built.build.edges} edges")
    reports = [
        community.report
        for partition in await communities.partitions(pool, COLLECTION)
        for community in await communities.list_communities(pool, partition)
        if community.report
    ]
    for report in reports:
        show(f"report by {report.generated_by}", report.text)
        show("its unverified", report.unverified)
    faults = []
    if built.status == "complete" and any(report.generated_by == TEMPLATE for report in reports):
        faults.append("a report is missing from a run that says it is complete")
    if any(not finding.citations for report in reports for finding in report.findings):
        faults.append("a finding cites nothing")
    return faults


async def try_all(endpoints: Endpoints, folder: Path) -> list[str]:
    client = await Client.connect(endpoints)
    async with connected(endpoints.database()) as pool:
        faults = await index(client, pool, folder)
        for search, question in QUESTIONS.items():
            try:
                answer = Answer.model_validate(await (await client.start(search, {"question": question})).wait())
            except NotFound as error:  # The model found too little for a community.
                print(f"{search}: {error}")
                continue
            show_result(search, answer)
            show(f"answer by {answer.generated_by}", answer.answer)
            for item in answer.unverified:
                show(f"unverified {item.kind}", f"{item.reason} {item.text}")
            faults += dishonesties(answer)
        print("\n| Step | Calls | Replies turned down |\n|---|--:|--:|")
        for row in await usage.spending(pool, ["step"]):
            print(f"| {row.group['step']} | {row.usage.calls} | {row.unusable} |")
    return faults


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--gguf", type=Path, help="another model's file")
    parser.add_argument("--reply-tokens", type=int, default=350, help="where a reply that loops is cut off")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        (folder := Path(scratch, "documents")).mkdir()
        for name, text in DOCUMENTS.items():
            (folder / name).write_text(text)
        with small_model.serving(options.gguf or small_model.weights(), 4096, Path(scratch, "llama.log")) as url:
            settings = {
                "OPENAI_BASE_URL": url,
                "TIDEGRAPH_MODEL": MODEL,
                "TIDEGRAPH_MODEL_CONCURRENCY": "1",
                "TIDEGRAPH_MODEL_TIMEOUT": "600",
                "TIDEGRAPH_MAX_REPLY_TOKENS": str(options.reply_tokens),
            }
            with own_service(settings) as endpoints:
                faults = asyncio.run(try_all(endpoints, folder))
    if faults:
        raise SystemExit(f"Not honest: {'; '.join(faults)}.")
    print("\nEvery result says what it rests on and what failed.")


if __name__ == "__main__":
    main()
