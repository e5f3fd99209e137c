"""Questions on the real filings, through the workflows and with no model."""

import json

import pytest

from tidegraph.questions import planning
from tidegraph.schema.queries import Plan

RELEASED_KINDS = {
    *("rotation", "holdings", "changes", "history", "crowding", "holders", "flows", "similar", "coordination"),
    *("neighborhood", "paths", "central"),
}


async def test_the_shared_cases_are_answered_or_declined(ask, shared):
    for case in map(json.loads, (shared / "cases/questions.jsonl").read_text().splitlines()):
        result = await ask(case["question"])
        assert result["outcome"] == ("answered" if case["answerable"] else "declined"), case["question"]
        for spellings in case["must_contain"]:
            assert any(text.lower() in result["answer"].lower() for text in spellings), (spellings, result["answer"])
        # The first release's client has a closed list of kinds.
        assert result["kind"] in (RELEASED_KINDS if case["answerable"] else {None})


@pytest.mark.parametrize(
    ("question", "starts"),
    [
        ("What are Berkshire's top five holdings in Q1 2024?", "The 5 largest by value are Apple Inc"),
        ("Top 3 holders of Microsoft excluding Gates Foundation", "The 3 largest by value are Fisher"),
        ("Berkshire's smallest position", "D R Horton Inc (DHI) is the smallest"),
        ("Did NVIDIA split its stock in 2024?", "Yes: NVIDIA Corp (NVDA) had a 10-for-1 split in 2024Q2"),
        ("Did Berkshire sell Apple in Q1 2024?", "Yes: Berkshire Hathaway Inc sold 116,191,550 shares"),
        ("Did Berkshire buy Apple in Q1 2024?", "No: Berkshire Hathaway Inc sold 116,191,550 shares"),
        ("Did Berkshire sell all of its Apple in Q2 2024?", "No: Berkshire Hathaway Inc sold 389,368,450 shares"),
        ("Did Berkshire sell Apple every quarter in 2025?", "Berkshire Hathaway Inc sold shares of Apple Inc: 20,"),
        ("Does Berkshire own Snowflake?", "No: Berkshire Hathaway Inc reported no position"),
        ("How many funds held UnitedHealth as of June 30, 2025?", "24 managers held UnitedHealth"),
        ("How has Apple's weight in Berkshire's book changed since Q4 2023?", "Berkshire Hathaway Inc saw Apple"),
        ("What did the funds that exited PayPal buy instead?", "There are no managers that exited PayPal"),
    ],
)
async def test_the_first_sentence_answers_and_the_plan_gives_the_same_data(ask, service, question, starts):
    result = await ask(question)
    assert result["answer"].startswith(starts), result["answer"]
    assert (result["outcome"], result["unverified"]) == ("answered", []) and result["reading"]
    assert (await service.run("graphQuery", **result["plan"]))["data"] == result["data"]


async def test_a_conversation_goes_on_from_each_answer(ask):
    first = await ask("What did Berkshire buy in Q1 2025?")
    second = await ask("and in Q2?", follows=first["explanation_id"])
    third = await ask("only the new ones", follows=second["explanation_id"])
    assert second["reading"].startswith("The stocks that Berkshire Hathaway Inc bought in 2025Q2")
    assert third["reading"].startswith("The stocks that Berkshire Hathaway Inc newly bought in 2025Q2")
    assert "UnitedHealth" in third["answer"] and "Pool Corp" in second["answer"] and "Pool Corp" not in third["answer"]


async def test_a_refusal_has_no_figures_and_its_suggestions_are_answered(ask):
    result = await ask("Which reluctant funds sold Apple in Q1 2024?")
    assert (result["outcome"], result["sources"], result["data"], result["plan"]) == ("declined", [], None, None)
    assert result["suggestions"][0] == "Which funds sold Apple in Q1 2024?"
    assert {(await ask(one))["outcome"] for one in result["suggestions"]} == {"answered"}


@pytest.mark.parametrize(
    ("question", "says"),
    [("Who sold Apple in Q1 2019?", "covers 2022Q3 to 2026Q2"), ("What does Zyxwvut Capital hold?", "Zyxwvut")],
)
async def test_a_quarter_or_a_name_that_is_not_loaded_is_still_an_error(ask, question, says):
    with pytest.raises(Exception, match=says):
        await ask(question)


async def test_a_kind_answers_as_it_was_given_and_says_which_words_it_leaves(service, market):
    question = "Which reluctant funds sold Apple in Q1 2024?"
    result = await service.run("graphQuery", collection=market, kind="holders", question=question)
    assert result["kind"] == "holders" and "takes no account of “reluctant”" in result["answer"].split("\n\n")[1]


async def test_a_plan_that_the_first_release_made_is_still_explained(ask, market, monkeypatch):
    question = "What did Baupost hold in Q3 2023?"
    released = {"collection": market, "question": question, "kind": "holdings", "node": "Baupost", "period": "2023Q3"}
    plan = planning.plan

    async def as_it_was(conn, request):
        monkeypatch.setattr(planning, "plan", plan)
        return Plan.model_validate({"request": released, "focus": None, "ignored": []})

    monkeypatch.setattr(planning, "plan", as_it_was)
    assert (await ask(question))["answer"].startswith("BAUPOST GROUP LLC/MA held ")


async def test_a_change_over_years_cites_the_books_at_both_ends(ask):
    result = await ask("Berkshire's OXY stake at Q2 2025 vs two years earlier")
    cited = {key for source in result["sources"] for key in source["accessions"]}
    assert {"0000950123-23-008074", "0000950123-25-008343"} <= cited


async def test_what_sellers_bought_is_net_of_what_they_sold_of_it(ask):
    rows = (await ask("What did Apple's sellers buy in Q1 2024?"))["data"]["rows"]
    (occidental,) = (row for row in rows if row["ticker"] == "OXY")
    assert occidental["sellers"] == 1 and occidental["net_usd"] < occidental["bought_usd"]


async def test_an_answer_about_trades_says_that_it_leaves_options_out(ask):
    assert "also had options on 6 stocks" in (await ask("What did Burry buy in Q1 2025?"))["answer"]
