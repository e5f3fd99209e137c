"""Real filings and tables: each loads whole, or is rejected for what it is."""

import re
from datetime import date

import polars as pl
import pytest

from tests.ingest.loading import load

REASONS = {
    r"FORM13F_": "description of the 13F data sets",
    r"no-infotable$": "has no INFOTABLE",
    r"provenance": "list of filings",
    r"MANIFEST": "manifest",
    r"\.xsd$": "XML schema",
    r"edgar-api/": "EDGAR",
    r"LICENSE$": "licence",
    r"primary_doc|covers-only": "cover without its information table",
    r"13f-berkshire|tables-only|not-a-table|information_table": "give the CIK and the period",
    r"example7a": "its cover states 63 rows",
    r"13f-pre2013": "give the CIK",
}


def files_in(shared, pattern):
    paths = (path for path in shared.glob(pattern) if path.is_file())
    return {str(path.relative_to(shared)): path.read_bytes() for path in paths}


@pytest.fixture(scope="module")
def given(shared):
    return files_in(shared, "data/sec/**/*") | files_in(shared, "cases/*.txt")


@pytest.fixture(scope="module")
def loaded(given):
    return load(given)


def one(loaded, part):
    (facts,) = (facts for name, facts in loaded.facts.items() if part in name)
    return facts


def test_every_file_is_read_or_rejected_with_a_true_reason(given, loaded):
    assert loaded.read | loaded.rejected.keys() >= given.keys()
    for name, reason in loaded.rejected.items():
        assert next((said for pattern, said in REASONS.items() if re.search(pattern, name)), name) in reason
    assert all("filing-text" in name or name.endswith(".md") for name in loaded.documents)


def test_tables_add_up_to_their_covers(loaded):
    reports = loaded.frame("reports").filter("has_table", pl.col("cover_value").is_not_null())
    off = reports.filter((pl.col("cover_value") - pl.col("table_value")).abs() > 5)
    assert reports.height > 250
    # One is its filer's own error, and the other a made-up sample of the SEC's.
    assert [name[:8].upper() for name in off["holder_name"]] == ["LINDSELL", "BIG FUND"]


def test_text_tables_match_their_covers_given_the_cik(shared):
    loaded = load(files_in(shared, "data/sec/13f-pre2013/*"), cik="0000000001")
    assert [name.rpartition("/")[2] for name in loaded.rejected] == ["example7a.txt"]
    checked = loaded.frame("reports").drop_nulls("cover_value")
    assert (checked.height, (checked["cover_value"] - checked["table_value"]).abs().max()) == (9, 6)
    jana = one(loaded, "0000902664-11-001302").reports
    assert jana.select("cik", "table_entries", "table_value").row(0) == ("0001159159", 27, 1_981_962)


@pytest.mark.parametrize(("name", "rows"), [("255-rows-3-prn", 255), ("prn-heavy-ns1", 152), ("xsl-rendered", 375)])
def test_a_table_with_no_cover_loads_given_the_cik_and_period(shared, name, rows):
    loaded = load(files_in(shared, f"data/sec/13f-xml/*/{name}*"), cik="0000000001", period=date(2024, 3, 31))
    assert len(loaded.books["0000000001", "2024-03-31"]) == rows


def test_options_are_not_shares(loaded):
    nvidia = one(loaded, "scion").positions.filter(cusip="67066G104")
    assert nvidia.select("put_call", "amount").rows() == [("put", 1_000_000)]


def test_covers_without_their_tables_are_no_books(loaded):
    reports = one(loaded, "no-infotable").reports
    assert (reports.height, reports["has_table"].sum()) == (10_765, 0)


def test_funds_keep_their_dates_and_each_placeholder_is_its_own_security(loaded):
    assert one(loaded, "adams").positions.height == 95
    for day in ("2025-12-31", "2026-03-31"):
        fund = one(loaded, f"founder-led-etf-{day}")
        assert (str(fund.reports["asof"][0]), fund.positions["security"].is_unique().all()) == (day, True)
    snapshots = loaded.frame("reports").filter(origin="sponsor").select("ticker", pl.col("asof").cast(str))
    assert set(snapshots.rows()) >= {("ARKK", "2024-01-02"), ("IVV", "2024-12-06"), ("SPY", "2024-05-10")}


def test_a_nested_cusip_is_found(loaded):
    assert set(one(loaded, "13G-Avis").stakes["cusip"]) == {"053774105"}


@pytest.mark.parametrize("name", ["etf/ishares-IVV-2024-12-06.csv", "etf/ark-ARKK-2024-04-01.csv"])
def test_a_sponsors_file_that_lost_only_its_last_holdings_is_refused(shared, name):
    lines = (shared / "data/sec" / name).read_text().splitlines(keepends=True)
    last = max(at for at, line in enumerate(lines) if line.count('",') > 2)
    for lost in (1, 2, 5):
        assert "cut short" in load({name: "".join(lines[: last + 1 - lost])}).reason
