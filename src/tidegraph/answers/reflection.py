"""The `reflect` pass: the model checks its claims against their sources, and those that fail are taken out."""

import re
from collections.abc import Container, Mapping

from pydantic import BaseModel

from tidegraph.answers.layouts import Content, each_text, texts_of
from tidegraph.evidence.brackets import CITATION
from tidegraph.evidence.claims import Claim, claims
from tidegraph.llm.model import ChatModel
from tidegraph.llm.prompts import Prompt
from tidegraph.schema.answers import Unverified

_EMPTIED_LINE = re.compile(r"^[ \t]*(?:(?:[-*+•>#]+|\d+[.)])[ \t]*)*\x00[\x00 \t]*(?:\n|\Z)", re.MULTILINE)
# Headings with no row left under them, and a line that cited those rows.
_EMPTIED_TABLE = re.compile(
    r"^\|.*\n\|[-:| ]+(?:\n\x00)++(?!\n\|)(?:\s*^\W*(?:Sources?\W*)?\[Data: [^\]]*\]\W*?$)?", re.MULTILINE
)
_STOP = re.compile(r"[.!?]?\Z")


class Failed(BaseModel):
    claim: int
    reason: str


class Reflection(BaseModel):
    failed: list[Failed]


REFLECT = Prompt(__package__, "reflect", Reflection, "strong", max_reply_tokens=1000, typical_reply_tokens=100)


async def reflect(content: Content, sections: Mapping[str, str], model: ChatModel) -> tuple[Content, list[Unverified]]:
    """Return `content` without the sentences and rows that fail, and those. `sections` are what it must rest on."""
    found = [claim for text in texts_of(content) for claim in claims(text) if claim.states]
    numbered = "\n".join(f"{number}. {_as_asked(claim)}" for number, claim in enumerate(found, 1))
    reply = await model.ask(REFLECT.call({**sections, "claims": numbered}))
    failed = {found[it.claim - 1]: it.reason for it in reply.failed if 1 <= it.claim <= len(found)}
    removed = [Unverified(kind="claim", text=CITATION.sub("", it.text), reason=why) for it, why in failed.items()]
    return each_text(content, lambda text: _without(text, failed)), list(dict.fromkeys(removed))


def _as_asked(claim: Claim) -> str:
    """A claim is judged alone, so it is given the citation that it shares, and a row its column headings."""
    text = _cited(claim) if claim.borrows else claim.text
    return f"{text} (columns: {claim.heads})" if claim.heads else text


def _cited(claim: Claim) -> str:
    return _STOP.sub(lambda stop: " ".join(["", *claim.citations]) + stop[0], claim.text, count=1)


def _without(text: str, failed: Container[Claim]) -> str:
    """Take claims out. A sentence or row that shared the citation of one of them is given it."""
    found = claims(text)
    lost = {citation for it in found if it in failed and not it.borrows for citation in it.citations}
    for claim in reversed(found):
        if claim in failed:
            text = f"{text[: claim.start]}\x00{text[claim.end :]}"
        elif claim.borrows and claim.states and lost.intersection(claim.citations):
            is_row = claim.text.endswith("|")
            cited = f"{claim.text[:-1].rstrip()} {' '.join(claim.citations)} |" if is_row else _cited(claim)
            text = f"{text[: claim.start]}{cited}{text[claim.end :]}"
    text = _EMPTIED_LINE.sub("", _EMPTIED_TABLE.sub("\x00", text))
    return re.sub(r"\n{3,}", "\n\n", re.sub(r" *\x00[\x00 ]*$|\x00 *", "", text, flags=re.MULTILINE)).strip()
