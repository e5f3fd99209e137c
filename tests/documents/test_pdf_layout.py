"""A PDF is read as it is seen."""

import random
import re

import pytest

from tests.documents.drawn import box, cells, document, lines, rule, text
from tidegraph.documents.chunking import cut_passages
from tidegraph.documents.pdf.hyphens import Spelling, joined_lines
from tidegraph.documents.pdf.layout import lay_out
from tidegraph.documents.pdf.page import Page, Rule, Word
from tidegraph.documents.pdf.reading import assemble, count_pages, read_pages
from tidegraph.text.tables import cells_of, is_row, is_rule

LEFT = [
    "The board met in the spring and it",
    "agreed to lease the north quay for",
    "nineteen years to a firm of movers.",
]
RIGHT = [
    "The library closed after the flood",
    "and moved all of its many books to",
    "the granary on the hill until June.",
]


def read_file(path, numbers=None):
    return assemble(read_pages(path, numbers or range(1, count_pages(path) + 1)), path).content


@pytest.fixture
def read(tmp_path):
    def content(*pages, **entries):
        (path := tmp_path / "a.pdf").write_bytes(document(*pages, **entries))
        return read_file(path)

    return content


def rows(content):
    return [cells_of(line) for line in content.text.splitlines() if is_row(line) and not is_rule(line)]


@pytest.mark.parametrize(
    ("case", "says"),
    [
        ("pdf-columns", "The harbour board of Wendlow met in March and agreed to lease the north quay to Pellam"),
        ("pdf-form-values", "| Owner of vessel: | Tavish Ormerod Shipping |\n| Yearly fee: | 7,450 crowns |"),
        ("pdf-real-hyphen", "Thackeray, who also wrote the report on the desalination plant. It is a state-of-the-art"),
        ("pdf-real-hyphen", "Anglo-Verrian Water Company"),
        ("pdf-running-heads", "awarded the dredging contract to Norrel Marine Works"),
        ("superscript-joins-number", "employed 340[2] people"),
    ],
)
def test_the_reported_cases(shared, case, says):
    (path,) = (shared / "cases" / "reported" / case).glob("*.pdf")
    content = read_file(path)
    assert says in content.text and "Estuary Review" not in content.text


@pytest.mark.parametrize("seed", range(4))
def test_columns_are_read_in_order_whatever_order_they_are_drawn_in(read, seed):
    drawn = [
        text(x, 120 + 12 * n, line) for x, own in ((50, LEFT), (230, RIGHT), (410, LEFT)) for n, line in enumerate(own)
    ]
    drawn += [text(50, 90, "Notes From The County, Of This Year And The Last One", 18, "B")]
    drawn += [cells(200, (50, 240, 420), "Depot", "Trucks", "Staff"), cells(214, (50, 240, 420), "Lowmoor", "4", "19")]
    random.Random(seed).shuffle(drawn)
    content = read("".join(drawn))
    assert content.text.split("\n\n")[1:4] == [" ".join(own) for own in (LEFT, RIGHT, LEFT)]
    assert rows(content) == [["Depot", "Trucks", "Staff"], ["Lowmoor", "4", "19"]]
    assert [heading.title[:5] for heading in content.headings] == ["Notes"]


def test_a_table_of_words_is_no_pair_of_columns(read):
    terms = [
        ("Term of the lease", "Nineteen years from the first day"),
        ("Rent for each year", "Four crowns a square yard"),
    ] * 2
    content = read("".join(cells(100 + 14 * n, (50, 250), *row) for n, row in enumerate(terms)))
    assert rows(content) == [list(row) for row in terms]


def test_a_table_has_its_blank_cells_spanning_headings_and_wrapped_labels(read):
    places = (50, 250, 320, 400, 470)
    content = read(
        cells(100, (270, 420), "Bought", "Sold")
        + cells(114, places, "(in thousands)", "2024", "2023", "2024", "2023")
        + cells(130, places, "Avery Trust", "4,100", "", "", "1,250")
        + text(50, 146, "Belmont Reed and")
        + cells(157, places, "Sons", "", "", "2,750", "(35)")
        + cells(173, places, "Total", "4,100", "900", "2,750", "1,215")
    )
    assert rows(content)[:3] == [
        ["(in thousands)", "Bought 2024", "Bought 2023", "Sold 2024", "Sold 2023"],
        ["Avery Trust", "4,100", "", "", "1,250"],
        ["Belmont Reed and Sons", "", "", "2,750", "(35)"],
    ]


def test_an_underlined_link_above_a_tables_title_heads_no_column(read):
    places = (50, 400, 480)
    content = read(
        text(470, 60, "Contents")
        + rule(470, 62, 40)
        + lines(50, 74, "Statement of Stores", "in thousands")
        + cells(100, places, "", "2024", "2023")
        + cells(114, places, "Fuel", "4,100", "1,250")
        + cells(128, places, "Oil", "2,750", "900")
    )
    assert rows(content)[0] == ["", "2024", "2023"]


@pytest.mark.parametrize("repeats_headings", [False, True])
def test_a_table_keeps_its_headings_and_unit_on_its_next_page(read, repeats_headings):
    def part(first):
        own = [cells(120 + 14 * n, places, f"Depot {first + n}", str(700 + n), str(800 + n)) for n in range(40)]
        return cells(106, places, "Depot", "Fuel", "Oil") * (repeats_headings or not first) + "".join(own)

    places = (50, 300, 400)
    content = read(text(50, 80, "Stores (in thousands)", font="B") + part(0), part(40), part(80))
    assert [start.page for start in content.pages] == [1, 2, 3]
    assert len([row for row in rows(content) if row[0] != "Depot"]) == 120
    for passage in cut_passages(content, 150):
        assert "| Depot | Fuel | Oil |" in passage.text and "in thousands" in passage.text


def test_running_heads_go_and_chapters_that_count_with_the_pages_stay(read):
    def page(n):
        body = text(50, 90, f"Chapter {n}", 14, "B") + lines(50, 120, *LEFT[:2], f"{n} years to a firm of movers.")
        return text(50, 30, "Quay Review", 8) + body + text(300, 770, f"- {n + 10} -", 8)

    content = read(*map(page, range(1, 6)))
    assert [heading.title for heading in content.headings] == [f"Chapter {n}" for n in range(1, 6)]
    assert not re.search(r"Quay Review|- 1\d -", content.text)
    assert content.left_out == ["running heads (“Quay Review”)"]


def test_a_paragraph_is_whole_across_a_page_and_its_footnote(read):
    note = text(50, 737, "1", 5) + text(55, 740, "As the minutes have it.", 8)
    content = read(lines(50, 690, *LEFT[:2]) + note, lines(50, 120, LEFT[2]))
    assert content.text == " ".join(LEFT) + "\n\n[1] As the minutes have it."
    assert [start.page for start in content.pages] == [1, 2, 1]


@pytest.mark.parametrize(
    ("above", "below", "elsewhere", "expected"),
    [
        ("the desali-", "nation plant", "", "the desalination plant"),
        ("a long-", "term lease", "", "a long-term lease"),
        ("its in-", "come", "desali\ufdd3nation", "its income"),
        ("short-", "and long-term", "", "short- and long-term"),
        ("to re-", "sign it", "they re-sign", "to re-sign it"),
        ("at Wend-", "low quay", "Wendlow is near", "at Wendlow quay"),
        ("in 2019-", "2020", "", "in 2019-2020"),
        ("a loss -", "of sorts", "", "a loss - of sorts"),
    ],
)
def test_a_hyphen_goes_only_where_the_line_broke_a_word(above, below, elsewhere, expected):
    joined = joined_lines(above, below)
    assert Spelling([joined, elsewhere]).mend(joined) == expected


@pytest.mark.parametrize(
    "unseen",
    [
        text(50, 200, "Secret words", before="1 g"),
        text(50, 200, "Secret words", before="3 Tr"),
        text(50, 900, "Secret words"),
        text(50, 200, "Secret words", 0.2),
        text(50, 200, "Secret words") + box(40, 185, 200, 25),
    ],
    ids=["white", "unpainted", "off the page", "tiny", "blacked out"],
)
def test_hidden_text_is_left_out_and_named_but_white_on_black_is_read(read, unseen):
    content = read(
        text(50, 120, "Plain words.") + box(40, 145, 200, 25) + text(50, 160, "Bright words.", before="1 g") + unseen
    )
    assert content.text == "Plain words.\n\nBright words."
    assert content.left_out == ["hidden text (page 1)"]


def test_struck_text_is_left_out_and_underlined_text_is_not(read):
    content = read(text(50, 120, "The notice is ninety thirty days.") + rule(108, 117, 27) + rule(136, 121.5, 24))
    assert (content.text, content.left_out) == ("The notice is thirty days.", ["struck text (page 1)"])


def test_raised_text_is_a_mark_or_an_exponent_wherever_it_is_drawn(read):
    drawn = text(50, 120, "It has 61,500") + text(116, 120, "staff and 10") + text(175, 120, "litres.")
    assert (
        read(drawn + text(109.5, 116, "7", 6) + text(169.5, 116, "6", 6)).text
        == "It has 61,500[7] staff and 10^6 litres."
    )


def test_a_page_on_its_side_is_read_upright_and_a_watermark_is_named(read):
    table = cells(400, (50, 200, 300), "Depot", "Trucks", "Staff") + cells(414, (50, 200, 300), "Lowmoor", "4", "19")
    mark = f"q .7 .7 -.7 .7 400 0 cm {text(50, 400, 'DRAFT', 60)} Q"
    content = read(f"q 0 1 -1 0 612 0 cm {table} Q {mark}", page="/Rotate 90")
    assert rows(content) == [["Depot", "Trucks", "Staff"], ["Lowmoor", "4", "19"]]
    assert "DRAFT" not in content.text and "watermark" in content.left_out[0]


def test_a_form_gives_its_ticks_and_values(read):
    def field(kind, y, value):
        return f"<< /Type /Annot /Subtype /Widget /FT /{kind} /T (f{y}) /Rect [150 {y} 300 {y + 14}] {value} >>"

    ticks = "/AP << /N << /Yes << /Length 0 >> >> >>"
    fields = [
        field("Tx", 668, "/V (Petrel)"),
        field("Btn", 648, f"/V /Yes /AS /Yes {ticks}"),
        field("Btn", 628, "/AS /Off"),
    ]
    listed = "[100 0 R 101 0 R 102 0 R]"
    content = read(
        lines(50, 120, "Vessel:", "Insured:", "For sale:", step=20),
        page=f"/Annots {listed}",
        catalog=f"/AcroForm << /Fields {listed} >>",
        objects=fields,
    )
    assert rows(content) == [["Vessel:", "Petrel"], ["Insured:", "☒"], ["For sale:", "☐"]]


def test_a_list_keeps_its_numbers_and_is_no_table(read):
    content = read(
        cells(100, (50, 80), "1.1", "Rent is due monthly.") + cells(112, (50, 80), "1.2", "Late sums bear interest.")
    )
    assert content.text == "1.1 Rent is due monthly.\n\n1.2 Late sums bear interest."
    assert [block.kind for block in content.blocks] == ["item", "item"]


def test_a_bookmark_names_a_section_that_has_no_heading(read):
    outline = ["<< /First 101 0 R /Last 101 0 R >>", "<< /Title (Quays) /Parent 100 0 R /Dest [5 0 R /Fit] >>"]
    content = read(lines(50, 120, *RIGHT), lines(50, 120, *LEFT), catalog="/Outlines 100 0 R", objects=outline)
    assert [(one.title, content.text[one.start :][:9]) for one in content.headings] == [("Quays", "The board")]


def test_a_damaged_page_costs_only_itself(tmp_path):
    whole = document(text(50, 120, "One."), text(50, 120, "Two."), text(50, 120, "Three."))
    (path := tmp_path / "a.pdf").write_bytes(whole.replace(b"5 0 R 7 0 R", b"99 0 R 7 0 R"))
    assert [page.error for page in read_pages(path, range(1, 4))] == [None, "it is damaged", None]
    assert read_file(path).text == "One.\n\nThree."


@pytest.mark.parametrize(
    ("name", "page", "label", "heading", "figure"),
    [
        ("BESTBUY_2023_10K", 40, "Restructuring charges", "January 29, 2022", "(34)"),
        ("Pfizer_2023Q2_10Q", 38, "Acquisition-related items", "Six Months Ended Earnings[a] July 2, 2023", "(550)"),
        ("PEPSICO_2023Q1_EARNINGS", 2, "Europe", "Volume[a] % Change Beverages", "(11)"),
        ("ULTABEAUTY_2023Q4_EARNINGS", 3, "Comparable sales", "FY23 Outlook", "4% to 5%"),
        ("BOEING_2022_10K", 61, "Net loss", "Boeing shareholders Retained Earnings", "(11,873)"),
        ("BOEING_2022_10K", 100, "Sovereign", "December 31, 2021 Level 3", "9"),
        ("ULTABEAUTY_2023Q4_EARNINGS", 1, "Net sales", "52 Weeks Ended January 29, 2022", "$8,630.9"),
        ("AMCOR_2023Q4_EARNINGS", 14, "% currency impact", "Twelve Months Ended June 30, 2023 Rigid Packaging", "1"),
        ("JOHNSON_JOHNSON_2023_8K_dated-2023-08-30", 25, "Other (Income) / Expense", "Litigation related", "(6,900)"),
    ],
)
def test_real_figures_stand_under_their_headings(shared, name, page, label, heading, figure):
    headings, *others = rows(read_file(shared / f"data/corpora/financebench/docs/{name}.pdf", range(page, page + 1)))
    assert next(row for row in others if row[0] == label)[headings.index(heading)] == figure


def scattered(seed):
    draw = random.Random(seed)
    texts = ["the", "Total", "words run on and on", "$", "(3)", "1,200", "2024", "—", "%", "•", "1.", "Sales:", "well-"]
    places, words = [draw.randrange(20, 560) for _ in range(draw.randrange(1, 8))], {}
    for n in range(draw.randrange(1, 90)):
        shown, size = draw.choice([*texts, f"w{n}x", f"w{n}x"]), draw.choice([6, 10, 10, 10, 14])
        left, baseline = (
            draw.choice(places) + draw.choice([0, 0, 9]),
            60 + 12 * draw.randrange(20) + draw.choice([0, 0, 4]),
        )
        words[left, baseline] = Word(shown, left, left + len(shown) * size / 2, baseline, size, draw.random() < 0.2)
    rules = sorted(
        Rule(63 + 12 * draw.randrange(20), *sorted(draw.sample(range(600), 2))) for _ in range(draw.randrange(6))
    )
    return list(words.values()), rules


def test_no_arrangement_of_words_loses_one():
    for seed in range(300):
        words, rules = scattered(seed)
        found = assemble([Page(1, lay_out(words, rules), 792)], None).content.text
        assert all(word.text in found for word in words if word.text[-1] == "x"), seed


def test_justified_columns_with_a_narrow_gutter_are_read_in_order(read):
    def justified(x, y, line):
        spare = (160 - natural[line]) / line.count(" ")
        return text(x, y, line, before=f"{spare} Tw")

    natural = dict(zip(LEFT + RIGHT, (149.5, 150.1, 153.9, 142.8, 154.0, 144.5), strict=True))
    drawn = [justified(x, 120 + 12 * n, line) for x, own in ((50, LEFT), (217, RIGHT)) for n, line in enumerate(own)]
    assert read("".join(drawn)).text == " ".join(LEFT) + "\n\n" + " ".join(RIGHT)


def test_a_running_head_and_two_tables_are_not_one_table(read):
    first = [["Region", "Site", "Staff"], ["Uplands", "Harkwell", "55"], ["Uplands", "Inchmore", "72"]]
    second = [["Risk", "Owner"], ["Flood", "The keeper"]]
    content = read(
        cells(30, (50, 500), "Quay Review", "Page 1")
        + cells(70, (150, 250, 350), *first[0])
        + cells(88, (250, 350), *first[1][1:])
        + text(150, 97, "Uplands")
        + cells(106, (250, 350), *first[2][1:])
        + cells(140, (50, 420), *second[0])
        + cells(158, (50, 420), *second[1])
    )
    assert rows(content) == first + second


def test_a_label_is_repeated_in_the_rows_that_its_rules_span(read):
    drawn = cells(100, (50, 150, 250, 350), "Product", "Region", "Sales", "Staff") + rule(50, 104, 350)
    expected = [["Product", "Region", "Sales", "Staff"]]
    for n, product in enumerate(("Rope", "Tar")):
        top = 116 + 42 * n
        drawn += text(50, top + 14, product) + rule(50, top + 32, 350)
        for m, region in enumerate(("North", "South", "All")):
            expected.append([product, region, f"{n + 1}{m}0", f"{n + 3}{m}"])
            drawn += cells(top + 14 * m, (150, 250, 350), *expected[-1][1:])
    assert rows(read(drawn)) == expected


def test_pages_that_are_alike_keep_their_own_numbers_and_amounts(read):
    content = read(
        *(
            text(50, 40, f"Invoice {101 + n}") + lines(50, 200, *LEFT) + text(50, 750, "Total due: $500")
            for n in range(3)
        )
    )
    assert re.findall(r"Invoice (\d+)", content.text) == ["101", "102", "103"]
    assert content.text.count("Total due: $500") == 3


@pytest.mark.parametrize("walls", [False, True])
def test_centred_headings_stay_over_cells_that_are_set_to_the_left(read, walls):
    table = [["Road", "2023", "2022"], ["Alpine", "500", "450"], ["Coast", "300", "280"]]
    drawn = cells(100, (100, 230, 360), *table[0]) + "".join(
        cells(114 + 14 * n, (54, 184, 314), *row) for n, row in enumerate(table[1:])
    )
    assert rows(read(drawn + "".join(box(x, 88, 0.5, 45) for x in (50, 180, 310, 440) if walls))) == table


def test_lines_between_columns_show_which_a_heading_spans(read):
    places = (54, 154, 254, 354, 454)
    drawn = cells(100, (154, 354), "2023", "2022") + cells(114, places, "Mill", "H1", "H2", "H1", "H2")
    drawn += cells(128, places, "North", "101", "", "103", "104") + cells(142, places, "South", "", "202", "203", "")
    drawn += "".join(box(x, 88 if x in (150, 350) else 103, 0.5, 60) for x in (150, 250, 350, 450))
    assert rows(read(drawn))[:2] == [
        ["Mill", "2023 H1", "2023 H2", "2022 H1", "2022 H2"],
        ["North", "101", "", "103", "104"],
    ]


def test_a_struck_figure_is_not_joined_to_the_one_that_replaces_it(read):
    drawn = text(50, 120, "3060 days.") + rule(50, 117, 11.1)
    for y in (150, 162):
        drawn += text(50, y, "It is altogether due.") + rule(68, y - 3, 45)
    assert read(drawn).text.split("\n\n") == ["60 days.", "It is due.", "It is due."]


def test_numbered_sentences_part_real_tables(shared):
    content = read_file(shared / "data/corpora/financebench/docs/PEPSICO_2023_8K_dated-2023-05-05.pdf", range(3, 4))
    assert ["Abstain", "8,796,897"] in rows(content)
