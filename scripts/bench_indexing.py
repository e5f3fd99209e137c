"""Measure indexing against the stand-in model, on a service of its own, and print Markdown tables.

python -m scripts.bench_indexing cost FOLDER         calls and tokens for a folder of text, and for a two-word edit
python -m scripts.bench_indexing scale --passages N  how busy the model's slots are, and what an edit takes
"""

import argparse
import asyncio
import json
import os
import random
import shutil
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scripts.stand_in.model import Received
from scripts.stand_in.server import Served, running
from tidegraph.client import Client
from tidegraph.local import service
from tidegraph.schema.endpoints import Endpoints, find_endpoints
from tidegraph.store.database import connected

SLOTS, DELAY = 25, 0.2
_SYLLABLES = ["ba", "dor", "el", "fi", "gan", "hol", "is", "ka", "lum", "mer", "no", "par", "ru", "sel", "ta", "vin"]
_FILLER = "It was a long season, and little of what had been planned for it came about as anyone had hoped it would."
_COUNTS = """
    SELECT (SELECT count(*) FROM filing_chunks) AS passages,
           (SELECT count(*) FROM graph_nodes WHERE kind = 'entity') AS entities,
           (SELECT count(*) FROM graph_edges WHERE relation <> 'mentions') AS relationships
"""


def write_passages(path: Path, count: int) -> None:
    """Write made-up records of one passage each, about people of whom a few are often named and most seldom."""
    chance = random.Random(86)

    def word() -> str:
        return "".join(chance.choices(_SYLLABLES, k=3)).title()

    people = [f"{word()} {word()}" for _ in range(count * 3)]

    def person() -> str:
        return people[int(len(people) * chance.random() ** 3)]

    with path.open("w") as file:
        for n in range(count):
            sentences = (f"In week {n}, {person()} wrote to {person()}. {' '.join([_FILLER] * 4)}" for _ in range(5))
            print(json.dumps({"id": n, "text": " ".join(sentences)}), file=file)


def busy_share(calls: list[Received]) -> float:
    spans = [(call.started, call.ended or call.started) for call in calls]
    elapsed = max(end for _, end in spans) - min(start for start, _ in spans)
    return sum(min(end - start, DELAY) for start, end in spans) / (elapsed * SLOTS)


async def run(endpoints: Endpoints, workflow: str, source: Path, **more: Any) -> tuple[dict[str, Any], float]:
    client, started = await Client.connect(endpoints), time.monotonic()
    result: dict[str, Any] = await (await client.start(workflow, {"sources": [str(source)], **more})).wait()
    if result["status"] != "complete":
        raise SystemExit(f"The run was not complete: {result['warnings']}")
    return result, time.monotonic() - started


async def describe_graph(endpoints: Endpoints) -> str:
    async with connected(endpoints.database()) as pool:
        return ", ".join(f"{count:,} {name}" for name, count in (await pool.fetch(_COUNTS))[0].items())


async def cost(endpoints: Endpoints, model: Served, source: Path, scratch: Path) -> None:
    folder = shutil.copytree(source, scratch / "text", copy_function=shutil.copyfile)
    estimate = (await run(endpoints, "graphRefresh", folder, dry_run=True))[0]["usage"]
    print("| Run | Calls | Prompt tokens | By prompt |\n|---|--:|--:|---|")
    print(f"| `dry_run` | {estimate['calls']} | {estimate['prompt_tokens']:,} | |")

    async def row(label: str) -> None:
        model.reset()
        await run(endpoints, "graphRefresh", folder)
        tokens: Counter[str] = Counter()
        for call in model.billed():
            tokens[call.prompt] += call.prompt_tokens
        parts = ", ".join(f"{prompt} {count:,}" for prompt, count in tokens.items())
        print(f"| {label} | {len(model.billed())} | {tokens.total():,} | {parts} |")

    await row("First build")
    graph = await describe_graph(endpoints)
    await row("The same files again")
    for path in sorted(folder.iterdir()):
        path.write_text("Two words " + path.read_text())
        await row(f"Two words at the top of {path.name}")
    print(f"\n{graph}.")


async def scale(endpoints: Endpoints, model: Served, passages: int, scratch: Path) -> None:
    write_passages(corpus := scratch / "corpus.jsonl", passages)
    _, whole = await run(endpoints, "graphBuild", corpus)
    calls = model.billed("extract")
    graph = await describe_graph(endpoints)
    (note := scratch / "note.txt").write_text("Ada Ash met Ben Cole in Lisbon.")
    _, added = await run(endpoints, "graphBuild", note)
    print("| Graph | Build | Extraction | Slots busy | One more file |\n|---|--:|--:|--:|--:|")
    extraction = calls[-1].started - calls[0].started + DELAY
    print(f"| {graph} | {whole:.0f} s | {extraction:.0f} s | {busy_share(calls):.0%} | {added:.1f} s |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("cost").add_argument("folder", type=Path)
    commands.add_parser("scale").add_argument("--passages", type=int, default=20_000)
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("TIDEGRAPH_", "OPENAI_", "TEMPORAL_"))]:
        if name not in ("TIDEGRAPH_CACHE", "TIDEGRAPH_TOKENIZER"):
            del os.environ[name]
    with TemporaryDirectory() as folder, running(delay=DELAY if arguments.command == "scale" else 0) as model:
        scratch = Path(folder)
        scratch.chmod(0o711)
        os.environ.update(model.environment, TIDEGRAPH_EMBEDDING_MODEL="none", TIDEGRAPH_MODEL_CONCURRENCY=str(SLOTS))
        try:
            service.up(scratch / "home", lambda _: None, (*service.SERVERS, "worker"))
            endpoints = find_endpoints(scratch / "home")
            if arguments.command == "cost":
                asyncio.run(cost(endpoints, model, arguments.folder, scratch))
            else:
                asyncio.run(scale(endpoints, model, arguments.passages, scratch))
        finally:
            service.down(scratch / "home")


if __name__ == "__main__":
    main()
