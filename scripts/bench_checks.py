"""How many wrong figures and quotations the checks catch in a model's replies, and how many right ones they flag.

    uv run python -m scripts.bench_checks ../shared/data --home /tmp/checks

It builds the 15 PDFs, the Carol and two quarters of 13Fs, unless `--home` has them, and reads each reply's evidence
again from there. It calls no model. Each wrong copy of a reply has one error.

To record more, add questions to `tests/evidence/recorded_replies.jsonl`, and write their prompts with `--prompts`. Have
a model that sees nothing else reply to each, in a file of the same name, and take those in with `--replies`.
"""

import argparse
import asyncio
import random
import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from scripts.own_service import own_service
from scripts.planted_errors import Found, stated, wrong_copies
from scripts.recorded_replies import SOURCES, Record, first_prompt, opened, read_again, read_records, write_records
from tidegraph.activities.context import Resources
from tidegraph.answers.declining import declined_in
from tidegraph.answers.layouts import choose_format, texts_of
from tidegraph.answers.writing import Shown, answer_call
from tidegraph.client import Client
from tidegraph.evidence.briefs import Brief
from tidegraph.evidence.facts import UNVERIFIED_MARK
from tidegraph.evidence.support import Support
from tidegraph.llm.replies import parse_reply
from tidegraph.llm.requests import ModelRequest
from tidegraph.llm.settings import ModelSettings
from tidegraph.schema.endpoints import Endpoints

# A figure's mark may stand after its "shares".
_AFTER_A_FIGURE = re.compile(r"[*_)]*(?: [\w-]+){0,3}")


@dataclass
class Tally:
    flagged: defaultdict[tuple[bool, str], Counter[bool]] = field(default_factory=lambda: defaultdict(Counter))
    """By whether they are quotations and their kind of error, how many were flagged and how many not."""
    declined: Counter[tuple[bool, bool]] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)


def marks(support: Support, texts: list[str], n: int) -> list[int]:
    """Return where in the `n`th text the check puts a mark."""
    parts = support.check(*texts)[0][n].split(UNVERIFIED_MARK)
    return [len("".join(parts[: k + 1])) for k in range(len(parts) - 1)]


def is_flagged(text: str, start: int, end: int, places: list[int]) -> bool:
    return any(start < at <= end or (at > end and _AFTER_A_FIGURE.fullmatch(text, end, at)) for at in places)


def measure(number: int, record: Record, brief: Brief, shown: Shown, seed: int, tally: Tally) -> None:
    form = choose_format(brief.options, by_model=True)[0]
    content = form.read(parse_reply(answer_call(brief, form, shown), record.reply))
    declined = declined_in(content, record.question) is not None
    tally.declined[record.unanswerable, declined] += 1
    if declined != record.unanswerable:
        tally.faults.append(f"{number}: {'declined' if declined else 'answered'}: {record.question}")
    support, texts = Support(shown.numbering, shown.notes, record.question), [] if declined else texts_of(content)
    rng = random.Random(f"{seed} {number}")
    for n, text in enumerate(texts):
        places, all_found = marks(support, texts, n), stated(text)
        for found in all_found:
            flagged = is_flagged(text, found.start, found.end, places)
            is_wrong = found.text in record.wrong
            tally.flagged[found.is_quotation, "The model's own error" if is_wrong else ""][flagged] += 1
            if flagged != is_wrong:
                tally.faults.append(f"{number}: {'flagged' if flagged else 'missed'}: {_around(text, found)}")
            for kind, wrong in () if is_wrong else wrong_copies(found, shown.material, rng):
                copy = f"{text[: found.start]}{wrong}{text[found.end :]}"
                after = marks(support, [*texts[:n], copy, *texts[n + 1 :]], n)
                caught = is_flagged(copy, found.start, found.start + len(wrong), after)
                tally.flagged[found.is_quotation, kind][caught] += 1
                if not caught:
                    tally.faults.append(f"{number}: missed {wrong[:80]} for {_around(text, found)}")
        for at in places:
            if not any(is_flagged(text, it.start, it.end, [at]) for it in all_found):
                tally.flagged[text[at - 1] in "”\"’'", ""][True] += 1
                tally.faults.append(f"{number}: flagged: {text[max(at - 60, 0) : at]!r}")


def _around(text: str, found: Found) -> str:
    return repr(f"{text[max(found.start - 70, 0) : found.start]}⟦{found.text[:200]}⟧{text[found.end : found.end + 40]}")


def report(tally: Tally) -> None:
    print("| | Flagged | Of | Share |\n|---|--:|--:|--:|")
    for is_quotation, name in enumerate(("figures", "quotations")):
        kinds = {kind: counts for (of, kind), counts in sorted(tally.flagged.items()) if of == is_quotation}
        right = kinds.pop("", Counter())
        for label, counts in (
            *kinds.items(),
            (f"Wrong {name}", sum(kinds.values(), Counter())),
            (f"Right {name}", right),
        ):
            print(f"| {label} | {counts[True]} | {counts.total()} | {counts[True] / max(counts.total(), 1):.1%} |")
    for unanswerable, name in ((True, "with no answer in the documents"), (False, "others")):
        declined, answered = tally.declined[unanswerable, True], tally.declined[unanswerable, False]
        print(f"\nDeclined, of {declined + answered} {name}: {declined}")


async def build(endpoints: Endpoints, resources: Resources, data: Path) -> None:
    client = await Client.connect(endpoints)
    for name, sources in SOURCES.items():
        if not await resources.pool.fetchval("SELECT true FROM graph_nodes WHERE collection = $1 LIMIT 1", name):
            request = {"collection": name, "sources": [str((data / source).resolve()) for source in sources]}
            await (await client.start("graphBuild", request)).wait()


async def write_prompts(resources: Resources, folder: Path) -> None:
    records = read_records()
    folder.mkdir(parents=True, exist_ok=True)
    for n, record in enumerate(records):
        if not record.reply:
            records[n], call = await first_prompt(resources, record)
            schema = ModelRequest.of(call, "", ModelSettings()).reply_schema
            shape = f"\n=== RESPONSE FORMAT (json_schema) ===\n{schema}\n" if schema else ""
            text = f"=== SYSTEM ===\n{call.system}\n\n=== USER ===\n{call.user}\n{shape}"
            (folder / f"{n + 1:02}.txt").write_text(text, "utf-8")
    write_records(records)


def take_replies(folder: Path) -> None:
    records = read_records()
    for file in folder.glob("*.txt"):
        n = int(file.stem) - 1
        records[n] = records[n].model_copy(update={"reply": file.read_text("utf-8").strip()})
    write_records(records)


async def run(endpoints: Endpoints, given: argparse.Namespace) -> None:
    async with opened(endpoints.database()) as resources:
        await build(endpoints, resources, given.data)
        if given.prompts:
            await write_prompts(resources, given.prompts)
            return
        tally = Tally()
        for number, record in enumerate(read_records(), 1):
            if found := record.reply and await read_again(resources, record):
                measure(number, record, *found, given.seed, tally)
            else:
                print(f"Left out {number}: it has no reply, or its evidence now reads otherwise.")
    report(tally)
    if given.faults:
        print("", *tally.faults, sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder with corpora and sec")
    parser.add_argument("--home", type=Path, help="keep the collections here, for the next run")
    parser.add_argument("--seed", type=int, default=15, help="of the planted errors")
    parser.add_argument("--faults", action="store_true", help="list what was missed, or flagged though right")
    parser.add_argument("--prompts", type=Path, metavar="FOLDER", help="write the prompts that have no reply yet")
    parser.add_argument("--replies", type=Path, metavar="FOLDER", help="record these replies first")
    given = parser.parse_args()
    if given.replies:
        take_replies(given.replies)
    with own_service({}, home=given.home) as endpoints:
        asyncio.run(run(endpoints, given))


if __name__ == "__main__":
    main()
