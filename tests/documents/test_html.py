"""A page or a filing says what a browser shows of it."""

from datetime import date
from decimal import Decimal

import pytest

from tests.documents.reading import left_out, read, rows, text_of
from tidegraph.documents.readers.edgar import read_page
from tidegraph.schema.errors import Unreadable

BREAK = '<hr style="page-break-after:always"/>'


def content(body):
    return read_page(f"<html><body>{body}</body></html>", "a.html").content


def table(*lines):
    return "<table>" + "".join("<tr>" + "".join(f"<td>{c}</td>" for c in line) + "</tr>" for line in lines) + "</table>"


@pytest.mark.parametrize(
    "cells",
    [
        "<tr><th>Holder</th><th>Bought</th><th>Sold</th></tr><tr><td>Reed</td><td></td><td>2,750</td></tr>",
        "<tr><td><font>Holder<td><b>Bought<td>Sold<tr><td><font>Reed<td><s>90<td>2,750",
        "<tr><td>Holder<td>Bought<td>Sold<tr><td>Reed<td hidden>1<td style='visibility:hidden'>2<td>2,750",
        "<thead><td>Holder<td colspan=2>Bought<td>Sold</thead><tr><td>Reed<td/><td>&nbsp;<td>2,750",
    ],
)
def test_a_figure_stays_under_its_heading_however_its_row_is_written(cells):
    assert rows(content(f"<table>{cells}</table>").text) == ["Holder | Bought | Sold", "Reed |  | 2,750"]


def test_a_cell_that_spans_rows_labels_each_of_its_group_and_no_more():
    text = content(
        "<table><thead><tr><th rowspan=9>Region<th>Site<th>Staff</thead>"
        "<tbody><tr><td rowspan=0>Uplands<td>Harkwell<td>55<tr><td>Inchmore<td>72</tbody></table>"
    ).text
    assert rows(text) == ["Region | Site | Staff", "Uplands | Harkwell | 55", "Uplands | Inchmore | 72"]


def test_new_headings_in_the_same_table_hold_for_the_rows_below_them():
    text = content("<table><tr><th>Depot<th>Trucks<tr><td>Elm<td>4<tr><th>Keeper<th>Age<tr><td>Venn<td>61").text
    assert [rows(one) for one in text.split("\n\n")] == [["Depot | Trucks", "Elm | 4"], ["Keeper | Age", "Venn | 61"]]


def test_ranges_and_terms_are_values_and_no_second_row_of_headings():
    lines = [
        ["", "2023", "2024"],
        ["Term", "11.6 years", "9.5 years"],
        ["Rate", "3%-4%", "1.5-2.0"],
        ["Yield", "2%", "3%"],
    ]
    assert rows(content(table(*lines)).text) == [" | ".join(line) for line in lines]


def test_tables_for_layout_are_read_as_text():
    figures = table(["Depot", "Trucks"], ["Lowmoor", "12"])
    found = content(
        table(["Item 2.", "Properties"])
        + table(["", "•", "We own a mill."], ["", "•", "We let a yard."])
        + table(["<p>News</p>", figures])
        + table(["(1)", "Two are idle."])
    )
    assert [(block.kind, found.text[block.start : block.end]) for block in found.blocks] == [
        ("heading", "Item 2. Properties"),
        ("item", "• We own a mill."),
        ("item", "• We let a yard."),
        ("paragraph", "News"),
        ("table", "| Depot | Trucks |\n| --- | --- |\n| Lowmoor | 12 |"),
        ("note", "(1) Two are idle."),
    ]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("48<sup>1</sup> furnaces of 10<sup>6</sup> litres", "48[1] furnaces of 10^6 litres"),
        ("48<span style='vertical-align: super'>1</span>", "48[1]"),
        ("48<span style='position:relative;top:-3.5pt;font-size:6pt'>1</span>", "48[1]"),
        ("48<font style='font-size:70%;vertical-align:top'>1</font>", "48[1]"),
        ("<style>.fn{vertical-align:super}</style>48<a class=fn href=#n><i>1</i>2</a>", "48[12]"),
        ("<span style='position:relative;top:-1px'>48</span> mills", "48 mills"),
        ("5<sup>1</sup>/<sub>2</sub>% notes, CO<sub>2</sub>, 101<sub>2</sub>", "5 1/2% notes, CO2, 101_2"),
        ("<span>(1)</span><span style='padding-left:9pt'>200 were sold</span>", "(1) 200 were sold"),
        (
            "Yes <font face=Wingdings>x</font> No <input type=checkbox>, 5 <font face=Symbol>m</font>g",
            "Yes ☒ No ☐ , 5 μg",
        ),
        ("Pay <select><option>900<option selected>650</select>", "Pay 650"),
    ],
)
def test_what_is_set_apart_never_joins_a_number(body, expected):
    assert content(body).text == expected


@pytest.mark.parametrize(
    ("unread", "named"),
    [
        ("<s>$900</s>", "struck text"),
        ("<del><b>$9</b>00</del>", "struck text"),
        ("<STRIKE>$900</STRIKE>", "struck text"),
        ("<span style='TEXT-DECORATION: underline line-through'>$900</span>", "struck text"),
        ("<span class='x old'>$900</span>", "struck text"),
        ("<span hidden>$900</span>", "hidden text"),
        ("<span style='display : none !important'>$900</span>", "hidden text"),
        ("<span style='font-size:0'>$900</span>", "hidden text"),
        ("<span id=draft style='display:inline'>$900</span>", "hidden text"),
        ("<i class=box><u class=tab>$900</u></i>", "hidden text"),
        ("<!-- was $900 -->", "comments"),
    ],
)
def test_struck_and_hidden_text_is_left_out_and_named(unread, named):
    rules = ".old, p.older {text-decoration: line-through} #draft {display: none !important} .box > .tab {display:none}"
    found = content(f"<p>The fee is {unread} $650.</p><style>{rules}</style>")
    assert (found.text, found.left_out) == ("The fee is $650.", [named])


def test_text_that_a_rule_does_not_hide_stays():
    rules = (
        ".tab {display:none} .tab.on {display:block} @media print {p {display:none}} .menu p, p:empty {display:none}"
    )
    body = "<p class='tab on' style='opacity:0;transition:1s'>One</p>"
    body += "<p style='font-size:0'><b style='font-size:9pt'>Two</b></p>"
    assert content(f"<style>{rules}</style><!--<style>p{{display:none}}</style>-->{body}").text == "One\n\nTwo"


def test_whole_paragraphs_and_tables_can_be_struck():
    assert content(f"<s><p>Old</p>{table(['a', '1'])}</s><p>New</p>").text == "New"


def test_lists_have_the_numbers_that_are_shown():
    text = content(
        "<ol start=4><li>Pay<ol type=a><li><p>in cash<li hidden>x<li>in kind</ol>"
        "<li><s>Wait</s><li>Ship<li value=9>End</ol>"
        "<ol reversed style='list-style: upper-roman'><li>Two<li>One</ol><ul><li>Dot</ul>"
    ).text
    assert text.split("\n\n") == [
        "4. Pay",
        "a. in cash",
        "b. in kind",
        "6. Ship",
        "9. End",
        "II. Two",
        "I. One",
        "• Dot",
    ]


def test_a_bold_line_is_a_heading_and_a_bold_sentence_or_unit_is_not():
    lines = ["Liquidity", "We may lose all of our customers at any time.", "(In millions)", "Total: $5"]
    found = content("".join(f"<div><span style='font-weight:700'>{line}</span></div><p>Words.</p>" for line in lines))
    assert [heading.title for heading in found.headings] == ["Liquidity"]


def test_pages_lose_their_furniture_and_keep_what_they_say():
    bodies = [f"<p>Invoice {700 + n}</p><p>Status: paid</p>" for n in range(4)]
    bodies += ["<p>The mill was sold to</p>", "<p>its keeper.</p>"]
    head = "<p><a href='#toc'>Table of Contents</a></p><p>Fenholt Glass</p>"
    found = content(BREAK.join(f"{head}{body}<p>Annual Report | {n}</p>" for n, body in enumerate(bodies, 8)))
    invoices = [line for n in range(4) for line in (f"Invoice {700 + n}", "Status: paid")]
    assert found.text.split("\n\n") == ["Fenholt Glass", *invoices, "The mill was sold to its keeper."]
    assert found.pages[-1] == (found.text.index("its keeper"), 6)
    assert found.left_out == ["page numbers or running heads (17 times)"]


def test_a_line_that_opens_only_some_pages_is_kept_on_each():
    verdicts = ["Approved", "Refused"] * 4
    text = content(BREAK.join(f"<p>{word}</p><p>Claim {n} was heard.</p>" for n, word in enumerate(verdicts))).text
    assert text.split("\n\n")[::2] == verdicts


def test_a_table_keeps_its_headings_on_the_next_page():
    text = content(table(["", "2024", "2023"], ["Cash", "5", "6"]) + BREAK + table(["Debt", "7", "8"])).text
    assert rows(text)[2:] == [" | 2024 | 2023", "Debt | 7 | 8"]


def test_a_tagged_fact_has_its_exact_value_period_and_place():
    def fact(text, attributes=""):
        return f'<ix:nonFraction name="a:Loss" contextRef="c" unitRef="u" {attributes}>{text}</ix:nonFraction>'

    header = (
        '<div style="display:none"><ix:header><xbrli:context id="c"><xbrldi:explicitMember dimension="a:Axis">a:Glass'
        "</xbrldi:explicitMember><xbrli:startDate>2024-01-01</xbrli:startDate><xbrli:endDate>2024-12-31</xbrli:endDate>"
        '</xbrli:context><xbrli:unit id="u"><xbrli:unitNumerator><xbrli:measure>iso4217:USD</xbrli:measure>'
        "</xbrli:unitNumerator><xbrli:unitDenominator><xbrli:measure>xbrli:shares</xbrli:measure></xbrli:unitDenominator>"
        f"</xbrli:unit>{fact('7')}</ix:header></div>"
    )
    loss = fact("1,200.5", 'format="ixt:num-dot-decimal" scale="6" decimals="-5" sign="-"')
    others = [
        fact("1.200,5", 'format="ixt:num-comma-decimal" scale="-2"'),
        fact("—", 'format="ixt:fixed-zero"'),
        fact("twenty-one", 'format="ixt-sec:numwordsen"'),
        fact("1 2", 'format="ixt:unheard-of"'),
    ]
    figures = table(["", "2024", ""], ["Loss of 1,200.5<sup>1</sup>", f"({loss}", ")"])
    document = read_page(f"<html>{header}<p>Cover</p>{BREAK}{figures}<p>{' and '.join(others)}</html>", "a.html")
    hidden, first, *_ = facts = document.facts
    assert [fact.value for fact in facts] == [7, -1_200_500_000, Decimal("12.005"), 0, 21]
    assert (first.unit, first.scale, first.decimals, first.page) == ("USD/shares", 6, -5, 2)
    assert (first.period_start, first.period_end) == (date(2024, 1, 1), date(2024, 12, 31))
    assert first.dimensions == (("a:Axis", "a:Glass"),)
    assert (hidden.offset, first.offset) == (None, document.content.text.index("(1,200.5)") + 1)
    assert "the tag of a figure whose value or period can't be read" in document.content.left_out


def test_every_tagged_figure_of_a_real_filing_is_kept_and_found_in_its_text(shared):
    markup = (shared / "data/sec/filing-text/AAPL-10-Q-2025-03-29.html").read_text()
    document = read_page(markup, "a.html")
    text, figures = document.content.text, [fact for fact in document.facts if fact.unit]
    assert len(figures) == markup.count("<ix:nonFraction")
    assert all(text.startswith(fact.text, fact.offset) for fact in figures if fact.offset is not None)
    sales = next(fact for fact in figures if "RevenueFromContract" in fact.concept and not fact.dimensions)
    assert (sales.value, sales.period_start) == (95_359_000_000, date(2024, 12, 29))
    assert text[: sales.offset].endswith("\n| Total net sales | ")
    assert "Form 10-Q |" not in text


def test_an_old_filing_keeps_the_columns_of_its_typed_tables_and_names_its_pictures(tmp_path):
    typed = "        Bought   Sold\n<S>     <C>      <C>\nReed             2,750"
    parts = {"10-K": f"Trades:\n<TABLE>\n{typed}\n</TABLE>\n<PAGE>  2\nThe end.", "GRAPHIC": "begin 644 a.jpg"}
    documents = (f"<DOCUMENT>\n<TYPE>{kind}\n<TEXT>\n{body}\n</TEXT>\n</DOCUMENT>\n" for kind, body in parts.items())
    draft = read(tmp_path / "a.txt", "".join(documents))
    heading, row = draft.documents[0].text.splitlines()[2:4]
    assert heading.index("Sold") == row.index("2,750")
    assert left_out(draft) == "left out attached pictures."


def test_mail_is_read_from_its_html_where_its_plain_text_would_mislead(tmp_path):
    def mail(kind, *parts):
        head = f"From: a@example.com\nContent-Type: multipart/{kind}; boundary=b\n\n"
        return head + "".join(f"--b\nContent-Type: {type_}\n\n{body}\n" for type_, body in parts) + "--b--\n"

    path, plain = tmp_path / "a.eml", ("text/plain", "Pay $900 $650.")
    assert text_of(path, mail("alternative", plain, ("text/html", "Pay <s>$900</s> $650."))).endswith("\nPay $650.")
    assert text_of(path, mail("alternative", plain, ("text/html", "<p>Other words"))).endswith(plain[1])
    draft = read(path, mail("mixed", ("text/plain", "Before."), ("image/png", "x"), ("text/plain", "After.")))
    assert draft.documents[0].text.endswith("Before.\n\nAfter.")
    assert "image/png" in draft.warnings[0].message


def test_deep_tables_are_read_and_giant_spans_are_refused():
    assert content("<table><tr><td>" * 300 + "Deep").text == "Deep"
    assert rows(content("<table><tr><td colspan=99999999 rowspan=99999999>Wide<td>5").text) == ["Wide | 5"]
    with pytest.raises(Unreadable, match="span too far"):
        content("<table><tr>" + "<td rowspan=60000>word" * 900 + "<tr>" * 3000)
    with pytest.raises(Unreadable, match="span too far"):
        content("<table><tr><th>a<th>b<tr><td>e<td rowspan=20>" * 10 + "x" + ("<tr><td>1" * 19 + "</table>") * 10)
