"""An ordinary spreadsheet is a document. One that was meant as data never is."""

from datetime import date

import openpyxl
import pytest
import xlsxwriter

from tests.documents.reading import left_out, read, rows, text_of
from tidegraph.documents.readers.office.number_formats import built_in, shown
from tidegraph.files.bundles import LocalFile
from tidegraph.ingest.recognition import recognise
from tidegraph.schema.errors import Unreadable


def saved(path, lines):
    if path.suffix == ".csv":
        path.write_text("".join(",".join(map(str, line)) + "\n" for line in lines))
    else:
        book = openpyxl.Workbook()
        for line in lines:
            book.active.append(line)
        book.save(path)
    return path


@pytest.mark.parametrize(
    ("stored", "code", "expected"),
    [
        ("0.125", "0.0%", "12.5%"),
        ("-1234.5", '_("$"* #,##0_);_("$"* \\(#,##0\\)', "$(1,235)"),
        ("2500000", '0.0,,"m"', "2.5m"),
        ("0.30000000000000004", "General", "0.3"),
        ("123456789012", "General", "123456789012"),
        ("501", "00000", "00501"),
        ("45382", built_in(14), "2024-03-31"),
        ("1.5", "[h]:mm", "36:00"),
        ("-5", "yyyy", "-5"),
    ],
)
def test_a_number_is_read_as_its_format_shows_it(stored, code, expected):
    assert shown(stored, code) == expected


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"date_1904": True}) as book:
        sheet, style = book.add_worksheet("Fleet"), book.add_format
        sheet.merge_range("A1:E1", "Depots, in thousands")
        sheet.merge_range("A3:A4", "Region")
        sheet.merge_range("B3:D3", "Trucks")
        sheet.write_row("B4", ["Bought", "Secret", "Sold"])
        sheet.merge_range("A5:A6", "Uplands")
        sheet.write_row("B5", [4100, 1, None], style({"num_format": "#,##0"}))
        sheet.write("B6", 900, style({"font_strikeout": True}))
        sheet.write_rich_string("D6", "27", style({"font_script": 1}), "4")
        sheet.write_row("A7", ["Closed", 8, 8, 8])
        sheet.write_row("A9", ["Total", None, None])
        sheet.write_formula("B9", "=B5", None, 4100)
        sheet.set_row(6, options={"hidden": True})
        sheet.set_column("C:C", options={"hidden": True})
        sheet.write("A11", "Audited")
        book.add_worksheet("Dates").write("A1", date(2024, 3, 31), style({"num_format": "d mmm yyyy"}))
        hidden = book.add_worksheet("Pay")
        hidden.write_row("A1", ["Venn", 90000])
        hidden.hide()
    draft = read(tmp_path / "a.xlsx")
    text = draft.documents[0].text
    assert rows(text) == [
        *("Region | Trucks Bought | Trucks Sold", "Uplands | 4,100 | ", "Uplands |  | 27[4]", "Total | 4100 | ")
    ]
    assert text.startswith("Fleet\n\nDepots, in thousands\n\n|")
    assert text.endswith("|\n\nAudited\n\nDates\n\n31 Mar 2024")
    assert all(what in left_out(draft) for what in ("struck", "hidden rows", "hidden columns", "hidden sheet 'Pay'"))


def test_a_formula_that_was_never_worked_out_is_named(tmp_path):
    draft = read(saved(tmp_path / "a.xlsx", [["Depot", "Trucks"], ["Elm", 4], ["All", "=B2"]]))
    assert left_out(draft) == "left out formulas with no stored result."


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
def test_tables_under_each_other_keep_their_own_headings(tmp_path, name):
    fleet = [["Depot", "Trucks", "Vans"], ["Elm", "none", "some"], ["Ash", 4, 5]]
    staff = [["Keeper", "Age"], ["Venn", 61]]
    text = text_of(saved(tmp_path / name, [*fleet, [], ["Leased"], ["Oak", 6, 7], [], ["Staff"], *staff]))
    assert rows(text) == [" | ".join(map(str, row)) for row in (*fleet, ["Leased", "", ""], ["Oak", 6, 7], *staff)]
    assert (text.count("| --- | --- |"), "\n\nStaff\n\n| Keeper" in text) == (2, True)


@pytest.mark.parametrize("name", ["a.csv", "a.xlsx"])
@pytest.mark.parametrize(
    ("lines", "reason"),
    [
        ([["holder", "tickr", "date", "shares"], ["Reed", "AAPL", "2024-03-31", 5]], "rename 'tickr'"),
        ([["source", "traget"], ["a", "b"]], "rename 'traget'"),
        ([["holder", "cusip", "how many"], ["Reed", "037833100", 5]], "not those of holdings"),
        ([["Manager", "Ticker", "Position"], ["Reed", "AAPL", 5]], "not those of holdings"),
        ([["Reed", code, 5] for code in ("037833100", "594918104", "67066G104")], "not those of holdings"),
        ([["path", "sha256"], ["a.txt", "ab12"]], "manifest"),
        ([*([["a", "b"]] * 50), ["holder", "cusip", "shares"], ["Reed", "037833100", 5]], "header is in row 51"),
    ],
    ids=range(7),
)
def test_a_table_that_was_meant_as_data_is_refused_and_never_prose(tmp_path, name, lines, reason):
    with pytest.raises(Unreadable, match=reason):
        read(saved(tmp_path / name, lines))


def test_tables_side_by_side_are_apart_and_two_rows_of_headings_are_one(tmp_path):
    lines = [["Depot", "Trucks", "", "Keeper", "Age"], ["Elm", 4, "", "Venn", 61], ["Ash", 5, "", "", ""]]
    text = text_of(saved(tmp_path / "a.csv", lines))
    assert rows(text) == ["Depot | Trucks", "Elm | 4", "Ash | 5", "Keeper | Age", "Venn | 61"]
    text = text_of(saved(tmp_path / "a.csv", [["Depot", "May", "May"], ["", "In", "Out"], ["Elm", 4, 5]]))
    assert rows(text) == ["Depot | May In | May Out", "Elm | 4 | 5"]


def test_faulty_holdings_and_records_go_to_their_own_readers(tmp_path):
    def way(*lines):
        return recognise(LocalFile(name="a.xlsx", path=saved(tmp_path / "a.xlsx", lines)))

    assert way(["holder", "cusip", "shares"], ["Reed", "?", "many"]) == [("ownership", "holdings_table")]
    assert way(["id", "text"], [1, "Bees"]) == [("document", "table")]
    assert way(["Cost", "Budget"], ["Content", 500], ["Travel", 90]) == [("document", "spreadsheet")]


@pytest.mark.parametrize(
    ("row", "reason"), [("Oak,4,100,5", "row 4 has 4 cells"), ('"Oak,4,5\nYew,1,2', "row 4 opens a quote")]
)
def test_a_row_whose_figures_may_have_shifted_is_refused(tmp_path, row, reason):
    with pytest.raises(Unreadable, match=reason):
        read(tmp_path / "a.csv", f"Depot,Trucks,Vans\nElm,1,2\nAsh,3,4\n{row}\n")


def test_a_giant_merge_costs_nothing_and_a_giant_sheet_is_refused(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["A2"], book.active["B2"] = "Fleet", "Elm", 4
    book.active["A3"] = "The end"
    book.active.merged_cells.add("A3:XFD1048576")
    book.save(tmp_path / "a.xlsx")
    assert rows(text_of(tmp_path / "a.xlsx")) == ["Elm | 4", "The end | "]
    monkeypatch.setattr("tidegraph.documents.readers.flow.sheets.MAX_CELLS", 3)
    with pytest.raises(Unreadable, match="more than 3 cells"):
        read(tmp_path / "a.xlsx")


def test_a_sign_that_only_a_colour_shows_is_written():
    assert [shown("-450", code) for code in ("#,##0;[Red]#,##0", "#,##0;(#,##0)")] == ["-450", "(450)"]
