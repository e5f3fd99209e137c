"""What totals over many holders count, on a made-up market."""

from tests.ingest.made_up import ALDER, ARK

HEADER = "holder,cusip,date,shares,value,put_call\n"


def table(*rows):
    return HEADER + "".join(
        f"{holder},{ALDER},{day},{shares},{value},{kind}\n" for holder, day, shares, value, kind in rows
    )


async def test_a_fund_that_reports_early_and_a_holder_of_options_move_no_total(load):
    await load(table(("Ash", "2023-12-31", 10, 500, ""), ("Oak", "2023-12-31", 20, 1000, "put")))
    query = await load(ARK)
    holders = (await query(kind="holders", node=ALDER))["data"]
    assert (holders["period"], holders["total"]["count"], len(holders["holders"])) == ("2023Q4", 1, 2)
    assert (await query(kind="crowding"))["data"]["rows"][0]["holders"] == 1


STOCK, PREFERRED, BOND = "949746101", "949746804", "949746AB7"


async def test_a_lesser_class_blanks_no_total_and_bonds_make_no_holder(load):
    await load(f"cusip,ticker,cik\n{STOCK},WFC,72971\n")
    rows = [
        ("Ash", STOCK, "COM", "SH", 50, 900_000, 500_000),
        ("Oak", STOCK, "COM", "SH", 50, 100_000, 130_000),
        ("Oak", PREFERRED, "PERP PFD CNV A", "SH", 1200, 3000, 1000),
        ("Fir", BOND, "NOTE 1.500% 3/0", "PRN", 1, 70_000, 70_000),
    ]
    query = await load(
        "holder,name,cusip,titleOfClass,sshPrnamtType,date,shares,value\n"
        + "".join(
            f"{holder},WELLS FARGO CO NEW,{cusip},{title},{kind},{day},{count},{count * price}\n"
            for holder, cusip, title, kind, price, *counts in rows
            for day, count in zip(("2024-03-31", "2024-06-30"), counts, strict=True)
        )
    )
    data = (await query(kind="rotation", node="Wells Fargo"))["data"]
    assert (data["sold"]["shares"], data["sold"]["shares_of"], data["bought"]["shares"]) == (400_000, "WFC", 30_000)
    assert data["sold"]["value_usd"] == 400_000 * 50 + 2000 * 1200
    screen = {"securities": ["Wells Fargo"], "group_by": [], "measures": ["shares_sold", "holders"]}
    (row,) = (await query(kind="screen", screen=screen))["data"]["rows"]
    assert row["shares_sold"] == 400_000
    counts = [
        row["holders"],
        (await query(kind="holders", node="Wells Fargo"))["data"]["total"]["count"],
        (await query(kind="crowding"))["data"]["rows"][0]["holders"],
        (await query(kind="history", node="Wells Fargo"))["data"]["quarters"][-1]["holders"],
    ]
    assert counts == [2, 2, 2, 2]
    assert (await query(kind="holders", node=BOND))["data"]["total"]["count"] == 1
    answer = (await query(question="Who holds Wells Fargo?"))["answer"]
    assert answer.startswith("2 managers held")
    assert "2 managers, with separate rows for classes that differ in price" in answer
