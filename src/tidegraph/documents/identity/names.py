"""A company's name: whether a line is one, and how people say it."""

import re
from collections import Counter

from tidegraph.text.legal_forms import LEGAL_FORMS

_FORMS = LEGAL_FORMS | {"a/s", "ab", "asa", "spa", "oyj", "kk", "bv", "pte", "pty"}
_JOINING = frozenset({"&", "and", "of", "the", "de", "du", "la", "van", "von", "for", "+", "y"})
_STATE = re.compile(r"\s*/\s?[A-Z]{2,3}/?$")
_MOST_WORDS, _LONGEST = 10, 120
# Characters in which the usual spelling of a name is looked for.
_SEARCHED = 300_000


def is_name(text: str) -> bool:
    """Tell whether it could be a name and nothing else: a few words, each with a capital or a digit."""
    parts = text.split()
    if not (0 < len(parts) <= _MOST_WORDS and len(text) <= _LONGEST) or re.search(r"[:;?\"“”]", text):
        return False
    own = [part for part in parts if part not in _JOINING and not _is_form(part)]
    return bool(re.search(r"[^\W\d]", "".join(own))) and not any(part.islower() for part in own[1:])


def has_legal_form(name: str) -> bool:
    parts = name.split()
    return len(parts) > 1 and _is_form(parts[-1])


def without_form(name: str) -> str:
    parts = _STATE.sub("", name).split()
    while len(parts) > 1 and (_is_form(parts[-1]) or parts[-1].casefold() in ("&", "and")):
        parts.pop()
    return " ".join(parts[1:] if len(parts) > 1 and parts[0].casefold() == "the" else parts).rstrip(",")


def usual_name(name: str, text: str) -> str:
    """Return the name without its legal form. One in capitals is spelled as the text most often spells it."""
    short = without_form(name)
    if not short.isupper():
        return short
    pattern = r"(?<![\w.@/])" + r"\s+".join(map(re.escape, short.split())) + r"(?![\w@])"
    spellings = Counter(" ".join(found.split()) for found in re.findall(pattern, text[:_SEARCHED], re.IGNORECASE))
    mixed = [spelling for spelling, _ in spellings.most_common() if not (spelling.isupper() or spelling.islower())]
    # Covers, headings and signatures are in capitals whatever the name. NVIDIA is so in its prose too.
    return mixed[0] if mixed and 10 * spellings[mixed[0]] >= spellings[short] else short


def full_name(name: str, text: str) -> str:
    """Add the legal form that the text gives the name, if it gives only one."""
    if has_legal_form(name):
        return name
    followed = re.findall(rf"\b{re.escape(name)},? (?:Inc\.|plc|PLC|Corporation|Corp\.|Ltd\.|Limited|N\.V\.|AG)", text)
    return followed[0] if len({found.casefold().replace(",", "") for found in followed}) == 1 else name


def _is_form(word: str) -> bool:
    return re.sub(r"[.,]", "", word).casefold() in _FORMS
