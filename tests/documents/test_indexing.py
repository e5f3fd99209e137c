"""Indexing through the workflows: every format at once, what a model adds, and builds that overlap or stop."""

import asyncio
import json

import docx
import pytest

from tests.documents.files import pdf

ENTITIES = "SELECT name, meta FROM graph_nodes WHERE collection = $1 AND kind = 'entity'"


@pytest.mark.parametrize("with_model", [False, True])
async def test_a_folder_of_every_format_is_indexed_and_what_cannot_be_read_is_rejected(
    service, model_service, stand_in, pool, collection, tmp_path, with_model
):
    texts = {
        "a.txt": "Ada Ash met Captain Wren.",
        "b.md": "# Bees\n\nBen Birch met Captain Wren.",
        "c.html": "<html><body><p>Cleo Cole met Captain Wren.</p></body></html>",
        "d.json": json.dumps([{"title": "Note", "text": "Dov Dunn met Captain Wren."}]),
        "e.jsonl": json.dumps({"title": "Note", "text": "Eva Elm met Captain Wren."}),
        "f.csv": "title,text\nNote,Fay Fern met Captain Wren.\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    (tmp_path / "g.pdf").write_bytes(pdf("Gil Gorse met Captain Wren."))
    word = docx.Document()
    word.add_paragraph("Hal Holly met Captain Wren.")
    word.save(tmp_path / "h.docx")
    (tmp_path / "scan.pdf").write_bytes(pdf(None))
    (tmp_path / "noise.dat").write_bytes(bytes(range(256)) * 20)

    result = await (model_service if with_model else service).run(
        "graphBuild", collection=collection, sources=[tmp_path]
    )
    reasons = {rejection["source"].rpartition("/")[2]: rejection["reason"] for rejection in result["rejected"]}
    assert (result["status"], result["documents"], set(reasons)) == ("partial", 8, {"scan.pdf", "noise.dat"})
    assert "OCR" in reasons["scan.pdf"]
    assert "binary" in reasons["noise.dat"]
    passages = {row["name"]: row["meta"]["passages"] for row in await pool.fetch(ENTITIES, collection)}
    assert passages.pop("Captain Wren") == 8
    assert {name[0] for name in passages} == set("ABCDEFGH")
    assert len(stand_in.billed("extract")) == 8 * with_model


async def test_a_model_adds_claims_and_a_second_pass_and_summarises_only_what_outgrew_its_budget(
    model_service, stand_in, pool, collection, minutes, tmp_path
):
    things = "the anchor, the bucket, the candle, the dagger, the ladder, the mirror, the saddle."
    (tmp_path / "cargo.txt").write_text(f"In 1843 Yara Quill lost {things}")
    await model_service.run("graphBuild", collection=collection, sources=[tmp_path], chunk_tokens=30, second_pass=True)
    entities = {row["name"]: row["meta"] for row in await pool.fetch(ENTITIES, collection)}
    assert entities["Saddle"]["type"] == "concept"
    assert len(stand_in.billed("extract_missed")) == len(stand_in.billed("extract")) == 21
    summarised = {name for name, meta in entities.items() if meta["description"].startswith(f"{name}: ")}
    assert "Captain Wren" in summarised
    assert all(entities[name]["passages"] == 20 for name in summarised)
    assert await pool.fetchval(
        """
        SELECT bool_and(subject_id IS NOT NULL AND source_text <> '' AND strpos(c.text, source_text) > 0)
        FROM entity_claims JOIN filing_chunks c USING (collection, chunk_id) WHERE collection = $1
        """,
        collection,
    )


async def test_two_builds_at_once_leave_what_one_would_and_pay_once(
    model_service, stand_in, collection, minutes, tmp_path, contents
):
    (other := tmp_path / "other.txt").write_text("Then Wren left Lisbon with Ada Ash.")

    def build(name, *sources):
        return model_service.run("graphBuild", collection=name, sources=sources, chunk_tokens=30)

    await asyncio.gather(build(collection, minutes), build(collection, minutes, other))
    assert (len(stand_in.billed("extract")), stand_in.repeated()) == (21, 0)
    await build(f"{collection}-fresh", tmp_path)
    assert await contents(collection) == await contents(f"{collection}-fresh")


async def test_a_cancelled_edit_leaves_the_published_graph_as_it_was(
    model_service, stand_in, collection, tmp_path, contents
):
    (path := tmp_path / "a.txt").write_text("Ada Ash met Ben Cole.")
    await model_service.run("graphBuild", collection=collection, sources=[path])
    before = await contents(collection)
    stand_in.inject("hang")
    path.write_text("Ada Ash met Cleo Dunn.")
    run = await model_service.start("graphBuild", collection=collection, sources=[path])
    while len(stand_in.log) < 2:
        await asyncio.sleep(0.05)
    await run.cancel()
    await asyncio.gather(run.wait(), return_exceptions=True)
    assert await contents(collection) == before


async def test_a_removal_rewrites_only_the_reports_that_it_touched(model_service, stand_in, pool, collection, tmp_path):
    texts = {"a": "Ada Ash met Ben Birch.", "b": "Ada Ash met Cleo Cole.", "c": "Yara Quill met Zed Marsh."}
    for name, text in texts.items():
        (tmp_path / f"{name}.txt").write_text(text)
    await model_service.run("graphRefresh", collection=collection, sources=[tmp_path])
    stand_in.reset()
    await model_service.run("graphRefresh", collection=collection, remove=[str(tmp_path / "b.txt")])
    (asked,) = (entry.body["messages"][-1]["content"] for entry in stand_in.billed())
    assert "Ben Birch" in asked
    summaries = await pool.fetch("SELECT summary FROM graph_communities WHERE collection = $1", collection)
    assert [bool(summary) and "Cleo" not in summary for (summary,) in summaries] == [True, True]


async def test_each_kind_of_filing_mentions_its_issuer(service, pool, shared, collection):
    folder = shared / "data/sec/filing-text"
    names = ["AAPL-10-K-2024*", "AAPL-10-Q-2025*", "META-8-K*", "13D-Aadi.xml"]
    await service.run("graphBuild", collection=collection, sources=[next(folder.glob(name)) for name in names])
    linked = await pool.fetch(
        """
        SELECT a.meta ->> 'form', b.key_txt FROM graph_edges e
        JOIN graph_nodes a ON a.node_id = src JOIN graph_nodes b ON b.node_id = dst
        WHERE e.collection = $1 AND relation = 'mentions' AND a.kind = 'document' AND b.kind = 'issuer'
        """,
        collection,
    )
    assert dict(linked) == {
        "10-K": "0000320193",
        "10-Q": "0000320193",
        "8-K": "0001326801",
        "SCHEDULE 13D": "0001422142",
    }
    entities = sorted(await pool.fetch(ENTITIES, collection), key=lambda row: -row["meta"]["passages"])
    commonest = [row["name"] for row in entities[:30]]
    assert commonest[0] == "Apple Inc."
    assert {"iPhone", "App Store"} <= set(commonest)
    assert {"Company", "Form", "Registrant"}.isdisjoint(commonest)
