"""The graph follows from the files alone: not from their order, their batching, a retry or another build."""

import asyncio
import random
import shutil
from dataclasses import replace

import pytest

from scripts.make_market import write_late_amendment, write_market
from tests.harness import known_graph, slow, small_segments
from tests.ownership.graphs import (
    ALDER,
    BIRCH,
    CEDAR,
    DOGWOOD,
    ELM,
    Q1,
    Q2,
    Q4,
    Graph,
    Report,
    write_lines,
    write_reports,
)
from tidegraph.queries.browsing import filing_rows
from tidegraph.schema.errors import TidegraphError
from tidegraph.store import collections, database

RENUMBERED = ELM[:6] + "205"


def reports(chance):
    """Three quarters with a split, a new CUSIP, thousands, gaps and amendments, which each bear on others' trades."""
    found = []
    for cik in range(1, 7):
        shares = {cusip: chance.randrange(1001, 90_000) for cusip in (ALDER, BIRCH, CEDAR, DOGWOOD, ELM)}
        for period in (Q4, Q1, Q2):
            shares |= {cusip: chance.randrange(1001, 90_000) for cusip in chance.sample(sorted(shares), 1)}
            rows = {cusip: (count, 40 + period.month + chance.random() / 100) for cusip, count in shares.items()}
            if period > Q4:
                rows[ALDER] = (shares[ALDER] * 4, 12)
            if period > Q1:
                rows[RENUMBERED] = rows.pop(ELM)
            rows.pop(chance.choice([BIRCH, CEDAR, DOGWOOD, None, None]), None)
            late = {"days_late": chance.randrange(60, 200), "names": {RENUMBERED: "ELM LTD"}}
            if chance.random() < 0.9:
                found.append(Report(cik, period, rows, unit=1000 if cik == 6 else 1, names=late["names"]))
            if chance.random() < 0.3:
                restated = {cusip: (count + 100, price) for cusip, (count, price) in rows.items()}
                amendments = [(restated, "RESTATEMENT"), ({"Z99999101": (500, 10)}, "NEW HOLDINGS")]
                found.append(Report(cik, period, *chance.choice(amendments), **late))
    chance.shuffle(found)
    return found


def tables(folder):
    lines = {
        "map": ["cusip,ticker,cik,sic", f"{ALDER},ALD,71,3571", f"{BIRCH},BRCH,72,2836", f"{CEDAR},ALD,71,3571"],
        "sectors": ["ticker,sector", "ALD,Timber", "BRCH,Paper"],
        "rival": ["ticker,sector", "ALD,Woods"],
        "splits": ["ticker,date,ratio", "ALD,2024-02-01,4"],
        "own": ["holder,ticker,date,shares,value", "Us,ALD,2023-12-31,10,520", "Us,ALD,2024-03-31,50,600"],
        "index": ["index,date,add,remove", "Made-Up 50,2024-02-01,BRCH,GONE"],
        "rotations": ["seller_id,buyer_id,cusip,equity_shares,period_end", f"1,8,{BIRCH},30,2024-03-31"],
        "edges": ["source,target,weight", "A,B,1", "B,C,2"],
        "more_edges": ["source,target,weight", "A,B,4"],
    }
    return [write_lines(folder / f"{name}.csv", *rows) for name, rows in lines.items()]


def files(folder, chance):
    made = reports(chance)
    return [*tables(folder), *(write_reports(folder / f"part-{n}.zip", *made[n::5]) for n in range(5))]


@pytest.mark.parametrize("seed", [0, *slow(1, 2, 3)])
async def test_any_order_and_batching_gives_the_same_graph(build, graph, pool, tmp_path, seed):
    chance = random.Random(seed)
    paths = files(tmp_path, chance)
    at_once = await build(*paths)
    expected = await graph.dump()
    assert not at_once["rejected"] and expected["corporate_actions"]

    await collections.drop(pool, graph.collection)
    # A file that comes and goes again must leave no trace either.
    passing = write_reports(tmp_path / "passing.zip", Report(9, Q1, {ALDER: (5, 900), "Z88888101": (1, 5)}))
    waiting = chance.sample([*paths, passing], len(paths) + 1)
    while waiting:
        await build(*(waiting.pop() for _ in range(min(chance.randint(1, 4), len(waiting)))))
    last = await build(remove=[str(passing)])
    assert await graph.dump() == expected
    assert last["edges"] == at_once["edges"] == len(expected["graph_edges"])


async def test_running_twice_changes_nothing(build, graph, pool, tmp_path):
    paths = files(tmp_path, random.Random(86))
    first, before = await build(*paths), (await graph.dump(), await collections.find(pool, graph.collection))
    tally = first["loaded"]["data_sources"]
    assert tally == {"added": len(paths), "replaced": 0, "unchanged": 0, "removed": 0}
    loaded = first["loaded"] | {"data_sources": tally | {"added": 0, "unchanged": len(paths)}}
    assert await build(*paths) == first | {"edges_written": 0, "loaded": loaded}
    assert (await graph.dump(), await collections.find(pool, graph.collection)) == before


async def test_files_that_come_again_from_another_folder_keep_their_rows(build, graph, pool, tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    old.mkdir()
    files(old, random.Random(86))
    shutil.copytree(old, new)
    await build(old)
    assert (await build(new))["edges_written"] == 0
    moved = await graph.dump()
    key, filing = min((await graph.nodes("filing")).items())
    assert filing["source"].startswith(str(new))
    assert (await filing_rows(pool, graph.collection, key)).as_filed

    await collections.drop(pool, graph.collection)
    await build(new)
    assert await graph.dump() == moved


def respelled(report, chance):
    """Later filers call a stock by other names, which an earlier date must not know of."""
    name = "BIRCH PAPER ADR" if report.days_late > 40 or report.period == Q2 else chance.choice(["BIRCH CORP", "BIRCH"])
    return replace(report, names=report.names | {BIRCH: name}, days_late=report.days_late + chance.randrange(5))


@pytest.mark.parametrize("seed", [7, 8, *slow(*range(9, 15))])
async def test_known_on_is_a_fresh_build_of_what_was_public(build, graph, pool, tmp_path, seed):
    chance = random.Random(seed)
    made, references = [respelled(one, chance) for one in reports(chance)], tables(tmp_path)[:2]
    day = sorted(one.cover.filed for one in made)[len(made) * (1 + seed * 3 % 7) // 8]
    path = tmp_path / "filings.zip"
    await build(write_reports(path, *made), *references)
    today = await graph.dump()
    async with known_graph(pool, graph.collection, day) as conn:
        past = await Graph(conn, graph.collection).dump()
    assert await graph.dump() == today != past

    await collections.drop(pool, graph.collection)
    await build(write_reports(path, *(one for one in made if one.cover.filed <= day)), *references)
    fresh = await graph.dump()
    assert _without_fingerprints(past) == _without_fingerprints(fresh)


def _without_fingerprints(dump):
    """A book's fingerprint has the hash of its file, which differs once later filings are taken out."""
    return dump | {"books": sorted(row.partition('"fingerprint"')[0] for row in dump["books"])}


async def test_a_dry_run_writes_nothing_and_says_what_it_found(build, pool, collection, tmp_path):
    result = await build(*tables(tmp_path), Report(1, Q1, {ALDER: (5, 50)}), dry_run=True)
    assert result["unbuilt"]["holders"] == {"2023Q4": 1, "2024Q1": 2}
    for table in await collections.tables(pool):
        assert not await pool.fetchval(f"SELECT count(*) FROM {table} WHERE collection = $1", collection), table


@pytest.fixture
def quarters(tmp_path, monkeypatch):
    """Three quarters and a late amendment, with each quarter's edges in a table of their own as in a large market."""
    small_segments(monkeypatch, 1000)
    return [*write_market(tmp_path, 30, 3000, quarters=3), write_late_amendment(tmp_path, 30, 3000, quarters=3)]


@pytest.mark.slow
async def test_builds_at_once_give_the_same_graph_and_readers_see_only_whole_quarters(build, graph, pool, quarters):
    await build(*quarters)
    expected = await graph.dump()
    await collections.drop(pool, graph.collection)

    builds, seen = asyncio.gather(*map(build, quarters)), set()
    while not builds.done():
        async with database.snapshot(pool) as conn:
            books = await conn.fetchval("SELECT sum(positions) FROM books WHERE collection = $1", graph.collection)
            await asyncio.sleep(0.05)
            query = "SELECT nullif(count(*), 0) FROM graph_edges WHERE collection = $1 AND relation = 'holds'"
            seen.add((books, await conn.fetchval(query, graph.collection)))
    await builds
    assert len(seen) > 1 and all(books == edges for books, edges in seen)
    assert await graph.dump() == expected


async def test_a_late_amendment_rewrites_only_its_own_book(build, graph, quarters):
    whole, late = await build(*quarters[:3]), await build(quarters[3])
    assert 0 < late["edges_written"] < whole["edges_written"] / 20
    assert late["edges"] == len((await graph.dump(["graph_edges"]))["graph_edges"])


@pytest.mark.slow
async def test_a_build_cancelled_halfway_leaves_the_published_graph_whole(service, build, graph, pool, quarters):
    await build(quarters[0])
    before = await graph.dump()
    blocked = "SELECT EXISTS (SELECT FROM pg_stat_activity WHERE $1 = ANY(pg_blocking_pids(pid)))"
    async with pool.acquire() as conn, conn.transaction():
        # The build's last write is to this row, so it stops there with all its edges written.
        await conn.execute("SELECT FROM collections WHERE collection = $1 FOR UPDATE", graph.collection)
        run = await service.start("graphBuild", collection=graph.collection, sources=quarters[1:])
        while not await pool.fetchval(blocked, conn.get_server_pid()):
            await asyncio.sleep(0.05)
        await run.cancel()
        with pytest.raises(TidegraphError, match="ancel"):
            await run.wait()
        while await pool.fetchval(blocked, conn.get_server_pid()):
            await asyncio.sleep(0.05)
    assert await graph.dump() == before
    assert (await build(*quarters[1:]))["edges_written"] > 0
