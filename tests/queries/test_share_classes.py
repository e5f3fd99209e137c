"""What a security's page is told of a company's classes and splits."""

from tests.ownership.graphs import Q1, Q2, Q4, Report, write_reports
from tidegraph.queries.browsing import filing_rows, suggest
from tidegraph.queries.company_classes import share_classes

CLASS_A, CLASS_C = "02079K305", "02079K107"


async def test_every_name_of_a_company_leads_to_all_its_classes_with_no_reference_table(
    service, pool, collection, tmp_path
):
    names = dict.fromkeys((CLASS_A, CLASS_C), "ALPHABET INC")
    report = Report(1, Q1, {CLASS_A: (300, 150), CLASS_C: (200, 152)}, names=names)
    await service.run("graphBuild", collection=collection, sources=[write_reports(tmp_path / "set.zip", report)])
    for text in ("Google", "Alphabet"):
        first, *_ = await suggest(pool, collection, text)
        assert (first.display_name, first.all_classes) == ("Alphabet Inc", True)
        for name in (text, f"{first.kind}:{first.key}"):
            found = await share_classes(pool, collection, name)
            assert (found.name, [one.cusip for one in found.covered]) == ("Alphabet Inc", [CLASS_A, CLASS_C])
    held = await service.run("graphQuery", collection=collection, kind="holders", node=found.node)
    assert held["data"]["total"]["shares"] == 500
    one = await share_classes(pool, collection, CLASS_C)
    assert (one.node, len(one.covered), len(one.classes)) == (f"security:{CLASS_C}", 1, 2)
    assert f"{one.company.kind}:{one.company.key}" == found.node


async def test_a_name_as_typed_is_suggested_before_a_larger_one_that_may_abbreviate_it(
    service, pool, collection, tmp_path
):
    names = {"136375102": "CANADIAN NATL RY CO", "136385101": "CANADIAN NATURAL RES LTD"}
    report = Report(1, Q1, {"136375102": (9000, 100), "136385101": (1000, 50)}, names=names)
    await service.run("graphBuild", collection=collection, sources=[write_reports(tmp_path / "set.zip", report)])
    assert [one.key for one in await suggest(pool, collection, "Canadian Natural")] == ["136385101", "136375102"]


async def test_a_fund_is_no_class_of_its_trust(pool, market):
    found = await share_classes(pool, market, "464287200")
    assert [one.cusip for one in found.classes] == ["464287200"]


async def test_a_filing_says_what_a_later_split_made_of_its_shares(service, pool, market):
    result = await service.run("graphQuery", collection=market, kind="rotation", node="NVDA", period="2024Q2")
    sale = result["data"]["sellers"][0]
    filings = [await filing_rows(pool, market, key, sale["cusips"]) for key in sale["accessions"]]
    before, after = (one.rows[0] for one in sorted(filings, key=lambda one: one.period))
    assert [(one.title, one.shares_after) for one in before.splits] == [("10-for-1 split", 4_420_000)]
    assert (before.shares, after.shares, sale["shares"]) == (442_000, 690_000, 3_730_000)
    assert [one.shares_after for one in after.splits] == [None]


async def test_shares_across_a_split_with_a_new_cusip_are_all_counted_in_the_new_ones(
    service, pool, collection, tmp_path
):
    """Ten for one. Manager 5 sells out, and manager 6 files the new shares under the old number for a quarter."""
    old, new, other = "512807108", "512807306", {"037833100": (1000, 170)}
    held = {1: 1000, 2: 2300, 3: 3700, 4: 4100}
    books = [(cik, Q4, {old: (shares, 800)}) for cik, shares in (held | {5: 500, 6: 60}).items()]
    books += [(cik, day, {new: (shares * 10, 81)}) for cik, shares in held.items() for day in (Q1, Q2)]
    books += [(5, Q1, {}), (5, Q2, {}), (6, Q1, {old: (600, 81)}), (6, Q2, {new: (600, 81)})]
    names = dict.fromkeys((old, new), "MADE-UP TOOLS CORP")
    reports = [Report(cik, day, rows | other, names=names) for cik, day, rows in books]
    await service.run("graphBuild", collection=collection, sources=[write_reports(tmp_path / "set.zip", *reports)])

    async def query(kind, **fields):
        return (await service.run("graphQuery", collection=collection, kind=kind, **fields))["data"]

    history = await query("history", node="Made-Up Tools")
    assert [(one["shares"], one["change"]) for one in history["quarters"]] == [
        (116_600, None), (111_600, -5000), (111_600, 0)
    ]  # fmt: skip
    assert any("split 10-for-1" in note for note in history["notes"])
    rotation = await query("rotation", node="Made-Up Tools", period="2024Q1")
    assert [(one["shares"], one["shares_before"]) for one in rotation["sellers"]] == [(5000, 5000)]
    screen = {"securities": ["Made-Up Tools"], "group_by": ["quarter"], "measures": ["shares", "change"]}
    rows = (await query("screen", screen=screen, period_start="2023Q4", period_end="2024Q2"))["rows"]
    assert sorted((row["shares"], row["change"] or 0) for row in rows) == [
        (111_600, -5000), (111_600, 0), (116_600, 0)
    ]  # fmt: skip
