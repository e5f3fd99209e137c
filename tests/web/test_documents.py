"""Labels with an upload, and a document's blocks and tagged facts, over HTTP."""

import pytest

TABLE = b"# Ferries\n\n| Route | Boats |\n| --- | --- |\n| North | 3 |\n"


async def build(http, service, collection, files, **labels):
    upload = (await http.post(f"/collections/{collection}/uploads", files=files, data=labels)).json()["data"]
    return upload, await service.run("graphBuild", collection=collection, sources=[upload["source"]])


async def test_an_upload_is_labelled_and_says_what_it_replaces(http, service, collection):
    documents = f"/collections/{collection}/documents"
    labels = {"company": 'Selwyn "Blue" Lines, Ltd', "fiscal_period": "Q1 2024", "tags": ["sea", "boats"]}
    first, built = await build(http, service, collection, {"files": ("a.md", b"A note.")}, **labels)
    assert (first["replaces"], built["warnings"], built["documents"]) == ([], [], 1)
    second, built = await build(http, service, collection, {"files": ("a.md", TABLE)})
    assert (second["replaces"], [it["code"] for it in built["warnings"]]) == (["a.md"], ["document_replaced"])

    (found,) = (await http.get(documents, params={"tags": "sea", "fiscal_periods": "2024"})).json()["data"]["documents"]
    assert (found["issuer"], found["fiscal_period"], found["tags"]) == (labels["company"], "FY2024Q1", ["boats", "sea"])
    heading, table = (await http.get(f"{documents}/{found['node_id']}/blocks")).json()["data"]["blocks"]
    assert (heading["text"], table["columns"], table["rows"]) == ("Ferries", ["Route", "Boats"], [["North", "3"]])
    assert (await http.get(documents, params={"companies": "Tern"})).status_code == 404
    bad = await http.post(f"/collections/{collection}/uploads", files={"files": b"x"}, data={"fiscal_period": "soon"})
    assert "is not a fiscal period" in bad.json()["error"]["message"]


async def test_a_build_counts_what_it_added_replaced_removed_and_found_unchanged(http, service, collection):
    async def loaded(files):
        _, built = await build(http, service, collection, [("files", file) for file in files.items()])
        return [{fate: n for fate, n in tally.items() if n} for tally in built["loaded"].values()]

    east, west = b'{"id": "e", "text": "East."}\n', b'{"id": "w", "text": "West."}\n'
    files = {"a.md": b"A note.", "b.jsonl": east + west, "c.csv": b"source,target\nAlder,Birch\n"}
    assert await loaded(files) == [{"added": 3}, {"added": 1}]
    files = {"a.md": TABLE, "b.jsonl": east, "c.csv": b"source,target\nAlder,Cedar\n"}
    assert await loaded(files) == [{"replaced": 1, "unchanged": 1, "removed": 1}, {"replaced": 1}]
    unreadable = b"cik,cusip,date,shares,value\n7,037833100,never,many,much\n"
    assert await loaded({"a.md": b"%PDF-1.7 cut", "c.csv": unreadable}) == [{}, {}]


async def test_a_rejected_replacement_is_blamed_by_its_own_name(http, service, collection):
    path = f"/collections/{collection}"
    await build(http, service, collection, {"files": ("good.md", TABLE)})
    (good,) = (await http.get(f"{path}/documents")).json()["data"]["documents"]
    sent = {"files": {"files": ("cut.pdf", b"%PDF-1.7 cut")}, "data": {"replace": good["node_id"]}}
    source = (await http.post(f"{path}/uploads", **sent)).json()["data"]["source"]
    run = (await http.post(f"{path}/workflows/graphBuild", json={"sources": [source]})).json()["data"]
    assert (run["edit"], run["asked"]) == ("Replacement", "cut.pdf in the place of good.md")
    assert [one["source"] for one in (await service.client.attach(run["id"]).wait())["rejected"]] == ["cut.pdf"]


@pytest.mark.slow
async def test_tagged_facts_are_exact_outlast_a_label_and_go_with_their_document(
    http, service, pool, collection, shared
):
    filing = shared / "data/sec/filing-text/AAPL-10-Q-2024-06-29_0000320193-24-000081.html"
    await build(http, service, collection, {"files": ("x", filing.read_bytes())})
    await service.run("graphBuild", collection=collection, labels=[{"document": "x", "tags": ["phones"]}])
    documents = f"/collections/{collection}/documents"
    (found,) = (await http.get(documents)).json()["data"]["documents"]
    wanted = {"concept": "Assets", "period_end": "2024-06-29"}
    (fact,) = (await http.get(f"{documents}/{found['node_id']}/facts", params=wanted)).json()["data"]["facts"]
    assert (fact["value"], fact["text"], fact["unit"], fact["scale"]) == ("331612000000", "331,612", "USD", 6)
    await service.run("graphBuild", collection=collection, remove=["x"])
    assert await pool.fetchval("SELECT count(*) FROM document_facts WHERE collection = $1", collection) == 0


async def test_two_uploads_of_one_name_are_both_kept(http, service, collection):
    upload, built = await build(
        http, service, collection, [("files", ("a.txt", text)) for text in (b"East.", b"West.")]
    )
    assert ([file["name"] for file in upload["files"]], built["documents"]) == (["a.txt", "a (2).txt"], 2)
