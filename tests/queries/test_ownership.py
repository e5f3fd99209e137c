"""Each kind of query on real filings, against figures that are read from the filings themselves."""

import pytest

from tidegraph.queries import browsing
from tidegraph.schema.errors import InvalidInput, NotFound

BERKSHIRE, APPLE, CHUBB = "0001067983", "037833100", "H1467J104"
CHUBB_AMENDMENT = "0000950123-24-005664"


def by(rows, field):
    return {row[field]: row for row in rows}


def descending(values):
    values = list(values)
    return bool(values) and values == sorted(values, reverse=True)


async def test_rotation_gives_both_sides_largest_first(query):
    data = await query("rotation", node="Apple", period="Q1 2024")
    first = data["sellers"][0]
    assert (first["cik"], first["shares"], len(data["sellers"]), len(data["buyers"])) == (BERKSHIRE, 116_191_550, 7, 13)
    assert first["value_usd"] == pytest.approx(116_191_550 * 171.48)
    assert first["edge_id"] and "0000950123-24-005622" in first["accessions"]
    assert all(descending(row["shares"] for row in data[side]) for side in ("sellers", "buyers"))
    assert data["coverage"]["managers_compared"] == 90


async def test_a_split_is_no_trade_and_a_missing_book_is_unknown(query):
    data = await query("rotation", node="NVDA", period="2024Q2")
    assert (len(data["sellers"]), len(data["buyers"])) == (8, 4)
    assert [action["action"] for action in data["corporate_actions"]] == ["split"]
    traders = {row["name"] for row in data["sellers"] + data["buyers"]}
    unknown = by(data["unknown"], "name")
    assert "TIGER GLOBAL MANAGEMENT LLC" not in traders | unknown.keys()
    assert "2024Q1" in unknown["COATUE MANAGEMENT LLC"]["reason"]
    assert not traders & unknown.keys()


async def test_a_range_nets_its_quarters(query):
    data = await query("rotation", node="AAPL", period_start="2024Q1", period_end="2024Q3", holders=["Berkshire"])
    (row,) = data["sellers"]
    assert (row["shares"], row["shares_before"], row["shares_after"]) == (605_560_000, 905_560_000, 300_000_000)
    assert (len(row["edge_ids"]), data["buyers"], data["coverage"]["managers_compared"]) == (3, [], 1)


async def test_pages_add_up_to_the_whole_list_and_say_that_they_are_cut(service, market, query):
    whole = await query("rotation", node="Apple", period="2024Q1")
    cut = await service.run("graphQuery", collection=market, kind="rotation", node="Apple", period="2024Q1", limit=8)
    assert (cut["status"], [warning["code"] for warning in cut["warnings"]]) == ("complete", ["truncated"])
    rest = await query("rotation", node="Apple", period="2024Q1", limit=8, offset=cut["data"]["next_offset"])
    assert cut["data"]["buyers"] + rest["buyers"] == whole["buyers"]
    assert (cut["data"]["bought"], rest["truncated"]) == (whole["bought"], False)


async def test_share_classes_roll_up_to_their_issuer(query):
    issuer, *classes = [await query("holders", node=name, period="2024Q1") for name in ("Alphabet", "GOOG", "GOOGL")]
    assert issuer["total"]["shares"] == sum(one["total"]["shares"] for one in classes)
    assert len(issuer["holders"]) == len({row["cik"] for one in classes for row in one["holders"]})


async def test_classes_far_apart_in_price_are_added_in_dollars_only(query):
    data = await query("holders", node="Berkshire", period="2024Q1")
    assert data["total"]["shares"] is None
    assert data["total"]["value_usd"] == pytest.approx(sum(row["value_usd"] for row in data["holders"]))
    assert {len(row["cusips"]) for row in data["holders"]} == {1}


async def test_holdings_now_and_as_known_before_an_amendment(query):
    now = await query("holdings", node=1067983, period="2023Q4")
    assert (len(now["positions"]), now["total_value_usd"]) == (42, 351_900_674_461)
    assert sum(row["weight"] for row in now["positions"]) == pytest.approx(1)
    then = await query("holdings", node="Berkshire", known_on="2024-03-01")
    assert (then["period"], len(then["positions"])) == ("2023Q4", 41)
    assert CHUBB not in by(then["positions"], "cusip")
    with pytest.raises(NotFound, match="as known on 2024-03-01"):
        await query("rotation", node="Apple", period="2024Q1", known_on="2024-03-01")
    ranks = await query("central", known_on="2024-03-01")
    assert ranks["period"] == "2023Q4" and descending(node["pagerank"] for node in ranks["nodes"])


async def test_options_are_not_shares_and_a_first_book_has_no_changes(query):
    nvidia = by((await query("holdings", node="Scion", period="2025Q3"))["positions"], "cusip")["67066G104"]
    assert (nvidia["shares"], nvidia["put_shares"], nvidia["call_shares"]) == (0, 1_000_000, 0)
    first = await query("holdings", node="Berkshire", period="2022Q3")
    assert {row["change"] for row in first["positions"]} == {None}


async def test_changes_keep_corporate_actions_apart(query):
    data = await query("changes", node="Berkshire", period="2024Q1")
    assert by(data["added"], "cusip")[CHUBB]["shares"] == 5_823_840
    assert by(data["trimmed"], "cusip")[APPLE]["percent"] == pytest.approx(12.83, abs=0.01)
    data = await query("changes", node="Berkshire", period="2024Q3")
    assert {row["ticker"] for row in data["new"]} == {"DPZ", "POOL"}
    assert {"82968B103", "829933100"} <= by(data["corporate_actions"], "cusip").keys()
    assert "82968B103" not in by(data["exited"], "cusip")


async def test_a_notice_is_no_sale(query):
    data = await query("changes", node="1412093", period="2025Q1")
    assert "notice" in data["unknown"]
    assert data["exited"] == data["trimmed"] == []
    assert data["sold"]["value_usd"] is None
    with pytest.raises(NotFound, match=r"unknown.*notice"):
        await query("holdings", node="1412093", period="2025Q1")


async def test_history_is_split_adjusted(query):
    data = await query("history", node="Tiger Global", target="NVDA", period_start="2024Q1", period_end="2024Q2")
    before, after = data["quarters"]
    assert before["shares"] == after["shares"] == 10 * before["shares_as_filed"]
    assert after["change"] == 0
    book = by((await query("history", node="Berkshire"))["quarters"], "period")
    assert [round(book[quarter]["value_usd"] / 1e9, 1) for quarter in ("2022Q3", "2022Q4")] == [296.1, 299.0]
    assert book["2022Q3"]["sold_usd"] is None


async def test_crowding_flows_and_history_agree_with_rotation(query):
    rotation = await query("rotation", node="Apple", period="2024Q1")
    net = rotation["bought"]["value_usd"] - rotation["sold"]["value_usd"]
    crowding = await query("crowding", period="2024Q1", side="selling")
    apple = crowding["by_net_sales"][0]
    assert (apple["cusip"], apple["buyers"], apple["sellers"], apple["net_usd"]) == (APPLE, 13, 7, pytest.approx(net))
    assert descending(row["sellers"] for row in crowding["rows"])
    flows = await query("flows", nodes=["AAPL"], period="2024Q1")
    assert (flows["net_buyers"], flows["holders"][-1]["cik"], flows["net_usd"]) == (13, BERKSHIRE, pytest.approx(net))
    (quarter,) = (await query("history", node="Apple", period="2024Q1"))["quarters"]
    assert (quarter["buyers"], quarter["sellers"]) == (13, 7)


async def test_a_sector_names_its_scheme_and_what_is_unclassified(query):
    flows = await query("flows", sector="tech", period="2024Q1")
    assert flows["sector"] == "Information Technology" and "SIC" in flows["sector_scheme"]
    assert flows["coverage"]["dollars_unclassified"] > 0
    assert descending(row["net_usd"] for row in flows["holders"])
    sectors = by((await query("crowding", by="sector", period="2024Q1"))["rows"], "name")
    assert sectors["Information Technology"]["net_usd"] == pytest.approx(flows["net_usd"])
    with pytest.raises(NotFound, match=r"The sectors are .*Energy"):
        await query("flows", sector="astrology")


async def test_overlap_is_the_shared_weight_of_two_books(query):
    matches = (await query("similar", node="Berkshire", period="2024Q1"))["matches"]
    assert descending(match["overlap"] for match in matches) and BERKSHIRE not in by(matches, "cik")
    ours, theirs = [
        by((await query("holdings", node=cik, period="2024Q1"))["positions"], "cusip")
        for cik in (BERKSHIRE, matches[0]["cik"])
    ]
    shared = sum(min(ours[key]["weight"], theirs[key]["weight"]) for key in ours.keys() & theirs.keys())
    assert matches[0]["overlap"] == pytest.approx(shared, rel=1e-3)
    assert matches[0]["shared"][0]["cusip"] == APPLE


async def test_coordination_finds_two_filers_of_one_firm(query):
    data = await query("coordination", period="2026Q2", node="Fundsmith LLP")
    (pair,) = data["pairs"]
    assert all("fundsmith" in name.lower() for name in pair["names"]) and pair["p_value"] < 1e-6
    assert all(len(trade["edge_ids"]) == 2 for trade in pair["shared_trades"])
    assert "no proof of collusion" in " ".join(data["notes"])
    assert (await query("coordination", period="2026Q2", node="Berkshire"))["pairs"] == []


async def test_a_fund_is_listed_apart_and_never_counted_with_its_manager(query, wider):
    with_funds = await query("holders", collection=wider, node="TSLA", period="2024Q2")
    assert "ARKK" in by(with_funds["funds"], "name")
    assert {row["kind"] for row in with_funds["holders"]} == {"manager"}
    assert with_funds["total"]["shares"] == sum(row["shares"] for row in with_funds["holders"])
    flows = await query("flows", collection=wider, nodes=["TSLA"], period="2024Q2")
    assert {row["kind"] for row in flows["holders"]} == {"manager"}


async def test_a_filing_shows_only_its_own_rows(pool, market):
    amendment = await browsing.filing_rows(pool, market, CHUBB_AMENDMENT)
    assert [(row.cusip, row.shares) for row in amendment.rows] == [(CHUBB, 20_100_000)]
    original = await browsing.filing_rows(pool, market, "0000950123-24-002518")
    assert (len(original.rows), original.rows[0].shares) == (41, 905_560_000)
    assert sum(row.value_usd for row in [*original.rows, *amendment.rows]) == 351_900_674_461


@pytest.mark.parametrize(
    ("fields", "error", "says"),
    [
        ({"kind": "rotation"}, InvalidInput, "needs `node`"),
        ({"kind": "rotation", "node": "Apple", "hops": 2}, InvalidInput, "`hops` is no field of rotation"),
        ({"kind": "rotation", "node": "Apple", "period": "2019Q1"}, NotFound, "covers 2022Q3 to 2026Q2"),
        ({"kind": "rotation", "node": "Apple", "collection": "nothing"}, NotFound, "tidegraph build"),
        ({"kind": "paths", "node": "Apple", "target": "AAPL"}, InvalidInput, "two different ends"),
        ({"kind": "central", "community": "1", "known_on": "2024-03-01"}, InvalidInput, "on a past date"),
    ],
)
async def test_a_wrong_request_says_what_to_do(query, fields, error, says):
    with pytest.raises(error, match=says):
        await query(**fields)
