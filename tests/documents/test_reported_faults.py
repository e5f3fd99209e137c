"""Faults that users of similar tools reported. The outages are shortened; scripts/ runs them at length."""

import asyncio

import pytest

UNEXTRACTED = "SELECT count(*) FROM filing_chunks WHERE collection = $1 AND extractor IS NULL"


@pytest.fixture
def build(model_service, stand_in, collection, minutes):
    return lambda **more: model_service.run(
        "graphBuild", **{"collection": collection, "sources": [minutes], "chunk_tokens": 30} | more
    )


@pytest.mark.parametrize("fault", ["outage", "rate_limit"])
async def test_every_passage_is_indexed_through_an_outage(build, stand_in, pool, collection, fault):
    stand_in.inject(fault, seconds=1, retry_after=0.5)
    assert (await build())["status"] == "complete"
    assert any(entry.fault for entry in stand_in.log)
    assert (len(stand_in.billed("extract")), await pool.fetchval(UNEXTRACTED, collection)) == (20, 0)


async def test_prose_in_place_of_json_is_asked_for_again(build, stand_in):
    stand_in.inject("prose", share=0.2, times_each=1, prompt="extract")
    assert (await build())["status"] == "complete"
    assert len(stand_in.billed("extract")) > 20


async def test_a_passage_that_never_succeeds_is_named_and_only_it_is_retried(build, stand_in, collection, contents):
    stand_in.inject("prose", containing="day 6 of", prompt="extract")
    result = await build()
    assert result["status"] == "partial"
    assert any("passage 7 of" in w["message"] and "minutes.txt" in w["message"] for w in result["warnings"])
    stand_in.reset()
    assert (await build())["status"] == "complete"
    assert len(stand_in.billed("extract")) == 1
    await build(collection=f"{collection}-fresh")
    assert await contents(collection) == await contents(f"{collection}-fresh")


async def test_a_run_that_is_cut_off_publishes_nothing_and_keeps_what_it_paid_for(
    build, model_service, stand_in, pool, collection, minutes
):
    stand_in.inject("hang", containing="day 6 of")
    run = await model_service.start("graphBuild", collection=collection, sources=[minutes], chunk_tokens=30)
    while await pool.fetchval("SELECT count(*) FROM extractions WHERE collection = $1", collection) < 19:
        await asyncio.sleep(0.05)
    await run.cancel()
    await asyncio.gather(run.wait(), return_exceptions=True)
    assert not await pool.fetchval("SELECT count(*) FROM filing_chunks WHERE collection = $1", collection)
    stand_in.clear_faults()
    assert (await build())["status"] == "complete"
    assert (len(stand_in.billed("extract")), stand_in.repeated()) == (20, 0)


async def test_a_removed_file_leaves_no_fact_vector_or_summary(
    serving, stand_in, pool, collection, minutes, tmp_path, monkeypatch
):
    monkeypatch.setenv("OPENAI_BASE_URL", stand_in.base_url)
    secret = tmp_path / "secret.txt"
    secret.write_text("Captain Wren hid the Zanzibar Diamond in Lisbon for Ada Ash.")
    columns = {"graph_nodes": "t", "graph_edges": "t", "extractions": "t", "long_descriptions": "t"}
    columns |= {"filing_chunks": "t", "passage_claims": "t", "name_variants": "t"}
    columns |= {"graph_communities": "(title, summary, report)"}

    async def holding_it():
        query = "SELECT count(*) FROM {} t WHERE collection = $1 AND {}::text ILIKE '%Zanzibar%'"
        return {table for table in columns if await pool.fetchval(query.format(table, columns[table]), collection)}

    async with serving(stand_in.environment | {"TIDEGRAPH_EMBEDDING_MODEL": "stand-in"}) as service:
        await service.run("graphRefresh", collection=collection, sources=[tmp_path], chunk_tokens=30)
        assert await holding_it() >= {"graph_nodes", "filing_chunks", "graph_communities"}
        await service.run("graphBuild", collection=collection, remove=[str(secret)])
        assert await holding_it() == set()
        # A community lists its members' names until it is found again.
        await service.run("graphRefresh", collection=collection, sources=[minutes], chunk_tokens=30)
    columns["graph_communities"] = "t"
    assert await holding_it() == set()
    assert await pool.fetchval("SELECT count(embedding) FROM filing_chunks WHERE collection = $1", collection) == 20


async def test_an_id_that_the_model_never_saw_is_removed_and_listed(build, model_service, stand_in, collection):
    await build()
    stand_in.inject("bad_citation")
    answer = await model_service.run("basicSearch", collection=collection, question="Whom did Ada Ash meet?")
    assert answer["unverified"]
    assert all(item["text"] not in answer["raw_answer"] for item in answer["unverified"])


async def test_odd_but_harmless_files_are_indexed(build, pool, collection, tmp_path):
    texts = {
        "special.txt": "Before <|endoftext|> after.",
        "hello.txt": "hello world.",
        "latin.txt": "Señor Müller left.",
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(text.encode("latin-1"))
    result = await build(sources=[tmp_path / name for name in texts])
    assert (result["status"], result["documents"], result["rejected"]) == ("complete", 3, [])
    rows = await pool.fetch("SELECT text FROM filing_chunks WHERE collection = $1", collection)
    assert {row["text"] for row in rows} == set(texts.values())


async def test_entities_outside_the_largest_component_have_a_community(service, pool, collection, minutes, tmp_path):
    (tmp_path / "island.txt").write_text("Yara Quill met Zed Marsh.")
    await service.run("graphRefresh", collection=collection, sources=[tmp_path], chunk_tokens=30)
    placed = await pool.fetch(
        "SELECT name FROM graph_community_members JOIN graph_nodes n USING (node_id) WHERE n.collection = $1",
        collection,
    )
    assert {"Yara Quill", "Zed Marsh", "Ada Ash"} <= {row["name"] for row in placed}
