"""What Word, PowerPoint and Excel draw alike: the text of shapes, their tables, charts and diagrams."""

import re
from collections.abc import Iterator, Sequence

from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.readers.flow.counting import numeral, whole_number
from tidegraph.documents.readers.flow.nodes import Node, Paragraph, Table, TableCell, text_cell
from tidegraph.documents.readers.flow.runs import Runs, in_font
from tidegraph.documents.readers.office.formulas import formula
from tidegraph.documents.readers.office.number_formats import shown
from tidegraph.documents.readers.office.package import Package, Relation, is_set, value_of
from tidegraph.files.markup import Element

_SCHEMES = {"alphaLc": "lowerLetter", "alphaUc": "upperLetter", "romanLc": "lowerRoman", "romanUc": "upperRoman"}
_PUNCTUATION = {"ParenBoth": "({})", "ParenR": "{})", "Plain": "{}"}
_MOST_SERIES = 255


class Drawings:
    """Reads the drawings of one part."""

    def __init__(self, package: Package, relations: dict[str, Relation], writer: ContentWriter) -> None:
        self._package, self._relations, self._writer = package, relations, writer

    def text(self, body: Element | None, inherited: Sequence[Element] = ()) -> list[Paragraph]:
        """`inherited` are the list styles that hold where a paragraph states no bullet, the nearest first."""
        if body is None:
            return []
        found, counts = [], dict[int, tuple[tuple[str, int], int]]()
        for element in body.iterfind("p"):
            paragraph = self._paragraph(element)
            if paragraph is None and not "".join(run.text or "" for run in element.iter("t")).strip():
                continue
            depth = min(max(whole_number(value_of(element, "pPr", "lvl")), 0), 8)
            styles = (style.find(f"lvl{depth + 1}pPr") for style in (*body.iterfind("lstStyle"), *inherited))
            marker = _marker(_bullet([element.find("pPr"), *styles]), depth, counts)
            if paragraph:
                found.append(Paragraph(paragraph.text, "item", depth + 1, marker) if marker else paragraph)
        return found

    def graphic(self, data: Element) -> list[Node]:
        """Read a `graphicData`: a table, a chart or a diagram."""
        if (table := data.find("tbl")) is not None:
            return [self._table(table)]
        if chart := self._relations.get(value_of(data, "chart", "r-id") or ""):
            return self._chart(self._package.part(chart.part))
        if diagram := self._relations.get(value_of(data, "relIds", "r-dm") or ""):
            self._writer.leave_out("the layout of a diagram")
            return [one for body in self._package.part(diagram.part).iterfind("ptLst/pt/t") for one in self.text(body)]
        self._writer.leave_out("embedded files")
        return []

    def _paragraph(self, element: Element) -> Paragraph | None:
        runs = Runs()
        for run in element.iter("r", "br", "fld", "oMath"):
            properties, text = run.find("rPr"), run.findtext("t") or ""
            given = {} if properties is None else dict(properties.items())
            if run.tag == "oMath":
                runs.add(formula(run))
            elif run.tag == "br":
                runs.add("\n")
            elif given.get("strike", "noStrike") != "noStrike":
                self._writer.leave_out("struck text")
                runs.add(" " * (text != text.strip()))
            elif next(run.iterancestors("oMath"), None) is None:
                lift = whole_number(str(given.get("baseline", "")).rstrip("%"))
                font = value_of(properties, "sym" if re.search("[\uf020-\uf0ff]", text) else "latin", "typeface")
                runs.add(in_font(text, font or ""), "raised" if lift > 0 else "lowered" if lift < 0 else "normal")
        return runs.take()

    def _table(self, element: Element) -> Table:
        """Every place has a cell here. One that another spans says so."""
        table = Table()
        for row in element.iterfind("tr"):
            table.rows.append(
                [
                    TableCell(
                        list(self.text(cell.find("txBody"))),
                        whole_number(cell.get("gridSpan"), 1),
                        max(whole_number(cell.get("rowSpan"), 1), 1),
                    )
                    for cell in row.iterfind("tc")
                    if not is_set(cell, "hMerge") and not is_set(cell, "vMerge")
                ]
            )
        return table

    def _chart(self, root: Element) -> list[Node]:
        """Give the values that the file keeps for drawing it: a row for each category, a column for each series."""
        titles = [self._title(title) for title in root.iter("title")]
        caption = "Chart: " + "; ".join(filter(None, titles)) if any(titles) else "Chart"
        groups: dict[tuple[tuple[int, str], ...], list[tuple[str, dict[int, str]]]] = {}
        for n, series in enumerate(root.iter("ser"), 1):
            name = " ".join(value.text or "" for value in series.iterfind("tx//v")) or f"Series {n}"
            labels = _points(next(series.iterchildren("cat", "xVal"), None))
            for values in series.iterchildren("val", "yVal", "bubbleSize"):
                if points := _points(values):
                    column = f"{name} (size)" if values.tag == "bubbleSize" else name, points
                    groups.setdefault(tuple(labels.items()), []).append(column)
        if not groups or any(len(columns) > _MOST_SERIES for columns in groups.values()):
            self._writer.leave_out("a chart whose values are not in the file, or can't be read")
            return []
        return [Table(list(_chart_rows(dict(labels), columns)), caption) for labels, columns in groups.items()]

    def _title(self, title: Element) -> str:
        typed = " ".join(one.text for one in self.text(title.find("tx/rich")))
        return typed or title.findtext(".//v") or ""


def _chart_rows(labels: dict[int, str], columns: list[tuple[str, dict[int, str]]]) -> Iterator[list[TableCell]]:
    yield [text_cell(name, heading=True) for name in ("Category", *(name for name, _ in columns))]
    for at in sorted({at for _, points in columns for at in points}):
        yield [text_cell(labels.get(at, str(at + 1))), *(text_cell(points.get(at, "")) for _, points in columns)]


def _points(source: Element | None) -> dict[int, str]:
    if source is None:
        return {}
    code = source.findtext(".//formatCode")
    inner, *outer = [
        {
            whole_number(point.get("idx")): shown(text, point.get("formatCode", code)) if code else text
            for point in level.iter("pt")
            if (text := point.findtext("v"))
        }
        for level in list(source.iter("lvl"))[:8] or [source]
    ]
    # An outer category, such as a year over its quarters, is given only at its first point.
    for level in outer:
        above = ""
        for at in sorted(inner):
            above = level.get(at, above)
            inner[at] = f"{above} {inner[at]}".strip()
    return inner


def _bullet(sources: Sequence[Element | None]) -> Element | None:
    stated = (one for source in sources if source is not None for one in source)
    return next((one for one in stated if one.tag in ("buNone", "buAutoNum", "buChar", "buBlip")), None)


def _marker(bullet: Element | None, depth: int, counts: dict[int, tuple[tuple[str, int], int]]) -> str:
    """Numbers go on until a paragraph of the same level or a higher one is counted otherwise."""
    before = counts.get(depth)
    for level in [level for level in counts if level >= depth]:
        del counts[level]
    if bullet is None or bullet.tag != "buAutoNum":
        return "" if bullet is None or bullet.tag == "buNone" else "•"
    scheme, start = rule = bullet.get("type", ""), whole_number(bullet.get("startAt"), 1)
    counts[depth] = rule, before[1] + 1 if before and before[0] == rule else start
    pattern = next((pattern for end, pattern in _PUNCTUATION.items() if scheme.endswith(end)), "{}.")
    return pattern.format(numeral(counts[depth][1], _SCHEMES.get(scheme[:7], "decimal")))
