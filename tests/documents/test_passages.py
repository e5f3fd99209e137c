import random
import re
from statistics import mean

from hypothesis import given
from hypothesis import strategies as st

from tidegraph.documents.chunking import cut_passages
from tidegraph.documents.content import Content
from tidegraph.documents.cuts import LONGEST
from tidegraph.documents.readers.plain import plain_content

PIECES = st.sampled_from(
    ["word ", "Mr. ", "End. ", "\n", "\n\n", "\n# Head\n\n", "你好。", "😀", "x" * 90, "\f", "1,234 "]
)


@given(st.lists(PIECES | st.text(max_size=5), max_size=400).map("".join), st.integers(20, 100))
def test_passages_hold_all_of_the_text_once_and_their_offsets_are_true(text, size):
    passages = cut_passages(plain_content(text), size)
    assert "".join("".join(passage.text for passage in passages).split()) == "".join(text.split())
    assert all(text[passage.start : passage.end] == passage.text for passage in passages)
    assert all(passage.tokens <= size * LONGEST + 2 for passage in passages)


def test_an_edit_anywhere_changes_few_passages_and_none_far_away(carol):
    text = (carol / "stave3.txt").read_text()
    before = cut_passages(Content(text), 600)
    assert 500 < mean(passage.tokens for passage in before) < 700
    known = {passage.text for passage in before}
    changed = []
    places = ([match.start() for match in re.finditer(gap, text)] for gap in (" ", "(?<=\n\n)"))
    for at in [0, *(at for kind in places for at in random.Random(1).sample(kind, 10))]:
        new = [p for p in cut_passages(Content(f"{text[:at]} two words{text[at:]}"), 600) if p.text not in known]
        assert all(abs(passage.start - at) < 10_000 for passage in new)
        changed.append(len(new))
    assert max(changed) <= 2
    assert mean(changed) < 1.2


def test_text_with_no_spaces_is_cut_without_breaking_a_character():
    text = "".join(random.Random(1).choices("天地玄黄宇宙洪荒😀", k=5000))
    passages = cut_passages(Content(text), 600)
    assert len(passages) > 5
    assert "".join(passage.text for passage in passages) == text


def test_a_passage_starts_at_its_heading_and_knows_its_section():
    body = "Some words about it. " * 20
    text = f"# Bees\n\n{body}\n\n```\n# a comment\n```\n\nWasps\n-----\n\n{body}"
    passages = cut_passages(plain_content(text), 100)
    assert [(passage.section, passage.text[:5]) for passage in passages] == [("Bees", "# Bee"), ("Wasps", "Wasps")]
