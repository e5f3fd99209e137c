"""A segment's statement is not passed off as the company's. The filing is made up."""

import pytest

from tests.search.quoted import ANNUAL, passages, scored
from tidegraph.documents.chunking import cut_passages
from tidegraph.documents.readers.plain import plain_content
from tidegraph.search.quoting.answer import draft
from tidegraph.search.quoting.by_segment import mark
from tidegraph.search.quoting.segments import find_segments

FILING = """# Results

Revenues rose in fiscal 2023 because both of our businesses sold more than they did.

| | 2023 | 2022 |
| --- | --- | --- |
| Ferries | 700 | 600 |
| Regional Operations | 300 | 250 |
| Total revenues | 1,000 | 850 |

# Ferries

# Outlook

The islands are growing.

# Fleet renewal

Two boats are on order.

# Revenues

Revenues rose in fiscal 2023 because fares rose, and revenues from cars rose with them.

# Profit

Gross profit fell in fiscal 2023 because fuel cost more than it did the year before.

# Regional Operations

# Outlook

The mainland is quiet.

# Revenues

Revenues rose in fiscal 2023 because a third bus line opened in the spring of that year.

# Profit

Gross profit fell in fiscal 2023 because the drivers were paid more than before.

# Liquidity

We have cash for a year.

# Revenues

We count a fare when the trip is made.
"""


def said(question):
    content = plain_content(FILING)
    cut = cut_passages(content, 60)
    found = scored(question, passages(*(it.text for it in cut), **ANNUAL))
    mark(found.candidates, content, {str(n): it.end for n, it in enumerate(cut)})
    return [it.text for paragraph in draft(found) if not paragraph.heading for it in paragraph.statements if it.cites]


def test_a_segment_keeps_the_headings_that_its_neighbour_has_and_ends_at_another():
    ferries, regional = (FILING[it.start : it.end] for it in find_segments(plain_content(FILING)))
    assert "Two boats" in ferries and ferries.strip().endswith("the year before.")
    assert regional.startswith("# Regional Operations") and regional.strip().endswith("more than before.")


@pytest.mark.parametrize(
    ("headings", "found"),
    [
        (["North Segment", "South Segment", "Taxes"], ["North Segment", "South Segment"]),
        (["North Segment", "Taxes", "South Segment"], []),
        (["Note 9 - Segments", "Reportable Segments"], []),
        (["Wages", "Rent"], []),
    ],
)
def test_segments_are_called_so_or_have_revenue_and_follow_one_another(headings, found):
    income = "| | 2023 |\n| --- | --- |\n| Revenues | 9 |\n| Wages | 2 |\n| Rent | 3 |\n| Net income | 4 |"
    text = "\n\n".join(["# Accounts", income, *(f"# {it}\n\nIt went well." for it in headings)])
    assert [it.heading for it in find_segments(plain_content(text))] == found


@pytest.mark.parametrize(
    ("question", "expected"),
    [
        ("Why did revenues rise in fiscal 2023?", [("“", "both of our businesses")]),
        ("Why did ferries revenues rise in fiscal 2023?", [("Ferries only", "fares rose")]),
        ("Why did regional gross profit fall in fiscal 2023?", [("Regional Operations only", "drivers")]),
        ("Why did gross profit fall?", [("Ferries only", "fuel"), ("Regional Operations only", "drivers")]),
    ],
)
def test_the_answer_is_of_the_company_or_the_segment_that_is_asked_for_or_says_whose_it_is(question, expected):
    for statement, (opening, reason) in zip(said(question), expected, strict=True):
        assert statement.startswith(opening) and reason in statement


async def test_a_stored_document_is_answered_by_segment(service, collection, tmp_path):
    (tmp_path / "report.md").write_text(f"---\ncompany: Tern Lines\n---\n{FILING}")
    await service.run("graphBuild", collection=collection, sources=[tmp_path], chunk_tokens=100)
    asked = {"collection": collection, "question": "Why did Tern Lines' gross profit fall?"}
    answer = (await service.run("basicSearch", **asked))["answer"]
    assert answer.startswith("Ferries only — “Gross profit fell") and "Regional Operations only — " in answer
