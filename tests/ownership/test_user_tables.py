"""What users bring themselves: rotations, edge lists, reference tables and index changes."""

from datetime import date

from tests.ownership.graphs import ALDER, BIRCH, CEDAR, ELM, Q1, Q2, Q4, Report, warned, write_lines

ROTATION = "seller_id,buyer_id,cusip,equity_shares,options_shares,period_start,period_end,confidence"
ROTATIONS = [
    ("1", "2", ALDER, 100, 10, date(2024, 1, 1), Q1, 0.8),
    ("0000000001", "3", ALDER, 50, None, date(2024, 1, 1), Q1, 0.6),
    ("1", "2", BIRCH, 7, None, date(2024, 4, 1), Q2, 1.0),
]
FIRST_QUARTER = {("1", ALDER): -150, ("2", ALDER): 100, ("3", ALDER): 50}


async def insert(pool, collection, rows):
    await pool.executemany(
        f"INSERT INTO rotation_edges (collection, {ROTATION}) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)",
        [(collection, *row) for row in rows],
    )


async def test_rotations_of_the_table_add_up_within_the_period_and_follow_its_edits(build, graph, pool, collection):
    await insert(pool, collection, ROTATIONS)
    await build(period_start="2024-01-01", period_end="2024-03-31")
    sale = await graph.edge("sold")
    assert await graph.trades() == FIRST_QUARTER
    assert (sale["optionsShares"], sale["confidence"], sale["asof"]) == (10, 0.6, Q1)

    await build(period="2024Q2")
    await pool.execute("DELETE FROM rotation_edges WHERE collection = $1 AND buyer_id = '3'", collection)
    await build(period="2024Q1")
    assert await graph.trades() == {("1", ALDER): -100, ("2", ALDER): 100, ("1", BIRCH): -7, ("2", BIRCH): 7}
    assert warned(await build(period="2020Q1"), "no_rotation_edges")


async def test_rotations_of_a_csv_give_the_same_and_do_not_add_to_the_tables(build, graph, pool, collection, tmp_path):
    lines = [",".join("" if cell is None else str(cell) for cell in row) for row in ROTATIONS]
    result = await build(write_lines(tmp_path / "rotations.csv", ROTATION, *lines), period="2024Q1")
    assert await graph.trades() == FIRST_QUARTER and warned(result, "outside_period")
    await insert(pool, collection, ROTATIONS)
    await build(period="2024Q1")
    assert await graph.trades() == FIRST_QUARTER


async def test_a_rotation_may_name_a_node_id_and_yields_to_a_filing(build, graph, pool, collection):
    await build(Report(1, Q4, {ALDER: (1000, 50)}), Report(1, Q1, {ALDER: (700, 50)}), Report(2, Q1, {BIRCH: (1, 9)}))
    buyer = str((await graph.nodes("manager"))["0000000002"]["node_id"])
    await insert(pool, collection, [(seller, buyer, ALDER, 40, None, Q4, Q1, 1.0) for seller in ("1", "nobody")])
    result = await build(period="2024Q1")
    assert await graph.trades() == {("1", ALDER): -300, ("2", ALDER): 80}
    assert (await graph.edge("bought"))["valueUsd"] == 4000
    assert warned(result, "rotation_overlap") and "nobody" in warned(result, "rotation_party_unknown")[0]


async def test_an_edge_list_gives_entities_whose_text_stays_text(build, graph, tmp_path):
    lines = ["source,target,weight,relation,asof", '"A ""x"", \\N",B,2,,', '"A ""x"", \\N",B,1.5,,']
    result = await build(write_lines(tmp_path / "edges.csv", *lines, "B,C,,owes,2024-01-05"))
    related, owes = await graph.edge("related_to"), await graph.edge("owes")
    assert (related["src"], related["weight"], related["asof"]) == ('A "x", \\N', 3.5, None)
    assert (owes["weight"], owes["asof"]) == (1, date(2024, 1, 5))
    assert (result["nodes"], result["edges"], result["stale"][0]["basis"]) == (3, 2, "entities")


async def test_an_edited_edge_list_replaces_the_earlier_one(build, graph, tmp_path):
    path = write_lines(tmp_path / "edges.csv", "source,target,weight", "A,B,1", "B,C,1")
    await build(path)
    write_lines(path, "source,target,weight", "A,B,5")
    assert warned(await build(path), "earlier_version_replaced")
    assert not (await build(path))["warnings"]
    assert (await graph.edge("related_to"))["weight"] == 5
    assert (await graph.nodes("entity")).keys() == {"A", "B"}


async def test_a_table_saved_again_corrects_its_own_dates_and_keeps_the_others(build, graph, tmp_path):
    async def save(day, shares, **request):
        row = f"7,{ALDER},{day},{shares},{shares * 50}"
        return await build(write_lines(tmp_path / "book.csv", "holder,security,date,shares,value", row), **request)

    await save(Q4, 1000)
    assert warned(await save(Q1, 7), "earlier_version_kept")
    for corrected in (700, 900, 800):
        await save(Q1, corrected)
        assert await graph.trades() == {("7", ALDER): corrected - 1000}
    await save(Q1, 800, remove=[str(tmp_path / "book.csv")])
    assert await graph.trades() == {}


async def test_an_edge_that_a_user_inserted_does_not_stop_an_edge_list(build, graph, pool, collection, tmp_path):
    await build(write_lines(tmp_path / "one.csv", "source,target,weight", "A,B,1"))
    await pool.execute("UPDATE graph_edges SET origin = 'user', weight = 9 WHERE collection = $1", collection)
    await build(write_lines(tmp_path / "two.csv", "source,target,weight", "A,B,2"))
    assert (await graph.edge("related_to"))["weight"] == 9


async def test_a_users_sector_outranks_gics_then_sic_and_a_blank_overwrites_nothing(build, graph, tmp_path):
    async def described(name, *lines):
        result = await build(write_lines(tmp_path / name, *lines))
        issuer = (await graph.nodes("issuer"))["0000000077"]
        return issuer["sector"], issuer["sectorScheme"], bool(warned(result, "reference_conflict"))

    await build(Report(1, Q1, {ALDER: (1000, 50)}))
    sic = await described("sic.csv", "cusip,ticker,cik,sic", f"{ALDER},ALD,77,3571")
    assert sic[1:] == ("SIC", False)
    assert await described("gics.csv", "Symbol,GICS Sector", "ALD,Energy") == ("Energy", "GICS", False)
    assert await described("own.csv", "ticker,sector", "ALD,Timber") == ("Timber", "user", False)
    assert await described("blank.csv", "ticker,sector,market cap", "ALD,,5000000") == ("Timber", "user", False)
    assert await described("rival.csv", "ticker,sector", "ALD,Woods") == ("Timber", "user", True)
    assert (await graph.nodes("issuer"))["0000000077"]["marketCap"] == 5_000_000
    assert not (await build(Report(2, Q1, {ALDER: (5, 50)})))["warnings"], "the conflict is no news"


async def test_a_renaming_stops_being_a_rebalance_once_reference_data_shows_it(build, graph, tmp_path):
    changes = write_lines(tmp_path / "changes.csv", "date,add,remove", "2024-02-01,ALDR,ALD", "2024-03-01,BRCH,")
    await build(Report(1, Q1, {ALDER: (1000, 50), BIRCH: (1, 9)}), changes, index="Made-Up 50")
    assert len(await graph.edges("rebalanced")) == 3
    await build(write_lines(tmp_path / "map.csv", "cusip,ticker", f"{ALDER},ALD", f"{ALDER},ALDR", f"{BIRCH},BRCH"))
    edge = await graph.edge("rebalanced")
    assert (edge["src"], edge["dst"], edge["action"]) == ("Made-Up 50:2024-03-01", BIRCH, "added")
    assert (await graph.nodes("security")).keys() == {ALDER, BIRCH}


async def test_a_trusts_cik_in_a_users_table_joins_no_funds_but_a_companys_joins_its_classes(build, graph, tmp_path):
    names = {ALDER: "MADE UP INDEX TR", BIRCH: "MADE UP INDEX TR", CEDAR: "CEDAR RLTY TR", ELM: "CEDAR RLTY TR"}
    rows = [f"{ALDER},MUA,77,Stocks", f"{BIRCH},MUB,77,Bonds", f"{CEDAR},CDR,78,Land", f"{ELM},CDR-PB,78,Land"]
    table = write_lines(tmp_path / "map.csv", "cusip,ticker,cik,sector", *rows)
    await build(Report(1, Q1, dict.fromkeys(names, (10, 50)), names=names), table)
    securities = await graph.nodes("security")
    assert [(securities[key]["issuerKey"], securities[key]["sector"]) for key in names] == [
        (ALDER, "Stocks"),
        (BIRCH, "Bonds"),
        *[("0000000078", "Land")] * 2,
    ]
