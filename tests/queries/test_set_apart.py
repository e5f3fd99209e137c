"""Doubtful trades and first reports are named, explained and in no total, in every view."""

import csv
import io
from functools import partial

import pytest

from tests.ingest.made_up import ALDER
from tidegraph.queries.exports import export
from tidegraph.schema.doubts import FIRST_REPORTED, REASONS
from tidegraph.schema.queries import QueryResult

NEWCO = "987654108"
WHY = REASONS["price_outlier"]


@pytest.fixture(scope="module")
async def ask(service, pool, tmp_path_factory):
    """In 2024Q1 Ash sells 10 Alder, Yew misstates its count of it, and Oak first reports Newco."""
    rows = [(name, "ALDER INC", ALDER, "2023-12-31", 100, 5000) for name in ("Ash", "Oak", "Fir", "Yew")]
    rows += [
        (name, "ALDER INC", ALDER, "2024-03-31", n, n * 50) for name, n in (("Ash", 90), ("Oak", 100), ("Fir", 100))
    ]
    rows += [
        ("Yew", "ALDER INC", ALDER, "2024-03-31", 100_000, 5000),
        ("Oak", "NEWCO INC", NEWCO, "2024-03-31", 70, 700),
    ]
    path = tmp_path_factory.mktemp("apart") / "books.csv"
    path.write_text("holder,name,cusip,date,shares,value\n" + "".join(",".join(map(str, row)) + "\n" for row in rows))
    await service.run("graphBuild", collection="apart", sources=[path])
    # Whether a stock was listed is for the inference to say. What is shown of that is tested here.
    await pool.execute(
        """UPDATE graph_edges
           SET relation = 'adjusted', attrs = attrs - 'doubt' || '{"action": "listing", "change": 70}'
           WHERE collection = 'apart' AND relation = 'bought' AND weight = 70"""
    )
    return partial(service.run, "graphQuery", collection="apart")


@pytest.mark.parametrize(
    ("fields", "figure", "expected"),
    [
        (
            {"kind": "rotation", "node": ALDER},
            lambda it: (it["buyers"], it["bought"]["shares"], it["unchanged"]),
            ([], 0, 2),
        ),
        ({"kind": "changes", "node": "Yew"}, lambda it: (it["added"], it["bought"]["value_usd"]), ([], 0)),
        ({"kind": "history", "node": "Yew"}, lambda it: it["quarters"][-1]["bought_usd"], 0),
        ({"kind": "history", "node": "Yew", "target": ALDER}, lambda it: it["quarters"][-1]["change"], None),
        ({"kind": "history", "node": ALDER}, lambda it: it["quarters"][-1]["change"], -10),
        ({"kind": "holdings", "node": "Yew"}, lambda it: it["positions"][0]["change"], None),
        ({"kind": "holders", "node": ALDER}, lambda it: {row["change"] for row in it["holders"]}, {None, 0, -10}),
        ({"kind": "flows", "sector": "all"}, lambda it: it["bought_usd"], 0),
        ({"kind": "crowding"}, lambda it: sum(row["buyers"] for row in it["rows"]), 0),
        ({"kind": "coordination"}, lambda it: it["pairs"], []),
        ({"kind": "central", "basis": "trades"}, lambda it: "Yew" in [row["name"] for row in it["nodes"]], False),
        ({"kind": "neighborhood", "node": ALDER}, lambda it: "bought" in [e["relation"] for e in it["edges"]], False),
        (
            {"kind": "paths", "node": "Yew", "target": "Ash", "relations": ["bought", "sold"]},
            lambda it: it["paths"],
            [],
        ),
        ({"kind": "screen", "screen": {"where": ["bought"]}}, lambda it: it["rows"], []),
    ],
)
async def test_each_kind_names_a_doubtful_trade_and_counts_it_nowhere(ask, fields, figure, expected):
    data = (await ask(**fields))["data"]
    assert figure(data) == expected
    assert [(row["name"], row["shares"], row["reason"]) for row in data["doubtful"]] == [("Yew", 99_900, WHY)]
    assert data["doubtful_count"] == 1
    assert any(WHY in note for note in data["notes"])


async def test_a_first_report_is_no_purchase_and_no_new_position(ask):
    for fields in ({"kind": "changes", "node": "Oak"}, {"kind": "rotation", "node": NEWCO}):
        data = (await ask(**fields))["data"]
        assert (data["bought"]["count"], data["corporate_actions"], data.get("unchanged", 0)) == (0, [], 0)
        assert [(row["name"], row["reason"]) for row in data["first_reported"]] == [("Oak", FIRST_REPORTED)]
    screen = {"where": ["first_reported"], "measures": ["shares", "new"]}
    (row,) = (await ask(kind="screen", screen=screen))["data"]["rows"]
    assert (row["cusip"], row["new"]) == (NEWCO, 0)


@pytest.mark.parametrize(
    ("question", "holder", "reason"),
    [
        ("Who bought Alder?", "Yew", WHY),
        ("Why are institutions rotating into Alder?", "Yew", WHY),
        ("Did Yew buy Alder in 2024Q1?", "Yew", WHY),
        ("Who bought Newco?", "Oak", FIRST_REPORTED),
        ("Did Oak buy Newco in 2024Q1?", "Oak", FIRST_REPORTED),
        ("What new positions did Oak open?", "Oak", FIRST_REPORTED),
    ],
)
async def test_an_answer_names_what_is_set_apart_and_denies_nothing(ask, question, holder, reason):
    answer = (await ask(question=question))["answer"]
    assert any(holder in line and reason in line for line in answer.splitlines()), answer
    assert not answer.startswith(("No", "Yes")) or answer.startswith("Not that the filings show"), answer


async def test_an_export_has_them_in_a_list_of_their_own(ask):
    data = QueryResult.model_validate(await ask(kind="rotation", node=ALDER)).data
    rows = list(csv.DictReader(io.StringIO(export(data, "csv").decode())))
    assert [(row["list"], row["name"], row["reason"]) for row in rows] == [
        ("sellers", "Ash", ""),
        ("doubtful", "Yew", WHY),
    ]


async def test_a_report_names_them_apart_from_its_findings(ask, service, pool):
    await service.run("communityDetect", collection="apart")
    await service.run("communitySummarize", collection="apart")
    reports = [row[0] for row in await pool.fetch("SELECT report FROM graph_communities WHERE collection = 'apart'")]
    assert not any("99,900" in str((one["summary"], one["findings"])) for one in reports)
    apart = " ".join(finding["explanation"] for one in reports for finding in one["set_apart"])
    assert WHY in apart
    assert FIRST_REPORTED in apart


async def test_a_users_row_is_doubtful_only_if_it_says_so(load):
    rows = (("1", ""), ("2", "0.5"), ("3", "0.2"), ("4", "0.6"))
    query = await load(
        "seller_id,buyer_id,cusip,equity_shares,period_start,period_end,confidence\n"
        + "".join(f"{cik},9,{ALDER},10,2024-01-01,2024-03-31,{confidence}\n" for cik, confidence in rows)
    )
    data = (await query(kind="rotation", node=ALDER))["data"]
    assert [int(row["cik"]) for row in data["sellers"]] == [1, 4]
    sales = {(int(row["cik"]), row["doubt"]) for row in data["doubtful"] if row["relation"] == "sold"}
    assert sales == {(2, "stated"), (3, "stated")}


async def test_oaktrees_swapped_row_leads_nothing(query, service, market):
    data = await query("changes", node="Oaktree", period="2025Q3")
    assert "G4766E116" in [row["security"]["cusip"] for row in data["doubtful"]]
    assert "G4766E116" not in [row["cusip"] for row in (*data["new"], *data["added"])]
    assert data["bought"]["value_usd"] < 3e9
    result = await service.run("graphQuery", collection=market, question="What did Oaktree buy in Q3 2025?")
    lead, apart = result["answer"].split("Doubtful, and in no total")
    assert "indivior" in apart.lower()
    assert "5.95 billion" not in lead


async def test_those_who_held_spacex_before_its_listing_are_named_and_are_no_buyers(service, market):
    result = await service.run("graphQuery", collection=market, question="Who bought SpaceX in Q2 2026?")
    assert result["data"]["bought"]["count"] == 0
    assert result["answer"].startswith("Leaving aside 11 positions first reported"), result["answer"]
    assert "Atreides Management, LP, 27,332,943 shares of Space Exploration" in result["answer"]


async def test_a_class_is_resolved_and_shown_as_itself(query):
    (choice,) = (await query("rotation", node="BRK.B", period="2024Q1"))["resolved"]
    assert (choice["ticker"], choice["display_name"]) == ("BRK.B", "Berkshire Hathaway Inc Class B")
    assert choice["name"] == "BERKSHIRE HATHAWAY INC DEL"
