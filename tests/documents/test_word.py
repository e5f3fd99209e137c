"""A Word document says what Word prints."""

from zipfile import ZIP_DEFLATED, ZipFile

import pytest

from tests.documents.reading import left_out, read, rows
from tidegraph.schema.errors import Unreadable

SPACES = (
    'xmlns="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
)


@pytest.fixture
def word(tmp_path):
    """Reads a document of this body, and of other parts by their kind."""

    def made(body, **parts):
        with ZipFile(tmp_path / "a.docx", "w", ZIP_DEFLATED) as archive:
            archive.writestr("[Content_Types].xml", "<Types/>")
            for name, xml in {"document": f"<body>{body}</body>", **parts}.items():
                archive.writestr(f"word/{name}.xml", f"<{name} {SPACES}>{xml}</{name}>")
            links = "".join(f'<Relationship Id="{name}" Type="a/{name}" Target="{name}.xml"/>' for name in parts)
            archive.writestr("word/_rels/document.xml.rels", f"<Relationships>{links}</Relationships>")
        return read(tmp_path / "a.docx")

    return made


def run(text, properties=""):
    return f"<r><rPr>{properties}</rPr><t>{text}</t></r>"


def p(inner, properties=""):
    return f"<p><pPr>{properties}</pPr>{inner if '<' in inner else run(inner)}</p>"


def cell(inner, properties=""):
    return f"<tc><tcPr>{properties}</tcPr>{inner if '<' in inner else p(inner)}</tc>"


def table(*lines):
    cells = ("".join(one if "<" in one else cell(one) for one in line) for line in lines)
    return "<tbl>" + "".join(f"<tr>{line}</tr>" for line in cells) + "</tbl>"


def control(inner, properties=""):
    return f"<sdt><sdtPr>{properties}</sdtPr><sdtContent>{inner}</sdtContent></sdt>"


def item(text, depth=0, num=1, mark=""):
    return p(text, f'<numPr><ilvl w:val="{depth}"/><numId w:val="{num}"/></numPr><rPr>{mark}</rPr>')


def levels(*given):
    found = (
        f'<lvl w:ilvl="{n}"><start w:val="1"/><numFmt w:val="{style}"/><lvlText w:val="{text}"/>{"".join(more)}</lvl>'
        for n, (style, text, *more) in enumerate(given)
    )
    restart = '<lvlOverride w:ilvl="0"><startOverride w:val="7"/></lvlOverride>'
    nums = (f'<num w:numId="{n}"><abstractNumId w:val="0"/>{restart * (n == 3)}</num>' for n in (1, 2, 3))
    return f'<abstractNum w:abstractNumId="0">{"".join(found)}</abstractNum>{"".join(nums)}'


def lines(draft):
    return draft.documents[0].text.split("\n\n")


def test_content_controls_are_read_round_cells_rows_paragraphs_and_runs(word):
    body = table(
        ["Depot", "Opened", "Keeper"],
        ["Lowmoor", control(cell("1998")), cell(p(control(run("Pike"))))],
        ["Harkwell", control(cell("Pick a date"), "<showingPlcHdr/>"), cell(control(p("Venn")))],
    )
    draft = word(control(body.replace("</tbl>", control(f"<tr>{cell('Elm')}{cell('2001')}</tr>") + "</tbl>")))
    assert rows(draft.documents[0].text)[1:] == ["Lowmoor | 1998 | Pike", "Harkwell |  | Venn", "Elm | 2001 | "]
    assert left_out(draft) == "left out the prompts of empty fields."


def test_merged_skipped_deleted_and_nested_cells_keep_their_columns(word):
    down, on = '<vMerge w:val="restart"/>', "<vMerge/>"
    inner = table(["Shift", "Day", "Night"], ["Summer", "", "4"])
    body = table(
        [cell("Region", down), cell("Staff", '<gridSpan w:val="2"/>')],
        [cell("", on), "2023", "2024"],
        [cell("Uplands", down), "55", "56"],
        [cell("", on), "", "72"],
        ['<trPr><gridBefore w:val="2"/></trPr>', "9"],
        ["<trPr><del/></trPr>", "Gone", "1", "2"],
        ["Coast", "3", cell(inner)],
    )
    assert rows(word(body).documents[0].text) == [
        "Region | Staff 2023 | Staff 2024",
        "Uplands | 55 | 56",
        "Uplands |  | 72",
        " |  | 9",
        "Coast | 3 | [Shift: Summer, Night: 4]",
    ]


def test_clauses_are_numbered_by_level_format_and_restart(word):
    numbering = levels(
        ("upperRoman", "Article %1"),
        ("decimalZero", "%1.%2", "<isLgl/>"),
        ("lowerLetter", "(%3)", '<lvlRestart w:val="1"/>'),
    )
    places = [(0, 1), (1, 1), (2, 1), (1, 1), (2, 1), (0, 2), (2, 1), (1, 1), (0, 3), (0, 3), (0, 0)]
    draft = word("".join(item("x", *place) for place in places), numbering=numbering)
    assert [line[:-2] for line in lines(draft)] == [
        *("Article I", "1.01", "(a)", "1.02", "(b)", "Article II", "(a)", "2.02", "Article VII", "Article VIII", "")
    ]


def test_styles_number_paragraphs_and_make_headings(word):
    styles = (
        '<style w:styleId="A"><name w:val="heading 1"/><pPr><numPr><numId w:val="1"/></numPr></pPr></style>'
        '<style w:styleId="B"><basedOn w:val="A"/></style><style w:styleId="C"><basedOn w:val="B"/></style>'
    )
    numbering = levels(("ordinalText", "%1:", '<pStyle w:val="A"/>'), ("lowerRoman", "%2)", '<pStyle w:val="B"/>'))
    body = "".join(p(text, f'<pStyle w:val="{style}"/>') for style, text in zip("AABC", "wxyz", strict=True))
    draft = word(body, styles=styles, numbering=numbering)
    assert (lines(draft), draft.passages[0].section) == (["First: w", "Second: x", "i) y", "ii) z"], "Second: x")


def test_a_struck_clause_keeps_its_number_and_a_deleted_or_hidden_one_does_not(word):
    body = item(run("a", "<strike/>")) + item(f"<del>{run('b')}</del>", mark="<del/>")
    body += item(run("c", "<vanish/>"), mark="<vanish/>") + item("Pay")
    assert lines(word(body, numbering=levels(("decimal", "%1.")))) == ["2. Pay"]


@pytest.mark.parametrize(
    ("unread", "named"),
    [
        (run("nine", "<strike/>") + run("ty ", "<dstrike/>"), "struck text"),
        (run("ninety ", '<rStyle w:val="Old"/>'), "struck text"),
        ("<del><r><delText>ninety </delText></r></del>", "deleted text"),
        (f"<moveFrom>{run('ninety ')}</moveFrom>", "deleted text"),
        (run("ninety ", "<vanish/>"), "hidden text"),
    ],
)
def test_struck_deleted_and_hidden_text_is_left_out_and_named(word, unread, named):
    kept = run("thirty", '<rStyle w:val="Old"/><strike w:val="0"/><rPrChange><rPr><strike/></rPr></rPrChange>')
    draft = word(
        p(f"{run('Give ')}{unread}<ins>{kept}</ins>"), styles='<style w:styleId="Old"><rPr><strike/></rPr></style>'
    )
    assert (lines(draft), left_out(draft)) == (["Give thirty"], f"left out {named}.")


def test_notes_are_numbered_as_they_are_cited_and_a_footnote_follows_its_paragraph(word):
    def cite(kind, number):
        return f'<r><{kind}Reference w:id="{number}"/></r>'

    up = '<vertAlign w:val="superscript"/>'
    first = run("It owns 10") + cite("footnote", 5) + f"<del>{cite('footnote', 3)}</del>" + cite("endnote", 1)
    draft = word(
        p(first) + p(run("It holds 10") + run("6", up) + run(" in 27") + run("4", '<position w:val="8"/>')),
        footnotes=f'<footnote w:id="3">{p("Withdrawn.")}</footnote><footnote w:id="5">{p("One is idle.")}</footnote>',
        endnotes=f'<endnote w:id="1">{p("See the deed.")}</endnote>',
    )
    assert lines(draft) == ["It owns 10[1, i]", "[1] One is idle.", "It holds 10^6 in 27[4]", "[i] See the deed."]


def test_text_boxes_fields_signs_and_formulas_are_read_and_the_rest_is_named(word):
    def field(kind, inner=""):
        return f'<r><fldChar w:fldCharType="{kind}">{inner}</fldChar></r>'

    box = f"<txbxContent>{p('In a box.')}</txbxContent>"
    body = p(
        f"{run('Beside it.')}<r><AlternateContent><Choice>{box}<blip/></Choice>"
        f"<Fallback>{box}</Fallback></AlternateContent></r>"
    )
    body += p(field("begin") + run("IF code") + field("separate") + run("Result") + field("end"))
    body += p(field("begin", "<ffData><checkBox><checked/></checkBox></ffData>") + field("end") + run("Agreed"))
    body += p(run("5 ") + '<r><sym w:font="Symbol" w:char="F06D"/></r>' + run("g"))
    body += p(f"<oMath>{run('3')}<f><num>{run('1')}</num><den>{run('2')}</den></f></oMath>")
    draft = word(body, header=p("Draft"), comments=f"<comment>{p('Too low')}</comment>")
    assert lines(draft) == ["Beside it.", "In a box.", "Result", "☒ Agreed", "5 μg", "3 1/2"]
    assert all(what in left_out(draft) for what in ("pictures", "headers or footers", "comments"))


def test_a_bomb_and_endless_nesting_are_refused(word, monkeypatch):
    with pytest.raises(Unreadable, match="damaged"):
        word("<sdt>" * 5000 + "</sdt>" * 5000)
    monkeypatch.setattr("tidegraph.documents.readers.office.package.MAX_XML_BYTES", 2**20)
    with pytest.raises(Unreadable, match="unpacks to more than 1 MiB"):
        word(" " * 2**20)
