"""A spreadsheet's number as its format shows it."""

import math
import re

from xlfmt import format_value

# These show a date in the order of whoever opens the file, so the file does not say which.
_BY_LOCALE = {14: "yyyy-mm-dd", 22: "yyyy-mm-dd hh:mm"}
_LONGEST_CODE = 255


def built_in(number: int) -> str:
    from openpyxl.styles.numbers import BUILTIN_FORMATS  # Slow to import, and few builds meet a workbook.

    is_asian_date = 27 <= number <= 36 or 50 <= number <= 58
    return _BY_LOCALE.get(14 if is_asian_date else number) or BUILTIN_FORMATS.get(number, "General")


def shown(stored: str, code: str, *, from_1904: bool = False) -> str:
    try:
        value = float(stored)
    except ValueError:
        return stored
    if not math.isfinite(value):
        return stored
    # Excel keeps fifteen digits, and shows as many of them as the column has room for.
    whole = f"{value:.15g}"
    if code.lower() in ("general", "@", "") or len(code) > _LONGEST_CODE:
        return whole
    try:
        text = " ".join(format_value(value, code, date1904=from_1904).split())
    except (ValueError, ArithmeticError, LookupError):
        return whole
    if value < 0 and re.search("[1-9]", text) and not re.search("[-−(]|[CD]R", text):
        text = f"-{text}"  # The format shows the sign only by a colour.
    return whole if text.startswith("##") else re.sub(r"(?<=[$€£¥(]) ", "", text)
