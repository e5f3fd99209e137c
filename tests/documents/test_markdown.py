"""Plain text and Markdown stay as they are typed, but for what their reader would not see."""

import pytest

from tests.documents.reading import left_out, read, rows, text_of
from tidegraph.documents.readers.plain import read_plain


@pytest.mark.parametrize("name", ["notes.md", "README"])
def test_markdown_that_opens_with_a_tag_is_still_markdown(tmp_path, name):
    text = '<p align="center"><img src="a.png"></p>\n\n# Light\n\nKept if a<b and c>d.\n\n## Ferry\n\nList<String>\n'
    assert text_of(tmp_path / name, text) == text
    assert [(one.title, one.level) for one in read_plain(text).content.headings] == [("Light", 1), ("Ferry", 2)]


def test_a_piece_of_html_is_html_whatever_it_opens_with_or_quotes(tmp_path):
    assert text_of(tmp_path / "a.html", "Pay <s>$900</s> <b>$650</b>") == "Pay $650"
    assert text_of(tmp_path / "a.txt", "<div>Run</div><pre>\n# as root\n</pre>") == "Run\n\n# as root"


@pytest.mark.parametrize(
    ("typed", "expected", "named"),
    [
        ("Pay ~~$900~~ <del>$800</del> $650.", "Pay $650.", ["struck text (2 times)"]),
        ("Give ~~ninety\ndays~~ thirty.", "Give thirty.", ["struck text"]),
        ("| Reed | ~~90~~ | 5 |", "| Reed |  | 5 |", ["struck text"]),
        ("A <!-- b\n\n# c --> d\n\n[//]: # (e)", "A d\n\n", ["comments (2 times)"]),
        ("A<div hidden><div>b</div>c</div> d", "A d", ["hidden text"]),
        ("48<sup>[1](#n)</sup> of 10<sup>6</sup>", "48[1] of 10^6", []),
        (
            "<table>\n  <tr><th>Name<th>In<th>Out\n\n    <tr><td>Reed<td><td>5</td>\n</table>",
            "\n| Name | In | Out |\n| --- | --- | --- |\n| Reed |  | 5 |\n",
            [],
        ),
    ],
)
def test_what_a_reader_does_not_see_is_left_out_and_named(typed, expected, named):
    content = read_plain(typed).content
    assert (content.text, content.left_out) == (expected, named)


@pytest.mark.parametrize(
    "text",
    [
        "Type `~~a~~` or ``<!-- ` -->``, or \\~~b~~.",
        "```\n<s>a</s> ~~b~~\n```\n\n    <!-- c -->\n",
        "About ~5 or ~~ six ~~ more\n~~~~~~~~\n",
        "~~ends\n\nlater~~ and <s>never, <!-- nor this",
        "Put <title>Bees</title> in the head, and <b>bold</b> in the body.",
        "---\nIt was a dark night.\nNote: it rained.\n---\nThe end.",
    ],
)
def test_text_that_only_looks_struck_or_hidden_stays(tmp_path, text):
    draft = read(tmp_path / "a.md", text)
    assert ([passage.text for passage in draft.passages], draft.warnings) == ([text.strip()], [])


@pytest.mark.parametrize(
    "front", ["---\ntitle: Bees\ntags:\n  - secret\n---\n", '+++\ntitle = "Bees"\n[extra]\nsecret = 1\n+++\n']
)
def test_front_matter_gives_the_title_and_is_in_no_passage(tmp_path, front):
    draft = read(tmp_path / "a.md", f"{front}They make honey.")
    assert (draft.documents[0].title, [passage.text for passage in draft.passages]) == ("Bees", ["They make honey."])
    assert left_out(draft) == "left out front matter."


@pytest.mark.parametrize("edge", ["|", ""])
def test_each_passage_of_a_long_table_has_its_caption_and_headings(tmp_path, edge):
    lines = ["Depot | Trucks", ":-- | --:", *(f"Depot {n} | {n + 100}" for n in range(120))]
    text = "Fleet, in thousands:\n\n" + "\n".join(f"{edge}{line}{edge}" for line in lines)
    passages = read(tmp_path / "a.md", text, size=200).passages
    assert len(passages) > 2
    assert all("in thousands" in passage.text and "Depot | Trucks" in passage.text for passage in passages)


def test_blocks_are_the_same_where_a_long_text_is_parsed_in_parts(monkeypatch):
    text = "# Fleet\n\nSome words.\n\n- one\n\n```\n# code\n```\n\n| a | b |\n|---|---|\n" + "| c | 1 |\n" * 30 + "\n"
    whole = read_plain(text * 5).content.blocks
    assert [block.kind for block in whole] == ["heading", "paragraph", "item", "code", "table"] * 5
    monkeypatch.setattr("tidegraph.documents.readers.plain._WINDOW", 60)
    assert read_plain(text * 5).content.blocks == whole


def test_a_table_without_outer_bars_is_given_them(tmp_path):
    text = text_of(tmp_path / "a.md", "Loans\n\nLender | 2022 | 2023\n---|---|---\nAlder | | 820\n")
    assert rows(text) == ["Lender | 2022 | 2023", "Alder |  | 820"]
