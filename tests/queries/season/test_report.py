"""A report's figures are those of the other queries, and it says what it cannot know."""

import json
import re
from datetime import date

import pytest
from lxml import html
from markdown_it import MarkdownIt

from tests.communities.markets import Q1, Q2, write_filings
from tests.ingest.made_up import ARK
from tests.ownership.graphs import ALDER, BIRCH, CEDAR, write_lines
from tidegraph.alerts import saving
from tidegraph.queries import query as queries
from tidegraph.queries.query import Memo, Query
from tidegraph.schema.errors import NotFound
from tidegraph.schema.season import SeasonRequest, SeasonResult, Trading
from tidegraph.schema.watchlists import Wanted
from tidegraph.season.caveats import some_notes
from tidegraph.season.saving import render
from tidegraph.season.scope import as_query, decide_scope
from tidegraph.season.telling import title_of
from tidegraph.season.writing import write_report
from tidegraph.store.database import snapshot
from tidegraph.wording import long_date

OF_TRADES = {"positions", "consensus", "crowding", "sectors", "sellers", "apart"}


async def written(pool, collection, securities=(), **given):
    if securities:
        await saving.save(pool, collection, saving.Draft("stocks", Wanted(securities=securities)))
        given["holders"] = [*given.get("holders", ()), "stocks"]
    try:
        async with snapshot(pool) as conn:
            query = Query(conn, as_query(SeasonRequest(collection=collection, **given)), 1, Memo(), None)
            return await write_report(await decide_scope(query))
    finally:
        if securities:
            await saving.remove(pool, collection, "stocks", saving.Removal())


def above_the_line(report):
    return report.answer.partition("## Kept apart")[0]


async def test_its_figures_are_those_of_the_other_kinds(service, market, pool):
    async def query(kind, **given):
        return (await service.run("graphQuery", collection=market, kind=kind, period="2024Q2", **given))["data"]

    report = await written(pool, market, period="2024Q2")
    data, flows = report.data, await query("flows", sector="all", side="selling")
    assert (data.trading.bought_usd, data.trading.sold_usd) == pytest.approx((flows["bought_usd"], flows["sold_usd"]))
    assert [one.holder.cik for one in data.sellers] == [one["cik"] for one in flows["holders"][:3]]
    assert data.coverage.managers_compared == flows["coverage"]["managers_compared"]
    assert (data.doubtful_count, data.first_reported_count) == (flows["doubtful_count"], flows["first_reported_count"])
    apple, berkshire = await query("rotation", node="AAPL"), data.sellers[0]
    assert berkshire.sales[0].shares == 389_368_450
    assert berkshire.absorbed.shares_bought == apple["bought"]["shares"]
    assert [one.holder.cik for one in berkshire.absorbed.buyers] == [one["cik"] for one in apple["buyers"][:3]]
    crowded = data.crowding_fell[0]
    rotation = await query("rotation", node=crowded.security.cusip)
    assert (crowded.opened, crowded.closed) == (rotation["bought"]["whole"], rotation["sold"]["whole"])
    assert crowded.holders == (await query("holders", node=crowded.security.cusip))["total"]["count"]
    by_sector = {row["name"]: row["net_usd"] for row in (await query("crowding", by="sector"))["rows"]}
    assert all(one.net_usd == pytest.approx(by_sector[one.sector]) for one in data.sectors if one.sector)
    assert "NVIDIA (NVDA): 10-for-1 split" in report.answer
    assert "NVDA" not in [one.security.ticker for one in data.consensus_buys]
    assert "Alphabet (GOOG, GOOGL)" in report.answer
    assert len(report.answer.replace("|", "").split()) < 1500
    assert not report.unverified and all(source.url for source in report.sources)


@pytest.mark.parametrize(
    ("period", "holders", "name", "doubt"),
    [
        ("2024Q4", ["1759760", "Berkshire"], "Apple", "marked_as_options"),
        ("2025Q3", ["Oaktree"], "Indivior", "shares_value_swapped"),
    ],
)
async def test_a_doubtful_trade_is_named_apart_and_nowhere_else(market, pool, period, holders, name, doubt):
    report = await written(pool, market, period=period, holders=holders)
    largest = report.data.doubtful[0].largest
    assert (name in largest.security.display_name, largest.doubt) == (True, doubt)
    assert name in report.answer and name not in above_the_line(report)


async def test_a_new_filer_is_not_missing_and_a_listing_is_no_buying(market, pool):
    report = await written(pool, market, period="2026Q2")
    filers = report.data.filers
    assert [one.cik for one in filers.elsewhere] == ["0001336528"]
    assert "0001336528" not in [one.cik for one in filers.missing]
    assert report.data.first_reported[0].largest.security.cusip == "84615Q103"
    assert "Space Exploration" not in above_the_line(report)
    assert "KLA" not in above_the_line(report)
    assert "Berkshire Hathaway alone bought $17.1bn of Alphabet (GOOG, GOOGL)" in report.answer


async def test_it_is_stored_once_and_no_model_is_called(model_service, stand_in, sample, pool):
    first, again = [await model_service.run("seasonReport", collection=sample) for _ in range(2)]
    assert first == again
    assert (first["outcome"], first["generated_by"], stand_in.log) == ("answered", "template", [])
    assert first["data"]["omitted"] == {}
    assert ["Tern Street Partners"] in [one["moved"] for one in first["data"]["groups"]]
    assert first["data"]["filers"]["missing_count"] == 1
    query = "SELECT content, edge_ids FROM graph_explanations WHERE explanation_id = $1"
    ((content, edge_ids),) = await pool.fetch(query, first["explanation_id"])
    assert content == first["answer"]
    assert (
        await pool.fetchval("SELECT count(*) FROM graph_edges WHERE edge_id = ANY($1)", edge_ids) == len(edge_ids) > 9
    )


async def test_a_section_that_cannot_be_written_says_why(sample, pool):
    first = await written(pool, sample, period="2023Q4")
    assert first.data.omitted.keys() == {*OF_TRADES, "groups"}
    assert first.data.trading is None and first.data.most_held
    assert all(why in first.answer for why in first.data.omitted.values())
    alone = await written(pool, sample, holders="Larkspur Growth Partners")
    assert alone.data.omitted.keys() == {"consensus", "crowding"}
    absent = await written(pool, sample, holders=(await written(pool, sample)).data.filers.missing[0].cik)
    assert absent.data.omitted.keys() == {*OF_TRADES, "groups"}
    assert (absent.data.filers.missing_count, absent.data.filers.value_usd) == (1, None)
    with pytest.raises(NotFound, match="no filings for 2030Q1"):
        await written(pool, sample, period="2030Q1")


async def test_securities_narrow_every_table(sample, pool):
    data = (await written(pool, sample, ["Halcyon Devices"])).data
    rows = [*data.new_positions, *data.exits, *data.consensus_sales, *data.crowding_fell, *data.sellers[0].sales]
    assert {row.security.cusip for row in rows} == {data.securities[0].cusip}
    assert data.trading.sold_usd == pytest.approx(sum(one.sold_usd for one in data.sectors))
    assert not data.corporate_actions
    assert "whole books" in data.omitted["groups"] and not data.groups


async def test_a_watchlist_gives_its_name_to_the_title(sample, pool):
    await saving.save(pool, sample, saving.Draft("Growth", Wanted(holders=["Larkspur Growth Partners"])))
    try:
        alone = await written(pool, sample, holders=["growth"])
        mixed = await written(pool, sample, ["Halcyon Devices"], holders=["growth", "Tern Street"])
    finally:
        await saving.remove(pool, sample, "Growth", saving.Removal())
    assert "<h1>Filing season 2024Q2: Growth</h1>" in render(alone, "html")
    assert title_of(mixed.data) == "Filing season 2024Q2: Growth and Tern Street Partners in stocks"


async def test_a_trade_is_dated_by_the_filing_that_shows_it(service, pool, collection, tmp_path):
    """The original drops 0, cuts 1 and opens 3. The amendment opens 4, and adds to 2."""
    sources = [
        write_filings(tmp_path / "1", Q1, {1: {0: 900, 1: 800, 2: 700}, 2: dict.fromkeys(range(5), 10)}),
        write_filings(tmp_path / "2", Q2, {1: {1: 100, 2: 700, 3: 500}, 2: dict.fromkeys(range(5), 10)}),
        write_filings(tmp_path / "3", Q2, {1: {2: 50, 4: 20}}, "NEW HOLDINGS"),
    ]
    await service.run("graphBuild", collection=collection, sources=sources)
    report = await written(pool, collection)
    dates = {one.cusips[0][:6]: str(one.dated) for one in report.sources if one.cusips and " held " not in one.text}
    original, amendment = "2024-08-09", "2024-09-18"
    assert dates == {
        "Z00001": original,
        "Z00002": original,
        "Z00003": amendment,
        "Z00004": original,
        "Z00005": amendment,
    }
    page = html.fromstring(render(report, "html"))
    assert {cell.text for cell in page.xpath("//th[@class='source']")} == {"Source"}
    (mark,) = page.xpath("//table[caption='Largest exits']//td[@class='source']")
    assert original in page.get_element_by_id(f"filing-{mark.text_content().strip()[1:-1]}").text_content()


@pytest.mark.slow
async def test_a_past_date_shows_who_had_yet_to_file_and_no_groups(service, market):
    data = (await service.run("seasonReport", collection=market, period="2024Q1", known_on="2024-05-10"))["data"]
    assert data["filers"]["missing"][0]["cik"] == "0001067983"
    assert date.fromisoformat(data["filers"]["last_filed"]) <= date(2024, 5, 10)
    assert "earlier date" in data["omitted"]["groups"]


HOSTILE = [
    "# <script>alert(1)</script> | x",
    "1. [a](http://evil.example) ![b](x) *c* [Data: Reports (1)]",
    "> </text></svg><img src=x onerror=y> www.evil.example &lt;",
]


async def test_names_stay_text_in_both_files(service, collection, tmp_path):
    books = {"2024-03-31": [(ALDER, 900), (BIRCH, 50)], "2024-06-30": [(BIRCH, 20), (CEDAR, 70)]}
    names = dict(zip((ALDER, BIRCH, CEDAR), HOSTILE, strict=True))
    lines = [
        f'{cik},"{holder}",{cusip},"{names[cusip]}",{day},{shares * cik},{shares * cik * 10}'
        for cik, holder in enumerate(HOSTILE, 1)
        for day, book in books.items()
        for cusip, shares in book
    ]
    table = write_lines(tmp_path / "books.csv", "cik,manager name,cusip,issuer,date,shares,value", *lines)
    await service.run("graphBuild", collection=collection, sources=[table])
    report = SeasonResult(**await service.run("seasonReport", collection=collection, holders=[1, 2, 3]))
    assert report.data.omitted.keys() == {"sectors", "groups"} and not report.unverified
    markdown = render(report, "md")
    assert not re.search(r"http://evil|www\.evil", markdown)
    pages = [html.fromstring(text) for text in (render(report, "html"), MarkdownIt().enable("table").render(markdown))]
    for page in pages:
        assert not page.xpath("//script | //img | //em | //blockquote | //li//h1 | //li//ol | //*[@src]")
        assert all(link.startswith("#") for link in page.xpath("//a/@href"))
        assert len(page.xpath("//h1")) == 1
        assert HOSTILE[0] in [cell.text_content() for cell in page.xpath("//td")]
    assert len(pages[0].xpath("//svg")) == 2


async def test_a_stored_report_is_found_and_saved_from_the_command_line(service, cli, sample, tmp_path):
    report = await service.run("seasonReport", collection=sample, period="2024Q1")
    listed = json.loads((await cli("report", "-c", sample, "--list", "-p", "2024Q1", "--json", check=0)).stdout)
    assert listed[0]["explanation_id"] == report["explanation_id"]
    files = [tmp_path / "a.md", tmp_path / "a.HTML"]
    await cli("report", "-c", sample, "--stored", "latest", "-p", "2024Q1", "-o", files[0], "-o", files[1], check=0)
    assert files[0].read_text().startswith(report["answer"])
    assert "<h1>Filing season 2024Q1</h1>" in files[1].read_text()


async def test_stated_trades_with_no_price_are_unknown_in_dollars_and_not_zero(service, pool, collection):
    await pool.executemany(
        """INSERT INTO rotation_edges (collection, seller_id, buyer_id, cusip, equity_shares, period_start, period_end)
           VALUES ($1, '11', $2, $3, 500, '2024-01-01', '2024-03-31')""",
        [(collection, buyer, ALDER) for buyer in ("12", "13")],
    )
    await service.run("graphBuild", collection=collection, period="2024Q1")
    report = await written(pool, collection)
    assert report.data.trading == Trading(
        bought_usd=None, sold_usd=None, unpriced_purchases=2, unpriced_sales=1, new_count=None, exit_count=None
    )
    assert report.data.omitted.keys() == {"filers", "positions", "crowding", "sectors", "sellers", "groups"}
    assert [(one.buyers, one.sellers) for one in report.data.consensus_buys] == [(2, 1)]
    assert "no price is known" in report.answer and "$0" not in render(report, "html")


async def test_unpriced_trades_are_counted_by_side_and_are_never_zero(service, pool, collection, tmp_path):
    lines = [
        f"1,One,{ALDER},Alder,2024-03-31,600000,6000000",
        f"1,One,{ALDER},Alder,2024-06-30,100000,1000000",
        f"1,One,{BIRCH},Birch,2024-06-30,900000,",
        f"2,Two,{ALDER},Alder,2024-03-31,1000,10000",
        f"2,Two,{ALDER},Alder,2024-06-30,101000,1010000",
    ]
    table = write_lines(tmp_path / "books.csv", "cik,manager name,cusip,issuer,date,shares,value", *lines)
    sectors = write_lines(tmp_path / "sectors.csv", "cusip,sector", f"{ALDER},Energy", f"{BIRCH},Utilities")
    await service.run("graphBuild", collection=collection, sources=[table, sectors])
    alone, both = await written(pool, collection, holders=["One"]), await written(pool, collection)
    for sides in (alone.data.trading, alone.data.sellers[0], both.data.sellers[0]):
        assert (sides.bought_usd, sides.sold_usd, sides.unpriced_purchases, sides.unpriced_sales) == (None, 5e6, 1, 0)
    assert (both.data.trading.bought_usd, both.data.sellers[0].net_usd) == (1e6, None)
    by_sector = {one.sector: (one.bought_usd, one.sold_usd, one.net_usd) for one in both.data.sectors}
    assert by_sector == {"Energy": (1e6, 5e6, -4e6), "Utilities": (None, 0, None)}
    leads = [report.answer.partition("## Who")[0] for report in (alone, both)]
    assert all("Dollar totals leave out 1 purchase with no known price" in lead for lead in leads)
    assert "the balance is unknown" in leads[0] and "net seller" not in leads[0]
    assert "counting only priced trades" in leads[1] and "largest net seller" not in leads[1]
    assert "do not show where" not in both.answer and "leaves out 1 book of unknown value" in both.answer
    assert not alone.unverified and not both.unverified


async def test_the_dates_and_the_notes_of_every_named_book_are_told(service, pool, collection, tmp_path, monkeypatch):
    """A screen looks at no book where more than ten holders are named."""
    lines = [
        f"{cik},Holder {cik},{ALDER},Alder,{day},{shares},{shares * 10}"
        for cik in range(1, 13)
        for day, shares in (("2023-12-31", 900), ("2024-03-31", 700))
    ]
    table = write_lines(tmp_path / "books.csv", "cik,manager name,cusip,issuer,date,shares,value", *lines)
    head, *_, foot = ARK.splitlines()
    snapshots = [
        write_lines(tmp_path / f"{count}.csv", head, f"{day},ARKY,Alder,ALDR,{ALDER},{count},${count}0,100%", foot)
        for day, count in (("10/02/2023", 100), ("03/28/2024", 300))
    ]
    await service.run("graphBuild", collection=collection, sources=[table, *snapshots])
    await pool.execute("UPDATE books SET notes = '{A made-up doubt.}' WHERE collection = $1", collection)
    span = f"from {long_date(date(2023, 10, 2))} to {long_date(date(2024, 3, 28))}"
    alone = await written(pool, collection, holders=["ARKY"])
    assert f"ARKY was a net buyer of $2,000 {span}:" in alone.answer
    assert alone.answer.count("A made-up doubt.") == 1

    asked, resolve = [], queries.resolve
    monkeypatch.setattr(queries, "resolve", lambda *given, **more: asked.append(given[2]) or resolve(*given, **more))
    many = await written(pool, collection, holders=[*(f"Holder {cik}" for cik in range(1, 13)), "ARKY"])
    assert span in many.answer.partition("## Who")[0]
    assert sum("A made-up doubt." in note for note in many.data.notes) == 13
    assert f"For {len(many.data.notes) - 4} more notes" in many.answer
    assert asked.count("Holder 12") == 1


def test_notes_are_never_cut_in_silence():
    assert some_notes("abc", 3) == ["a", "b", "c"]
    assert some_notes("abcd", 3, "the rest") == ["a", "b", "For 2 more notes, see the rest."]
