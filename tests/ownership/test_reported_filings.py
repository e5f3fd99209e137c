"""Schedules and funds' reports that name their security or their figures otherwise than a 13F does."""

import polars as pl
import pytest

from tests.ingest.made_up import NPORT
from tests.ownership.graphs import ALDER, BIRCH, Q1, Report, write_lines
from tidegraph.ownership.facts import STAKES, conform
from tidegraph.ownership.stakes import settle_stakes, with_filers

CASES = ["13g-group-stake", "13g-short-cusip", "schedule-13g-as-text", "nport-isin-only", "fund-on-old-cusip"]


@pytest.fixture(scope="module")
async def holders(service, shared):
    folders = [shared / "cases/reported" / name for name in CASES]
    sources = [
        path for folder in folders for path in folder.iterdir() if path.suffix != ".md" and path.name != "h2a.txt"
    ]
    await service.run("graphBuild", collection="reported", sources=sources)

    async def ask(node):
        return (await service.run("graphQuery", collection="reported", kind="holders", node=node))["data"]

    return ask


@pytest.mark.parametrize(
    ("cusip", "stake"),
    [
        ("99C30X100", ("Ravel Fund I LP", 500_000, 7.0, "2025-05-16", "Ravel GP LLC")),
        ("99B20X103", ("Pellin Advisers LLC", 333_000, 5.5, "2025-05-15", None)),
        ("99D40X107", ("TARNLEY INVESTORS LLC", 812_400, 6.4, "2023-12-31", None)),
    ],
)
async def test_a_schedules_stake_is_among_the_securitys_holders(holders, cusip, stake):
    [row] = (await holders(cusip))["beneficial_owners"]
    assert tuple(row[name] for name in ("name", "shares", "percent", "asof", "reported_by")) == stake


async def test_a_fund_that_gives_only_an_isin_holds_the_cusip(holders):
    found = await holders("99A10X106")
    assert [(row["name"], row["shares"]) for row in found["funds"]] == [("Zelden Value Fund", 700)]


async def test_a_fund_on_a_retired_cusip_is_among_the_holders_of_the_new_one(holders):
    for node in ("97R10X201", "Rudgate Mines"):
        found = await holders(node)
        funds = [(row["name"], row["shares"], row["cusips"]) for row in found["funds"]]
        assert funds == [("Laggard Fund", 1234, ["97R10X102"])]
        assert (found["total"]["count"], found["total"]["shares"]) == (4, 100_000)


async def test_weights_are_of_the_gross_book_in_every_view(build, service, collection, shared):
    await build(shared / "cases/reported/short-book-weights/fund.xml")

    async def ask(**request):
        return (await service.run("graphQuery", collection=collection, **request))["data"]

    weights = pytest.approx([75 / 185, -50 / 185, -60 / 185], abs=1e-4)
    book = await ask(kind="holdings", node="Zelden")
    assert ([row["weight"] for row in book["positions"]], book["total_value_usd"]) == (weights, -35_000)
    history = await ask(kind="history", node="Zelden", target="99A10X106")
    assert history["quarters"][-1]["weight"] == pytest.approx(75 / 185)
    screen = await ask(kind="screen", screen={"holders": ["Zelden"], "measures": ["weight", "top_weight"]})
    assert [screen["rows"][0][name] for name in ("weight", "top_weight")] == pytest.approx([75 / 185] * 2, abs=1e-4)


async def test_an_isin_joins_its_cusip_whenever_that_becomes_known(build, graph, tmp_path):
    def row(isin, shares, cusip="N/A"):
        figures = f"<balance>{shares}</balance><units>NS</units><valUSD>{shares * 100}</valUSD>"
        codes = f'<cusip>{cusip}</cusip><identifiers><isin value="{isin}"/></identifiers>'
        return f"<invstOrSec><name>X</name>{codes}{figures}</invstOrSec>"

    offshore, irish = f"KY{BIRCH}1", "IE00B0000001"
    rows = row(offshore, 7) + row(irish, 20) + row(irish, 300, ALDER)
    await build(write_lines(tmp_path / "fund.xml", NPORT.partition("<invstOrSec>")[0], rows, "</edgarSubmission>"))

    async def held():
        return {edge["dst"]: edge["weight"] for edge in await graph.edges("holds", "S000000001")}

    assert await held() == {ALDER: 320, offshore: 7}
    await build(Report(1, Q1, {BIRCH: (50, 100)}))
    assert await held() == {ALDER: 320, BIRCH: 7}
    assert (await graph.nodes("security")).keys() == {ALDER, BIRCH}


@pytest.mark.parametrize(
    ("stored", "issuer", "meant"),
    [
        ("02079K30", "Alphabet Inc.", "02079K305"),
        ("2079K305", "Alphabet Inc.", "02079K305"),
        ("O2079K305", "Alphabet Inc.", "02079K305"),
        ("02079K309", "Alphabet Inc.", "02079K305"),
        ("02079K309", "Zinc Mines", "02079K309"),
        ("02079K107", "Alphabet Inc.", "02079K107"),
        ("059491810", "Microsoft Corporation", "594918104"),
        ("003783310", "Apple Inc.", "037833100"),
        ("99B20X10", "Brineholt", "99B20X103"),
    ],
)
def test_a_loosely_spelled_cusip_is_the_one_that_the_name_bears_out(stored, issuer, meant):
    held = pl.DataFrame({"cusip": ["02079K305", "594918104"], "name": ["ALPHABET INC", "MICROSOFT CORP"]})
    stakes = conform(pl.DataFrame({"report": "a", "cusip": stored, "security": stored, "issuer_name": issuer}), STAKES)
    assert settle_stakes(stakes.with_columns(source=pl.lit("s")), held)["security"].to_list() == [meant]


def test_a_schedule_with_no_cik_goes_to_the_one_filer_of_its_name():
    reports = pl.DataFrame(
        {"holder_kind": "manager", "holder_name": ["TARN LLC", "FELL LP", "FELL INC"], "cik": list("123")}
    )
    stakes = conform(pl.DataFrame({"filer_name": ["Tarn, L.L.C.", "Fell"]}), STAKES)
    assert with_filers(stakes, reports)["filer_cik"].to_list() == ["1", None]
