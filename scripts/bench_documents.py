"""Measure answers from long documents with no language model, through graphBuild and localSearch.

python -m scripts.bench_documents CORPORA                        FinanceBench and FairytaleQA
python -m scripts.bench_documents CORPORA --sets practice-carol  a set that the weights were fitted on
"""

import argparse
import asyncio
import statistics
import time
from collections import Counter
from pathlib import Path

from scripts.bench_retrieval import add_arguments, is_indexed, run
from scripts.document_sets import PRACTICE, PUBLIC, DocumentSet
from scripts.own_service import own_service
from tidegraph.client import Client
from tidegraph.schema.answers import RetrievedPassage
from tidegraph.schema.endpoints import Endpoints

_SETS = PUBLIC | PRACTICE
_OPENING_WORDS, _TOP = 60, 5


async def index(endpoints: Endpoints, chosen: DocumentSet, corpora: Path) -> None:
    if not await is_indexed(endpoints, chosen.collection):
        sources = [str((corpora / chosen.folder).resolve())]
        await run(await Client.connect(endpoints), "graphBuild", collection=chosen.collection, sources=sources)


async def measure(endpoints: Endpoints, chosen: DocumentSet, corpora: Path) -> list[str]:
    client, count, seconds = await Client.connect(endpoints), Counter[str](), []
    for question in chosen.questions(corpora):
        asked = {"collection": chosen.collection, "question": question.text}
        answer = await run(client, "localSearch", **asked)
        declined = answer["outcome"] != "answered"
        if not question.document:
            count.update(none=1, refused=declined)
            continue
        started = time.monotonic()
        found = await run(client, "localSearch", **asked, retrieve_only=True)
        seconds.append(time.monotonic() - started)
        hits = [question.is_evidence(RetrievedPassage(**passage)) for passage in found["passages"]]
        right = not declined and question.is_right(" ".join(answer["answer"].split()[:_OPENING_WORDS]))
        count.update(asked=1, first=any(hits[:1]), top=any(hits[:_TOP]), declined=declined)
        count.update(quotable=question.quotable, right=right)
    return [
        *(f"{count[name]:d}" for name in ("asked", "first", "top")),
        f"{count['right']:d} of {count['quotable']:d}",
        f"{count['declined']:d}",
        f"{count['refused']:d} of {count['none']}",
        f"{statistics.median(seconds) * 1000:.0f} ms",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_arguments(parser)
    parser.add_argument("--sets", nargs="+", choices=_SETS, default=list(PUBLIC))
    parser.add_argument("--reranker", choices=("local", "none"), default="local")
    arguments = parser.parse_args()
    print("| Set | Questions | Evidence first | Top 5 | Answer in 60 words | Declined | No answer, declined | Time |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    settings = {"TIDEGRAPH_EMBEDDING_MODEL": "local", "TIDEGRAPH_RERANKER": arguments.reranker}
    with own_service(settings, home=arguments.home) as endpoints:
        for name in arguments.sets:
            asyncio.run(index(endpoints, _SETS[name], arguments.corpora))
            figures = asyncio.run(measure(endpoints, _SETS[name], arguments.corpora))
            print(f"| {' | '.join([name, *figures])} |", flush=True)


if __name__ == "__main__":
    main()
