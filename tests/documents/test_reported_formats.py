"""The files with which faults of the readers were reported."""

import pytest

from tests.documents.reading import read

CASES = {
    "docx-cell-control/depots.docx": ["| Lowmoor | 1998 | Ansel Pike |"],
    "docx-numbering/numbered.docx": [
        "\n1.2 Risk passes",
        "\n2. Payment",
        "\n2.2 Late sums bear interest at six percent.",
    ],
    "html-blank-cells/blank.html": ["| Belmont Reed Trust |  | 2,750 |", "| Uplands | Inchmore | 72 |"],
    "superscript-joins-number/sup.docx": ["27[4] quarries"],
    "superscript-joins-number/sup.html": ["48[1] furnaces", "$215[3] million", "10^6 litres"],
    "struck-text/fees.html": ["The fee is $650 a month."],
    "struck-text/notice.docx": ["The notice period is thirty days."],
    "table-header-split/long.md": ["| Depot | Trucks | Drivers | Fuel used |"],
    "markdown-opens-with-html/notes.md": ["if a<b and c>d", "List<String>"],
}


@pytest.mark.parametrize("name", CASES)
def test_each_passage_says_what_its_file_does(shared, name):
    passages = read(shared / "cases/reported" / name).passages
    assert {part for passage in passages for part in CASES[name] if part in passage.text} == set(CASES[name])
    assert all(CASES[name][0] in passage.text for passage in passages)
