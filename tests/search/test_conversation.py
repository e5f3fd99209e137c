"""`follows` over documents, through the workflows."""

import pytest

from scripts.stand_in.replies import Replier
from tidegraph.questions.going_on.by_model import RESTATE, Restated

REPORTS = {
    ("Tern Stores", 2021): (410, 31),
    ("Tern Stores", 2022): (470, 44),
    ("Halden Marine", 2021): (820, 56),
    ("Halden Marine", 2022): (905, 67),
}


@pytest.fixture(scope="module")
async def reports(service, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reports")
    for (company, year), (revenue, income) in REPORTS.items():
        text = f"{company} had revenue of ${revenue} million in {year}. Net income was ${income} million in {year}."
        (folder / f"{company}-{year}.md").write_text(f"---\ncompany: {company}\nfiscal_period: FY{year}\n---\n{text}")
    await service.run("graphBuild", collection="conversation", sources=[folder])
    return "conversation"


def conversation(service, collection):
    follows = None

    async def ask(question, **fields):
        nonlocal follows
        result = await service.run("ask", collection=collection, question=question, follows=follows, **fields)
        assert result["follows"] == follows
        follows = result["explanation_id"]
        return result

    return ask


async def test_a_chain_carries_company_period_and_subject_past_a_question_that_is_unclear(service, reports):
    ask = conversation(service, reports)
    assert "$470 million" in (await ask("What was Tern Stores' revenue in 2022?"))["answer"]
    assert "$410 million" in (await ask("And in 2021?"))["answer"]
    unclear = await ask("And the others?")
    assert (unclear["outcome"], unclear["sources"], unclear["method"]) == ("declined", [], None)
    assert "$820 million" in (await ask("What about Halden Marine?"))["answer"]
    last = await ask("What was its net income?")
    assert last["reading"].startswith("“What was Halden Marine's net income in 2021?”: a search of")
    assert "$56 million" in last["answer"] and last["warnings"] == []


async def test_a_follow_up_keeps_the_filters_that_it_does_not_override(service, reports):
    ask = conversation(service, reports)
    await ask("What was revenue?", companies=["Halden Marine"], fiscal_periods=["FY2022"])
    earlier = await ask("And in 2021?")
    assert earlier["filters"] == {"companies": ["Halden Marine"]}
    assert earlier["reading"].endswith(". Earlier filters that no longer apply: fiscal periods.")
    assert {(it["author"], it["fiscal_period"]) for it in earlier["sources"]} == {("Halden Marine", "FY2021")}


async def test_a_model_restates_in_any_language_and_the_rules_stand_in_if_it_fails(
    model_service, stand_in, reports, monkeypatch
):
    whole = "What was Tern Stores' revenue in 2021?"
    monkeypatch.setattr(
        stand_in, "repliers", [Replier(RESTATE, lambda _: Restated(question=whole, choices=[])), *stand_in.repliers]
    )
    ask = conversation(model_service, reports)
    await ask("What was Tern Stores' revenue in 2022?")
    restated = await ask("¿Y el año anterior?")
    assert (restated["reading"].startswith(f"“{whole}”"), restated["usage"]["calls"]) == (True, 2)
    stand_in.inject("refusal", prompt="restate")
    by_rule = await ask("What about Halden Marine?")
    assert (by_rule["status"], "$820 million" in by_rule["answer"]) == ("partial", True)


async def test_a_query_can_go_on_from_a_search_and_then_from_itself(service, sample):
    ask = conversation(service, sample)
    await ask("Where is Halcyon Devices based?", method="basic")
    holders = await ask("Who holds it?")
    assert (holders["method"], holders["outcome"]) == ("graph", "answered") and "Halcyon" in holders["answer"]
    before = await ask("and the quarter before?")
    assert before["outcome"] == "answered" and before["data"]["period"] < holders["data"]["period"]


@pytest.mark.slow
async def test_the_command_goes_on_from_each_answer(cli, reports):
    first = ("ask", "What was revenue in 2022?", "-c", reports, "--company", "Tern Stores", "--chat")
    printed = (await cli(*first, input="And in 2021?\nWhat about Halden Marine?\n", check=0)).stdout
    assert printed.index("$470 million") < printed.index("$410 million") < printed.index("$820 million")
