"""What a security's page is told of a company's classes and splits."""

from tests.ownership.graphs import Q1, Report, write_reports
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
