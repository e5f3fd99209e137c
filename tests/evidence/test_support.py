import pytest

from tidegraph.evidence.briefs import Numbering, Statement
from tidegraph.evidence.support import Support
from tidegraph.schema.answers import Evidence

TABLE = """(Dollars in millions, except per share data)

| Years ended December 31, | 2022 | 2021 | 2020 |
| --- | --- | --- | --- |
| Sales of products | $55,893 | $51,386 | $47,142 |
| Sales of services | 10,715 | 10,900 | 11,016 |
| Total revenues | 66,608 | 62,286 | 58,158 |
| Cost of sales | (63,106) | (59,269) | (63,843) |
| Income tax (expense)/benefit | (31) | 743 | 2,535 |
| Net loss from ventures | (412) | (95) | (60) |
| Research and development expense, net | (2,852) | (2,249) | (2,476) |
| Net earnings/(loss) | (5,053) | 1,290 | (11,941) |
| Diluted loss per share | ($8.30) | ($7.15) | ($20.88) |
| Effective tax rate | 0.6% | 14.8% | 17.5% |"""
PROSE = """The fund paid $1,990,000,000 for fifteen ships. It expects $5-6 billion more. The chairman said: “We were
unable to meet demand, and we don’t expect a full re-
covery before the spring.”"""
CONTINUED = "Stated earlier: In thousands unless otherwise noted.\n\n| | 2022 |\n|---|---|\n| Cash | 14,614 |"
NUMBERING = Numbering(Evidence(type="Sources", id=str(n), text=it) for n, it in enumerate([TABLE, PROSE, CONTINUED]))
ONE, TWO, THREE = (f"[Data: Sources ({n})]" for n in (1, 2, 3))


def flagged(*texts, notes=()):
    return [it.text for it in Support(NUMBERING, notes).check(*texts)[1]]


@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        (f"Revenue was {{}} {ONE}.", "$66.6 billion", "$91.4 billion"),
        (f"Revenue was {{}} {ONE}.", "$66,608 million", "$66,608"),
        (f"Revenue was {{}} {ONE}.", "$67 billion", "$66.6 million"),
        (f"Revenue was over {{}} {ONE}.", "$66 billion", "$68 billion"),
        (f"Sales were {{}} and R&D was $2.9 billion {ONE}.", "$66.6 billion", "$2.5 billion"),
        (f"Revenue in 2021 was {{}} {ONE}.", "$62.3 billion", "$66.6 billion"),
        (f"On December 31, 2022 the loss was {{}} a share {ONE}.", "$8.30", "$8.30 million"),
        (f"R&D cost {{}} {ONE}.", "$2.9 billion", "$2.7 billion"),
        (f"Net earnings were {{}} {ONE}.", "$1,290 million", "$5,053 million"),
        (f"The net loss was {{}} {ONE}.", "$5.1 billion", "$1,290 million"),
        (f"Net earnings fell by {{}} in 2022 {ONE}.", "$6,343 million", "$3,763 million"),
        (f"Revenue grew {{}} in 2022 {ONE}.", "6.9%", "7.9%"),
        (f"Revenue rose from $62.3 billion to $66.6 billion, or {{}} {ONE}.", "7%", "9%"),
        (f"Revenue was $66,608 million in 2022 {ONE}. That is up {{}}.", "$4.3 billion", "$4.6 billion"),
        (f"Services were {{}} of revenue in 2022 {ONE}.", "16.1%", "19.1%"),
        (f"Gross margin rose from 4.8% in 2021 to {{}} in 2022 {ONE}.", "5.3%", "6.3%"),
        (f"Revenue was $66,608 million, with tax of {{}} {ONE}.", "$31 million", "$60 million"),
        (f"Earnings were {{}} {ONE}.", "$1,290 million", "$412 million"),
        (f"The net margin was {{}} in 2021 {ONE}.", "2.1%", "3.1%"),
        (f"Revenue averaged {{}} from 2020 to 2022 {ONE}.", "$62,351 million", "$62,531 million"),
        (f"The tax rate fell {{}} in 2021 {ONE}.", "270 basis points", "370 basis points"),
        (f"Turnover was 66,608 / ((55,893 + 51,386) / 2) = {{}} {ONE}.", "1.24", "1.42"),
        (f"It is {{}}.\n\nRevenue was $66,608 million {ONE}. Ships cost $1.99 billion {TWO}.", "33.5x", "35.5x"),
        (f"The fund paid {{}} {TWO}.", "$2 billion", "$1 billion"),
        (f"The fund paid about {{}} {TWO}.", "$2,000 million", "$1,000 million"),
        (f"Revenue was {{}}, up from $62,286 million {ONE}.", "$67,000 million", "$60,000 million"),
        (
            f"Products, at $55,893 million, were {{}} as large as services, at $10,715 million {ONE}.",
            "5 times",
            "7 times",
        ),
        (f"R&D cost {{}} in 2020 {ONE}.", "$2.5 billion", "$2 billion"),
        (f"Total revenues in 2022 were {{}} {ONE}.", "$66,608 million", "$64,447 million"),
        (f"The fund paid {{}} {TWO}.", "two billion dollars", "three billion dollars"),
        (f"The fund bought {{}} ships {TWO}.", "15", "51"),
        (f"It expects at least {{}} {TWO}.", "$5 billion", "$7 billion"),
        (f"Cash was {{}} {THREE}.", "$14.6 million", "$14.6 billion"),
        (f"Revenue is known {ONE}. The sum was {{}} {TWO}.", "$1.99 billion", "$66.6 billion"),
        (f"| $ millions | 2022 |\n|---|---|\n| Revenue | {{}} |\n\n{ONE}\n\nShips {TWO}.", "$66,608", "$1,990"),
        (f"| Item | 2021 | 2022 |\n|---|---|---|\n| Revenue | {{}} | 66,608 {ONE} |", "62,286", "58,158"),
        (f"As follows {ONE}:\n- Revenue: {{}}\n- Ships: 15 {TWO}", "$66.6 billion", "$1.99 billion"),
        (f"He said {{}} {TWO}.", '"we were UNABLE to meet  demand"', '"able to meet demand"'),
        (f"He said {{}} {TWO}.", "“[W]e were unable … before the spring.”", "“before the spring … we were unable”"),
        (f"He said {{}} {TWO}.", "‘we don’t expect a full recovery’", "‘we expect a full recovery’"),
        (f"He said {{}} {ONE}.", '"sales of products"', '"unable to meet demand"'),
        (f"He said:\n\n> {{}} {TWO}", "We were unable to meet demand", "We met all demand"),
    ],
)
def test_a_right_figure_or_quotation_passes_where_a_wrong_one_does_not(sentence, right, wrong):
    assert flagged(sentence.format(right)) == []
    assert flagged(sentence.format(wrong)) == [wrong]


def test_a_unit_from_elsewhere_in_the_document_a_range_and_a_table_of_segments():
    segments = """| $ in millions | Net sales | Adjusted EBIT | New stores |\n|---|---|---|---|
| Rigid | 3,540 | 265 | 25-30 |\n| Flexibles | 11,154 | 1,429 | 4 |\n| Adjusted EBIT | | 1,694 | |"""
    texts = [(segments, "a"), ("We raised the loss by $1,452.", "a"), ("We raised the loss by $1,374.", "b")]
    texts.append(("(Dollars in millions, except otherwise stated)", "a"))
    evidence = [Evidence(type="Sources", id=text, text=text, document=document) for text, document in texts]
    reply = (
        f"Rigid had sales of $3,540 million and adjusted EBIT of $265 million {ONE}. It plans 25 to 30 stores {ONE}. "
        f"One loss was $1,452 million {TWO}. Another was $1,374 million {THREE}."
    )
    assert [it.text for it in Support(Numbering(evidence)).check(reply)[1]] == ["$1,374 million"]


def flagged_in(claim, *passages):
    evidence = [Evidence(type="Sources", id=text, text=text, document="a") for text in passages]
    return [it.text for it in Support(Numbering(evidence)).check(f"{claim} {ONE}.")[1]]


SEGMENTS = """(in millions)\n\n| Segment | Revenue | Operating income |\n|---|---|---|
| Kilns | 4,629 | 310 |\n| Ovens | 2,111 | 187 |"""
TURNED = """(in millions)\n\n| | Kilns | Ovens |\n|---|---|---|
| Revenue | 4,629 | 2,111 |\n| Operating income | 310 | 187 |"""
FEE, THROUGHOUT = "The director's fee was $950.", "All amounts are in millions, except per share data."


@pytest.mark.parametrize(
    ("passages", "amount", "passes"),
    [
        ([FEE, SEGMENTS], "$950 million", False),
        ([FEE, SEGMENTS], "$950", True),
        ([f"{SEGMENTS}\n\n{FEE}"], "$950 million", False),
        ([FEE, "Tabular amounts are in millions unless otherwise noted."], "$950 million", False),
        ([FEE, THROUGHOUT], "$950 million", True),
        (["We paid $2 per share.", THROUGHOUT], "$2 million", False),
        (["We paid $2 and $3 a share.", THROUGHOUT], "$2 million", False),
        ([f"{THROUGHOUT} Earnings per share were $3, up from $2."], "$2 million", False),
        (["We paid $90, or $2 per share.", THROUGHOUT], "$90 million", True),
        (["(in millions)\n\n| | 2022 |\n|---|---|\n| Dividend | $2 per share |"], "$2 million", False),
    ],
)
def test_prose_borrows_only_its_whole_documents_unit_and_never_per_share(passages, amount, passes):
    assert flagged_in(f"It was {amount}", *passages) == ([] if passes else [amount])


@pytest.mark.parametrize("table", [SEGMENTS, TURNED])
@pytest.mark.parametrize(
    ("sentence", "right", "wrong"),
    [
        ("Kilns had revenue of {}", "4,629", "310"),
        ("Kilns had revenue of {}", "4,629", "2,111"),
        ("The Kilns segment reported sales of {}", "4,629", "187"),
        ("Kilns had revenue of $4,629 million and operating income of {}", "310", "187"),
        ("Revenue was $4,629 million at Kilns and {} at Ovens", "2,111", "187"),
        ("Kilns earned {} on revenue of $4,629 million", "310", "187"),
    ],
)
def test_a_cell_supports_no_figure_of_another_row_or_column(table, sentence, right, wrong):
    assert flagged_in(sentence.format(f"${right} million"), table) == []
    assert flagged_in(sentence.format(f"${wrong} million"), table) == [f"${wrong} million"]


def test_a_part_may_go_by_its_totals_name_and_a_share_may_give_its_base_unnamed():
    table = "| $ in millions | 2023 |\n|---|---|\n| Kilns | 4,629 |\n| Ovens | 2,111 |\n| Net sales | 6,740 |"
    assert flagged_in("Its net sales were $4,629 million", table) == []
    assert flagged_in("Kilns had $4,629 million, or 68.7% of the $6,740 million", table) == []


def test_names_dates_and_apostrophes_are_not_checked():
    text = "See Item 15 of the 10-K of 27 January 2023, on the Boeing 737, COVID-19 and the '90s owners' Q4 at 10:30"
    assert flagged(f"{text} {ONE}.") == []


def test_a_note_supports_only_what_cites_its_evidence_and_a_models_note_no_quotation():
    notes = [Statement(text="In all, 4,321 shares went to new hands.", cites=["1"], relayed=True)]
    assert flagged(f"It was 4,321 shares {TWO}.", notes=notes) == []
    assert flagged(f"It was 4,321 shares {ONE}.", notes=notes) == ["4,321 shares"]
    assert flagged(f'They "went to new hands" {TWO}.', notes=notes) == ['"went to new hands"']


def test_marks_are_set_once_in_each_part():
    marked, _ = Support(NUMBERING).check("Sales of $91.4 billion", f'It is "a very good year" at $9 {ONE}.')
    assert marked == [
        "Sales of $91.4 billion [unverified]",
        f'It is "a very good year" [unverified] at $9 [unverified] {ONE}.',
    ]
    assert Support(NUMBERING).check(*marked)[0] == marked
