"""Measure the reading of PDFs and of scans, and print Markdown tables. Times are CPU seconds.

python -m scripts.bench_reading speed FOLDER     pages a second, beside PDFium's bare text
python -m scripts.bench_reading memory FOLDER    peak memory, for the longest PDF and for several copies of it in one
python -m scripts.bench_reading ocr FOLDER       pages drawn as pictures, and how many of their figures OCR gets right
"""

import argparse
import multiprocessing
import random
import re
import resource
import sys
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from functools import partial
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory

import pypdfium2
from PIL import Image

from tidegraph.documents import ocr
from tidegraph.documents.paging import plan_batches, read_batch
from tidegraph.documents.pdf.reading import count_pages
from tidegraph.documents.reading import read_documents
from tidegraph.files.attempts import Attempts

_FIGURE = re.compile(r"\d+(?:[,.]\d+)*")
_WORD = re.compile(r"[A-Za-z]+")
_FEWEST_FIGURES = 40


def read_batches(path: Path, folder: Path) -> None:
    """Do what the steps `read_document_file` and `read_pages` do."""
    with (folder / "pages").open("w") as lines:
        for numbers in plan_batches(path, "pdf", Attempts(folder, 600)):
            with TemporaryDirectory() as own:
                lines.writelines(f"{page}\n" for page in read_batch(path, "pdf", numbers, Attempts(Path(own), 600)))


def assemble(path: Path, folder: Path) -> int:
    """Do what the step `assemble_document` does, and return the length of the text."""
    return len(read_documents("bench", path.name, path, "pdf", 600, None, folder / "pages").documents[0].text)


def bare_texts(path: Path) -> list[str]:
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        return [page.get_textpage().get_text_range() for page in pdf]


def speed(paths: Sequence[Path]) -> None:
    seconds: dict[str, float] = {}
    slowest = []
    for path in paths:
        with TemporaryDirectory() as folder:
            own = {
                "Floor: PDFium's bare text": _timed(partial(bare_texts, path)),
                "Pages to paragraphs and tables": _timed(partial(read_batches, path, Path(folder))),
                "Joining them, and cutting passages": _timed(partial(assemble, path, Path(folder))),
            }
        own["Both"] = sum(list(own.values())[1:])
        seconds = {work: seconds.get(work, 0) + taken for work, taken in own.items()}
        slowest.append((count_pages(path) / own["Both"], path.name))
    pages, floor = sum(map(count_pages, paths)), next(iter(seconds.values()))
    print(f"| {pages:,} pages of {len(paths)} files | CPU time | Pages a second | Over the floor |\n|---|--:|--:|--:|")
    for work, taken in seconds.items():
        print(f"| {work} | {taken:.1f} s | {pages / taken:.0f} | {taken / floor:.1f}× |")
    print("\nThe slowest file: {:.0f} pages a second, {}".format(*min(slowest)))


def memory(paths: Sequence[Path], copies: int) -> None:
    longest = max(paths, key=count_pages)
    print("| Pages | Characters | An idle process | Reading pages | Joining them |\n|--:|--:|--:|--:|--:|")
    for times in (1, copies):
        with TemporaryDirectory() as folder, closing(pypdfium2.PdfDocument.new()) as joined:
            for _ in range(times):
                with closing(pypdfium2.PdfDocument(longest)) as pdf:
                    joined.import_pages(pdf)
            joined.save(path := Path(folder, "joined.pdf"))
            works = (int, partial(read_batches, path, path.parent), partial(assemble, path, path.parent))
            peaks = [_apart(work) for work in works]
            cells = " | ".join(f"{peak / 1e6:.0f} MB" for peak, _ in peaks)
            print(f"| {len(joined):,} | {peaks[-1][1]:,} | {cells} |", flush=True)


def accuracy(paths: Sequence[Path], count: int) -> None:
    """A page's own text is the truth. Figures are compared as bags, so their places are not checked."""
    pages = [(path, n, text) for path in paths for n, text in enumerate(bare_texts(path))]
    drawn = random.Random(0).sample([page for page in pages if len(_FIGURE.findall(page[2])) >= _FEWEST_FIGURES], count)
    print("| Picture | Figures | Read exactly | Not on the page | Words read exactly | CPU time a page |")
    print("|---|--:|--:|--:|--:|--:|")
    for name, dots, degrees in (("200 dpi", 200, 0.0), ("150 dpi, grey JPEG, slanted by 1°", 150, 1.0)):
        sums, seconds = Counter[str](), 0.0
        for path, index, text in drawn:
            picture = _scan(path, index, dots, degrees)
            started = time.process_time()
            read = " ".join(run.text for run in ocr.read_words(picture))
            seconds += time.process_time() - started
            for kind, pattern in (("figures", _FIGURE), ("words", _WORD)):
                true, found = Counter(pattern.findall(text)), Counter(pattern.findall(read))
                sums.update({kind: true.total(), f"right {kind}": (true & found).total()})
                if kind == "figures":
                    sums["wrong"] += (found - true).total()
                    print(path.name, index + 1, "lost", *(true - found), "added", *(found - true), file=sys.stderr)
        print(
            f"| {name} | {sums['figures']:,} | {sums['right figures'] / sums['figures']:.1%} | {sums['wrong']} "
            f"| {sums['right words'] / sums['words']:.1%} | {seconds / count:.0f} s |",
            flush=True,
        )


def _scan(path: Path, index: int, dots: int, degrees: float) -> Image.Image:
    with closing(pypdfium2.PdfDocument(path)) as pdf:
        picture: Image.Image = pdf[index].render(dots / 72).to_pil()
    if not degrees:
        return picture
    slanted = picture.convert("L").rotate(degrees, Image.Resampling.BICUBIC, expand=True, fillcolor="white")
    slanted.save(file := BytesIO(), "JPEG", quality=75)
    return Image.open(file)


def _timed(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def _apart(work: Callable[[], object]) -> tuple[int, object]:
    # A child of this process would start with its peak.
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as process:
        return process.submit(_with_peak, work).result()


def _with_peak(work: Callable[[], object]) -> tuple[int, object]:
    result = work()
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024), result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["speed", "memory", "ocr"])
    parser.add_argument("folder", type=Path, help="it holds PDFs with text")
    parser.add_argument("--copies", type=int, default=5, help="for `memory`")
    parser.add_argument("--pages", type=int, default=6, help="for `ocr`: so many are drawn from those with 40 figures")
    arguments = parser.parse_args()
    if not (paths := sorted(arguments.folder.glob("*.pdf"))):
        parser.error(f"{arguments.folder} has no PDF")
    if arguments.measure == "speed":
        speed(paths)
    elif arguments.measure == "memory":
        memory(paths, arguments.copies)
    else:
        accuracy(paths, arguments.pages)


if __name__ == "__main__":
    main()
