"""Measure embedding's share of a build, and what each way to embed less saves and loses. Times are CPU seconds.

python -m scripts.bench_embedding FILE...
"""

import argparse
import asyncio
import re
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from scripts.own_service import cpu_seconds, own_service
from tidegraph.client import Client
from tidegraph.llm.embeddings import Vectors
from tidegraph.llm.minilm import MiniLM
from tidegraph.schema.endpoints import Endpoints
from tidegraph.store.database import connected
from tidegraph.store.documents import vectors
from tidegraph.text.tables import cells_of, is_row, is_rule

_WORDS_OR_A_YEAR = re.compile(r"[^\W\d_]|^(?:19|20)\d\d$")
_AMOUNT = re.compile(r"\d[,.]\d")
_TOP = 5


class Passage(NamedTuple):
    heading: str
    text: str


def rows_as_words(text: str, keeps: Callable[[str], object]) -> str:
    lines = (line for line in text.split("\n") if not is_rule(line))
    return "\n".join(" ".join(filter(keeps, cells_of(line))) if is_row(line) else line for line in lines)


SHORTCUTS: dict[str, Callable[[str], str]] = {
    "Whole, as a build does": lambda text: text,
    "Tables without their bars": lambda text: rows_as_words(text, bool),
    "Tables without their figures": lambda text: rows_as_words(text, _WORDS_OR_A_YEAR.search),
    "Only its first half": lambda text: text[: len(text) // 2],
}


async def build_unembedded(endpoints: Endpoints, files: Sequence[Path]) -> tuple[float, list[Passage]]:
    """Return the time of Postgres, Temporal and the worker together, and what is left to embed."""
    client, before = await Client.connect(endpoints), sum(cpu_seconds().values())
    await (await client.start("graphBuild", {"sources": [str(file.resolve()) for file in files]})).wait()
    seconds = sum(cpu_seconds().values()) - before
    async with connected(endpoints.database()) as pool:
        digests = [digest for digest, _ in await vectors.unembedded(pool, "default")]
        texts = await vectors.texts(pool, "default", digests)
    return seconds, [Passage(*pair) for pair in texts.values()]


def row_questions(passages: Sequence[Passage]) -> dict[str, set[int]]:
    """Ask for each row of figures whose label has two to eight words. Any passage with such a row answers."""
    questions = defaultdict(set)
    for number, passage in enumerate(passages):
        for cells in map(cells_of, filter(is_row, passage.text.split("\n"))):
            if len(cells) > 1 and 2 <= len(cells[0].split()) <= 8 and _AMOUNT.search(cells[-1]):
                questions[f"What was {cells[0].lower()}?"].add(number)
    return questions


def rank(question: Vectors, embedded: Sequence[Vectors], answers: set[int]) -> int:
    order = np.argsort([-(windows @ question).max() for windows in embedded])
    return next(place for place, number in enumerate(order, 1) if number in answers)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+", help="filings with tables")
    files = parser.parse_args().files
    with own_service({"TIDEGRAPH_EMBEDDING_MODEL": "none"}) as endpoints:
        rest, passages = asyncio.run(build_unembedded(endpoints, files))
    if not (questions := row_questions(passages)):
        parser.error("these files have no table of figures")
    model, seconds = MiniLM(None), dict.fromkeys(SHORTCUTS, 0.0)
    embedded: dict[str, list[Vectors]] = defaultdict(list)
    for passage in passages:  # By turns, so that other work on the machine slows each alike.
        for name, shorten in SHORTCUTS.items():
            started = time.thread_time()
            embedded[name].append(model.embed(passage.heading, shorten(passage.text)))
            seconds[name] += time.thread_time() - started
    asked = [(model.embed("", question)[0], answers) for question, answers in questions.items()]
    whole = next(iter(seconds.values()))
    print(f"{len(passages):,} passages, {len(asked):,} questions. All of the build but embedding: {rest:.0f} s\n")
    print(f"| A passage is embedded | CPU time | The whole build | In the top {_TOP} | Mean reciprocal rank |")
    print("|---|--:|--:|--:|--:|")
    for name, taken in seconds.items():
        ranks = np.array([rank(question, embedded[name], answers) for question, answers in asked])
        share = (rest + taken) / (rest + whole)
        print(f"| {name} | {taken:.0f} s | {share:.2f}× | {(ranks <= _TOP).mean():.0%} | {(1 / ranks).mean():.2f} |")


if __name__ == "__main__":
    main()
