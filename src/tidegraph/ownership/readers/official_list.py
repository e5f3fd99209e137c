"""The SEC's official list of Section 13(f) securities for one quarter, which marks additions and deletions.

The text edition has lines of 80 characters and no heading. The printed one is a PDF, or the text copied from it.
"""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import date
from pathlib import Path
from typing import NamedTuple

import polars as pl
import pypdfium2

from tidegraph.files import limits
from tidegraph.files.bundles import LocalFile
from tidegraph.files.decoding import decode, read_head, read_whole
from tidegraph.ownership.facts import OFFICIAL_LIST, Facts, Hints, conform
from tidegraph.ownership.identifiers import check_digit
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import Unreadable
from tidegraph.schema.periods import parse_period, quarter_end

# The CUSIP, a star if it has listed options, the issuer, the description, the status, and a letter in column 80.
_FIXED = re.compile(r"([0-9A-Z]{8}\d)[* ](\S.{29})(\S.{26})(\*[AD]\*|   ) *\S?", re.IGNORECASE)
_FIXED_WIDTH, _LINE_WIDTH = 70, 80
_PRINTED = re.compile(r"(?m)^ *([0-9A-Z]{6}) +([0-9A-Z]{2}) +(\d)(?: *\* *| +)(\S.*?)(?: +(ADDED|DELETED))? *\r?$")
_HEADING = re.compile(r"(?i)List\s+of\s+Section\s+13F\s+Securities[\s*]")
_QUARTER = re.compile(r"Year:\s*(\d{4})\s+Qtr:\s*([1-4])")
_TOTAL = re.compile(r"Total\s+Count:\s*(\d[\d,]*)")
_FILE_NAME = re.compile(r"(?i)(?<!\d)((?:19|20)\d\d)[-_ ]?q([1-4])(?!\d)")
_SEC_NAME = re.compile(r"(?i)13flist\d{4}q[1-4]\.pdf")
_STATUS = {"*A*": "added", "ADDED": "added", "*D*": "deleted", "DELETED": "deleted"}
# A cover and a page of explanations come before the first rows.
_FIRST_PAGES, _FIRST_LINES = 4, 20


class _Row(NamedTuple):
    security: str
    name: str
    title: str | None
    status: str | None


def is_official_list(head: str) -> bool:
    lines = [line for line in head.split("\n")[:_FIRST_LINES] if line.strip()]
    rows = [row for row in map(_fixed_row, lines) if row and row.security[8] == check_digit(row.security)]
    # An option's number is the SEC's own, with no true check digit. Other tables have such columns too,
    # but not the list's last two.
    in_full = any(len(line.rstrip()) == _LINE_WIDTH or line[67:70] in _STATUS for line in lines)
    is_fixed = bool(rows) and in_full and sum(_fixed_row(line) is None for line in lines) <= len(lines) // 4
    return is_fixed or _is_printed(head)


def is_official_list_pdf(file: LocalFile) -> bool:
    """One with the SEC's name for the list counts, so that it is refused rather than indexed as 700 pages of prose."""
    try:
        with pypdfium2.PdfDocument(file.path) as pdf:
            first = "\n".join(pdf[at].get_textpage().get_text_range() for at in range(min(len(pdf), _FIRST_PAGES)))
    except pypdfium2.PdfiumError:
        return False
    return _is_printed(first) or bool(_SEC_NAME.fullmatch(file.base_name))


def read_official_list(files: Sequence[LocalFile], hints: Hints) -> Facts:
    file = files[0]
    is_pdf = b"%PDF-" in read_head(file.path, 1024)
    text = _pdf_text(file.path) if is_pdf else decode(read_whole(file.path, limits.MAX_PARSED_BYTES))
    warnings = []
    if is_pdf or _is_printed(text):
        rows = [_printed_row(match) for match in _PRINTED.finditer(text)]
        total = _TOTAL.search(text)
        if not total or int(total[1].replace(",", "")) != len(rows):
            closes = f"closes with a count of {total[1]}" if total else "has no closing count, and may be cut short"
            warnings.append(Notice(code="totals_unchecked", message=f"{len(rows):,} rows were read; the list {closes}"))
    else:
        rows = list(_fixed_rows(text))
    if not rows:
        raise Unreadable("it is the SEC's list of 13(f) securities, with no row that can be read; use the text edition")
    frame = pl.DataFrame(rows, dict.fromkeys(_Row._fields, pl.String), orient="row")
    # Options have the issue numbers 90 and 95, and filers report them under the CUSIP of their shares.
    described = pl.coalesce("title", pl.col("name").str.extract(r"(\S+)$"))
    frame = frame.filter(~(described.is_in(["CALL", "PUT"]) & (pl.col("security").str.slice(6, 1) == "9")))
    return Facts(
        official_list=conform(frame.with_columns(period=_period(text, file, hints)), OFFICIAL_LIST), warnings=warnings
    )


def _is_printed(text: str) -> bool:
    return bool(_HEADING.search(text) and _QUARTER.search(text) and _PRINTED.search(text))


def _period(text: str, file: LocalFile, hints: Hints) -> date:
    if stated := _QUARTER.search(text) or _FILE_NAME.search(file.base_name):
        return parse_period(f"{stated[1]}Q{stated[2]}")
    if hints.period is None:
        raise Unreadable(
            "it is the SEC's list of 13(f) securities, whose text does not state its quarter; "
            "keep that in the file's name (13flist2024q1.txt), or give the period"
        )
    return quarter_end(hints.period)


def _fixed_row(line: str) -> _Row | None:
    if not (match := _FIXED.fullmatch(line.replace("\xa0", " ").rstrip().ljust(_FIXED_WIDTH))):
        return None
    return _Row(match[1].upper(), match[2].strip(), match[3].strip(), _STATUS.get(match[4].upper()))


def _fixed_rows(text: str) -> Iterator[_Row]:
    lines = text.split("\n")
    if lines[-1].strip() and len(lines[-1]) < _FIXED_WIDTH <= len(lines[0]):
        raise Unreadable("it is the SEC's list of 13(f) securities, and ends in the middle of a row; download it again")
    for number, line in enumerate(lines, 1):
        if row := _fixed_row(line):
            yield row
        elif re.match(r"\s*[0-9A-Z]{8}\d", line):
            raise Unreadable(f"line {number} does not fit the columns of the list of 13(f) securities: {line[:80]!r}")


def _printed_row(match: re.Match[str]) -> _Row:
    name, _, title = match[4].partition("  ")
    return _Row("".join(match.group(1, 2, 3)), name, title.strip() or None, _STATUS.get(match[5]))


def _pdf_text(path: Path) -> str:
    """Return the text, with two spaces before each description. It starts where most rows have a word that starts."""
    pages: list[tuple[str, dict[int, int]]] = []
    try:
        with pypdfium2.PdfDocument(path) as pdf:
            for page in pdf:
                with closing(page), closing(page.get_textpage()) as layer:
                    text = layer.get_text_range()
                    spans = (row.span(4) for row in _PRINTED.finditer(text))
                    starts = (at + 1 for span in spans for at in range(*span) if text[at] == " " != text[at + 1])
                    pages.append((text, {at: round(layer.get_charbox(at, loose=True)[0]) for at in starts}))
    except pypdfium2.PdfiumError as error:
        raise Unreadable("it is a damaged PDF, or one that is cut short") from error
    counts = Counter(left for _, starts in pages for left in starts.values())
    column = max(counts, key=lambda left: (counts[left], left), default=0)
    return "\n".join(
        "".join(f" {letter}" if abs(starts.get(at, -9) - column) <= 1 else letter for at, letter in enumerate(text))
        for text, starts in pages
    )
