"""Images and scans. In tests that are not about OCR itself, it gives each picture its size as its words."""

import re
from importlib.util import find_spec

import numpy as np
import pypdfium2
import pytest
from PIL import Image

from tests.documents.files import pdf
from tidegraph.documents import images, ocr
from tidegraph.documents.reading import read_documents
from tidegraph.files.bundles import LocalFile
from tidegraph.ingest.recognition import recognise
from tidegraph.schema.errors import Unreadable

needs_ocr = pytest.mark.skipif(not find_spec("rapidocr"), reason="the extra `ocr` is not installed")


def read(path):
    (found,) = recognise(LocalFile(name=str(path), path=path))
    return read_documents("test", str(path), path, found.format, 600)


def warnings_of(draft):
    return {warning.code: warning.message for warning in draft.warnings}


@pytest.fixture
def sizes_as_words(monkeypatch):
    monkeypatch.setattr(ocr, "is_available", lambda: True)
    monkeypatch.setattr(
        ocr, "read_words", lambda image: [ocr.ScannedText(f"It is {image.width} by {image.height}.", 10, 90, 90, 99)]
    )


@pytest.fixture
def statement(shared):
    """The top of Best Buy's statement of earnings, at 200 dots an inch."""
    page = pypdfium2.PdfDocument(shared / "data/corpora/financebench/docs/BESTBUY_2023_10K.pdf")[39]
    return page.render(200 / 72).to_pil().crop((0, 60, 1700, 312))


def _turned_by_exif():
    exif = Image.Exif()
    exif[0x0112] = 6
    return {"exif": exif}


@pytest.mark.parametrize(
    ("kind", "options", "text"),
    [
        ("PNG", {}, "It is 300 by 200."),
        ("JPEG", _turned_by_exif(), "It is 200 by 300."),
        ("TIFF", _turned_by_exif(), "It is 200 by 300."),
        ("TIFF", {"dpi": (204, 102)}, "It is 300 by 400."),
        ("MPO", {"save_all": True, "append_images": [Image.new("RGB", (120, 120))]}, "It is 300 by 200."),
    ],
)
def test_an_image_is_read_as_it_is_shown_and_marked(tmp_path, sizes_as_words, kind, options, text):
    Image.new("RGB", (300, 200)).save(tmp_path / "file", kind, **options)
    draft = read(tmp_path / "file")
    assert draft.documents[0].text == text
    assert "OCR read page 1," in warnings_of(draft)["read_by_ocr"]


def test_a_tiff_loses_only_its_page_that_has_too_many_pixels(tmp_path, sizes_as_words, monkeypatch):
    monkeypatch.setattr(images, "MAX_PIXELS", 100_000)
    first, *rest = (Image.new("1", (width, 200)) for width in (300, 900, 400))
    first.save(tmp_path / "fax", "TIFF", save_all=True, append_images=rest, compression="group4")
    draft = read(tmp_path / "fax")
    assert re.findall(r"is (\d+)", draft.documents[0].text) == ["300", "400"]
    assert re.search("page 2 could not be read.*pixels", warnings_of(draft)["pages_unread"])
    assert "pages 1" in warnings_of(draft)["read_by_ocr"]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF"])
@pytest.mark.parametrize("kept", [12, 2000])
def test_an_image_that_is_cut_short_is_refused(tmp_path, sizes_as_words, kind, kept):
    Image.effect_noise((300, 200), 50).save(path := tmp_path / "file", kind)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(Unreadable, match="damaged image"):
        read(path)


@pytest.mark.parametrize("kind", ["GIF", "WEBP", "BMP"])
def test_another_kind_of_image_is_refused_with_what_to_do(tmp_path, kind):
    Image.new("RGB", (30, 20)).save(tmp_path / "file", kind)
    with pytest.raises(Unreadable, match="save it as PNG"):
        read(tmp_path / "file")


def test_clear_pixels_are_paper_and_sixteen_bits_are_not_clipped():
    assert ocr.on_white(Image.new("RGBA", (1, 1), (0, 0, 0, 0))).getpixel((0, 0)) == (255, 255, 255)
    deep = ocr.on_white(Image.fromarray(np.array([[6000, 60000]], dtype=np.uint16)))
    assert deep.getpixel((0, 0))[0] < 30 and deep.getpixel((1, 0))[0] > 250


def test_without_the_extra_a_scan_says_what_to_install(tmp_path, without_ocr):
    Image.new("RGB", (30, 20)).save(tmp_path / "a.png")
    (tmp_path / "scan.pdf").write_bytes(pdf(None))
    for name in ("a.png", "scan.pdf"):
        with pytest.raises(Unreadable, match="--extra ocr"):
            read(tmp_path / name)
    (tmp_path / "mixed.pdf").write_bytes(pdf("Bees make honey.", None, None))
    assert re.search("pages 2-3 .*--extra ocr", warnings_of(read(tmp_path / "mixed.pdf"))["pages_without_text"])


@needs_ocr
@pytest.mark.parametrize("degrees", [1.5, *(pytest.param(more, marks=pytest.mark.slow) for more in (0, 90, 179, 270))])
def test_a_scanned_table_keeps_its_spaces_and_each_figure_in_its_row(tmp_path, statement, degrees):
    statement.rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white").save(tmp_path / "a.png")
    text = read(tmp_path / "a.png").documents[0].text
    assert "shares in millions, except per share amounts" in text
    rows = {label: re.findall(r"[\d,.]+", rest) for label, rest in re.findall(r"\| (Revenue|Cost of sales) (.*)", text)}
    assert rows == {"Revenue": ["46,298", "51,761", "47,262"], "Cost of sales": ["36,386", "40,121", "36,689"]}


@needs_ocr
@pytest.mark.slow
async def test_a_folder_of_scans_and_a_photograph_builds_complete(service, pool, collection, tmp_path, statement):
    statement.save(tmp_path / "scan.pdf", resolution=200, quality=95)
    blank = Image.new("RGB", (200, 200), "white")
    blank.save(tmp_path / "fax.tif", save_all=True, append_images=[statement.copy()])
    Image.effect_mandelbrot((600, 400), (-2, -1, 1, 1), 100).save(tmp_path / "photograph.jpg")
    result = await service.run("graphBuild", collection=collection, sources=[tmp_path])
    assert (result["status"], result["documents"], result["rejected"]) == ("complete", 2, [])
    codes = [warning["code"] for warning in result["warnings"]]
    assert (codes.count("read_by_ocr"), codes.count("image_without_text")) == (2, 1)
    pages = await pool.fetch("SELECT page FROM filing_chunks WHERE collection = $1 AND text ~ '46,298'", collection)
    assert sorted(row["page"] for row in pages) == [1, 2]
