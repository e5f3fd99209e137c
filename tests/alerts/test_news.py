import pytest

from tests.alerts.conftest import Q1, Q4
from tests.ingest.made_up import ALDER, BIRCH, CEDAR
from tidegraph.alerts import saving
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.schema.watchlists import Wanted
from tidegraph.store import watchlists

ALDR = {"securities": ["ALDR"]}


def told(alert):
    return {(one.kind, one.cusip, (one.now or {}).get("change")) for one in alert.changes}


async def test_each_watchlist_hears_once_of_what_is_new_for_it_and_of_the_amendment_that_corrects_that(desk):
    await desk.build(desk.filing(101, Q4, alder=1000, birch=900), desk.filing(102, Q4, alder=70, cedar=500))
    await desk.watch("first", holders=["First Made-Up"])
    await desk.watch("second", holders=[102])
    await desk.watch("birch", securities=["Birch"])
    await desk.watch("cedar", securities=[CEDAR])
    await desk.watch("sales", screens=[{"holders": "first", "where": ["sold_usd > 30k"], "measures": ["sold_usd"]}])
    assert await desk.alerts() == []

    spring = desk.filing(101, Q1, alder=600, birch=900, cedar=40)
    raised = await desk.build(spring)
    assert raised.keys() == {"first", "cedar", "sales"}
    first = raised["first"]
    assert told(first) == {("filed", None, None), ("trimmed", ALDER, -400), ("new", CEDAR, 40)}
    assert "First Made-Up LP sold 400 shares of Alder Corp ($40,000), leaving 600." in first.text
    assert all(spring.stem in one.accessions for one in first.changes)
    assert [(one.cusip, one.now) for one in raised["sales"].changes] == [(ALDER, {"sold_usd": 40_000})]
    assert await desk.build(spring) == {}

    raised = await desk.build(desk.filing(101, Q1, 20, "RESTATEMENT", alder=950, birch=800))
    assert raised.keys() == {"first", "birch", "cedar", "sales"}
    amended = {("amended", None, None), ("trimmed", ALDER, -50), ("trimmed", BIRCH, -100), ("withdrawn", CEDAR, None)}
    assert told(raised["first"]) == amended
    assert {one.corrects for one in raised["first"].changes} == {first.id}
    assert "sold 50 shares of Alder Corp ($5,000), leaving 950. Before: sold 400 shares" in raised["first"].text
    assert "no longer meets the screen" in raised["sales"].text

    # What a watchlist gains, the screens that name it have known all along.
    await desk.watch("held", screens=[{"holders": "second", "period": "2023Q4"}])
    await desk.watch("second", holders=[101])
    assert await desk.build(spring) == {}
    for name in ("held", "second"):
        await saving.remove(desk.pool, desk.collection, name, saving.Removal())

    # The quarter before decides this one's trades too.
    raised = await desk.build(desk.filing(101, Q4, 21, "RESTATEMENT", alder=950, birch=900))
    assert raised.keys() == {"first"}
    assert {(one.period, one.kind) for one in raised["first"].changes} == {
        (Q4, "amended"),
        (Q4, "held"),
        (Q1, "unchanged"),
    }


async def test_names_may_wait_for_their_filings_and_a_table_of_tickers_replays_nothing(desk):
    saved = await desk.watch("early", holders=["Second"], securities=["ALDR"])
    assert "has no filings yet" in saved.warnings[0]
    books = [desk.filing(cik, period, alder=cik * period.month) for cik in (101, 102) for period in (Q4, Q1)]
    alert = (await desk.build(*books))["early"]
    assert {one.cik for one in alert.changes} == {"0000000102"}
    assert "Second &lt;!channel&gt; & Co filed" in alert.text
    assert "“ALDR”" in desk.built["warnings"][-1]["message"]

    (tickers := desk.folder / "tickers.csv").write_text(f"cusip,ticker\n{ALDER},ALDR\n")
    await saving.save(desk.pool, desk.collection, saving.Draft("rows", Wanted(screens=[ALDR]), allow_unknown=True))
    assert await desk.build(tickers) == {}
    await saving.remove(desk.pool, desk.collection, "rows", saving.Removal())
    assert (await watchlists.states(desk.pool, desk.collection))[0].problems == []
    assert told((await desk.build(remove=[str(books[1])]))["early"]) == {("withdrawn", ALDER, None)}

    with pytest.raises(NotFound, match="Nothing was saved"):
        await desk.watch("early", holders=["Frist Made-Up"])
    with pytest.raises(InvalidInput, match="Screen 1 cannot be run"):
        await desk.watch("early", screens=[{"holders": ["Nobody At All"]}])
    await desk.watch("EARLY", holders=[101, "First Made-Up"])
    left = await saving.remove(desk.pool, desk.collection, "early", saving.Removal(holders=["102"]))
    assert ([one.keys for one in left.holders], left.screens) == ([("manager:0000000101",)], [])
    await saving.remove(desk.pool, desk.collection, "early", saving.Removal())
    assert (await watchlists.keys(desk.pool, desk.collection), len(await desk.alerts())) == ([], 2)


@pytest.mark.slow
async def test_real_filings_give_the_amendments_of_a_confidential_stake_and_a_13g(desk, shared):
    sec = shared / "data/sec"
    await desk.watch("w", holders=[1067983, 1759760])
    await desk.build(sec / "13f-main/2023q4_form13f.zip", sec / "13f-main/01jan2024-29feb2024_form13f.zip")
    await desk.watch("avis", securities=["053774105"])
    await desk.watch("summed", screens=[{"securities": ["Alphabet"], "group_by": ["stock"], "where": ["held"]}])
    raised = await desk.build(
        sec / "13f-main/01mar2024-31may2024_form13f.zip", sec / "filing-text/13G-Avis-nested-cusip.xml"
    )
    chubb = {(str(one.period), one.now["change"]) for one in raised["w"].changes if one.cusip == "H1467J104"}
    assert chubb == {("2024-03-31", 5_823_840), ("2023-12-31", 11_956_470), ("2023-09-30", None)}
    assert "sold 116,191,550 shares of Apple" in raised["w"].text
    assert "declared a stake" in raised["avis"].text
    assert {one.security for one in raised["summed"].changes} == {"Alphabet Inc"}


@pytest.mark.slow
async def test_a_doubtful_trade_is_told_as_that_and_a_manager_is_followed_to_its_new_filer(desk, shared):
    zips = {path.name[:9]: path for path in (shared / "data/sec/13f-main").glob("*.zip")}
    await desk.build(zips["01sep2024"], zips["01mar2025"], zips["01mar2026"])
    await desk.watch("doubt", holders=[1759760])
    await desk.watch("ackman", holders=[1336528])
    alert = (await desk.build(zips["01dec2024"]))["doubt"]
    apple = [one for one in alert.changes if one.cusip == "037833100" and str(one.period) == "2024-12-31"]
    assert [(one.kind, one.now["net_usd"]) for one in apple] == [("doubtful", None)]
    assert "doubtful because" in apple[0].text
    changes = (await desk.build(zips["01jun2026"]))["ackman"].changes
    assert ("notice", "0001336528") in {(one.kind, one.cik) for one in changes}
    assert ("new", "92826C839") in {(one.kind, one.cusip) for one in changes}
