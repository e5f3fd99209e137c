"""Evidence under the numbers of one prompt, and the brief that an answer is written from."""

from collections.abc import Iterable, Sequence
from typing import get_args

from pydantic import Field

from tidegraph.evidence.brackets import defused
from tidegraph.llm.tokens import TokenCounter, take_within
from tidegraph.schema.answers import AnswerOptions, Evidence, Method, SourceType, Understanding, Unverified
from tidegraph.schema.common import Frozen, Notice
from tidegraph.schema.fiscal import parse_fiscal_period
from tidegraph.text.tables import flowed, is_row

SOURCE_TYPES: tuple[SourceType, ...] = get_args(SourceType)
# Both are Microsoft GraphRAG's defaults.
MAX_IDS_IN_LIST = 5
EVIDENCE_TOKENS = 12_000


class Statement(Frozen):
    """A sentence or two, with the ids of the evidence behind it. Unlike numbers, ids outlast a prompt."""

    text: str
    cites: list[str] = []
    relayed: bool = Field(False, description="An earlier step of the search drew it from what it cites.")
    cells: list[str] = Field([], description="The same as a row of its paragraph's table.")
    columns: list[str] = Field([], description="With these, it quotes a row of a document's table, which is `cells`.")
    caption: str = Field("", description="What stands above that table, with its unit.")


class Paragraph(Frozen):
    statements: list[Statement]
    heading: str = ""
    bullets: bool = False
    columns: list[str] = Field([], description="With these, a list is a table. A name that starts `>` is of numbers.")


class Brief(Frozen):
    """All that the last step of a search needs."""

    question: str
    method: Method
    options: AnswerOptions
    understanding: Understanding = Understanding()
    draft: list[Paragraph] = Field(description="The answer by rule, main point first: used when no model writes one.")
    refusal: Understanding | None = Field(
        None, description="Set if `draft` says that there is no answer. A model may still find one in the evidence."
    )
    evidence: list[Evidence] = Field([], description="Best first. A model is shown as much as fits the budget.")
    notes: list[Statement] = Field([], description="Findings, totals and caveats, shown ahead of the evidence.")
    background: list[Evidence] = Field([], description="What `notes` or `draft` cite without the model reading it.")
    guidance: str = Field("", description="Further instructions for the model. Never users' text.")
    budget: int = Field(EVIDENCE_TOKENS, description="Tokens for notes and evidence together.")
    warnings: list[Notice] = []
    unverified: list[Unverified] = Field([], description="What failed a check in an earlier step.")
    complete: bool = Field(True, description="If not, the answer is partial, and is not kept for the same question.")

    @property
    def by_rule(self) -> Understanding:
        """What an answer laid out from `draft` says of the question."""
        return self.refusal or self.understanding

    def lacking(self, gaps: Sequence[Notice]) -> "Brief":
        """Return the brief as a partial one with these warnings, if there are any."""
        return self.model_copy(update={"warnings": [*self.warnings, *gaps], "complete": self.complete and not gaps})


class Numbering:
    """Numbers evidence from 1 within each type, for one prompt. Only what is numbered can be cited."""

    def __init__(self, evidence: Iterable[Evidence]) -> None:
        self._numbered: dict[SourceType, list[Evidence]] = {kind: [] for kind in SOURCE_TYPES}
        self._places: dict[str, tuple[SourceType, int]] = {}
        for item in evidence:
            if item.id not in self._places:
                self._numbered[item.type].append(item)
                self._places[item.id] = (item.type, len(self._numbered[item.type]))

    @property
    def items(self) -> list[Evidence]:
        return [item for group in self._numbered.values() for item in group]

    def find(self, kind: SourceType, number: int) -> Evidence | None:
        items = self._numbered[kind]
        return items[number - 1] if 1 <= number <= len(items) else None

    def number(self, item: Evidence) -> int:
        return self._places[item.id][1]

    def citation(self, ids: Iterable[str], more: Iterable[SourceType] = ()) -> str:
        """Write `[Data: Reports (2, 7)]`, or nothing if none of `ids` has a number."""
        numbers: dict[SourceType, list[int]] = {}
        for kind, number in (self._places[key] for key in dict.fromkeys(ids) if key in self._places):
            numbers.setdefault(kind, []).append(number)
        lists = []
        for kind, found in numbers.items():
            rest = ", +more" if len(found) > MAX_IDS_IN_LIST or kind in more else ""
            lists.append(f"{kind} ({', '.join(map(str, found[:MAX_IDS_IN_LIST]))}{rest})")
        return f"[Data: {', '.join(lists)}]" if lists else ""

    def cited(self, statement: Statement) -> str:
        """Write a statement with its citation before the final full stop."""
        text, citation = defused(statement.text).strip(), self.citation(statement.cites)
        if not citation:
            return text
        return f"{text[:-1]} {citation}." if text.endswith(".") and not text.endswith("..") else f"{text} {citation}"

    def show(self, evidence: Iterable[Evidence] | None = None) -> str:
        """Write evidence for a prompt. Only an item starts a line with a word, so a document can't forge one."""
        items = self.items if evidence is None else evidence
        return "\n".join(_line(item, self.number(item)) for item in items)


def of_ownership(evidence: Iterable[Evidence]) -> bool:
    """Tell whether any of it is about holdings or trades: only those reports and edges have a quarter or a filing."""
    return any(item.type in ("Reports", "Relationships") and (item.dated or item.accessions) for item in evidence)


def evidence_tokens(item: Evidence, counter: TokenCounter) -> int:
    """Return what `item` adds to a prompt."""
    return counter.count(_line(item, 100)) + 1


def fit(evidence: Sequence[Evidence], budget: int, counter: TokenCounter) -> list[Evidence]:
    """Return the best evidence within `budget`. If even the first item is too long, it is shortened."""
    if evidence and (excess := evidence_tokens(evidence[0], counter) - budget) > 0:
        text = "\n".join(_text_lines(evidence[0]))
        shortened = counter.cut(text, counter.count(text) - excess - 2)
        if is_row(shortened.rpartition("\n")[2]):  # Half a row could end in half a figure.
            shortened = shortened.rpartition("\n")[0]
        if shortened:
            return [evidence[0].model_copy(update={"text": shortened})]
    return take_within(evidence, lambda item: evidence_tokens(item, counter), budget)


def _line(item: Evidence, number: int) -> str:
    filings = f" (accession {', '.join(item.accessions[:4])})" if item.accessions else ""
    head, lines = f"{item.type} ({number}) | {item.title[:200]}{_whose(item)} |", _text_lines(item)
    if item.type != "Sources" or not any(map(is_row, lines)):
        return " ".join(defused(f"{head} {item.text}{filings}").split())
    first = "" if is_row(lines[0]) else lines.pop(0)
    rest = (line if is_row(line) else f"> {line}" for line in lines)
    return defused("\n".join([" ".join(f"{head}{filings} {first}".split()), *rest]))


def _text_lines(item: Evidence) -> list[str]:
    return flowed(item.text if item.type == "Sources" else " ".join(item.text.split()))


def _whose(item: Evidence) -> str:
    """Say of a passage what its title does not: its company, its period and its section."""
    if item.type != "Sources":
        return ""
    title = item.title.casefold()
    parts = [
        *(part for part in (item.author, item.form) if part and part.casefold() not in title),
        item.fiscal_period and parse_fiscal_period(item.fiscal_period).in_words,
        item.fiscal_period and item.period_end and f"ended {item.period_end}",
        item.dated and str(item.dated) not in title and f"dated {item.dated}",
        item.file and f"file {item.file}",
        item.section and item.section.casefold() != title and f"section “{item.section}”",
        item.scanned and "read by OCR, so a figure may be misread",
    ]
    return "".join(f", {part}" for part in parts if part).replace("|", "/")
