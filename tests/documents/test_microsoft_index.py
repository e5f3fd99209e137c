import json

import pyarrow.parquet as pq
import pytest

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
