"""Questions on long documents: two public sets, and the practice sets in `practice/` that the weights are fitted on.

A model wrote and labelled the practice questions, from the documents alone. They point into the documents by page, or
by offsets in the text with its white space collapsed.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tidegraph.schema.answers import Evidence, RetrievedPassage
from tidegraph.text.terms import terms, words

_PRACTICE = Path(__file__).with_name("practice")
# A gold answer with no keys counts as given with this share of its terms.
_MOST_OF_AN_ANSWER = 0.8


@dataclass(frozen=True)
class DocumentQuestion:
    text: str
    kind: str
    document: str | None
    """None if the documents hold no answer."""
    evidence: Sequence[str]
    pages: Sequence[int]
    keys: Sequence[str]
    answers: Sequence[str]

    @property
    def quotable(self) -> bool:
        return bool(self.keys or self.answers)

    def is_evidence(self, passage: Evidence | RetrievedPassage) -> bool:
        """It shares half of the shorter one's word trigrams with the evidence, or with none, is on one of the pages."""
        if not (self.document and Path(passage.document or "").name == self.document):
            return False
        if self.evidence:
            own = _trigrams(passage.text)
            return any(2 * len(own & gold) >= min(len(own), len(gold)) > 0 for gold in map(_trigrams, self.evidence))
        pages = range(passage.page or 0, (passage.last_page or 0) + 1)
        return any(page in pages for page in self.pages) and (not self.keys or self.is_right(passage.text))

    def is_right(self, text: str) -> bool:
        text = " ".join(text.split())
        if self.keys:
            return all(re.search(key, text, re.IGNORECASE) for key in self.keys)
        said, golds = set(terms(text)), (set(terms(answer)) for answer in self.answers)
        return any(gold and len(gold & said) >= _MOST_OF_AN_ANSWER * len(gold) for gold in golds)


@dataclass(frozen=True)
class DocumentSet:
    collection: str
    folder: str
    file: Path
    """Of the questions. If it is relative, then to the corpora."""

    def questions(self, corpora: Path) -> Iterator[DocumentQuestion]:
        for line in (corpora / self.file).read_text(encoding="utf-8").splitlines():
            yield self._question(json.loads(line), corpora)

    def _question(self, given: dict[str, Any], corpora: Path) -> DocumentQuestion:
        evidence = given.get("evidence", [])
        if offsets := given.get("offsets"):
            text = " ".join((corpora / self.folder / given["doc"]).read_text(encoding="utf-8").split())
            evidence = [text[start:end] for start, end in offsets]
        answers = [] if "keys" in given or "answer" not in given else [given["answer"], *given.get("other_answers", [])]
        keys = given.get("keys") or []
        return DocumentQuestion(
            given["question"], given["type"], given.get("doc"), evidence, given.get("pages", []), keys, answers
        )


PUBLIC = {
    "financebench": DocumentSet("filings", "financebench/docs", Path("financebench/questions.jsonl")),
    "fairytaleqa": DocumentSet("stories", "fairytaleqa/docs", Path("fairytaleqa/questions.jsonl")),
}
PRACTICE = {
    "practice-filings": DocumentSet("filings", "financebench/docs", _PRACTICE / "filings.jsonl"),
    "practice-stories": DocumentSet("stories", "fairytaleqa/docs", _PRACTICE / "stories.jsonl"),
    "practice-carol": DocumentSet("carol", "christmas_carol/staves", _PRACTICE / "carol.jsonl"),
}


def _trigrams(text: str) -> set[tuple[str, str, str]]:
    said = words(text)
    return set(zip(said, said[1:], said[2:], strict=False))
