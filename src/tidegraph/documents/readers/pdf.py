"""A PDF's text layer, page by page, with its bookmarks as sections."""

import re
from pathlib import Path

import pypdfium2
from pypdfium2 import raw

from tidegraph.documents.content import Block, Content, Document, PageStart, heading_text, storable
from tidegraph.schema.errors import Unreadable

# PDFium marks a hyphen that only breaks a word over two lines.
_SOFT_HYPHEN = re.compile(r"[\x02\ufffe]\s*")


def read_pdf(path: Path) -> tuple[Document, list[int]]:
    """Return the document, and the numbers of the pages that are only pictures."""
    try:
        with pypdfium2.PdfDocument(path) as pdf:
            return _read(pdf)
    except pypdfium2.PdfiumError as error:
        if re.search("password|security", str(error), re.IGNORECASE):
            raise Unreadable("it is an encrypted PDF: save a copy without the password") from error
        raise Unreadable("it is a damaged PDF, or one that is cut short") from error


def _read(pdf: pypdfium2.PdfDocument) -> tuple[Document, list[int]]:
    texts, offsets, pictures, length = [], [], [], 0
    for number, page in enumerate(pdf, 1):
        text = page.get_textpage().get_text_range()
        text = storable(_SOFT_HYPHEN.sub("", text)).replace("\r\n", "\n").strip()
        if not text and any(True for _ in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE])):
            pictures.append(number)
        page.close()
        texts.append(text)
        offsets.append(length)
        length += len(text) + 2
    if not any(texts):
        raise Unreadable("it is a PDF with no text, such as a scan: run it through OCR first")
    headings = []
    for bookmark in pdf.get_toc():
        index = destination.get_index() if (destination := bookmark.get_dest()) else None
        if index is not None and index < len(texts) and (title := heading_text(bookmark.get_title())):
            start = offsets[index] + max(texts[index].find(title), 0)
            headings.append(Block("heading", start, start, 1, title))
    content = Content("\n\n".join(texts), sorted(headings), [PageStart(at, n) for n, at in enumerate(offsets, 1)])
    return Document(content, title=pdf.get_metadata_value("Title")), pictures
