"""A document's own file: how long it is kept, who reaches it, and its pages as pictures."""

import asyncio
import io
import os
from contextlib import closing
from functools import partial
from unittest.mock import ANY, AsyncMock, Mock
from uuid import UUID

import pytest
from PIL import Image

from tests.documents import drawn
from tests.web.test_documents import build
from tidegraph.activities.processes import Processes
from tidegraph.documents.opening import file_name
from tidegraph.documents.pictures import draw_page
from tidegraph.store.backups.upkeep import passing_tables
from tidegraph.store.runs import sources
from tidegraph.web.backend import Backend, WebSettings
from tidegraph.web.routes import originals

LINES = drawn.lines(72, 100, "Sales were 146,298 in all.", "Said twice over.", "Said twice over.")
PDF = drawn.document(LINES)


async def only_document(http, collection):
    (found,) = (await http.get(f"/collections/{collection}/documents")).json()["data"]["documents"]
    return f"/collections/{collection}/documents/{found['node_id']}"


async def kept(pool, collection):
    return await pool.fetchval("SELECT count(*) FROM original_chunks WHERE collection = $1", collection)


async def test_a_file_is_kept_as_long_as_its_document_and_only_for_its_collection(
    http, service, pool, collection, harbour
):
    await build(http, service, collection, {"files": ("é; a.pdf", PDF)})
    path = await only_document(http, collection)
    await sources.drop_staged(pool, collection)
    await service.run("graphBuild", collection=collection, labels=[{"document": "é; a.pdf", "company": "Tern"}])
    reply = await http.get(f"{path}/original")
    assert (reply.content, reply.headers["content-disposition"]) == (
        PDF,
        "attachment; filename*=UTF-8''%C3%A9%3B%20a.pdf",
    )
    for part in ("original", "pages/1"):
        assert (await http.get(f"{path.replace(collection, harbour)}/{part}")).status_code == 404
    async with pool.acquire() as connection:
        assert not {"originals", "original_chunks"} & {table.name for table in await passing_tables(connection)}

    again = [("files", (name, PDF)) for name in ("é; a.pdf", "b.pdf", "x/Thumbs.db")]
    upload = (await http.post(f"/collections/{collection}/uploads", files=again)).json()["data"]
    assert (upload["replaces"], upload["copies"], upload["passed_over"]) == (["é; a.pdf"], ["b.pdf"], ["x/Thumbs.db"])

    replace = path.rpartition("/")[2]
    await build(http, service, collection, {"files": ("b.pdf", PDF[:60])}, replace=replace)
    assert (await http.get(f"{path}/original")).content == PDF
    await build(http, service, collection, {"files": ("b.txt", b"A note.")}, replace=replace)
    found = (await http.get(path)).json()["data"]
    assert (found["company"], found["original"]) == (
        "Tern",
        {"name": "é; a.txt", "size": 7, "sha256": ANY, "has_pictures": False},
    )
    assert (await http.get(f"{path}/original")).content == b"A note."
    await service.run("graphBuild", collection=collection, remove=[replace])
    assert await kept(pool, collection) == 0


async def test_a_document_of_the_first_release_has_blocks_and_gets_its_file_when_loaded_again(
    http, service, pool, collection
):
    files = {"files": ("a.md", b"# Ferries\n\nThree sail.")}
    await build(http, service, collection, files)
    await pool.execute("DELETE FROM originals WHERE collection = $1", collection)
    await pool.execute("UPDATE documents SET layout = NULL WHERE collection = $1", collection)
    path = await only_document(http, collection)
    assert [it["kind"] for it in (await http.get(f"{path}/blocks")).json()["data"]["blocks"]] == [
        "heading",
        "paragraph",
    ]
    assert "is not kept" in (await http.get(f"{path}/original")).json()["error"]["message"]
    await build(http, service, collection, files)
    assert await kept(pool, collection) == 1
    await http.delete(f"/collections/{collection}")
    assert await kept(pool, collection) == 0


async def test_a_file_of_several_documents_is_not_kept(http, service, pool, collection):
    records = b'{"id": "a", "text": "East."}\n{"id": "b", "text": "West."}\n'
    _, built = await build(http, service, collection, {"files": ("a.jsonl", records)})
    assert (built["documents"], await kept(pool, collection)) == (2, 0)


async def test_a_passage_is_found_after_a_new_company_has_changed_its_id(http, service, pool, collection):
    await build(http, service, collection, {"files": ("a.txt", b"A note.")})
    before = str(await pool.fetchval("SELECT chunk_id FROM filing_chunks WHERE collection = $1", collection))
    await service.run("graphBuild", collection=collection, labels=[{"document": "a.txt", "company": "Tern"}])
    cited = {"id": before, "document": "a.txt", "text": "A note."}
    found = (await http.post(f"/collections/{collection}/documents/locate", json=cited)).json()["data"]["passage"]
    assert (found["start"], found["end"], found["id"] != before) == (0, 7, True)


def crash(*_):
    os._exit(1)


async def test_only_words_that_a_page_has_once_are_marked_and_a_crash_costs_one_picture(
    http, service, collection, monkeypatch
):
    await build(http, service, collection, {"files": ("a.pdf", drawn.document(LINES, page="/Rotate 90"))})
    path = await only_document(http, collection)
    quotes = ["Sales were 146,298", "Said twice over", "46,298", "Sales were 146", "Not there"]
    found = (await http.post(f"{path}/pages", json={"quotes": quotes, "pages": 5})).json()["data"]
    ((left, top, right, _),) = [mark["box"] for mark in found["marks"]]
    assert (found["count"], left < 1 - 97 / 792 < right, top) == (1, True, pytest.approx(72 / 612, abs=0.003))
    with monkeypatch.context() as patch:
        patch.setattr(originals, "draw_page", crash)
        assert "This page can't be shown" in (await http.get(f"{path}/pages/1")).json()["error"]["message"]
    sizes = [Image.open(io.BytesIO((await http.get(f"{path}/pages/1?turns={n}")).content)).size for n in (0, 1)]
    assert sizes == [pytest.approx((2200, 1700), abs=1), pytest.approx((1700, 2200), abs=1)]
    assert (await http.get(f"{path}/pages/2")).status_code == 404


async def test_a_picture_waits_for_its_turn_before_its_file_is_copied_and_not_for_a_caller_who_has_left(
    http, service, pool, collection, monkeypatch
):
    await build(http, service, collection, {"files": ("a.pdf", PDF)})
    original = await originals.originals.find(pool, collection, UUID((await only_document(http, collection))[-36:]))
    chunks = Mock(wraps=originals.originals.chunks)
    monkeypatch.setattr(originals.originals, "chunks", chunks)
    processes = Mock(run_now=AsyncMock(return_value=b"picture"))
    backend = Backend(service.client, pool, WebSettings(), processes, drawing=asyncio.Semaphore(0))
    callers = [Mock(is_disconnected=AsyncMock(return_value=has_left)) for has_left in (True, False)]
    gone, waiting = (asyncio.create_task(originals.draw_a_page(caller, backend, original, 1)) for caller in callers)
    await asyncio.sleep(0)
    assert not chunks.called
    backend.drawing.release()
    assert (await waiting).body == b"picture"
    assert (gone.exception().status_code, chunks.call_count) == (408, 1)


async def test_a_scan_is_drawn_by_the_page(tmp_path):
    first, second = Image.new("L", (30, 40), 255), Image.new("L", (4400, 100), 0)
    first.save(tmp_path / "a.tif", save_all=True, append_images=[second])
    with closing(Processes()) as processes:
        picture = Image.open(io.BytesIO(await processes.run(partial(draw_page, tmp_path / "a.tif", "image", 2, 0))))
    assert (picture.size, picture.getpixel((0, 0))) == ((2200, 50), (0, 0, 0))


@pytest.mark.parametrize(
    ("source", "form", "name"),
    [
        ("/a/b.PDF", "pdf", "b.PDF"),
        ("b.md", "pdf", "b.pdf"),
        ("b.pdf", "html", "b.html"),
        ("z.zip/b.md", "text", "b.md"),
    ],
)
def test_a_saved_file_ends_as_its_format_does(source, form, name):
    assert file_name(source, form) == name
