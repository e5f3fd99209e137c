"""The lines and the dates of a document's opening, whichever reader laid them out."""

import re
from datetime import date

from tidegraph.documents.content import Content
from tidegraph.text.months import MONTHS
from tidegraph.text.spellings import us_date
from tidegraph.text.tables import cells_of, is_row, is_rule

_MONTH = "|".join([*MONTHS, "sept", *(month[:3] for month in MONTHS)])
_DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = (
    rf"(?i:\b(?:(?:{_MONTH})\.?\s*{_DAY}\s*,?\s*\d{{4}}|{_DAY}\s+(?:of\s+)?(?:{_MONTH})\.?,?\s+\d{{4}}"
    r"|\d{4}-\d\d-\d\d)(?!\d))"
)
"""A date that can be read in only one way. It has no groups."""
_DATE = re.compile(DATE)
_MARKUP = re.compile(r"^[#>\s]+|\*\*|__+|[®™]|\((?:R|TM)\)")


def day_of(text: str) -> date | None:
    """Return the first date in `text`."""
    if not (found := _DATE.search(text)):
        return None
    if "-" in found[0]:
        return us_date(found[0])
    month = re.findall(r"[A-Za-z]{3,}", found[0])[0]
    day, year = re.findall(r"\d+", found[0])
    return us_date(f"{month} {day} {year}")


def days_in(text: str) -> list[date]:
    return [day for found in _DATE.findall(text) if (day := day_of(found))]


def opening_lines(content: Content, characters: int) -> list[str]:
    """Return the first lines that have a word in them, with each cell of a table as a line."""
    start = next((block.end for block in content.blocks[:1] if block.kind == "hidden"), 0)
    lines = []
    for line in content.text[start : start + characters].splitlines():
        if not is_rule(line):
            lines += cells_of(line) if is_row(line) else line.split(" | ")
    plain = (" ".join(_MARKUP.sub("", line).split()) for line in lines)
    return [line for line in plain if re.search(r"[\w☒☑■]", line)]


def running_text(text: str) -> str:
    """Return the text as one line, without the bars of its tables."""
    return " ".join(text.replace("|", " ").split())
