"""A small made-up market for `tidegraph demo` and for tests. No manager, issuer or filing in it exists.

`scripts/make_sample.py` writes it, and tells the story that it holds.
"""

from pathlib import Path

FOLDER = Path(__file__).parent / "data"
FILINGS = FOLDER / "form13f"
REFERENCE = FOLDER / "reference.csv"
DOCUMENTS = FOLDER / "documents"

QUESTION = "Why are institutions rotating out of Halcyon Devices in Q2 2024?"
MORE_QUESTIONS = (
    "Which groups of institutions move together?",
    "What groups of institutions are coordinating?",
    "Which funds hold similar positions to Larkspur Growth Partners?",
    "What went wrong with the Halo 5 battery?",
)
