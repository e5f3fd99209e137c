"""What securities are called, from the names and titles that filers give them."""

from datetime import date

import polars as pl
import pytest

from tidegraph.ownership.directory import Directory
from tidegraph.ownership.facts import REFERENCES, conform
from tidegraph.ownership.parts import TOPICS
from tidegraph.ownership.publishing.nodes import securities_subgraph
from tidegraph.ownership.references import References

Q1, Q2 = date(2024, 3, 31), date(2024, 6, 30)


def described(labels, references=()):
    """Return the meta of each security, from (cusip, name, title, period) and reference rows."""
    rows = pl.DataFrame([(*row, Q2)[:4] for row in labels], ["cusip", "name", "title", "period"], orient="row")
    rows = conform(rows.with_columns(security="cusip", by_ticker=False, rows=1), TOPICS["labels"])
    table = pl.DataFrame([{"origin": "table", **row} for row in references] or {"origin": ["table"]})
    subgraph = securities_subgraph(Directory(rows, References(conform(table, REFERENCES)), {}), {})
    return {node.key: node.meta for node in subgraph.nodes.values() if node.kind == "security"}


@pytest.mark.parametrize(
    ("name", "title", "shown"),
    [
        ("GLOBAL PMTS INC", "COM", "Global Payments Inc"),
        ("GLOBAL PMTS INC", "NOTE 1.500% 3/0", "Global Payments Inc 1.5% note"),
        ("ELEVANCE HEALTH INC FORMERLY", "COM", "Elevance Health Inc"),
        ("NEW YORK TIMES CO MTN BE", "CL A", "New York Times Co Class A"),
        ("PACKAGING CORP AMER", "COM", "Packaging Corp of America"),
        ("ACADIA HEALTHCARE COMPANY IN", "COM", "Acadia Healthcare Company Inc"),
        ("AMER SPORTS INC", "COM SHS", "Amer Sports Inc"),
        ("MCKESSON CORP", "COM", "McKesson Corp"),
        ("NORTHERN TR CORP", "COM", "Northern Trust Corp"),
        ("HITACHI LTD ADR", "COM", "Hitachi Ltd ADR"),
        ("NUVATION BIO INC", "*W EXP 02/10/202", "Nuvation Bio Inc warrants"),
        ("ISHARES TR", "CHINA LG-CAP ETF", "iShares China Large-Cap ETF"),
        ("ISHARES TR US PHARMA ETF", "COM", "iShares US Pharma ETF"),
        ("GLOBAL X FDS", "X EMERGING MKT", "Global X Emerging Market"),
        ("J P MORGAN EXCHANGE TRADED F", "ACTIVE GROWTH", "JPMorgan Active Growth"),
        ("BlueLinx Holdings, Inc.", "Common Stock", "BlueLinx Holdings Inc"),
    ],
)
def test_a_name_is_spelled_out_with_its_class_or_fund(name, title, shown):
    assert described([("123456789", name, title)])["123456789"]["display_name"] == shown


def test_namesakes_are_told_apart_and_a_renumbered_stock_is_not():
    found = described(
        [
            ("531229722", "LIBERTY MEDIA CORP DEL", "COM LBTY LIV S C"),
            ("531229755", "LIBERTY MEDIA CORP DEL", "COM LBTY ONE S C"),
            ("90353TAJ9", "UBER TECHNOLOGIES INC", "CONVERTIBLE BOND"),
            ("90353TAM2", "UBER TECHNOLOGIES INC", "CONVERTIBLE BOND"),
            ("512807108", "LAM RESEARCH CORP", "COM", Q1),
            ("512807306", "LAM RESEARCH CORP", "COM NEW"),
        ]
    )
    assert [meta["display_name"] for meta in found.values()] == [
        "Lam Research Corp",
        "Lam Research Corp",
        "Liberty Media Corp Series C Liberty Live",
        "Liberty Media Corp Series C Formula One",
        "Uber Technologies Inc convertible bond, CUSIP 90353TAJ9",
        "Uber Technologies Inc convertible bond, CUSIP 90353TAM2",
    ]


def test_a_foreign_exchanges_ticker_is_not_taken_for_a_us_one():
    rows = [
        ("136375102", "CANADIAN NATL RY CO", "COM", "CNR", "0001710366"),
        ("218937100", "CORE NATURAL RESOURCES INC", "COM SHS", "CNR", "0001710366"),
        ("136385101", "CANADIAN NAT RES LTD", "COM", "CRC", "0001609253"),
        ("13057Q305", "CALIFORNIA RES CORP", "COM", "CRC", "0001609253"),
        ("46090E103", "INVESCO QQQ TR", "UNIT SER 1", "NDQ", None),
    ]
    found = described([row[:3] for row in rows], [{"cusip": c, "ticker": t, "cik": cik} for c, _, _, t, cik in rows])
    assert [found[row[0]].get("ticker") for row in rows] == [None, "CNR", None, "CRC", "QQQ"]
    assert "issuerCik" not in found["136375102"]


def test_a_fund_that_no_row_lists_joins_the_tables_sector_for_funds():
    labels = [("464287184", "ISHARES TR", "CHINA LG-CAP ETF"), ("46435U713", "ISHARES TR", "US INFRASTRUC")]
    labels.append(("665859104", "NORTHERN TR CORP", "COM"))
    found = described(labels, [{"cusip": "464287184", "ticker": "FXI", "sector": "Funds & ETFs"}])
    assert [meta.get("sector") for meta in found.values()] == ["Funds & ETFs", "Funds & ETFs", None]
