"""Checking a model's figures and quotations, each against what its own sentence or row cites."""

import re
from collections.abc import Sequence
from functools import cache

from tidegraph.evidence.brackets import CITATION
from tidegraph.evidence.briefs import Numbering, Statement
from tidegraph.evidence.citations import read_citation
from tidegraph.evidence.claims import Claim, claims, without_citations
from tidegraph.evidence.facts import UNVERIFIED_MARK, Fact, facts, standing_units
from tidegraph.evidence.figures import FigureCheck
from tidegraph.evidence.quotations import Quotation, Wording, quotation, quotations
from tidegraph.schema.answers import Evidence, Unverified

_NO_FIGURE = "No figure in the cited evidence equals this, rounds to it or works out to it."
_NO_QUOTATION = "These words do not stand in the cited evidence."
# Words. Fewer in quotation marks are a term, which may come from anything that the model read.
_SHORTEST_QUOTATION = 3
_LONGEST_LISTED = 500
_BLOCK_QUOTE = re.compile(r"\s*>\s*")
_MARKED = re.compile(rf'(?:“[^“”]*”|"[^"]*"){re.escape(UNVERIFIED_MARK)}')


class Support:
    """What a model was shown: numbered evidence, notes on it, and the question."""

    def __init__(self, numbering: Numbering, notes: Sequence[Statement] = (), question: str = "") -> None:
        self._numbering, self._notes, self._question = numbering, notes, question
        self._facts = cache(facts)
        self._units: dict[str | None, tuple[int, ...]] = {}
        for item in numbering.items:
            if item.document:
                self._units[item.document] = tuple({*self._units.get(item.document, ()), *standing_units(item.text)})
        self._wording = cache(lambda text: Wording(_MARKED.sub(" unverified ", text)))

    def check(self, *texts: str) -> tuple[list[str], list[Unverified]]:
        """Return the parts of one answer with a mark after whatever fails, and the list of those.

        A sentence with no citation near it rests on all that the answer cites, or else on all that was shown.
        """
        whole = "\n".join(texts)
        overall = self._cited([whole]) or self._numbering.items
        split = [(n, claim) for n, text in enumerate(texts) for claim in claims(text)]
        figures = FigureCheck(whole)
        failed: dict[tuple[int, Claim], list[tuple[int, int, Unverified]]] = {}
        # An answer leads with its result, so what fails is tried again once its operands are known.
        for again in (False, True):
            for n, claim in split:
                if not again or failed[n, claim]:
                    lead = texts[n][texts[n].rfind("\n", 0, claim.start) + 1 : claim.start]
                    failed[n, claim] = self._failures(claim, lead, overall, figures)
        marked = list(texts)
        for (n, claim), found in reversed(failed.items()):
            for _, end, _ in reversed(found):
                before, after = marked[n][: claim.start + end], marked[n][claim.start + end :]
                marked[n] = f"{before}{UNVERIFIED_MARK}{after.removeprefix(UNVERIFIED_MARK)}"
        return marked, list(dict.fromkeys(it for found in failed.values() for _, _, it in found))

    def _cited(self, texts: Sequence[str]) -> list[Evidence]:
        """A list that ends in "+more" may mean any item of its type."""
        cited: dict[str, Evidence] = {}
        for match in (match for text in texts for match in CITATION.finditer(text)):
            found, more, _ = read_citation(match, self._numbering)
            cited |= {item.id: item for item in (*found, *(it for it in self._numbering.items if it.type in more))}
        return list(cited.values())

    def _failures(
        self, claim: Claim, lead: str, overall: list[Evidence], figures: FigureCheck
    ) -> list[tuple[int, int, Unverified]]:
        text = without_citations(claim.text)
        cited = self._cited(claim.citations) or overall
        ids = {item.id for item in cited}
        notes = [note for note in self._notes if claim.borrows or not note.cites or ids.intersection(note.cites)]
        quoted = quotations(text)
        if not quoted and claim.states and _BLOCK_QUOTE.fullmatch(lead):
            quoted = [quotation(text, 0, len(text.rstrip(" .")))]
        # The schema's kinds are a closed list, in which a quotation is a claim.
        found = [
            (it.start, it.end, Unverified(kind="claim", text=_listed(text[it.start : it.end]), reason=_NO_QUOTATION))
            for it in quoted
            if not self._stands(it, claim, cited, notes)
        ]
        for it in quoted:
            if it.length >= _SHORTEST_QUOTATION or any(it.start == start for start, _, _ in found):
                text = f"{text[: it.start]}{' ' * (it.end - it.start)}{text[it.end :]}"
        known: list[Fact] = []
        for item in cited:
            known += self._facts(item.text, f"{item.title} {item.section or ''}", self._units.get(item.document, ()))
            known += self._facts(item.title)
        for note in notes:
            known += self._facts(note.text)
        for wrong in figures.failed(text, list(dict.fromkeys(known)), claim.heads, restates=claim.borrows):
            figure = Unverified(kind="figure", text=text[wrong.start : wrong.end], reason=_NO_FIGURE)
            found.append((wrong.start, wrong.end, figure))
        return sorted(found, key=lambda it: it[0])

    def _stands(self, quoted: Quotation, claim: Claim, cited: list[Evidence], notes: list[Statement]) -> bool:
        is_term = quoted.length < _SHORTEST_QUOTATION
        items = self._numbering.items if is_term else cited
        texts = [text for item in items for text in (item.text, item.title, item.section or "")]
        # A model's own notes are no source for a quotation.
        texts += [note.text for note in (self._notes if is_term else notes) if not note.relayed]
        texts += [self._question] * (is_term or not claim.citations)
        return any(self._wording(text).holds(quoted) for text in texts)


def _listed(text: str) -> str:
    return " ".join(text.split())[:_LONGEST_LISTED]
