"""An answer speaks to what was asked, and its citations are short."""

from datetime import date

import pytest

from tests.ingest.made_up import ALDER
from tests.queries.test_totals import table
from tidegraph.answers.harvard import harvard, readable
from tidegraph.evidence.briefs import Numbering
from tidegraph.schema.answers import Evidence


def filed(key, year, author="Ash Inc."):
    return Evidence(type="Relationships", id=key, author=author, dated=date(year, 5, 1), accessions=[f"1-24-{key}"])


def test_a_citation_is_a_name_and_a_year_and_in_a_row_the_day_of_filing():
    items = [filed("a", 2024), filed("b", 2023), filed("c", 2024, "Oak LLC")]
    numbering = Numbering(items)
    a, b, c = (numbering.citation([key]) for key in "abc")
    assert readable(f"Ash Inc. sold {a}. More {a}.\n| AAPL | {b} |", numbering) == (
        "Ash Inc. sold (Ash, 2024). More (Ash, 2024).\n| AAPL | filing of 2023-05-01 |"
    )
    assert readable(f"| Oak LLC | {c} |\n| AAPL | {b} |\n| AAPL | Sold {a} |", numbering) == (
        "| Oak LLC | filing of 2024-05-01 |\n| AAPL | Ash, 2023-05-01 |\n| AAPL | Sold (Ash, 2024) |"
    )
    assert harvard(items) == "Ash, 2024; 2023; Oak, 2024"


@pytest.mark.parametrize(
    ("filer", "cited"),
    [
        ("Pershing Square Capital Management, L.P.", "Pershing Square Capital Management"),
        ("BAUPOST GROUP LLC/MA", "BAUPOST GROUP"),
        ("Baillie Gifford & Co", "Baillie Gifford & Co"),
        ("Limited", "Limited"),
    ],
)
def test_a_filer_is_cited_without_its_legal_form(filer, cited):
    assert harvard([filed("a", 2024, filer)]) == f"{cited}, 2024"


async def test_a_narrow_question_gets_a_narrow_answer(load):
    before = [(name, "2023-12-31", 100, 5000, "") for name in ("Ashby", "Oakum", "Firth")]
    before.append(("Yewdale", "2023-12-31", 7, 350, "put"))
    after = [("Ashby", "2024-03-31", 60, 3000, ""), ("Oakum", "2024-03-31", 9, 450, "put")]
    after += [("Firth", "2024-03-31", 100, 5000, ""), ("Yewdale", "2024-03-31", 30, 1500, "")]
    query = await load(table(*before, *after, ("Ashby", "2024-06-30", 50, 2500, "")))
    for question, says, omits in (
        (f"Who holds puts on {ALDER} in 2024Q1?", "1 manager held puts", "Firth"),
        (
            f"Did Ashby sell {ALDER} in 2024?",
            "Yes: Ashby sold shares of 012345104: 40 in 2024Q1 and 10 in 2024Q2",
            "Oakum",
        ),
    ):
        answer = (await query(question=question))["answer"]
        assert says in answer and omits not in answer, answer


async def test_an_issuer_is_not_named_after_one_of_its_classes(load):
    await load(f"cusip,ticker,cik,name\n{ALDER},ALDR,4242,Alder Inc. (Class C)\n")
    query = await load(f"holder,cusip,name,date,shares,value\nAshby,{ALDER},ALDER INC,2024-03-31,10,500\n")
    assert (await query(kind="crowding"))["data"]["rows"][0]["name"] == "Alder Inc."
