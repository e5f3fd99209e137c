"""Users' tables of holdings that look like more, or other, positions than they have."""

import json

import pytest

from tests.ingest.loading import load
from tests.ingest.made_up import workbook

HEADER = "holder,security,date,shares,value"
FIRST, SECOND, OTHER = (
    "A Cap,ALDR,2024-03-31,1200,205776",
    "A Cap,BRCH,2024-03-31,300,126000",
    "B,ALDR,2024-03-31,5,900",
)
HELD = [("ALDR", 1200, 205_776), ("BRCH", 300, 126_000), ("ALDR", 5, 900)]


def table(*lines):
    return load("\n".join(lines) + "\n")


def held(loaded):
    return loaded.rows("positions", "security", "amount", "value")


def said(loaded):
    return " ".join(warning.message for facts in loaded.facts.values() for warning in facts.warnings)


@pytest.mark.parametrize(
    "total",
    [
        "A Cap,Total,2024-03-31,1500,331776",
        "A Cap,TOTAL,2024-03-31,1500,331777",
        "A Cap,Sub-total,2024-03-31,7,8",
        "A Cap,Total equities,2024-03-31,,331776",
        "A Cap,Portfolio Total,2024-03-31,1500,",
        "A Cap,Sum,2024-03-31,1500,331776",
        "A Cap Total,,,1500,331776",
        "A Cap,,2024-03-31 Total,1500,331776",
        "A Cap,,,1500,331776",
    ],
)
def test_a_total_below_or_above_its_rows_is_no_position(total):
    for lines, row in (([FIRST, SECOND, total, OTHER], 4), ([total, FIRST, SECOND, OTHER], 2)):
        loaded = table(HEADER, *lines, "Grand Total,,,1505,332676")
        assert held(loaded) == HELD
        assert f"1 total among its rows, the first in row {row}" in said(loaded)


def test_what_is_only_called_total_is_kept_or_asked_about():
    rows = [
        "A Cap,Total SE,2024-03-31,10,600",
        "A Cap,SUM,2024-03-31,1200,50000",
        "Total Return LP,ALDR,2024-03-31,1,2",
    ]
    loaded = table(HEADER, FIRST, *rows[:2], "A Cap,Total,2024-03-31,2410,256376", rows[2])
    assert held(loaded) == [HELD[0], ("TOTAL SE", 10, 600), ("SUM", 1200, 50_000), ("ALDR", 1, 2)]
    assert "row 3: in column 'security', 'Total'" in table(HEADER, FIRST, "A Cap,Total,2024-03-31,9,9", OTHER).reason
    assert len(held(table(HEADER, "A,ALDR,2024-03-31,100,", "A,SUM,2024-03-31,100,", OTHER))) == 3
    unvalued = table(HEADER, "A,ALDR.,2024-03-31,7,", "A,Total,2024-03-31,7,9", OTHER)
    assert held(unvalued) == [("ALDR", 7, None), HELD[2]]
    assert "row 3 has no valid security" in table(HEADER, FIRST, "A Cap,,2024-03-31,9,9", OTHER).reason


@pytest.mark.parametrize(
    ("column", "long", "short"),
    [("side", "Long", "Short"), ("L/S", "L", "S"), ("type", "", "SHORT"), ("short", "N", "Y")],
)
def test_a_short_position_is_negative(column, long, short):
    assert held(table(f"{HEADER},{column}", f"{FIRST},{long}", f"{SECOND},{short}")) == [
        HELD[0],
        ("BRCH", -300, -126_000),
    ]


def test_a_side_is_neither_a_trade_nor_a_tax_lots_term():
    assert "column 'side', 'Sell'" in table(f"{HEADER},side", f"{FIRST},Sell").reason
    assert "contradicts" in table(f"{HEADER},side", "A,ALDR,2024-03-31,-5,900,long").reason
    assert held(table(f"{HEADER},term", f"{FIRST},Short")) == HELD[:1]
    assert held(table(HEADER, "A,ALDR,2024-03-31,-5,900")) == [("ALDR", -5, -900)]


def test_rows_under_a_second_header_follow_it():
    turned = ["Value,Holder,Date,Security,Shares", "126000,A Cap,2024-03-31,BRCH,300"]
    assert held(table(HEADER, FIRST, *turned, HEADER, OTHER)) == HELD
    assert (
        held(table(HEADER, FIRST, "holder,security,date,value,shares", "A Cap,BRCH,2024-03-31,126000,300")) == HELD[:2]
    )
    assert "row 3 is a second header" in table(HEADER, FIRST, "holder,security,date,price,shares", SECOND).reason


@pytest.mark.parametrize(
    ("column", "named"),
    [
        ("Value (EUR)", "value_eur"),
        ("Value (€)", "value_eur"),
        ("GBP market value", "gbp_market_value"),
        ("Value C$", "value_c"),
    ],
)
def test_a_value_in_another_currency_is_unknown_and_named(column, named):
    loaded = table(HEADER.replace("value", column), FIRST)
    assert held(loaded) == [("ALDR", 1200, None)]
    assert said(loaded).count(f"column '{named}' was not read") == 1


def test_a_column_of_currencies_leaves_only_dollars():
    loaded = table(f"{HEADER},ccy", f"{FIRST},USD", f"{SECOND},EUR")
    assert held(loaded) == [HELD[0], ("BRCH", 300, None)]
    assert "1 value that column 'ccy'" in said(loaded)
    assert held(table(f"{HEADER}_usd,ccy", f"{SECOND},EUR")) == HELD[1:2]


def test_one_cusip_without_its_check_digit_is_the_same_security():
    loaded = table(
        "holder,cusip,date,shares", *(f"A,{code},2024-03-31,5" for code in ("02079K305", "02079K30", "2079K305"))
    )
    assert loaded.rows("positions", "security") == [("02079K305",)] * 3


def test_a_table_past_the_limit_of_columns_is_refused_with_the_limit():
    rows = [[*HEADER.split(","), *(f"c{n}" for n in range(1000))], [*FIRST.split(","), *["1"] * 1000]]
    text = "".join(",".join(row) + "\n" for row in rows)
    records = {"a.json": json.dumps([dict(zip(*rows, strict=True))])}
    for files in ({"a.csv": text}, {"a.txt": f"My holdings\n{text}"}, {"a.xlsx": workbook(one=rows)}, records):
        assert "1,000 columns" in load(files).reason
    assert load({"a.txt": "He came, he saw, " * 800}).documents == ["a.txt"]
