"""The unit that a caption or a heading gives to a table's figures."""

import re

_SCALE = r"(?:thousands|millions|billions|lakhs|crores|000['’]?s)"
_CURRENCY = r"(?:[A-Z]{0,3}[$€£¥]|USD|EUR|GBP|CHF|JPY)"
UNIT = re.compile(
    rf"\bin\s+(?:{_CURRENCY}\s?)?{_SCALE}\b|{_CURRENCY}\s?(?:in\s)?(?:{_SCALE}|million|billion|thousand|mm?|mn|bn|['’]?000)\b"
    rf"|\(\s*{_SCALE}\b|\b{_SCALE}\s+of\s+(?:U\.?S\.?\s+)?(?:dollars|euros|pounds|shares)\b(?=\s*(?:[,)]|$))",
    re.IGNORECASE,
)
"""Says what a table's figures count: "(in millions)", "$ million", "€m"."""
_POWERS = {"thousand": 3, "000": 3, "lakh": 5, "crore": 7, "billion": 9, "bn": 9}


def scales(text: str) -> list[int]:
    """Return the power of ten of each unit that `text` states."""
    units = (match[0].lower() for match in UNIT.finditer(text))
    return [next((power for word, power in _POWERS.items() if word in unit), 6) for unit in units]
