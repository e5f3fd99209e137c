"""A figure stays under its own heading, and in one passage with its label and unit."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidegraph.documents.blocks.grids import Spanning, grids, placed
from tidegraph.documents.blocks.leads import tables
from tidegraph.documents.blocks.marks import raised
from tidegraph.documents.blocks.writer import ContentWriter
from tidegraph.documents.chunking import cut_passages
from tidegraph.documents.cuts import LONGEST
from tidegraph.text.tables import cells_of, table_line


def table(*rows):
    """A cell is its text, or that with the columns and rows that it spans."""
    return placed([Spanning(*cell) if isinstance(cell, tuple) else Spanning(cell) for cell in row] for row in rows)


def read(*rows):
    return [[grid.headings, *grid.rows] for grid in grids(table(*rows))]


def test_a_blank_cell_keeps_its_place_and_a_spanned_one_is_repeated():
    rows = [["Holder", "Bought", "Sold"], ["Avery", "4,100", ""], ["Belmont", "", "2,750"]]
    assert read(*rows) == [rows]
    (grid,) = read(["Region", "Site", "Staff"], [("Uplands", 1, 2), "Harkwell", "55"], ["Inchmore", "72"])
    assert grid[2] == ["Uplands", "Inchmore", "72"]


def test_signs_spacers_and_rows_of_headings_become_one_column_each():
    assert read(
        ["", ("Year ended", 7)],
        ["(in millions)", ("2024", 3), "", ("2023", 3)],
        [("Sales:", 8)],
        ["Goods", "$", "1,200", "", "", "$", "(35", ")"],
        ["Margin", ("12", 2), "%", "", ("—", 2), ""],
    ) == [
        [
            ["(in millions)", "Year ended 2024", "Year ended 2023"],
            ["Sales:", "", ""],
            ["Goods", "$1,200", "$(35)"],
            ["Margin", "12%", "—"],
        ]
    ]


def test_new_headings_under_figures_start_a_new_table():
    upper, lower = [["", "2024", "2023"], ["Goods", "12", "13"]], [["", "2022", "2021"], ["Goods", "14", "15"]]
    assert read(*upper, *lower) == [upper, lower]


def test_labels_and_values_have_no_column_headings():
    assert read(["Fee", "650"], ["Deposit", "90"]) == [[[], ["Fee", "650"], ["Deposit", "90"]]]


@given(st.lists(st.lists(st.booleans(), min_size=4, max_size=4), min_size=1, max_size=6))
def test_each_figure_stays_in_its_column_whichever_cells_are_blank(filled):
    rows = [[f"Row {r}", *(f"{r + 1}{c}" * full for c, full in enumerate(row))] for r, row in enumerate(filled)]
    assert read(["Name", *"ABCD"], *rows) == [[["Name", *"ABCD"], *rows]]


@given(st.lists(st.text("a|b 1", max_size=5).map(str.strip), min_size=1, max_size=4))
def test_a_row_is_read_back_as_it_was_written(cells):
    assert cells_of(table_line(cells)) == cells


@pytest.mark.parametrize(
    ("text", "notes", "expected"),
    [
        (f"27{raised('4')} quarries", [], "27[4] quarries"),
        (f"10{raised('6')} litres on 9 m{raised('2')}", [], "10^6 litres on 9 m^2"),
        (f"10{raised('4')} quarries", [f"{raised('4')}One is idle."], "10[4] quarries\n\n[4] One is idle."),
        (f"the 4{raised('th')} at $2.10{raised('(1)')}{raised('(2)')}", [], "the 4th at $2.10[1, 2]"),
    ],
)
def test_raised_text_never_joins_a_number(text, notes, expected):
    writer = ContentWriter()
    for block in (text, *notes):
        writer.paragraph(block)
    assert writer.content().text == expected


@pytest.mark.parametrize("size", [100, 250, 600])
def test_each_passage_of_a_table_has_its_caption_unit_and_headings(size):
    draw, writer = random.Random(size), ContentWriter()
    writer.paragraph("Amounts are in millions unless otherwise stated.")
    for n in range(12):
        writer.paragraph("Some words stand here. " * draw.randrange(1, 150))
        writer.paragraph(f"Fuel {n} was as follows:")
        rows = [[f"Depot {n}-{row}", str(draw.randrange(100, 999))] for row in range(draw.choice([2, 20, 150]))]
        writer.table(table(["Depot", f"Used {n}"], *rows))
    content = writer.content()
    passages = cut_passages(content, size)
    assert "".join("".join(content.text[one.start : one.end] for one in passages).split()) == "".join(
        content.text.split()
    )
    for passage in passages:
        assert passage.tokens <= size * LONGEST + 2
        for n in (n for n in range(12) if f"| Depot {n}-" in passage.text):
            assert all(part in passage.text for part in (f"Fuel {n} was", f"| Depot | Used {n} |", "in millions"))
        assert all(line.endswith("|") for line in passage.text.splitlines() if line.startswith("|"))


def test_a_range_is_a_figure_and_a_span_of_years_is_a_heading():
    rows = [
        ["", "1-3 years", "3/25/2023"],
        ["Sales", "$1.1 billion to $1.2 billion", "4% – 5% / 4.5%"],
        ["Tax", "about 24%", "—"],
    ]
    assert read(["", ("Outlook", 2)], *rows) == [[["", "Outlook 1-3 years", "Outlook 3/25/2023"], *rows[1:]]]


def test_a_table_under_a_subtitle_has_the_unit_of_its_like_above_and_another_does_not():
    writer = ContentWriter()
    writer.paragraph("Stores, in thousands")
    for title, headings in (("Spring", ["Fuel", "Oil"]), ("Autumn", ["Fuel", "Oil"]), ("People", ["Staff", "Cooks"])):
        writer.paragraph(title)
        writer.table(table(["Depot", *headings], ["Lowmoor", "12", "13"]))
    assert [one.unit for one in tables(writer.content())] == ["", "Stated earlier: Stores, in thousands", ""]


def test_a_unit_and_a_caption_stay_with_their_own_table():
    writer = ContentWriter()
    writer.paragraph("Revenue (in millions)")
    writer.table(table(["", "2024", "2023"], ["North", "$12", "$13"]))
    writer.table(table(["Site", "Employees"], ["North", "4,100"]))
    writer.paragraph("Costs (in millions)")
    writer.table(table(["", "2024", "2023"], ["North", "$2", "$3"]))
    writer.heading("Employees")
    writer.table(table(["", "2024", "2023"], ["North", "4,100", "3,900"]))
    assert ["millions" in one.caption + one.unit for one in tables(writer.content())] == [True, False, True, False]


def test_a_merged_figure_leaves_no_cell_blank_and_is_given_once():
    (grid,) = read(["", "A", "B"], ["Rate", ("5%", 2)], ["Fee", ("50", 1, 2), "7"], ["Toll", "9"])
    assert [row[1:] for row in grid[1:]] == [
        ["5%", "(merged with the cell on the left)"],
        ["50", "7"],
        ["(merged with the cell above)", "9"],
    ]


def test_a_merged_cell_does_not_join_a_blank_column_to_the_next():
    (grid,) = read(["Plant", "Q1", "Q2"], ["Reno", "", "18"], ["Waco", ("33", 2)])
    assert grid[:2] == [["Plant", "Q1", "Q2"], ["Reno", "", "18"]]


def test_the_label_of_a_first_group_is_no_column_heading():
    (grid,) = read([("Route", 1, 1, True), ("2023", 1, 1, True)], [("Revenue", 2, 1, True)], ["Dover", "500"])
    assert grid == [["Route", "2023"], ["Revenue", ""], ["Dover", "500"]]


def test_a_caption_does_not_take_the_last_figure_of_what_stands_before():
    writer = ContentWriter()
    for line in ("Balance due: 3,477", "Statement for Tern"):
        writer.paragraph(line)
    writer.table(table(["Item", "Credit"], ["Deposit", "5,600"]))
    assert tables(writer.content())[0].caption == "Statement for Tern"
