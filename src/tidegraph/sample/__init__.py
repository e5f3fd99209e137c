"""A small made-up market for `tidegraph demo` and for tests. No manager, issuer or filing in it exists.

`scripts/make_sample.py` writes it, and tells the story that it holds.
"""

from pathlib import Path

FOLDER = Path(__file__).parent / "data"
FILINGS = FOLDER / "form13f"
REFERENCE = FOLDER / "reference.csv"
DOCUMENTS = FOLDER / "documents"

MADE_UP_CIKS = range(9_800_000, 10_000_000)
"""Made-up filers, here and in the benchmarks, are numbered far above those that the SEC has registered."""

QUESTION = "Why are institutions rotating out of Halcyon Devices in Q2 2024?"
MORE_QUESTIONS = (
    "Which groups of institutions move together?",
    "What groups of institutions are coordinating?",
    "Which funds hold similar positions to Larkspur Growth Partners?",
    "What went wrong with the Halo 5 battery?",
)


def is_made_up(accession: str) -> bool:
    """An accession number starts with the CIK of whoever sent the filing."""
    sender = accession.partition("-")[0]
    return len(sender) == 10 and sender.isdecimal() and int(sender) in MADE_UP_CIKS
