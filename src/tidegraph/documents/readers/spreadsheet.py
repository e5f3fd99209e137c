"""A spreadsheet that is no table of holdings or records: a workbook or a CSV file, as it is shown."""

import csv
import io
import re
from bisect import bisect_left
from contextlib import suppress
from pathlib import Path

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Document
from tidegraph.documents.readers.flow.counting import whole_number
from tidegraph.documents.readers.flow.nodes import TableCell, text_cell
from tidegraph.documents.readers.flow.runs import Runs
from tidegraph.documents.readers.flow.sheets import Row, refuse_cells, sheet_nodes
from tidegraph.documents.readers.flow.writing import write_nodes
from tidegraph.documents.readers.office.number_formats import built_in, shown
from tidegraph.documents.readers.office.package import Package, is_on, is_set, opened, parts_of, value_of
from tidegraph.documents.readers.office.word_styles import POSITIONS
from tidegraph.files.archives import packing
from tidegraph.files.decoding import decode
from tidegraph.files.delimited import within_width
from tidegraph.files.markup import Element
from tidegraph.files.tables import WRAPPING, find_header
from tidegraph.schema.errors import Unreadable

_END = "\ufdef"
_PLACE = re.compile(r"\$?([A-Z]{1,3})\$?(\d{1,7})")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_BESIDE_THE_CELLS = {"drawing": "charts, pictures or text boxes", "comments": "comments"}
# Characters. Many cells may show one stored text.
_MOST_TEXT = 50_000_000


def read_spreadsheet(path: Path) -> Document:
    writer = ContentWriter()
    if packing(path) != "workbook":
        write_nodes(sheet_nodes(_delimited(path)), writer)
        return Document(writer.content())
    with opened(path, "workbook") as package:
        _Workbook(package, writer).write()
        return Document(writer.content(), title=package.title())


def _delimited(path: Path) -> dict[int, Row]:
    header = find_header(path)
    if header is None or header.separator is None:
        raise Unreadable("it has no table with a header")
    separator, width = header.separator, len(header.names)
    # A quote that is never closed takes in this line too.
    lines = io.StringIO(f"{decode(path.read_bytes())}\n{_END}", newline="")
    rows: dict[int, Row] = {}
    count = number = 0
    with suppress(csv.Error):
        for number, cells in enumerate(csv.reader(lines, delimiter=separator, skipinitialspace=True), 1):
            if cells == [_END]:
                return rows
            if cells and cells[-1].endswith(_END):
                number -= 1
                break
            if number > header.row and any(cell.strip() for cell in cells[width:]):
                cells = within_width(number, separator.join(cells), cells, separator, width)
            row = {n: cell for n, text in enumerate(cells) if (cell := text_cell(_plain(text))).nodes}
            if row and not WRAPPING.fullmatch(separator.join(cells).strip()):
                rows[number] = row
            refuse_cells(count := count + len(row))
    raise Unreadable(f"row {number + 1} opens a quote that is never closed")


def _plain(cell: str) -> str:
    runs = Runs()
    runs.add(re.sub(r'^="(.*)"$', r"\1", cell))
    paragraph = runs.take()
    return paragraph.text if paragraph else ""


class _Workbook:
    def __init__(self, package: Package, writer: ContentWriter) -> None:
        main = package.main("xl/workbook.xml")
        self._package, self._writer = package, writer
        self._root, self._relations = package.required(main), package.relations(main)
        self._strings = list(self._part("sharedStrings").iterfind("si"))
        styles = self._part("styles")
        codes = {one.get("numFmtId"): one.get("formatCode", "") for one in styles.iterfind("numFmts/numFmt")}
        fonts = dict(enumerate(styles.iterfind("fonts/font")))
        self._styles = {
            n: (
                codes.get(style.get("numFmtId")) or built_in(whole_number(style.get("numFmtId"))),
                fonts.get(whole_number(style.get("fontId"))),
            )
            for n, style in enumerate(styles.iterfind("cellXfs/xf"))
        }
        self._from_1904 = is_set(self._root.find("workbookPr"), "date1904")
        self._cells = self._characters = 0

    def write(self) -> None:
        for sheet in self._root.iterfind("sheets/sheet"):
            name, relation = sheet.get("name", ""), self._relations.get(sheet.get("r-id", ""))
            if sheet.get("state", "visible") != "visible":
                self._writer.leave_out(f"the hidden sheet {name[:40]!r}")
                continue
            part = relation.part if relation else ""
            if rows := self._rows(self._package.required(part)):
                self._writer.heading(name)
                write_nodes(sheet_nodes(rows), self._writer)
            for kind, what in _BESIDE_THE_CELLS.items():
                if parts_of(self._package.relations(part), kind):
                    self._writer.leave_out(what)

    def _part(self, kind: str) -> Element:
        return self._package.part(next(iter(parts_of(self._relations, kind)), None))

    def _rows(self, sheet: Element) -> dict[int, Row]:
        hidden, merged = _hidden_columns(sheet), _merged(sheet)
        rows: dict[int, Row] = {}
        unseen: set[int] = set()
        number = 0
        for element in sheet.iterfind("sheetData/row"):
            number, column = whole_number(element.get("r"), number + 1), 0
            is_hidden = is_set(element, "hidden") or element.get("ht") == "0"
            if is_hidden and any(len(cell) for cell in element):
                self._writer.leave_out("hidden rows")
            for given in element.iterfind("c"):
                column = _place(given.get("r", ""))[0] or column + 1
                last_column, last_row = merged.get((column, number), (column, number))
                if not len(given):
                    continue
                # A merged cell shows while any of its rows or columns does.
                if (is_hidden and last_row == number) or _are_hidden(column, last_column, hidden):
                    unseen.update([] if is_hidden else [column])
                elif (cell := self._cell(given)).nodes:
                    cell.columns, cell.rows = max(last_column - column + 1, 1), max(last_row - number + 1, 1)
                    rows.setdefault(number, {})[column] = cell
        for _ in unseen:
            self._writer.leave_out("hidden columns")
        return rows

    def _cell(self, cell: Element) -> TableCell:
        code, font = self._styles.get(whole_number(cell.get("s")), ("General", None))
        kind, stored = cell.get("t", "n"), cell.findtext("v") or ""
        pieces: list[tuple[str, Element | None]]
        if kind in ("s", "inlineStr"):
            index = whole_number(stored, -1)
            string = self._strings[index] if kind == "s" and 0 <= index < len(self._strings) else cell.find("is")
            parts = () if string is None else string.iterchildren("t", "r")
            pieces = [
                ("".join(text.text or "" for text in part.iter("t")), next(part.iterfind("rPr"), font))
                for part in parts
            ]
        elif not stored and kind != "str" and cell.find("f") is not None:
            self._writer.leave_out("formulas with no stored result")
            pieces = []
        elif kind == "b":
            pieces = [("TRUE" if stored in ("1", "true") else "FALSE", font)]
        else:
            text = shown(stored, code, from_1904=self._from_1904) if kind == "n" else stored
            pieces = [(text.removesuffix("T00:00:00"), font)]
            if stored.strip("0.") and not text:
                self._writer.leave_out("values that their format hides")
        runs = Runs()
        for text, look in pieces:
            self._characters += len(text) + 1
            if look is not None and is_on(look.find("strike")):
                self._writer.leave_out("struck text")
                runs.add(" " * (text != text.strip()))
            else:
                position = POSITIONS.get(value_of(look, "vertAlign"), "normal")
                runs.add(_ESCAPE.sub(lambda code: chr(int(code[1], 16)), text), position)
        self._cells += 1
        refuse_cells(self._cells)
        if self._characters > _MOST_TEXT:
            raise Unreadable(f"its cells hold more than {_MOST_TEXT:,} characters: split it")
        return TableCell(list(filter(None, [runs.take()])))


def _place(reference: str) -> tuple[int, int]:
    """Return a cell's column and row, from 1."""
    if not (match := _PLACE.fullmatch(reference)):
        return 0, 0
    return sum((ord(letter) - 64) * 26**n for n, letter in enumerate(reversed(match[1]))), int(match[2])


def _merged(sheet: Element) -> dict[tuple[int, int], tuple[int, int]]:
    corners = (merge.get("ref", "").partition(":") for merge in sheet.iterfind("mergeCells/mergeCell"))
    return {_place(first): _place(last or first) for first, _, last in corners}


def _hidden_columns(sheet: Element) -> list[tuple[int, int]]:
    hidden = (one for one in sheet.iterfind("cols/col") if is_set(one, "hidden") or one.get("width") == "0")
    return sorted((whole_number(one.get("min")), whole_number(one.get("max"))) for one in hidden)


def _are_hidden(first: int, last: int, hidden: list[tuple[int, int]]) -> bool:
    above = bisect_left(hidden, (first + 1, 0))
    return bool(above) and last <= hidden[above - 1][1]
