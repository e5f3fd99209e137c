"""A model plans what the grammar cannot place.

`recorded_plans.jsonl` is model-written: first tries of a capable model that saw only the product's prompt.
"""

import json
from dataclasses import replace
from pathlib import Path

import pytest

from tidegraph.questions.modelling import PLAN

LINES = Path(__file__).with_name("recorded_plans.jsonl").read_text().splitlines()
RECORDED = {one["question"]: one["reply"] for one in map(json.loads, LINES)}
# In the order of the recording. None is a refusal.
SAYS = (
    *("6 managers held Novo Nordisk", "4 managers held Tapestry"),
    *("held 5 stocks", "largest in 2026Q2", "Alphabet Inc", "traded 5 stocks", "Situational Awareness LP"),
    *("leaving out Fisher", "Amazon Com Inc", "DISCIPLINED GROWTH", "Yes: Berkshire Hathaway Inc sold 6,125,376"),
    *("Amazon Com Inc", "Bank of America Corp", "No manager", "Information Technology (31.9%)", "4 managers"),
    *(None, None, "Amazon Com Inc"),
)
OZEMPIC = next(iter(RECORDED))


@pytest.fixture
def planning(model_service, stand_in, market, monkeypatch):
    """`await planning(question, reply, …)` asks it of a model that gives these plans in turn."""
    others = [one for one in stand_in.repliers if one.prompt is not PLAN]
    (planner,) = (one for one in stand_in.repliers if one.prompt is PLAN)

    async def ask(question, *replies, **fields):
        left = iter(replies)
        monkeypatch.setattr(
            stand_in, "repliers", [replace(planner, function=lambda _: json.dumps(next(left))), *others]
        )
        return await model_service.run("ask", collection=market, question=question, **fields)

    return ask


async def test_recorded_plans_are_answered_or_declined(planning, stand_in):
    for (question, reply), says in zip(RECORDED.items(), SAYS, strict=True):
        result = await planning(question, reply)
        assert result["outcome"] == ("answered" if says else "declined"), question
        # What the model is given to write from is what the plan found.
        found = stand_in.billed()[-1].body["messages"][-1]["content"] if says else result["answer"]
        assert (says or reply["cannot"]) in found, question
    assert len(stand_in.billed("plan")) == len(RECORDED)


async def test_a_plan_that_fails_is_tried_once_more_with_its_error(planning, stand_in, service):
    unknown_name = json.loads(
        json.dumps(RECORDED[OZEMPIC]).replace("Novo Nordisk", "Zyxwvut").replace("NVO", "Zyxwvut")
    )
    result = await planning(OZEMPIC, unknown_name, RECORDED[OZEMPIC])
    assert result["outcome"] == "answered" and "Novo Nordisk" in result["reading"]
    assert "No security or issuer is called 'Zyxwvut'" in stand_in.billed("plan")[1].body["messages"][-1]["content"]
    assert (await service.run("graphQuery", **result["plan"]))["data"] == result["data"]
    assert (await planning(OZEMPIC))["usage"]["calls"] == 0


async def test_sql_is_no_plan(planning, stand_in):
    sql = {"parts": [{"about": "holder", "screen": {"where": ["1 = 1; DROP TABLE graph_edges"]}}]}
    result = await planning(OZEMPIC, sql, {"sql": "SELECT 1"})
    assert (result["outcome"], result["data"], len(stand_in.billed())) == ("declined", None, 2)


@pytest.mark.parametrize("question", ["Who sold Apple in Q1 2024?", "How much cash does Berkshire have?"])
async def test_what_the_grammar_reads_or_knows_to_be_unanswerable_is_not_planned_again(planning, stand_in, question):
    await planning(question)
    assert stand_in.billed("plan") == []


async def test_a_dry_run_estimates_the_plan_and_calls_nothing(planning, stand_in):
    assert (await planning(OZEMPIC, dry_run=True))["usage"]["calls"] == 1 and stand_in.billed() == []
