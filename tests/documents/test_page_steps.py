"""Pages are read in batches, and one that fails costs only itself."""

import signal
from types import SimpleNamespace
from unittest.mock import patch

import pytest

from tests.documents.files import pdf
from tidegraph.activities.context import Context
from tidegraph.activities.processes import Processes
from tidegraph.documents import ocr, paging
from tidegraph.documents.pdf import reading
from tidegraph.documents.reading import read_documents
from tidegraph.files.attempts import Attempts
from tidegraph.settings import Settings

_PLANTS = ["alder", "birch", "cedar", "daisy", "elm", "fern", "gorse", "hazel", "ivy", "juniper"]


def sentences(count):
    """No two are alike, even without their digits, so none is taken for a running head."""
    return [f"The {_PLANTS[n // 10 % 10]} grows beside the {_PLANTS[n % 10]}." for n in range(count)]


def drafted(path, pages=None):
    if pages is not None:
        path.with_suffix(".pages").write_text("\n".join(pages))
    return read_documents("test", str(path), path, "pdf", 600, None, pages and path.with_suffix(".pages"))


@pytest.mark.parametrize(
    ("pages", "has_ocr", "sizes"),
    [
        (["Words"] * 40, True, [40]),
        (["Words"] * 95, True, [40, 40, 15]),
        (["Words", "Words", None, None, "Words"], True, [2, 1, 1, 1]),
        ([None] * 90, True, [1] * 90),
        ([None] * 90, False, [40, 40, 10]),
    ],
)
def test_text_is_read_forty_pages_at_a_time_and_a_scanned_page_alone(tmp_path, monkeypatch, pages, has_ocr, sizes):
    monkeypatch.setattr(ocr, "is_available", lambda: has_ocr)
    (path := tmp_path / "a.pdf").write_bytes(pdf(*pages))
    batches = paging.plan_batches(path, "pdf", Attempts(tmp_path, 600))
    assert [len(batch) for batch in batches] == sizes
    assert [number for batch in batches for number in batch] == list(range(1, len(pages) + 1))


def test_a_real_pdf_read_in_batches_is_the_same_as_read_whole(shared, tmp_path):
    path = tmp_path / "a.pdf"
    path.write_bytes((shared / "data/corpora/financebench/docs/ULTABEAUTY_2023Q4_EARNINGS.pdf").read_bytes())
    batches = range(1, 7), range(7, reading.count_pages(path) + 1)
    pages = [page for numbers in batches for page in paging.read_batch(path, "pdf", numbers, Attempts(tmp_path, 600))]
    assert drafted(path, pages) == drafted(path)


def _read_with_faults(path, numbers, attempts):
    read = reading._page

    def faulty(page, number):
        if number == 2:
            signal.raise_signal(signal.SIGKILL)
        if number == 4:
            raise IndexError
        return read(page, number)

    with patch.object(reading, "_page", faulty):
        return paging.read_batch(path, "pdf", numbers, attempts)


def test_a_page_whose_reading_raises_costs_only_itself(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(pdf(*sentences(5)))
    draft = drafted(path, _read_with_faults(path, range(3, 6), Attempts(tmp_path, 600)))
    assert draft.documents[0].text.split("\n\n") == sentences(5)[2::2]
    assert [warning.code for warning in draft.warnings if "page 4 " in warning.message] == ["pages_unread"]


@pytest.mark.slow
async def test_a_page_that_kills_its_process_or_raises_is_named_and_the_others_are_read(tmp_path):
    (path := tmp_path / "a.pdf").write_bytes(pdf(*sentences(5)))
    resources = SimpleNamespace(settings=Settings(), processes=Processes())
    try:
        pages = await Context(resources, None, "read_pages").cpu_in_parts(_read_with_faults, path, range(1, 6))
    finally:
        resources.processes.close()
    draft = drafted(path, pages)
    assert draft.documents[0].text.split("\n\n") == sentences(5)[::2]
    killed, raised = (warning.message for warning in draft.warnings if warning.code == "pages_unread")
    assert "page 2 could not be read" in killed and "crash" in killed
    assert "page 4 could not be read" in raised and "IndexError" in raised


async def test_a_long_pdf_is_read_in_steps_that_leave_no_text_in_the_history_or_the_scratch(
    service, pool, collection, tmp_path
):
    for name in ("long.pdf", "copy.pdf"):
        (tmp_path / name).write_bytes(pdf(*sentences(95)))
    (tmp_path / "short.pdf").write_bytes(pdf("Bees make honey."))
    run = await service.start("graphBuild", collection=collection, sources=[tmp_path])
    result = await run.wait()
    assert (result["status"], result["documents"]) == ("complete", 3)
    texts = await pool.fetch("SELECT text FROM documents WHERE collection = $1 AND key !~ 'short.pdf'", collection)
    assert [row["text"].split("\n\n") for row in texts] == [sentences(95)] * 2
    history = await service.client.temporal.get_workflow_handle(run.id).fetch_history()
    steps = [event.activity_task_scheduled_event_attributes.activity_type.name for event in history.events]
    assert (steps.count("read_pages"), steps.count("assemble_document")) == (3, 2)
    stored = b"".join(event.SerializeToString() for event in history.events)
    assert b"Reading 95 pages" in stored and b"juniper" not in stored
    assert not await pool.fetchval("SELECT count(*) FROM work_items WHERE collection = $1", collection)


def _with_an_endless_second_page(pages):
    """It draws a form that draws another twice, and so on, 40 deep."""
    forms = ""
    for n in range(1000, 1040):
        drawn = "/X Do /X Do"
        own = f"/Subtype /Form /BBox [0 0 9 9] /Resources << /XObject << /X {n + 1} 0 R >> >> /Length {len(drawn)}"
        forms += f"{n} 0 obj\n<< {own} >>\nstream\n{drawn}\nendstream\nendobj\n"
    text = pdf(pages[0], ") Tj ET /X Do BT (", *pages[2:]).decode()
    text = text.replace("/Resources <<", "/Resources << /XObject << /X 1000 0 R >>")
    return text.replace("trailer", f"{forms}trailer").encode()


@pytest.mark.slow
@pytest.mark.parametrize("count", [3, 45])
async def test_a_page_that_never_ends_costs_that_page_and_makes_the_build_partial(
    serving, pool, collection, tmp_path, count
):
    (tmp_path / "a.pdf").write_bytes(_with_an_endless_second_page(pages := sentences(count)))
    async with serving({"TIDEGRAPH_PAGE_SECONDS": 1}) as service:
        result = await service.run("graphBuild", collection=collection, sources=[tmp_path])
    assert (result["status"], result["rejected"]) == ("partial", [])
    (lost,) = (warning["message"] for warning in result["warnings"] if warning["code"] == "pages_unread")
    assert "a.pdf: page 2 could not be read" in lost and "TIDEGRAPH_PAGE_SECONDS" in lost
    text = await pool.fetchval("SELECT text FROM documents WHERE collection = $1", collection)
    assert text.split("\n\n") == [pages[0], *pages[2:]]
