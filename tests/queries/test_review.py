"""`tidegraph review`: what it lists, and that the rows it prints do overrule."""

import json

from tests.ingest.made_up import ALDER
from tidegraph.queries.review import review
from tidegraph.schema.queries import QueryRequest


async def test_it_lists_real_inferences_and_doubts_largest_first(cli, market):
    found = json.loads((await cli("review", "-c", market, "--json", "--limit", "500", check=0)).stdout)
    for name in ("actions", "doubtful"):
        values = [row["value_usd"] or 0 for row in found[name]]
        assert values == sorted(values, reverse=True)
    assert ("67066G104", "split", 10) in [(r["security"]["cusip"], r["action"], r["ratio"]) for r in found["actions"]]
    assert "G4766E116" in [row["security"]["cusip"] for row in found["doubtful"]]
    assert "0001336528,none,2026-06-30" in [row["overrule"]["row"] for row in found["successors"]]
    printed = (await cli("review", "-c", market, "--period", "2024Q2", check=0)).stdout
    assert "67066G104,2024-06-30,none,," in printed
    assert "2025Q3" not in printed


async def test_the_row_that_it_prints_overrules_the_inference(load, pool, collection):
    await load(
        "holder,cusip,date,shares,value\n"
        + "".join(
            f"{name},{ALDER},2023-12-31,{n},{n * 400}\n{name},{ALDER},2024-03-31,{n * 4},{n * 400}\n"
            for name, n in (("Ash", 1013), ("Oak", 2027), ("Fir", 3301), ("Yew", 4111))
        )
    )
    dates = QueryRequest(kind="crowding", collection=collection)
    (split,) = (await review(pool, dates, 10)).actions
    assert (split.action, split.ratio, split.value_usd) == ("split", 4, 10_452 * 400)
    query = await load(f"{split.overrule.header}\n{split.overrule.row}\n")
    assert (await review(pool, dates, 10)).action_count == 0
    assert (await query(kind="rotation", node=ALDER))["data"]["bought"]["shares"] == 3 * 10_452
