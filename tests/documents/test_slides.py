"""A slide is a page, read as it is shown."""

import pptx
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Inches

from tests.documents.reading import left_out, read, rows
from tidegraph.documents.readers.slides import read_slides

TITLE, BULLETS, TITLE_ONLY, BLANK = 0, 1, 5, 6


def slide_of(deck, layout, title=None):
    slide = deck.slides.add_slide(deck.slide_layouts[layout])
    if title:
        slide.shapes.title.text = title
    return slide


def box(shapes, text, left, top):
    shape = shapes.add_textbox(Inches(left), Inches(top), Inches(2), Inches(0.5))
    shape.text = text
    return shape


def test_slides_are_pages_in_the_order_shown_with_titles_lists_and_notes(tmp_path):
    deck = pptx.Presentation()
    slide_of(deck, TITLE, "Fenholt Glass")
    box(slide_of(deck, BLANK).shapes, "Thanks", 1, 1)
    slide_of(deck, TITLE_ONLY, "Layoffs")._element.set("show", "0")
    slide = slide_of(deck, BULLETS, "Plans")
    frame = slide.placeholders[1].text_frame
    for text, look in [
        ("Buy 48", {}),
        ("1", {"baseline": "30000"}),
        (" mills", {"strike": "sngStrike"}),
        (" kilns", {}),
    ]:
        run = frame.paragraphs[0].add_run()
        run.text = text
        run.font._element.attrib.update(look)
    for text in ("Fire", "Cool"):
        paragraph = frame.add_paragraph()
        paragraph.text, paragraph.level = text, 1
        tag = paragraph._pPr.tag.replace("pPr", "buAutoNum")
        paragraph._pPr.append(paragraph._pPr.makeelement(tag, type="alphaLcParenR", startAt="2"))
    slide.notes_slide.notes_text_frame.text = "Mention the loan."
    order = deck.slides._sldIdLst
    order.append(order[1])
    deck.save(tmp_path / "a.pptx")
    document = read_slides(tmp_path / "a.pptx")
    text = document.content.text
    assert text.split("\n\n") == [
        *("Fenholt Glass", "Plans", "• Buy 48[1] kilns", "b) Fire", "c) Cool"),
        *("Speaker's notes: Mention the loan.", "Slide 4", "Thanks"),
    ]
    assert document.content.pages == [(0, 1), (text.index("Plans"), 3), (text.index("Slide 4"), 4)]
    assert (document.title, document.content.left_out) == ("Fenholt Glass", ["hidden slide 2", "struck text"])


def test_tables_and_charts_give_their_figures_under_their_headings(tmp_path):
    deck = pptx.Presentation()
    shapes = slide_of(deck, TITLE_ONLY, "Sites").shapes
    table = shapes.add_table(3, 3, 0, Inches(2), Inches(6), Inches(1)).table
    for n, text in enumerate(["Region", "Bought", "Sold", "Uplands", "55", "", "", "", "72"]):
        table.cell(*divmod(n, 3)).text = text
    table.cell(1, 0).merge(table.cell(2, 0))
    data = CategoryChartData(number_format="0.0%")
    data.categories = ["North", "South"]
    data.add_series("2023", [None, 0.25])
    data.add_series("2024", [0.125, 0.3])
    chart = shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, Inches(4), Inches(6), Inches(3), data).chart
    chart.chart_title.text_frame.text = "Margin"
    deck.save(tmp_path / "a.pptx")
    text = read(tmp_path / "a.pptx").documents[0].text
    assert rows(text) == [
        *("Region | Bought | Sold", "Uplands | 55 | ", "Uplands |  | 72"),
        *("Category | 2023 | 2024", "North |  | 12.5%", "South | 25.0% | 30.0%"),
    ]
    assert "Chart: Margin\n| Category" in text


def test_a_figure_is_read_with_its_label_whichever_was_drawn_first(tmp_path):
    deck = pptx.Presentation()
    shapes = slide_of(deck, TITLE_ONLY, "Cards").shapes
    for place in [("$4m", 5, 2.6), ("$9m", 1, 2.6), ("Costs", 5, 2), ("Sales", 1, 2), ("Scrap", -5, 2)]:
        box(shapes, *place)
    shapes = slide_of(deck, TITLE_ONLY, "Rows").shapes.add_group_shape().shapes
    for place in [("12", 3.1, 2), ("30", 3.1, 4), ("Mills", 1, 2), ("Kilns", 1, 4)]:
        box(shapes, *place)
    deck.save(tmp_path / "a.pptx")
    draft = read(tmp_path / "a.pptx")
    assert " ".join(draft.documents[0].text.split()) == "Cards Sales $9m Costs $4m Rows Mills 12 Kilns 30"
    assert left_out(draft) == "left out what lies beside a slide."
