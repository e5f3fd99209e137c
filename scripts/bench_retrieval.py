"""Measure retrieval with no language model, through graphBuild and localSearch, and print a Markdown table.

python -m scripts.bench_retrieval CORPORA                every set, on a service of its own
python -m scripts.bench_retrieval CORPORA --sets 2wiki   one set
"""

import argparse
import asyncio
import json
import os
import statistics
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scripts.own_service import change_settings, own_service
from scripts.retrieval_sets import SETS, Question, QuestionSet, stored_extraction
from scripts.stand_in.server import running
from tidegraph.client import Client
from tidegraph.schema.endpoints import Endpoints
from tidegraph.store.database import connected
from tidegraph.store.search.passages import PassageIndex

_METHODS = ("basicSearch", "localSearch")


async def run(client: Client, workflow: str, **request: Any) -> dict[str, Any]:
    result: dict[str, Any] = await (await client.start(workflow, request)).wait()
    if result["status"] != "complete":
        raise SystemExit(f"{workflow} was not complete: {result['warnings']}")
    return result


async def is_indexed(endpoints: Endpoints, name: str) -> bool:
    """Tell whether a kept home has the collection. A build publishes all of its documents or none."""
    async with connected(endpoints.database()) as pool:
        passages = PassageIndex(pool, name)
        await passages.count()
        await passages.count_unembedded()
    if passages.size and passages.unembedded and os.environ["TIDEGRAPH_EMBEDDING_MODEL"] != "none":
        raise SystemExit(f"This home has {name} without all of its vectors. Delete it, or name another.")
    return bool(passages.size)


async def index(endpoints: Endpoints, name: str, chosen: QuestionSet) -> None:
    if await is_indexed(endpoints, name):
        return
    with TemporaryDirectory() as folder:
        corpus = Path(folder, f"{name}.jsonl")
        corpus.write_text("".join(f"{json.dumps(record)}\n" for record in chosen.records))
        await run(await Client.connect(endpoints), "graphBuild", collection=name, sources=[str(corpus)])


async def measure(endpoints: Endpoints, name: str, chosen: QuestionSet, method: str) -> list[str]:
    """Return the scores on all questions, the development half and the held-out half, and a question's time."""
    client, scores, seconds = await Client.connect(endpoints), {}, []
    for question in chosen.questions:
        started = time.monotonic()
        found = await run(client, method, collection=name, question=question.text, retrieve_only=True)
        seconds.append(time.monotonic() - started)
        scores[question] = chosen.score(question, [passage["document"] for passage in found["passages"]])

    def mean(questions: Sequence[Question]) -> str:
        return f"{statistics.mean(scores[question] for question in questions):.1%}"

    halves = ([question for question in scores if question.held_out == held] for held in (False, True))
    return [mean(chosen.questions), *map(mean, halves), f"{statistics.median(seconds) * 1000:.0f} ms"]


@contextmanager
def extracting(chosen: QuestionSet) -> Iterator[None]:
    """Have the stand-in give a set's stored triples as its replies, for as long as the set is being indexed."""
    if not chosen.extractions:
        yield
        return
    before = dict(os.environ)
    with running() as model:
        model.repliers.insert(0, stored_extraction(chosen.extractions))
        change_settings(model.environment)
        yield
    change_settings(before, unset=model.environment.keys() - before.keys())


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("corpora", type=Path, help="the folder that holds 2wiki/, financebench/ and the others")
    parser.add_argument(
        "--home", type=Path, help="keep the indexes here for the next run; delete it if indexing changes"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--sets", nargs="+", choices=SETS, default=list(SETS))
    parser.add_argument("--methods", nargs="+", choices=_METHODS, default=_METHODS)
    parser.add_argument("--embedding-model", default="local", help="`none` searches by words alone")
    parser.add_argument("--reranker", choices=("local", "none"), default="local")
    arguments = parser.parse_args()
    print("| Set | Passages | Measure | Search | All | Development half | Held-out half | Median time |")
    print("|---|--:|---|---|--:|--:|--:|--:|")
    settings = {"TIDEGRAPH_EMBEDDING_MODEL": arguments.embedding_model, "TIDEGRAPH_RERANKER": arguments.reranker}
    with own_service(settings, home=arguments.home) as endpoints:
        for name in arguments.sets:
            chosen = SETS[name](arguments.corpora)
            with extracting(chosen):
                asyncio.run(index(endpoints, name, chosen))
            for method in arguments.methods:
                figures = asyncio.run(measure(endpoints, name, chosen, method))
                cells = [name, f"{len(chosen.records):,}", chosen.measure, method, *figures]
                print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
