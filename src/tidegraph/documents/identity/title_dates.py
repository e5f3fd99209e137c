"""The date that a document gives itself in its title: "Operations meeting, 4 March 2024"."""

import re
from datetime import date

from tidegraph.documents.content import Content, one_line
from tidegraph.documents.identity.openings import DATE, day_of, days_in

_LONGEST = 160
_RECORD = r"(?:meeting|minutes|notes?|memo|memorandum|letter|report|update|call|stand-?up|review|newsletter|dated)"
_DAY = rf"(?:\w+day,? )?{DATE}"
_LAST = re.compile(rf"(?:\A|[,:(|–—]|\s-|\b{_RECORD}(?: (?:of|on|from|held on))?)\s*{_DAY}\)?\Z", re.IGNORECASE)
_FIRST = re.compile(rf"{_DAY}(?:\s*[,:|–—-]|.*\b{_RECORD}\b)", re.IGNORECASE)
# Such a title names a day to come, or the end of a period, and not the day of writing.
_ANOTHER_DAY = re.compile(
    r"\b(?:due|deadline|expir\w+|until|effective|end(?:s|ed|ing)|as (?:of|at)|next|upcoming|invitation|save the date"
    r"|born|died)\b|(?<![\d-])\d{1,2}\s*(?:[-–—]|to)\s*\d{1,2}(?:st|nd|rd|th)? [a-z]",
    re.IGNORECASE,
)


def title_date(title: str, content: Content) -> date | None:
    """Return the one full date that opens or closes the title, or else the first line."""
    start = next((block.end for block in content.blocks[:1] if block.kind == "hidden"), 0)
    line = content.text[start : start + 4 * _LONGEST].lstrip().partition("\n")[0]
    is_heading = bool(content.headings) and content.headings[0].title in line
    # A line that only begins with a date, and is no heading, is an entry of a log.
    for text, may_open in ((title, True), ("" if "|" in line and not is_heading else line, is_heading)):
        text = one_line(text).strip("#*_ ")
        stands_apart = len(text) <= _LONGEST and (_LAST.search(text) or (may_open and _FIRST.match(text)))
        if stands_apart and len(days_in(text)) == 1 and not _ANOTHER_DAY.search(text):
            return day_of(text)
    return None
