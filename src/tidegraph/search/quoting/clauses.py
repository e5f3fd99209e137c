"""A question about "clause 2.2" asks for the clause of that number, and not for a sentence that refers to it."""

import re

_ASKED = re.compile(
    r"(?:\b(?:clause|section|paragraph|article|item|rule|step|point)\s+|§\s*)(\d+(?:\.\d+)*)\b", re.IGNORECASE
)
_SENTENCE = re.compile(r"\s[a-z]+\s.*[.;:,]$", re.DOTALL)
_NUMBERED = re.compile(r"[ \t#*]*(?:[A-Z][A-Za-z]+ |§ ?)?(\d+(?:\.\d+)*)[.)*]*[ \t]+(?=[^\sa-z])")


def clauses_asked(question: str) -> set[str]:
    return set(_ASKED.findall(question))


def clause_opened(text: str, start: int, end: int) -> str | None:
    """Return the number of the clause that begins with these words, unless they are only its heading."""
    if not _SENTENCE.search(text[start:end].rstrip()):
        return None
    numbered = _NUMBERED.match(text, text.rfind("\n", 0, start) + 1)
    return numbered[1] if numbered and start <= numbered.end() else None
