"""Files that are read a page at a time, PDFs and images: their batches, and what it costs when a page fails."""

import json
from collections.abc import Iterator, Sequence
from pathlib import Path

import structlog
from pydantic import TypeAdapter

from tidegraph.documents import images, ocr
from tidegraph.documents.content import Document
from tidegraph.documents.drafts import FileRows
from tidegraph.documents.pdf import reading as pdf
from tidegraph.documents.pdf.reading import NEEDS_OCR, Page
from tidegraph.documents.pdf.survey import are_pictures
from tidegraph.files.attempts import Attempts
from tidegraph.schema.documents import PAGES_UNREAD, PAGES_WITHOUT_TEXT
from tidegraph.schema.errors import Unreadable
from tidegraph.wording import listed

PAGED_FORMATS = ("pdf", "image")
MAX_PAGES = 50_000
BATCH_PAGES = 40
"""Pages of text in a batch: some seconds of work. One scanned page is more, and so is a batch by itself."""
# No more pages are looked at to plan the batches. A scan that is missed only makes its batch slow.
_SURVEYED = 40
_SURVEY = "survey"
_PAGE = TypeAdapter(Page)
_log = structlog.get_logger()


def plan_batches(path: Path, form: str, attempts: Attempts) -> list[range]:
    """Return the numbers of all pages, in stretches that are each worth a step. Raises Unreadable."""
    if attempts.is_given_up("count"):
        raise Unreadable(_fatal(attempts, "opening"))
    with attempts.at("count"):
        count = _count(path, form)
    stride = max(1, -(-count // _SURVEYED))
    scanned = [form == "image"] * _SURVEYED
    if form == "pdf" and ocr.is_available() and not attempts.is_given_up(_SURVEY):
        with attempts.at(_SURVEY):
            scanned = are_pictures(path, range(1, count + 1, stride))
    batches: list[range] = []
    has_room = False
    for number in range(1, count + 1):
        is_scan = scanned[(number - 1) // stride]
        start = batches.pop().start if has_room and not is_scan else number
        batches.append(range(start, number + 1))
        has_room = not is_scan and len(batches[-1]) < BATCH_PAGES
    return batches


def read_batch(path: Path, form: str, numbers: range, attempts: Attempts) -> list[str]:
    """Return each page as JSON. Called again after a page has killed the process, it goes on from that page."""
    kept = {number: attempts.folder / f"{number}.page" for number in numbers}
    pages: Iterator[Page] | None = None
    for number, file in kept.items():
        if file.exists():
            continue
        if attempts.is_given_up(file.name):
            page, pages = Page(number, error=_fatal(attempts, "reading")), None
        else:
            pages = pages or _each_page(path, form, range(number, numbers.stop))
            try:
                with attempts.at(file.name):
                    page = next(pages)
            except Exception as error:  # Whatever a page provokes in the layout or in OCR costs only that page.
                _log.error("page failed", page=number, exc_info=error)
                page, pages = Page(number, error=f"reading it failed ({type(error).__name__}; see the log)"), None
        # Not pydantic's JSON, which refuses half of a surrogate pair.
        (unfinished := file.with_suffix(".new")).write_text(json.dumps(_PAGE.dump_python(page)))
        unfinished.rename(file)
    return [file.read_text() for file in kept.values()]


def paged_documents(draft: FileRows, path: Path, form: str, read: Path | None) -> list[Document]:
    """Return the file's document, or none for a picture with no words. Its pages are read here, if not `read`."""
    if read:
        with read.open() as lines:
            pages = [_PAGE.validate_python(json.loads(line)) for line in lines]
    else:
        pages = list(_each_page(path, form, range(1, _count(path, form) + 1)))
    errors = list(dict.fromkeys(page.error for page in pages if page.error))
    if not any(page.pieces for page in pages):
        if errors and NEEDS_OCR not in errors:
            raise Unreadable(errors[0] if len(pages) == 1 else f"none of its pages could be read: {errors[0]}")
        if form == "image":
            draft.warn("image_without_text", "OCR found no words in this image, so it was passed over.")
            return []
        if errors:
            raise Unreadable(f"it is a PDF with no text, such as a scan. For OCR, {ocr.HOW_TO_INSTALL}")
        raise Unreadable("it is a PDF with no text" + ", and OCR found none" * any(page.scanned for page in pages))
    for error in errors:
        code, advice = (PAGES_WITHOUT_TEXT, f": {ocr.HOW_TO_INSTALL}") if error == NEEDS_OCR else (PAGES_UNREAD, "")
        lost = _named([page.number for page in pages if page.error == error])
        draft.warn(code, f"{lost} could not be read, since {error}{advice}.")
    document = pdf.assemble(pages, path if form == "pdf" else None)
    if scanned := [page.number for page in pages if page.scanned and page.pieces]:
        unsure = f" What it could not make out stands as {ocr.ILLEGIBLE}." * (ocr.ILLEGIBLE in document.content.text)
        draft.warn("read_by_ocr", f"OCR read {_named(scanned)}, and can misread: check figures there.{unsure}")
    return [document]


def _count(path: Path, form: str) -> int:
    count = pdf.count_pages(path) if form == "pdf" else images.count_pages(path)
    if count > MAX_PAGES:
        raise Unreadable(f"it has more than {MAX_PAGES:,} pages: split it")
    return count


def _each_page(path: Path, form: str, numbers: range) -> Iterator[Page]:
    return pdf.each_page(path, numbers) if form == "pdf" else images.each_page(path, numbers)


def _fatal(attempts: Attempts, doing: str) -> str:
    return f"{doing} it twice ended in a crash, or took more than {attempts.seconds:g} s (TIDEGRAPH_PAGE_SECONDS)"


def _named(numbers: Sequence[int]) -> str:
    """Return "page 3" or "pages 3, 7-9"."""
    runs: list[range] = []
    for number in numbers:
        runs.append(range(runs.pop().start if runs and runs[-1].stop == number else number, number + 1))
    words = [f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs]
    return f"page{'s' * (len(numbers) > 1)} {listed(words, 20)}"
