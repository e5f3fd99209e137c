from pathlib import Path

import pytest

from tidegraph.questions.going_on.by_rule import restate
from tidegraph.questions.going_on.filters import kept_filters
from tidegraph.questions.going_on.parts import Question
from tidegraph.questions.going_on.restated import Turn, Unclear
from tidegraph.store.documents.catalog import Company

TICKERS = {"Boeing": "BA", "Best Buy": "BBY", "Amcor": "AMCR", "Pfizer": "PFE", "MGM Resorts International": "MGM"}
COMPANIES = [Company(name, name, ticker, None, []) for name, ticker in TICKERS.items()]
ANSWER = "Scrooge paid for it (A Christmas Carol, n.d.)."
EVIDENCE = "Old Scrooge shut his eyes. Scrooge said he would. Belle wiped her eyes, and Belle said she knew."


def cases():
    for line in Path(__file__).with_name("follow_ups.txt").read_text().splitlines()[1:]:
        if not line.startswith(" "):
            earlier = line
        else:
            yield earlier, *line.strip().split(" -> ")


@pytest.mark.parametrize(("earlier", "asked", "expected"), list(cases()))
def test_a_follow_up_stands_by_itself_or_is_asked_about(earlier, asked, expected):
    companies = COMPANIES if "revenue" in earlier or "Boeing" in earlier or "Best" in earlier else []
    try:
        found = restate(asked, Turn(earlier, ANSWER, EVIDENCE), companies)
    except Unclear as unclear:
        found = f"? {' | '.join(unclear.choices)}".strip()
    assert found == (asked if expected == "=" else expected)


@pytest.mark.parametrize(
    ("restated", "dropped"),
    [
        ("Who approved the Atlas budget?", set()),
        ("What was BA's net income in 2022?", set()),
        ("What was Amcor's net debt?", {"companies", "documents"}),
        ("What was revenue in 2021?", {"fiscal_periods"}),
    ],
)
def test_a_follow_up_drops_only_the_filters_that_it_replaces(restated, dropped):
    filters = {"companies": ["Boeing"], "documents": ["a.pdf"], "fiscal_periods": ["FY2022"]}
    filters |= {"known_on": "2023-03-01", "tags": ["board"], "forms": ["10-K"]}
    kept = kept_filters(filters, "What was revenue in 2022?", Question(restated, COMPANIES))
    assert kept == {name: value for name, value in filters.items() if name not in dropped}
