"""On the real filings, a screen gives the figures and the edges of the kind that asks the same."""

import pytest

Q1 = {"period": "2024Q1"}
RANGE = {"period_start": "2024Q1", "period_end": "2024Q3"}


@pytest.fixture
def screen(query):
    async def rows(request=None, **fields):
        return (await query("screen", screen=fields, limit=2000, **request or {}))["rows"]

    return rows


def by(key, rows, *names):
    assert rows
    return {row[key]: [row[name] and pytest.approx(row[name], rel=1e-6) for name in names] for row in rows}


def figures(key, rows, *names):
    return {row[key]: [row[name] for name in names] for row in rows}


@pytest.mark.parametrize(
    ("node", "dates"), [("Apple", Q1), ("NVDA", {"period": "2024Q2"}), ("Alphabet", Q1), ("NVDA", RANGE)]
)
async def test_rotation(query, screen, node, dates):
    rotation = await query("rotation", node=node, **dates)
    for side, verb in (("sellers", "sold"), ("buyers", "bought")):
        names = [f"shares_{verb}", f"{verb}_usd"]
        rows = await screen(dates, securities=[node], where=[verb], group_by=["holder"], measures=names)
        assert figures("cik", rows, *names) == by("cik", rotation[side], "shares", "value_usd")
        cited = {row["cik"]: set(row["edge_ids"]) for row in rows}
        assert all(one["edge_id"] in cited[one["cik"]] for one in rotation[side])


@pytest.mark.parametrize(("node", "period"), [("Berkshire", "2024Q3"), ("Scion", "2025Q3")])
async def test_holdings(query, screen, node, period):
    book = await query("holdings", node=node, period=period)
    names = ["shares", "value_usd", "puts", "calls", "principal", "weight", "change"]
    rows = await screen(holders=[node], period=period, where=["reported"], measures=[*names, "book_value_usd"])
    theirs = ["shares", "value_usd", "put_shares", "call_shares", "principal", "weight", "change"]
    assert figures("cusip", rows, *names) == by("cusip", book["positions"], *theirs)
    assert {row["book_value_usd"] for row in rows} == {book["total_value_usd"]}


@pytest.mark.parametrize("which", ["new", "added", "trimmed", "exited"])
async def test_changes(query, screen, which):
    changes = await query("changes", node="Berkshire", period="2024Q3")
    name = "shares_bought" if which in ("new", "added") else "shares_sold"
    rows = await screen(holders=["Berkshire"], period="2024Q3", where=[which], measures=[name, "traded_usd"])
    assert figures("cusip", rows, name, "traded_usd") == by("cusip", changes[which], "shares", "value_usd")
    assert {row["edge_id"] for row in rows} == {one["edge_id"] for one in changes[which]}


@pytest.mark.parametrize(("node", "target"), [("Berkshire", "Apple"), ("Tiger Global", "NVDA")])
async def test_history(query, screen, node, target):
    quarters = (await query("history", node=node, target=target))["quarters"]
    names = ["shares", "value_usd", "change"]
    fields = {"group_by": ["quarter"], "measures": names, "order_by": "quarter", "ascending": True}
    rows = await screen(holders=[node], securities=[target], **fields)
    assert [[row[name] for name in names] for row in rows] == [[one[name] for name in names] for one in quarters]


async def test_holders(query, screen):
    holders = (await query("holders", node="Alphabet", **Q1))["holders"]
    names = ["shares", "value_usd", "weight"]
    rows = await screen(Q1, securities=["Alphabet"], group_by=["holder"], measures=names)
    assert figures("cik", rows, *names) == by("cik", holders, *names)


async def test_crowding(query, screen, pool, market):
    names = ["holders", "buyers", "sellers", "value_usd", "net_usd"]
    rows = {row["ticker"]: row for row in await screen(Q1, group_by=["stock"], measures=names)}
    # Crowding adds all of an issuer's securities up in dollars, where a stock has only the classes that are alike.
    several = """SELECT array_agg(meta ->> 'ticker') FROM graph_nodes WHERE collection = $1 AND kind = 'security'
                 GROUP BY meta ->> 'issuerCik' HAVING count(*) > 1"""
    apart = {ticker for (tickers,) in await pool.fetch(several, market) for ticker in tickers} - {"GOOG", "GOOGL"}
    crowded = [one for one in (await query("crowding", limit=25, **Q1))["rows"] if one["ticker"] not in apart]
    assert len(crowded) > 15
    for one in crowded:
        row, theirs = rows.get(one["ticker"]) or rows["GOOG"], one | {"value_usd": one["held_usd"]}
        assert [row[name] for name in names] == pytest.approx([theirs[name] for name in names], rel=1e-3), one["name"]


async def test_flows(query, screen):
    flows = (await query("flows", sector="energy", **Q1))["holders"]
    names = ["bought_usd", "sold_usd", "net_usd"]
    rows = await screen(Q1, sectors=["energy"], where=["traded"], group_by=["holder"], measures=names)
    assert figures("cik", rows, *names) == by("cik", flows, *names)


async def test_a_watchlist_holds_for_inner_screens_too(query, screen):
    watched = {"holders": ["Berkshire", "Tiger Global"], **Q1}
    sold = {"where": ["sold"], "group_by": ["security"], "measures": ["sold_usd"], "limit": 1}
    rows = await screen(watched, securities=[sold], measures=["change"])
    assert [(row["ticker"], row["change"]) for row in rows] == [("AAPL", -116_191_550)]


@pytest.mark.slow
async def test_known_on_leaves_out_what_was_filed_later(service, collection, shared):
    """Berkshire kept Chubb out of its book for 2023Q4 until 15 May 2024."""
    zips = [shared / f"data/sec/13f-main/01{span}2024_form13f.zip" for span in ("jan2024-29feb", "mar2024-31may")]
    await service.run("graphBuild", collection=collection, sources=zips)

    async def shares(**known_on):
        screen = {"holders": ["Berkshire"], "securities": ["Chubb"], "group_by": [], "measures": ["shares"]}
        request = {"kind": "screen", "period": "2023Q4", "screen": screen, **known_on}
        return (await service.run("graphQuery", collection=collection, **request))["data"]["rows"][0]["shares"]

    assert (await shares(known_on="2024-05-14"), await shares()) == (0, 20_100_000)
