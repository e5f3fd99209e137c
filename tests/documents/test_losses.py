"""A build deletes what it is asked to, and nothing else."""

import json

import pytest


@pytest.fixture
def texts(pool):
    async def read(collection):
        return dict(await pool.fetch("SELECT key, text FROM documents WHERE collection = $1", collection))

    return read


def codes(result):
    return {warning["code"] for warning in result["warnings"]}


@pytest.mark.slow
async def test_the_command_removes_by_relative_path_and_by_id(cli, service, pool, texts, collection, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "ferry.txt").write_text("Tobias Venn sold the ferry.")
    (notes / "log.jsonl").write_text('{"id": "a", "text": "Fog."}\n{"id": "b", "text": "Rain."}')
    for name in ("held", "kept"):
        table = f"holder,cusip,name,date,shares,value\n{name} Fund,68389X105,Oracle,2024-09-30,10,1700\n"
        (notes / f"{name}.csv").write_text(table)
    await service.run("graphBuild", collection=collection, sources=[notes])
    (notes / "ferry.txt").unlink()
    removals = ["--remove=notes/ferry.txt", "--remove=a", "--remove=./notes/../notes/held.csv"]
    await cli("build", *removals, "-c", collection, cwd=tmp_path, check=0)
    assert await texts(collection) == {"b": "Rain."}
    assert await pool.fetchval("SELECT count(*) FROM books WHERE collection = $1", collection) == 1
    assert await pool.fetchval("SELECT passages FROM passage_counts WHERE collection = $1", collection) == 1


async def test_a_rejected_record_keeps_its_earlier_version(service, texts, collection, tmp_path):
    async def build(*lines):
        path.write_text("\n".join(line if isinstance(line, str) else json.dumps(line) for line in lines))
        return await service.run("graphBuild", collection=collection, sources=[path])

    path = tmp_path / "log.jsonl"
    first = {"id": "a", "text": "Old a."}
    await build(first, *({"id": key, "text": f"Old {key}."} for key in "bc"), {"title": "D", "text": "Old d."})
    result = await build(first, {"id": "b", "text": ""}, {"title": "D"})
    assert sorted((await texts(collection)).values()) == ["Old a.", "Old b.", "Old d."]
    assert len(result["rejected"]) == 2 and "earlier_version_kept" in codes(result)
    await build({"id": "a", "text": "New a."}, '{"id": "b", "text": "Cut sh')
    assert sorted((await texts(collection)).values()) == ["New a.", "Old b.", "Old d."]


async def test_files_that_share_an_id_end_the_same_in_any_order(service, texts, collection, tmp_path):
    a, b = tmp_path / "a.csv", tmp_path / "b.csv"
    a.write_text("id,text\n1,From a.\n")
    b.write_text("id,text\n1,From b.\n2,Only b.\n")
    for name, order in ((f"{collection}-ab", (a, b)), (f"{collection}-ba", (b, a))):
        _, last = [await service.run("graphBuild", collection=name, sources=[path]) for path in order]
        assert await texts(name) == {"1": "From a.", "2": "Only b."}
        assert (last["status"], [it["source"] for it in last["rejected"]]) == ("partial", [f"{b}, id 1"])
    result = await service.run("graphBuild", collection=name, sources=[b], remove=[str(a), "2"])
    assert await texts(name) == {"1": "From b.", "2": "Only b."}
    assert not result["rejected"] and "not_removed" in codes(result)


async def test_a_build_with_no_model_keeps_what_a_model_was_paid_for(
    service, model_service, stand_in, pool, contents, collection, minutes
):
    async def paid_for():
        reports = await pool.fetch("SELECT report FROM graph_communities WHERE collection = $1", collection)
        return await contents(collection), sorted(map(repr, reports))

    request = {"collection": collection, "sources": [minutes], "chunk_tokens": 300}
    await model_service.run("graphRefresh", **request)
    before = await paid_for()
    await service.run("graphRefresh", **request)
    assert await paid_for() == before

    minutes.write_text(f"{minutes.read_text()} Then Eve Fir sailed.")
    assert "extracted_by_rule" in codes(await service.run("graphBuild", **request))
    rows = await pool.fetch("SELECT extractor FROM filing_chunks WHERE collection = $1 ORDER BY position", collection)
    assert [row[0].startswith("rules") for row in (rows[0], rows[-1])] == [False, True]
