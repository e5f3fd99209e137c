"""Word documents as they print, with tracked changes accepted."""

from collections.abc import Iterator
from pathlib import Path

from tidegraph.documents.blocks.marks import raised
from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.content import Document
from tidegraph.documents.readers.flow.counting import numeral, whole_number
from tidegraph.documents.readers.flow.nodes import Node, Paragraph, Table, TableCell, paragraphs_in
from tidegraph.documents.readers.flow.runs import Runs, in_font
from tidegraph.documents.readers.flow.writing import write_flow
from tidegraph.documents.readers.office.drawings import Drawings
from tidegraph.documents.readers.office.formulas import formula
from tidegraph.documents.readers.office.package import Package, is_on, opened, parts_of, value_of
from tidegraph.documents.readers.office.word_numbering import Numbering
from tidegraph.documents.readers.office.word_styles import RunLook, Styles
from tidegraph.files.markup import Element

_SIGNS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTE_STYLES = {"footnote": "decimal", "endnote": "lowerRoman"}
_BESIDE_THE_TEXT = {"header": "headers or footers", "footer": "headers or footers", "comments": "comments"}
_DELETED = ("del", "moveFrom")
# Characters. Contracts give whole clauses a heading's style, for its numbers.
_LONGEST_HEADING = 200


def read_word(path: Path) -> Document:
    with opened(path, "Word document") as package:
        writer = ContentWriter()
        write_flow(_Reader(package, writer).nodes(), writer)
        return Document(writer.content(), title=package.title())


class _Reader:
    def __init__(self, package: Package, writer: ContentWriter) -> None:
        main = package.main("word/document.xml")
        self._package, self._writer = package, writer
        self._root, self._relations = package.required(main), package.relations(main)
        self._styles = Styles(self._part("styles"))
        self._numbering = Numbering(self._part("numbering"), self._styles)
        self._drawings = Drawings(package, self._relations, writer)
        self._notes = {
            (kind, note.get("id")): note
            for kind in _NOTE_STYLES
            for note in self._part(f"{kind}s")
            if note.get("type", "normal") == "normal"
        }
        settings = self._part("settings")
        self._note_rules = {kind: self._note_rule(kind, settings) for kind in _NOTE_STYLES}
        self._note_counts = dict.fromkeys(_NOTE_STYLES, 0)
        self._note_marks: dict[tuple[str, str | None], str] = {}
        self._cited: dict[str, list[Node]] = {kind: [] for kind in _NOTE_STYLES}
        # For each field that is open, whether its result has begun. What stands before that is its code.
        self._fields: list[bool] = []
        self._unread = ""

    def nodes(self) -> Iterator[Node]:
        for node in self._blocks(self._root):
            yield node
            yield from self._cited["footnote"]
            self._cited["footnote"].clear()
        yield from self._cited["footnote"] + self._cited["endnote"]
        if not all(self._fields):
            raise ValueError("one of its fields never ends, and would hide the rest of the text")
        referred = {(kind, one.get("id")) for kind in _NOTE_STYLES for one in self._root.iter(f"{kind}Reference")}
        for key in [key for key in self._notes if key not in referred]:
            yield from self._note(key, "")
        for kind, what in _BESIDE_THE_TEXT.items():
            for part in parts_of(self._relations, kind):
                if any((text.text or "").strip() for text in self._package.part(part).iter("t")):
                    self._writer.leave_out(what)

    def _part(self, kind: str) -> Element:
        return self._package.part(next(iter(parts_of(self._relations, kind)), f"word/{kind}.xml"))

    def _note_rule(self, kind: str, settings: Element) -> tuple[str, int]:
        rules = [*self._root.iterfind(f"body/sectPr/{kind}Pr"), *settings.iterfind(f"{kind}Pr")]
        style, start = (
            next(filter(None, (value_of(rule, tag) for rule in rules)), "") for tag in ("numFmt", "numStart")
        )
        return style or _NOTE_STYLES[kind], whole_number(start, 1)

    def _within(self, parent: Element, *tags: str) -> Iterator[Element]:
        """Yield the children of these tags, also those inside content controls and other wrappers."""
        for child in parent:
            if child.tag in _DELETED:
                if len(child):
                    self._leave_out("deleted text")
            elif child.tag == "sdt" and is_on(child.find("sdtPr/showingPlcHdr")) and {"tr", "tc"}.isdisjoint(tags):
                self._leave_out("the prompts of empty fields")
            elif child.tag in tags:
                yield child
            elif not child.tag.endswith("Pr") and child.tag != "rt":
                yield from self._within(child, *tags)

    def _blocks(self, parent: Element) -> Iterator[Node]:
        runs, beside = Runs(), list[Node]()
        for element in self._within(parent, "p", "tbl", "altChunk"):
            if element.tag == "p":
                style = self._styles.of_paragraph(element)
                self._inline(element, style, runs, beside)
                mark = element.find("pPr/rPr")
                # With its mark deleted, a paragraph runs into the next. Neither that nor a hidden one is counted.
                if mark is not None and any(one.tag in _DELETED for one in mark):
                    continue
                if runs.has_text or self._styles.look(mark, style).unread != "hidden text":
                    yield from self._paragraph(element, runs)
            else:
                yield from filter(None, [runs.take()])
                if element.tag == "tbl":
                    yield self._table(element)
                else:
                    self._writer.leave_out("embedded files")
            yield from beside
            beside.clear()
        yield from (*filter(None, [runs.take()]), *beside)

    def _paragraph(self, element: Element, runs: Runs) -> Iterator[Paragraph]:
        paragraph = runs.take()
        # An empty paragraph that only ends a section shows no number.
        if not paragraph and element.find("pPr/sectPr") is not None:
            return
        marker, depth = self._numbering.next_marker(element)
        if paragraph:
            level = self._styles.heading_level(element) if len(paragraph.text) <= _LONGEST_HEADING else 0
            paragraph.kind = "heading" if level else "item" if marker else "paragraph"
            paragraph.marker, paragraph.level = marker, level or depth
            yield paragraph
        elif marker not in ("", "•") and next(element.iterancestors("tc"), None) is not None and not self._unread:
            yield Paragraph(marker)

    def _inline(self, parent: Element, style: str | None, runs: Runs, beside: list[Node]) -> None:
        for run in self._within(parent, "r", "oMath"):
            if run.tag == "oMath":
                runs.add(formula(run))
                continue
            look = self._styles.look(run.find("rPr"), style)
            for part in run:
                if part.tag == "fldChar":
                    runs.add("" if (entered := self._field(part)) and look.unread else entered)
                elif part.tag == "rPr" or (self._fields and not self._fields[-1]):
                    continue
                elif look.unread:
                    text = part.text or ""
                    runs.add(" " * (look.unread == "struck text" and text != text.strip()))
                    if text.strip() or len(part):
                        self._leave_out(look.unread)
                elif part.tag == "ruby":
                    self._inline(part, style, runs, beside)
                else:
                    self._run_part(part, look, runs, beside)

    def _run_part(self, part: Element, look: RunLook, runs: Runs, beside: list[Node]) -> None:
        if part.tag == "t":
            self._unread = "" if (part.text or "").strip() else self._unread
            runs.add(in_font((part.text or "").replace("\n", " "), look.font), look.position, bold=look.bold)
        elif part.tag == "sym":
            runs.add(in_font(chr(int(part.get("char", "20")[:4], 16)), part.get("font", "")), look.position)
        elif part.tag in _SIGNS:
            runs.add(_SIGNS[part.tag])
        elif part.tag in ("footnoteReference", "endnoteReference"):
            self._cite(part, runs)
        elif part.tag == "object":
            self._writer.leave_out("embedded files")
        elif len(part):
            for found in self._within(part, "txbxContent", "chart", "relIds", "blip", "imagedata", "textpath"):
                if found.tag == "txbxContent":
                    beside += self._blocks(found)
                elif found.tag in ("chart", "relIds") and (data := found.getparent()) is not None:
                    beside += self._drawings.graphic(data)
                else:
                    self._writer.leave_out("pictures")

    def _field(self, mark: Element) -> str:
        """Follow the start, middle and end of a field, and return what a form's box or list shows."""
        kind = mark.get("fldCharType")
        if kind == "begin":
            self._fields.append(False)
        elif self._fields and kind == "end":
            self._fields.pop()
        elif self._fields:
            self._fields[-1] = len(self._fields) == 1 or self._fields[-2]
        if (box := mark.find("ffData/checkBox")) is not None:
            states = [*box.iterfind("checked"), *box.iterfind("default")]
            return "☒ " if states and is_on(states[0]) else "☐ "
        choices = [entry.get("val", "") for entry in mark.iterfind("ffData/ddList/listEntry")]
        chosen = whole_number(value_of(mark, "ffData/ddList/result") or value_of(mark, "ffData/ddList/default"))
        return choices[chosen] if 0 <= chosen < len(choices) else ""

    def _cite(self, reference: Element, runs: Runs) -> None:
        kind = reference.tag.removesuffix("Reference")
        key = kind, reference.get("id")
        # A mark of the writer's own is the text that follows, and the note begins with it too.
        mark = self._note_marks.get(key, "")
        if not mark and reference.get("customMarkFollows") not in ("1", "true"):
            style, start = self._note_rules[kind]
            mark = self._note_marks[key] = raised(f"[{numeral(start + self._note_counts[kind], style)}]")
            self._note_counts[kind] += 1
        if mark:
            runs.add_mark(mark)
        self._cited[kind] += self._note(key, mark)

    def _note(self, key: tuple[str, str | None], mark: str) -> list[Node]:
        note = self._notes.pop(key, None)
        nodes = [] if note is None else list(self._blocks(note))
        for n, paragraph in enumerate(paragraphs_in(nodes)):
            paragraph.kind, paragraph.text = "note", paragraph.text if n else f"{mark} {paragraph.text}".lstrip()
        return nodes

    def _table(self, element: Element) -> Table:
        table, above = Table(), dict[int, TableCell]()
        for row in self._within(element, "tr"):
            if row.find("trPr/del") is not None:
                self._leave_out("deleted text")
                continue
            at = max(whole_number(value_of(row, "trPr/gridBefore")), 0)
            cells, spanning = [TableCell(columns=at, heading=is_on(row.find("trPr/tblHeader")))] if at else [], {}
            for given in self._within(row, "tc"):
                columns = max(whole_number(value_of(given, "tcPr/gridSpan"), 1), 1)
                cell = TableCell(self._cell(given), columns, heading=is_on(row.find("trPr/tblHeader")))
                if _is_merged(given, "vMerge") and at in above and above[at].columns == columns:
                    spanning[at] = above[at]
                    above[at].rows += 1
                    above[at].nodes += cell.nodes
                elif _is_merged(given, "hMerge") and cells:
                    cells[-1].columns += columns
                    cells[-1].nodes += cell.nodes
                else:
                    cells.append(spanning.setdefault(at, cell))
                at += columns
            table.rows.append(cells)
            above = spanning
        return table

    def _cell(self, cell: Element) -> list[Node]:
        control = next(cell.iterancestors("sdt", "tr"), None)
        if control is not None and is_on(control.find("sdtPr/showingPlcHdr")):
            self._leave_out("the prompts of empty fields")
            return []
        self._unread = ""
        return list(self._blocks(cell))

    def _leave_out(self, what: str) -> None:
        """Word splits a stretch of text into many runs, which count as one."""
        if what != self._unread:
            self._writer.leave_out(what)
        self._unread = what


def _is_merged(cell: Element, direction: str) -> bool:
    merge = cell.find(f"tcPr/{direction}")
    return merge is not None and merge.get("val") != "restart"
