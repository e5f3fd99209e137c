"""A document as a reader returns it: its text, the blocks that make it up, and what it says of itself."""

import re
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from typing import Literal, NamedTuple

_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
# Characters. A heading is stored and embedded with each of its passages.
_LONGEST_HEADING = 200
FILING_MARK = " (SEC filing)"
"""Follows the issuer's name in the subject of a filing, which calls its issuer "the Company" or "we"."""
COMPANY_MARK = " (company document)"
"""The same for a company's release or report."""
ISSUER_MARKS = (FILING_MARK, COMPANY_MARK)

STATED = ("company", "ticker", "cik", "form", "period", "fiscal_period", "tags")
"""The fields of a record or of front matter that are taken as labels."""

Kind = Literal["heading", "paragraph", "item", "table", "note", "code", "hidden"]


class Block(NamedTuple):
    """A stretch of a document's text. A `hidden` one, such as front matter, is in no passage."""

    kind: Kind
    start: int
    end: int
    level: int = 0
    """Of a heading or a list's item, from 1."""
    title: str = ""
    """A heading without its markup."""
    body: int = 0
    """Where a table's rows begin, one a line. Its caption and column headings stand before."""


class PageStart(NamedTuple):
    offset: int
    page: int


@dataclass(frozen=True)
class Content:
    text: str
    blocks: list[Block] = field(default_factory=list)
    """In order. What none covers is read as paragraphs."""
    pages: list[PageStart] = field(default_factory=list)
    """In order of offset. A page comes twice if its footnotes stand after a paragraph that ends on the next."""
    scanned: frozenset[int] = frozenset()
    """The pages that were read by OCR."""
    left_out: list[str] = field(default_factory=list)
    """What the reader passed over, each in a few words, for a warning."""

    @property
    def headings(self) -> list[Block]:
        return [block for block in self.blocks if block.kind == "heading"]


@dataclass(frozen=True)
class FilingCover:
    form: str
    cik: str | None
    issuer: str | None
    accession: str | None
    period_end: date | None = None
    """A submission's "conformed period of report"."""


@dataclass(frozen=True)
class Fact:
    """A value that the filer tagged in inline XBRL. The cover's `dei:` facts are among them, hidden or not."""

    concept: str
    """With its prefix: `us-gaap:Revenues`."""
    value: Decimal | None = None
    """With its sign and scale applied. None for a fact that is text, or nil."""
    text: str = ""
    """As it is printed: "46,298", or "January 28, 2023"."""
    unit: str | None = None
    """`USD`, `shares`, `USD/shares`."""
    scale: int = 0
    """The power of ten by which the printed number was multiplied."""
    decimals: int | None = None
    """To how many places it is exact: -6 for millions. None if it is exact altogether."""
    period_start: date | None = None
    """None for a value at an instant."""
    period_end: date | None = None
    dimensions: tuple[tuple[str, str], ...] = ()
    """Each axis with its member, for a value of a segment or another part of the whole."""
    page: int | None = None
    offset: int | None = None
    """Where `text` begins in the document's text. None for a fact that is not shown."""


@dataclass(frozen=True)
class Document:
    content: Content
    title: str = ""
    dated: date | None = None
    filing: FilingCover | None = None
    key: str = ""
    """Empty for a file that is one document, whose key is its path."""
    subject: str = ""
    """A title that is read with every passage. A plain file has none, so an edit to its first line stays local."""
    facts: list[Fact] = field(default_factory=list)
    stated: dict[str, str] = field(default_factory=dict)
    """What a record or front matter says under the names in `STATED`."""


def storable(text: str) -> str:
    """Drop what Postgres refuses, NUL and lone surrogates, and make a no-break space a plain one."""
    return _UNSTORABLE.sub("", text).replace("\xa0", " ")


def one_line(text: str) -> str:
    return " ".join(storable(text).split())


def heading_text(text: str) -> str:
    return one_line(text)[:_LONGEST_HEADING]
