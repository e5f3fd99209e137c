"""Users' own graphs: plain edge lists, as `entity` nodes."""

import asyncio
from datetime import date

import polars as pl

from tidegraph.ids import edge_id, node_id
from tidegraph.ownership import edge_rows, parts
from tidegraph.ownership.facts import Schema
from tidegraph.ownership.rotations import distinct_rows
from tidegraph.store import facts, graph, stale
from tidegraph.store.graph import Node
from tidegraph.store.segments import EdgeLoader

_KEY = ["from", "target", "relation", "asof"]
_EDGE: Schema = {"src": pl.String, "dst": pl.String, "relation": pl.String, "asof": pl.Date}


async def write_edge_lists(loader: EdgeLoader, before: list[str], now: list[str], known_on: date | None) -> None:
    """Write the difference between the graph of the sources `before` and that of the sources `now`."""
    conn, collection = loader.conn, loader.collection
    old, new = [
        await asyncio.to_thread(_summed, await facts.read(conn, collection, "edges", sources), known_on)
        for sources in (before, now)
    ]
    changed = new.join(old, on=[*_KEY, "weight"], how="anti", nulls_equal=True)
    replaced = old.join(new, on=[*_KEY, "weight"], how="anti", nulls_equal=True)
    ids = [
        edge_id(node_id(collection, "entity", src), node_id(collection, "entity", dst), relation, asof)
        for src, dst, relation, asof in replaced.select(_KEY).iter_rows()
    ]
    await graph.delete_edges(conn, collection, "edge_list", ids)
    lost = _names(replaced).filter(~_names(replaced).is_in(_names(new).implode())) if ids else []
    await graph.delete_nodes(conn, collection, "edge_list", [node_id(collection, "entity", name) for name in lost])

    names = _names(changed)
    await graph.put_nodes(conn, collection, "edge_list", (Node("entity", name, name) for name in names))
    keys = await asyncio.to_thread(lambda: [str(node_id(collection, "entity", name)) for name in names])
    ends = {
        end: pl.col(column).replace_strict(names, keys, return_dtype=pl.String)
        for end, column in (("src", "from"), ("dst", "target"))
    }
    # An edge that a document states, or that a user inserted, stays theirs.
    stated = await graph.edges_of_others(conn, collection, "edge_list", changed["relation"].unique().to_list())
    taken = pl.DataFrame(stated, schema=_EDGE, orient="row")
    changed = changed.with_columns(**ends).join(taken, on=list(_EDGE), how="anti", nulls_equal=True)
    rows = edge_rows.EdgeRows(changed, pl.col("relation"), pl.col("weight"))
    await loader.copy(rows.csv(collection, "edge_list"), edge_rows.COLUMNS, len(rows), "edge_list")
    if len(rows) or ids:
        await stale.mark(conn, collection, "entities")


def _names(edges: pl.DataFrame) -> pl.Series:
    return pl.concat([edges["from"], edges["target"]]).unique().sort()


def _summed(contents: list[tuple[str, bytes]], known_on: date | None) -> pl.DataFrame:
    rows = parts.unpack("edges", contents)
    rows = distinct_rows(rows) if len(contents) > 1 else rows
    if known_on:
        rows = rows.filter(pl.col("asof").is_null() | (pl.col("asof") <= known_on))
    return rows.group_by(_KEY).agg(pl.col("weight").sum().round_sig_figs(12))
