"""What a table's cell holds: a figure, a period, or words."""

import re

from tidegraph.documents.blocks.marks import unmarked

_SIGNS = r"[-−–+~<>]?\s?\(?\s?(?:[A-Z]{0,3}[$€£¥])?\s?[-−–(]?\s?"
_NUMBER = _SIGNS + r"(?:\d(?:[\d,.' ]*[\d.])?|\.\d+)\s?[%x]?\s?\)?\s?(?:%|[a-zA-Z]{1,3}\.?)?"
_NOTHING = r"[$€£¥]?\s?[-−–—]+\s?%?|(?i:n/?[am]|n\.[am]\.|nil)|\*+"
# Whole years head columns, as "1-3 years" does. A range or a term with decimals is a value.
_MEASURE = r"\d+(?:\.\d+%?|%)\s?[-–]\s?\d+(?:\.\d+%?|%)|\d+\.\d+ (?:years|months|days)"
# So is one with a sign: "$1.2 billion to $1.4 billion", "4%-5% / 4.5%".
_SIGNED = r"\(?(?:[A-Z]{0,3}[$€£¥]\d[\d,.]*\s?(?:[mbMB]illion|thousand|[KMB])?|\d[\d,.]*\s?%)\)?"
_RANGE = rf"(?:approximately |about |~)?{_SIGNED}(?:\s?(?:[-–—/]|to)\s?{_SIGNED}){{0,3}}"
_FIGURE = re.compile(rf"(?:{_NUMBER}|{_NOTHING}|{_MEASURE}|{_RANGE})(?:\s?(?:\(\w\)|\*+))*")
_YEAR = re.compile(r"(?:FY\s?)?(?:19|20)\d\d(?:\s?(?:[A-Z]{1,2}\d?|\(\w\)|\*+))?|[1-4]Q\s?\d{2,4}")
NOTE_MARK = re.compile(r"\([1-9a-z]\)")


def is_figure(cell: str) -> bool:
    """Tell whether it is a number or stands for none. A year alone names a column more often than it counts."""
    text = unmarked(cell)
    return bool(_FIGURE.fullmatch(text)) and not _YEAR.fullmatch(text)


def is_amount(cell: str) -> bool:
    """Tell whether it is a figure that no heading would be."""
    return is_figure(cell) and any(map(str.isdigit, cell)) and not NOTE_MARK.fullmatch(cell)
