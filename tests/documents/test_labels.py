"""Labels and filters through real builds, and what a known subject changes in prompts and citations."""

import json

import pytest

from tidegraph.documents.browsing import list_documents
from tidegraph.schema.documents import DocumentFilter
from tidegraph.schema.errors import TidegraphError

FILING = """UNITED STATES SECURITIES AND EXCHANGE COMMISSION

FORM 10-K

For the fiscal year ended June 30, 2023

{name}

(Exact name of registrant as specified in its charter)

Common Stock, trading symbol: {ticker} New York Stock Exchange

The registrant has duly caused this report to be signed on its behalf. Date: August 9, 2023

## Results of Operations

Amounts for each year were as follows (in millions):

| | 2023 | 2022 |
| --- | --- | --- |
| Revenue | {revenue} | 51,761 |
| Operating income | 1,795 | 3,039 |
"""


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "1.md").write_text(FILING.format(name="Halcyon Devices Inc.", ticker="HLCY", revenue="46,298"))
    (folder / "2.md").write_text(FILING.format(name="Tern Stores, Inc.", ticker="TRN", revenue="812"))
    for side in ("east", "west"):
        (folder / side).mkdir()
        (folder / side / "note.txt").write_text(f"Mara Quill keeps the {side} lighthouse.")
    return folder


@pytest.fixture
def listed(pool, collection, folder):
    async def read(*fields, **filters):
        found = await list_documents(pool, collection, DocumentFilter(**filters), 100)
        return {it.id.removeprefix(f"{folder}/"): tuple(getattr(it, name) for name in fields) for it in found.documents}

    return read


async def test_labels_are_given_corrected_kept_and_filtered_by(service, collection, folder, listed, contents):
    async def build(**request):
        return await service.run("graphBuild", collection=collection, chunk_tokens=60, **request)

    table = folder.parent / "labels.csv"
    table.write_text(
        "File;Company;Period;Date;Tags\ndocs/east/note.txt;Selwyn Lights Ltd;Q2 2024;31/05/2024;Coast, audit\n"
        "docs;;;;mine\nnote.txt;;;;x\nlost.pdf;;;;x\n1.md;;soon;;\n"
    )
    built = await build(sources=[folder, table])
    reasons = {it["source"].rpartition(", ")[2]: it["reason"] for it in built["rejected"]}
    assert (built["status"], built["documents"], sorted(reasons)) == ("partial", 4, ["row 4", "row 5", "row 6"])
    assert "could be" in reasons["row 4"]
    expected = {
        "1.md": ("Halcyon Devices", "FY2023", ["mine"]),
        "2.md": ("Tern Stores", "FY2023", ["mine"]),
        "east/note.txt": ("Selwyn Lights", "FY2024Q2", ["audit", "coast", "mine"]),
        "west/note.txt": (None, None, ["mine"]),
    }
    assert await listed("company", "fiscal_period", "tags") == expected

    await build(labels=[{"document": "2.md", "company": "Wren Labs", "fiscal_period": 2022}])
    corrected = await contents(collection)
    await build(sources=[folder])
    assert await contents(collection) == corrected
    assert await listed("company", "ticker", "fiscal_period", companies=["wren"]) == {
        "2.md": ("Wren Labs", None, "FY2022")
    }

    for filters, names in [
        ({"companies": ["HLCY", "Selwyn Lights Limited"]}, {"1.md", "east/note.txt"}),
        ({"forms": ["10k"], "fiscal_periods": ["2023"]}, {"1.md"}),
        ({"fiscal_periods": ["FY2024"], "tags": ["Coast", "mine"]}, {"east/note.txt"}),
        ({"date_from": "2024-05-31"}, {"east/note.txt"}),
    ]:
        assert set(await listed(**filters)) == names
    for filters in ({"companies": ["Tern Stores"]}, {"tags": ["cost"]}, {"forms": ["8-K"]}):
        with pytest.raises(TidegraphError, match="no document has"):
            await listed(**filters)

    await build(labels=[{"document": "2.md", "reset": True}, {"document": "1.md", "clear": ["company"]}])
    assert await listed("company", "tags", forms=["10-K"]) == {"1.md": (None, ["mine"]), "2.md": ("Tern Stores", [])}


async def test_a_row_is_found_by_its_company_and_quoted_as_a_table(service, collection, folder):
    await service.run("graphBuild", collection=collection, sources=[folder], chunk_tokens=60)
    answer = await service.run("basicSearch", collection=collection, question="What was Tern Stores' revenue in 2023?")
    lead, _, caption, _, head, _, row, *_ = answer["answer"].splitlines()
    assert lead.startswith("Tern Stores, Revenue: 812 for 2023 (in millions)")
    assert "(in millions)" in caption
    assert "".join(head.split()) == "||2023|2022|Source|"
    assert "".join(row.split()) == "|Revenue|812|51,761|TernStores,2023,ResultsofOperations|"
    within = await service.run(
        "ask", collection=collection, question="What was revenue?", companies=["HLCY"], answer_format="list"
    )
    assert "(in millions): Revenue — 2023: 46,298; 2022: 51,761 (Halcyon Devices, 2023" in within["answer"]
    assert "of HLCY" in within["reading"]
    notes = await service.run("basicSearch", collection=collection, question="Who keeps the lighthouse?")
    assert {it["citation"] for it in notes["sources"]} == {"east/note.txt, n.d.", "west/note.txt, n.d."}


async def test_a_model_is_shown_whose_passage_it_is_and_a_label_bills_nothing(
    model_service, stand_in, collection, folder
):
    await model_service.run("graphBuild", collection=collection, sources=[folder], chunk_tokens=60)
    prompts = [json.dumps(it.body) for it in stand_in.log if it.prompt == "extract" and "46,298" in str(it.body)]
    assert "Halcyon Devices Inc. (SEC filing): HLCY 10-K, fiscal 2023 (FY2023): Results of Operations" in prompts[0]
    labels = [
        {"document": "east/note.txt", "company": "Selwyn Lights Ltd"},
        {"document": "1.md", "company": "Halcyon Devices", "tags": ["x"], "fiscal_period": "FY2024"},
    ]
    result = await model_service.run("graphBuild", collection=collection, labels=labels)
    assert (result["usage"]["calls"], result["warnings"]) == (0, [])
    await model_service.run("basicSearch", collection=collection, question="What was revenue?", tags=["x"])
    shown = stand_in.log[-1].body["messages"][-1]["content"]
    assert "fiscal 2024, ended 2023-06-30, section “Results of Operations” |" in shown
    assert "\n| Revenue | 46,298 | 51,761 |\n" in shown
    assert "812" not in shown


@pytest.mark.slow
@pytest.mark.parametrize("filing_first", [True, False])
async def test_a_filing_with_no_cik_joins_its_issuer_whichever_comes_first(
    service, pool, collection, folder, listed, filing_first
):
    from tidegraph import sample

    async def joined():
        query = """SELECT n.meta ->> 'ticker', e.attrs ->> 'matchedBy'
                   FROM graph_edges e JOIN graph_nodes n ON node_id = dst
                   WHERE e.collection = $1 AND relation = 'mentions' AND kind = 'issuer'"""
        return [tuple(row) for row in await pool.fetch(query, collection)]

    builds = [[folder], [sample.FILINGS, sample.REFERENCE]]
    for sources in builds if filing_first else reversed(builds):
        await service.run("graphBuild", collection=collection, sources=sources)
    assert await joined() == [("HLCY", "ticker")]
    (cik,) = (await listed("cik"))["1.md"]
    assert set(await listed(companies=[cik])) == {"1.md"}
    gone = [sample.FILINGS, sample.REFERENCE] if filing_first else [folder / "1.md"]
    await service.run("graphBuild", collection=collection, remove=list(map(str, gone)))
    assert await joined() == []
    issuers = await pool.fetchval(
        "SELECT count(*) FROM graph_nodes WHERE collection = $1 AND kind = 'issuer'", collection
    )
    assert bool(issuers) != filing_first
