import json
from contextlib import suppress
from datetime import date

import docx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.documents.files import pdf
from tests.documents.reading import read
from tidegraph.schema.errors import Unreadable

ENCRYPTION = f"/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{'ab' * 32}> /U <{'cd' * 32}> >> /ID [<00> <00>]"


def test_a_pdf_keeps_its_page_numbers_past_a_page_that_is_a_picture(tmp_path, without_ocr):
    draft = read(tmp_path / "a.pdf", pdf("Bees make honey. " * 5, None, "Wasps make none. " * 5), size=20)
    assert [(p.page, p.last_page, p.text[:4]) for p in draft.passages] == [(1, 1, "Bees"), (3, 3, "Wasp")]
    assert [warning.code for warning in draft.warnings] == ["pages_without_text"]


@pytest.mark.parametrize(
    ("data", "reason"),
    [
        (pdf(None), "no text, such as a scan"),
        (pdf("Secret", trailer=ENCRYPTION), "encrypted"),
        (pdf("Bees")[:40], "damaged"),
        (bytes(range(256)) * 20, "binary"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "encrypted"),
        (b"<html><body><script>x()</script></body></html>", "no text"),
        (b'[{"title": "A", "text": "cut sh', "cut short"),
        (b"<SEC-DOCUMENT>\n<DOCUMENT>\n<TYPE>8-K\n<TEXT>Half of", "cut short"),
    ],
    ids=range(8),
)
def test_what_cannot_be_read_says_why(tmp_path, without_ocr, data, reason):
    with pytest.raises(Unreadable, match=reason):
        read(tmp_path / "file", data)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Señor Müller visited the café in Zürich.", "latin-1"),
        ("Анна Каренина приехала в Москву утром и встретила там своего брата.", "cp1251"),
        ("吾輩は猫である。名前はまだ無い。どこで生れたかとんと見当がつかぬ。", "shift_jis"),
        ("مرحبا بالعالم, नमस्ते दुनिया", "utf-16"),
    ],
)
def test_other_encodings_and_scripts_are_read_intact(tmp_path, text, encoding):
    assert [passage.text for passage in read(tmp_path / "a.txt", text.encode(encoding)).passages] == [text]


def test_word_documents_keep_headings_and_tables_in_order(tmp_path):
    document = docx.Document()
    document.add_heading("Results")
    document.add_paragraph("Sales rose.")
    cells = document.add_table(1, 2).rows[0].cells
    cells[0].text, cells[1].text = "Europe", "12"
    document.add_paragraph("Costs fell.")
    document.save(tmp_path / "a.docx")
    (passage,) = read(tmp_path / "a.docx").passages
    assert (passage.section, passage.text) == ("Results", "Results\n\nSales rose.\n\n| Europe | 12 |\n\nCosts fell.")


def test_html_gives_what_a_reader_sees_however_deep_its_unclosed_tags(tmp_path):
    markup = (
        "<html><head><title>Bees</title><style>p {}</style></head><body><h1>Hives</h1><p>Ho<b>ney</b> &amp;\nwax"
        f"<div style='display: none'>unseen</div>{'<font>' * 3000}<p>Deep</p></body></html><p>After"
    )
    (document,) = read(tmp_path / "a.html", markup).documents
    assert (document.title, document.text) == ("Bees", "Hives\n\nHoney & wax\n\nDeep\n\nAfter")


def test_json_json_lines_and_csv_give_the_same_documents(tmp_path):
    records = [{"id": "a", "title": "Same", "text": 'One, "two".\nThree'}, {"id": "b", "title": "Same", "text": "Four"}]
    files = {
        "a.json": json.dumps(records),
        "b.json": json.dumps({"docs": records}),
        "a.jsonl": "\n".join(map(json.dumps, records)),
        "fenced.json": f"```json\n{json.dumps(records, indent=1)}\n```\n",
        "typed.jsonl": "// exported by hand\n" + ",\n".join(map(json.dumps, records)),
        "a.csv": 'ID;Title;Text\na;Same;"One, ""two"".\nThree"\nb;Same;Four\n',
    }
    for name, data in files.items():
        documents = read(tmp_path / name, data).documents
        assert [{"id": d.key, "title": d.title, "text": d.text} for d in documents] == records, name


def test_a_date_with_two_readings_is_settled_by_the_others_or_the_option_and_never_guessed(tmp_path):
    def dated(*days, **options):
        rows = "".join(f"{n}.0,{day},Some text\n" for n, day in enumerate(days))
        draft = read(tmp_path / "a.csv", f"id,date,text\n{rows}", **options)
        return draft.documents[0].key, draft.documents[0].dated, [warning.code for warning in draft.warnings]

    assert dated("01/02/2024", "15/03/2024") == ("0", date(2024, 2, 1), [])
    assert dated("01/02/2024", date_order="mdy") == ("0", date(2024, 1, 2), [])
    assert dated("01/02/2024") == ("0", None, ["date_unread"])


def test_markdown_states_its_title_and_date_however_it_was_typed(tmp_path):
    text = "--- \r\ndate: 2024-03-15 \r\n--- \r\n\r\n# Bees\xa0and wasps \r\n"
    (document,) = read(tmp_path / "a.md", text).documents
    assert (document.title, document.dated) == ("Bees and wasps", date(2024, 3, 15))


def test_a_bad_record_is_named_and_the_others_load(tmp_path):
    lines = [
        '{"id": 1, "text": "A\\u0000\\ud800"}',
        '{"title": "x"}',
        "{oops",
        '{"id": 1, "text": "B"}',
        '{"text": "C"}',
    ]
    draft = read(tmp_path / "a.jsonl", "\n".join(lines))
    assert [document.text for document in draft.documents] == ["A", "C"]
    assert [rejection.source[-6:] for rejection in draft.rejected] == ["line 2", "line 3", "line 4"]


@pytest.mark.parametrize(
    ("name", "form", "cik", "dated"),
    [
        ("AAPL-10-K-2024-09-28_0000320193-24-000123.html", "10-K", "0000320193", date(2024, 11, 1)),
        ("META-8-K_0001628280-25-058337.txt", "8-K", "0001326801", date(2025, 12, 19)),
        ("CVI-Icahn-SC-TO-T-A_0001104659-25-002604.txt", "SC TO-T/A", "0001376139", date(2025, 1, 10)),
        ("13D-Aadi.xml", "SCHEDULE 13D", "0001422142", date(2024, 12, 31)),
    ],
)
def test_a_filing_knows_its_issuer_and_date(shared, name, form, cik, dated):
    (document,) = read(shared / "data/sec/filing-text" / name).documents
    assert (document.form, document.cik, document.dated) == (form, cik, dated)
    assert "us-gaap" not in document.text
    assert "begin 644" not in document.text


def test_a_10k_has_items_and_pages_and_is_refused_when_cut_short(shared, tmp_path):
    path = shared / "data/sec/filing-text/AAPL-10-K-2024-09-28_0000320193-24-000123.html"
    passage = next(passage for passage in read(path).passages if "Epic Games, Inc." in passage.text)
    assert (passage.section, passage.page) == ("Item 3. Legal Proceedings", 20)
    with pytest.raises(Unreadable, match="cut short"):
        read(tmp_path / "half.html", path.read_bytes()[:700_000])


FRAGMENTS = [
    "<html>",
    "<tr>",
    "</tr>",
    "<td>",
    "</table>",
    "<pre>",
    "<title>",
    "&#0;",
    "&#xD800;",
    "<DOCUMENT>\n<TYPE>",
]
FRAGMENTS += [
    "</DOCUMENT>",
    "<TEXT>",
    '{"text": "a"}',
    "\n",
    "[",
    "]",
    "---\n",
    "date: 9",
    "# ",
    "%PDF-",
    "text,title\n",
]


@given(st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=4), max_size=25).map("".join))
def test_any_text_is_read_or_refused_with_a_reason(tmp_path, text):
    with suppress(Unreadable):
        assert all(passage.text and "\0" not in passage.text for passage in read(tmp_path / "file", text).passages)


def test_an_email_is_decoded_and_a_memo_is_left_as_it_is(tmp_path):
    fields = (
        "From: Tom <tom@example.com>\r\nSubject: =?utf-8?q?Caf=C3=A9?=\r\nDate: Tue, 12 Mar 2024 10:00:00 +0000\r\n"
    )
    mime = "Content-Type: text/plain; charset=utf-8\r\nContent-Transfer-Encoding: quoted-printable\r\n"
    body = "\r\nDana Whit=\r\nfield pays =C2=A312.\r\n"
    (passage,) = read(tmp_path / "a.eml", fields + mime + body).passages
    assert passage.text == "Subject: Café\n\nFrom: Tom <tom@example.com>\n\nDana Whitfield pays £12."
    assert "=C2=A312" in read(tmp_path / "memo.txt", fields + body).passages[0].text
