"""A question that one of the fixed kinds covers gets that kind's data, with the right names and dates."""

from pathlib import Path

import pytest

from tidegraph.questions import planning
from tidegraph.questions.routing import wording_of
from tidegraph.schema.queries import QueryRequest
from tidegraph.store.database import snapshot

LINES = [line for line in Path(__file__).with_name("kinds.txt").read_text().splitlines() if line[0] != "#"]
CASES = dict(line.split(" | ") for line in LINES)
NAMING = {"node", "target", "nodes", "holders", "sector", "out_of"}


async def planned(pool, collection, question, **fields):
    async with snapshot(pool) as conn:
        plan = await planning.plan(conn, QueryRequest(collection=collection, question=question, **fields))
    assert plan.refusal is None
    return plan.request.model_dump(mode="json", exclude_defaults=True)


def spelled(value):
    return ",".join(map(spelled, value)) if isinstance(value, list) else str(value).replace(" ", "_")


@pytest.mark.parametrize("question", CASES)
async def test_a_wording_reaches_its_query(pool, market, question):
    kind, *pairs = CASES[question].split()
    async with snapshot(pool) as conn:
        asked = await planning.gather(conn, QueryRequest(collection=market, question=question))
    assert (wording_of(asked) == "query") == (kind != "-")
    if kind != "-":
        wanted, found = dict(pair.split("=") for pair in pairs), await planned(pool, market, question)
        fields = {name: spelled(found[name]) for name in found if name in wanted or name in NAMING}
        assert (found["kind"], fields) == (kind, wanted)


def test_the_wordings_cover_every_kind():
    kinds = "rotation holdings changes history crowding holders flows similar coordination neighborhood paths central"
    assert {expected.split()[0] for expected in CASES.values()} == {*kinds.split(), "screen", "-"}


async def test_given_fields_win_over_the_question(pool, market):
    found = await planned(pool, market, "Who sold Apple in Q1 2024?", node="MSFT", period="2023Q4")
    assert (found["kind"], found["node"], found["period"]) == ("rotation", "MSFT", "2023Q4")
    found = await planned(pool, market, "How has its Apple position moved?", node="Berkshire")
    assert (found["kind"], found["node"], found["target"]) == ("history", "Berkshire", "Apple")


async def test_a_quarter_with_no_year_is_one_that_was_known(pool, market):
    assert (await planned(pool, market, "Who sold Apple in Q1?", known_on="2024-06-01"))["period"] == "2024Q1"
