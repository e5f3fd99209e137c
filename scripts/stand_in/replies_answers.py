"""Replies to the prompts that write and check an answer: the material's own words, with their citations."""

import re

from scripts.stand_in.replies import Asked, replies_to
from tidegraph.answers.figures import check_figures
from tidegraph.answers.formats import FORMATS, Section, as_text
from tidegraph.answers.reflection import REFLECT, Failed, Reflection
from tidegraph.answers.writing import ANSWER

_QUOTED = 8
_LONGEST_QUOTE = 50
_LAYOUT = re.compile(r"^Follow this layout exactly.*?\n(.*)\nThe tagged sections", re.DOTALL | re.MULTILINE)


@replies_to(ANSWER)
def answer(asked: Asked) -> str:
    notes = [line.removeprefix("- ") for line in asked.sections.get("notes", "").splitlines()[:_QUOTED]]
    quotes = [
        f"{' '.join((line.text or line.title).split()[:_LONGEST_QUOTE]).rstrip('.')} [Data: {line.type} ({line.number})]."
        for line in asked.evidence("evidence")[:_QUOTED]
    ]
    draft = [Section("", sentences, bullets=False) for sentences in (notes, quotes) if sentences]
    question = asked.sections["question"]
    if layout := _LAYOUT.search(asked.system):
        return re.sub(r"\{\{?\w[\w ]*\}?\}", lambda _: " ".join((notes + quotes)[:2]), layout[1])
    form = next(
        (it for it in FORMATS.values() if it.instruction and it.instruction in asked.system), FORMATS["default"]
    )
    return as_text(form.lay_out(question, draft))


@replies_to(REFLECT)
def reflect(asked: Asked) -> Reflection:
    """Fail the claims that have a figure which the material lacks."""
    material = asked.sections.get("notes", "") + asked.sections.get("evidence", "")
    claims = enumerate(asked.sections.get("claims", "").splitlines(), 1)
    wrong = [number for number, claim in claims if check_figures(claim, material)[1]]
    return Reflection(failed=[Failed(claim=number, reason="The sources give another figure.") for number in wrong])
