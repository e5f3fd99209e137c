import json
import shutil

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.harness import slow, writable_copy
from tidegraph.ingest.companions import companions

COUNTS = """
    SELECT (SELECT count(*) FROM graph_nodes WHERE collection = $1 AND kind = 'entity'),
           (SELECT count(*) FROM graph_edges WHERE collection = $1 AND relation <> 'mentions'),
           (SELECT count(summary) FROM graph_communities WHERE collection = $1),
           (SELECT count(*) FROM filing_chunks WHERE collection = $1)
"""


def table(folder, name):
    return pq.read_table(folder / f"{name}.parquet").to_pylist()


# Names that stand only in an index's relationships become entities too.
@pytest.mark.parametrize(
    ("name", "counts"), [("christmas_carol", (529 + 32, 978, 122, 42)), ("dulce", (39 + 2, 107, 10, 5))]
)
async def test_an_index_is_imported_whole_with_no_model_call(
    model_service, stand_in, pool, shared, collection, name, counts
):
    folder = shared / f"data/corpora/msgraphrag_{name}"
    result = await model_service.run("graphRefresh", collection=collection, sources=[folder])
    assert not stand_in.log
    assert tuple(await pool.fetchrow(COUNTS, collection)) == counts
    added = "entities_added" in {warning["code"] for warning in result["warnings"]}
    assert added == (counts[0] > len(table(folder, "entities")))
    assert await pool.fetchval(
        """
        SELECT bool_and(substr(d.text, start_offset + 1, end_offset - start_offset) = c.text)
        FROM filing_chunks c JOIN documents d USING (collection, document_id) WHERE collection = $1
        """,
        collection,
    )


def write_project(root, tables):
    """Lay a project out as GraphRAG does after indexing with every snapshot on, and one update. Return its output."""
    output = writable_copy(tables, root / "output")
    writable_copy(tables, root / "update_output/20250101-120000/previous")
    log = "2025-01-01 12:00:00.0001 - INFO - graphrag.api.index - Workflow extract_graph completed successfully\n"
    files = {
        "output/lancedb/entity_description.lance/data/0a1b.lance": "\0\1\2LANC",
        "output/lancedb/entity_description.lance/_versions/1.manifest": "\0\1\2LANC",
        "output/lancedb/entity_description.lance/_transactions/0-0a1b.txn": "$0a1b id text vector attributes",
        "output/stats.json": '{"total_runtime": 1.5, "num_documents": 1, "workflows": {}}',
        "output/context.json": "{}",
        "output/graph.graphml": '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph/></graphml>',
        "output/logs.json": "",
        "output/indexing-engine.log": log,
        "logs/indexing-engine.log": log,
        "cache/extract_graph/chat_0a1b_v2": '{"result": {"text": "A reply"}}',
        "prompts/extract_graph.txt": "Find the entities in this text.",
        "settings.yaml": "output_storage:\n  base_dir: output\n",
    }
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
    for name, columns in {
        "raw_relationships": {"source": ["A"], "target": ["B"], "weight": [1.0], "source_id": ["0a1b"]},
        "embeddings.text_unit_text": {"id": ["0a1b"], "embedding": [[0.5]]},
        "input": {"id": ["0a1b"], "title": ["a.txt"], "text": ["The same text again."]},
    }.items():
        pq.write_table(pa.table(columns), output / f"{name}.parquet")
    return output


@pytest.mark.parametrize("given", ["output", *slow("zipped project")])
async def test_a_folder_as_graphrag_leaves_it_gives_the_index_and_nothing_else(
    service, pool, shared, collection, tmp_path, given
):
    source = write_project(tmp_path / "project", shared / "data/corpora/msgraphrag_dulce")
    if given != "output":
        source = shutil.make_archive(tmp_path / "packed", "zip", tmp_path / "project")
    result = await service.run("graphRefresh", collection=collection, sources=[source])
    assert (result["status"], result["build"]["rejected"]) == ("complete", [])
    assert tuple(await pool.fetchrow(COUNTS, collection)) == (41, 107, 10, 5)
    (said,) = [warning["message"] for warning in result["warnings"] if warning["code"] == "index_companions"]
    assert "lancedb/" in said
    assert "stats.json" in said


def test_only_graphrags_own_files_around_an_index_are_passed_over():
    own = ["/a/output/stats.json", "/a/output/lancedb/x.lance/data/1.lance"]
    others = ["/a/output/notes.md", "/a/output/logs/minutes.txt", "/a/prompts/mine.txt", "/b/stats.json"]
    assert list(companions(own + others, ["/a/output"])) == own
    assert companions(own + others, []) == {}


async def test_an_export_has_microsofts_columns_and_comes_back_the_same(
    service, cli, pool, shared, collection, minutes, tmp_path
):
    await service.run("graphRefresh", collection=collection, sources=[minutes], chunk_tokens=30)
    folder = tmp_path / "index"
    done = await cli("export-graphrag", folder, "--collection", collection, "--json", check=0)
    for name in json.loads(done.stdout):
        real = pq.read_schema(shared / f"data/corpora/msgraphrag_christmas_carol/{name}.parquet")
        assert set(real.names) <= set(pq.read_schema(folder / f"{name}.parquet").names), name
    communities = table(folder, "communities")
    assert len({row["title"] for row in communities}) == len(communities), "Microsoft's search groups them by title"
    titles = {row["title"] for row in table(folder, "entities")}
    assert {row[end] for row in table(folder, "relationships") for end in ("source", "target")} <= titles
    await service.run("graphRefresh", collection=f"{collection}-back", sources=[folder])
    assert await pool.fetchrow(COUNTS, f"{collection}-back") == await pool.fetchrow(COUNTS, collection)


async def test_part_of_an_index_is_rejected_with_what_it_lacks(service, shared, collection):
    alone = shared / "data/corpora/msgraphrag_dulce/entities.parquet"
    result = await service.run("graphBuild", collection=collection, sources=[alone])
    assert "text_units.parquet" in result["rejected"][0]["reason"]


@pytest.mark.parametrize("together", [*slow(False), True])
async def test_two_entities_of_one_name_stay_two(service, pool, collection, tmp_path, together):
    def entity(number, title, kind, description, units):
        return {"id": str(number), "title": title, "type": kind, "description": description, "text_unit_ids": units}

    tables = {
        "text_units": [
            {"id": "a", "text": "Avalon ships grain.", "n_tokens": 4},
            {"id": "b", "text": "Quill lives in Avalon.", "n_tokens": 5},
        ],
        "entities": [
            entity(1, "AVALON", "ORGANIZATION", "A shipping firm", ["a"]),
            entity(2, "AVALON", "PLACE", "A lakeside town", ["a", "b"] if together else ["b"]),
            entity(3, "QUILL", "PERSON", "A keeper", ["b"]),
        ],
        "relationships": [{"source": "QUILL", "target": "AVALON", "description": "Lives in", "text_unit_ids": ["b"]}],
    }
    for name, rows in tables.items():
        numbered = [row | {"human_readable_id": n} for n, row in enumerate(rows)]
        pq.write_table(pa.Table.from_pylist(numbered), tmp_path / f"{name}.parquet")
    await service.run("graphBuild", collection=collection, sources=[tmp_path])
    found = await pool.fetch(
        """
        SELECT meta->>'type', meta->>'description',
               EXISTS (SELECT FROM graph_edges WHERE dst = node_id AND relation = 'related_to')
        FROM graph_nodes WHERE collection = $1 AND name = 'AVALON' ORDER BY 1
        """,
        collection,
    )
    assert list(map(tuple, found)) == [("organization", "A shipping firm", False), ("place", "A lakeside town", True)]
