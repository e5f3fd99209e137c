"""Results that come in pages, and the export that joins them."""

import csv
import io

import pytest

from tests.ownership.graphs import ALDER, BIRCH, CEDAR, Q1, Report, write_lines, write_reports
from tidegraph.schema.errors import Unavailable
from tidegraph.web.backend import Backend, WebSettings
from tidegraph.web.routes import graph

SCREEN = {"kind": "screen", "screen": {"period": "2024Q1", "where": ["held"]}}
BOOK = {"kind": "holdings", "node": "Berkshire", "period": "2024Q1"}


@pytest.fixture
def runs(monkeypatch):
    """The offset of each query that a route starts, and whether it is listed."""
    started, result_of = [], Backend.result_of

    async def recorded(self, workflow_type, given, result, *, listed=True):
        started.append((given.get("offset"), listed))
        return await result_of(self, workflow_type, given, result, listed=listed)

    monkeypatch.setattr(Backend, "result_of", recorded)
    return started


async def test_pages_of_two_graphs_are_told_apart_and_not_exported(http, service, collection, tmp_path, monkeypatch):
    async def build(source):
        await service.run("graphBuild", collection=collection, sources=[source])

    async def query(body):
        return (await http.post(f"{path}/graph", json=body)).raise_for_status().json()["data"]

    async def editions():
        filing = (await http.get(f"{path}/filings/{accession}")).json()["data"]
        pages = [await query(SCREEN | fields) for fields in ({"offset": 1}, {"known_on": "2024-12-31"})]
        return [page["edition"] for page in (*pages, filing)]

    path, book = f"/collections/{collection}", {ALDER: (100, 10), BIRCH: (50, 10), CEDAR: (20, 10)}
    await build(write_reports(tmp_path / "first.zip", Report(9800001, Q1, book)))
    [accession] = (await query(SCREEN))["data"]["rows"][0]["accessions"]
    before = await editions()
    await build(write_lines(tmp_path / "note.txt", "A made-up note."))
    assert await editions() == before

    result_of, late = Backend.result_of, write_reports(tmp_path / "late.zip", Report(9800002, Q1, book))

    async def overtaken(self, workflow_type, given, result, **options):
        if given.get("offset") == 2:
            await build(late)
        return await result_of(self, workflow_type, given, result, **options)

    monkeypatch.setattr(graph, "MAX_ROWS", 2)
    monkeypatch.setattr(Backend, "result_of", overtaken)
    refused = await http.post(f"{path}/graph/export?every_row=true", json=SCREEN)
    assert (refused.status_code, "changed during the export" in refused.text) == (503, True)
    assert not set(await editions()) & set(before)

    (await http.put(f"{path}/watchlists/ours", json={"holders": ["9800001"]})).raise_for_status()
    plain, watched = await query(SCREEN), await query(SCREEN | {"holders": ["ours"]})
    (await http.put(f"{path}/watchlists/ours", json={"holders": ["9800002"]})).raise_for_status()
    assert (await query(SCREEN))["edition"] == plain["edition"]
    assert (await query(SCREEN | {"holders": ["ours"]}))["edition"] != watched["edition"]


async def test_too_many_rows_are_refused_before_they_are_fetched(http, market, runs, monkeypatch):
    path = f"/collections/{market}/graph/export?every_row=true"
    monkeypatch.setattr(graph, "MAX_ROWS", 20)
    monkeypatch.setattr(graph, "_MOST_EXPORTED", 40)
    refused = await http.post(path, json=BOOK)
    assert (refused.status_code, "over 40 rows" in refused.text, runs) == (422, True, [(None, True), (39, False)])
    monkeypatch.setattr(graph, "_MOST_EXPORTED", 41)
    runs.clear()
    assert len(list(csv.DictReader(io.StringIO((await http.post(path, json=BOOK)).text)))) == 41
    assert [listed for _, listed in runs] == [True, False, False, False]


async def test_a_long_export_waits_for_its_turn_and_not_for_ever(service, pool):
    backend = Backend(service.client, pool, WebSettings(http_wait_seconds=0.01))
    for _ in range(2):
        async with graph._turn_to_export(backend), graph._turn_to_export(backend):
            with pytest.raises(Unavailable, match="Other large exports"):
                await graph._turn_to_export(backend).__aenter__()
