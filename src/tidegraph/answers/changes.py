"""What has become of a stored answer's sources."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import Literal

from pydantic import Field

from tidegraph.schema.answers import Evidence
from tidegraph.schema.common import Frozen
from tidegraph.schema.periods import quarter_end, quarter_label
from tidegraph.store.cited import Edge, Standing, labels_of, text_of, within
from tidegraph.store.explanations import Stored

Cause = Literal["document", "filing", "trade", "report", "entity"]


class SourceChange(Frozen):
    cause: Cause
    message: str
    sources: list[str] = Field(description="The ids of the answer's sources that it bears on.")


def changes(stored: Stored, now: Standing) -> list[SourceChange]:
    comparison, found = _Comparison(stored, now), dict[tuple[Cause, str], list[str]]()
    for source in stored.answer.sources:
        for change in dict.fromkeys(comparison.of_source(source)):
            found.setdefault(change, []).append(source.id)
    return [SourceChange(cause=cause, message=message, sources=ids) for (cause, message), ids in found.items()]


def gone(stored: Stored, now: Standing) -> list[str]:
    """Return the cited ids and accessions that the collection does not have."""
    cited = (key for item in within(stored.answer.sources) if item.type != "Claims" for key in _keys(item))
    marks = now.marks
    return [key for key in dict.fromkeys(cited) if key not in marks]


def _keys(item: Evidence) -> list[str]:
    return [item.id, *item.accessions]


@dataclass(frozen=True)
class _Comparison:
    stored: Stored
    now: Standing

    @cached_property
    def _marks(self) -> dict[str, str]:
        return self.now.marks

    @cached_property
    def _accessions(self) -> set[str]:
        return {key for item in within(self.stored.answer.sources) for key in item.accessions}

    @cached_property
    def _known_on(self) -> str | None:
        answer = self.stored.answer
        day: str | None = (answer.plan or answer.filters).get("known_on")
        return day

    def _differs(self, key: str, by_its_copy: bool) -> bool:
        """An answer without marks has only its copy of the evidence to go by."""
        then = self.stored.marks
        return by_its_copy if then is None else key in then and then[key] != self._marks.get(key)

    def of_source(self, source: Evidence) -> Iterator[tuple[Cause, str]]:
        for item in within([source]):
            if item.type == "Sources":
                yield from (("document", text) for text in self._of_passage(item))
            elif amended := list(self._amended(item)):
                yield from (("filing", text) for text in amended)
            elif item.type == "Relationships" and (item.accessions or item.cusips) and not self._known_on:
                yield from (("trade", text) for text in self._of_trade(item))
        if source.type == "Reports":
            yield from (("report", text) for text in self._of_report(source))
        elif source.type in ("Entities", "Relationships") and not source.cusips and not source.accessions:
            yield from (("entity", text) for text in self._of_entity(source))

    def _of_passage(self, item: Evidence) -> Iterator[str]:
        lost = item.id not in self.now.passages
        if not item.document:
            # A query cites a figure of short interest as a source too, and that never was a passage.
            if self._differs(item.id, lost and not self.stored.answer.of_a_query):
                yield f"The document “{item.title}” has been replaced or removed."
        elif lost and item.document not in self.now.documents:
            yield f"The document “{item.title}” has been removed."
        elif self._differs(text_of(item.document), lost):
            yield f"The document “{item.title}” has been replaced."
        elif self._differs(labels_of(item.document), by_its_copy=False):
            yield f"The company, date or labels of “{item.title}” have been corrected."

    def _amended(self, item: Evidence) -> Iterator[str]:
        for accession in item.accessions:
            if not (filing := self.now.filings.get(accession)):
                if self._differs(accession, by_its_copy=False):
                    yield f"The filing {accession} is no longer in the collection."
                continue
            unseen = [day for key, day in filing.in_force.items() if key not in self._accessions]
            if self._known_on and not any(day and day <= self._known_on for day in unseen):
                continue
            # A report lists only some of its members' filings, and a back-test copies a book as it was first filed.
            cites_all = item.type != "Reports" and (self.stored.answer.plan or {}).get("kind") != "backtest"
            if self._differs(accession, cites_all and (filing.superseded or bool(unseen))):
                period = f" for {quarter_label(quarter_end(date.fromisoformat(filing.asof)))}" if filing.asof else ""
                yield f"The filing of {filing.filer or item.title}{period} has been amended."

    def _of_trade(self, item: Evidence) -> Iterator[str]:
        edge = self.now.edges.get(item.id)
        if self._differs(item.id, edge is None or _states_other_shares(item, edge)):
            what = item.text if item.text.startswith(item.title) else f"{item.title}: {item.text}"
            yield f"This is now {'worked out differently' if edge else 'no longer in the graph'}: “{what}”"

    def _of_report(self, item: Evidence) -> Iterator[str]:
        report, answer = self.now.reports.get(item.id), self.stored.answer
        # A search within filters reads only a part of each report, and a query quotes none.
        quoted = answer.method not in (None, "graph") and not answer.filters
        copy = " ".join(item.text.removesuffix("…").split())
        if self._differs(item.id, report is None or (quoted and copy not in " ".join(report.split()))):
            fate = "is gone, since its community has been regrouped" if report is None else "has been rewritten"
            yield f"The report “{item.title}” {fate}."

    def _of_entity(self, item: Evidence) -> Iterator[str]:
        node = self.now.nodes.get(item.id)
        there = item.id in self._marks
        corrected = bool(node and node.corrected_at and node.corrected_at > self.stored.created_at)
        if self._differs(item.id, corrected or not there):
            if there:
                yield f"“{item.title}” has been merged with another entity, split or renamed."
            else:
                yield f"“{item.title}” has gone: an entity was merged into another, or its documents have changed."


def _states_other_shares(item: Evidence, edge: Edge) -> bool:
    """Only a sentence on one trade of one class in one quarter can be held against its edge."""
    if len(item.cusips) != 1 or edge.relation not in ("bought", "sold") or not edge.asof or edge.shares is None:
        return False
    quarter = quarter_label(quarter_end(edge.asof))
    stated = re.search(rf"\b{edge.relation} ([\d,]+) shares .* in {quarter}[,.]", item.text)
    return bool(stated and abs(int(stated[1].replace(",", "")) - edge.shares) >= 1)
