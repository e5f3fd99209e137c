import pytest

from tidegraph.schema.run_words import asked, edit_of


@pytest.mark.parametrize(
    ("given", "edit", "line"),
    [
        ({"question": "Why?", "answer_format": "default", "method": "auto"}, None, "Why?"),
        ({"question": "Why?", "answer_format": "list"}, None, "Why?; answer format: list"),
        ({"remove": ["1"]}, "Removal", "Remove Notes"),
        ({"sources": ["a.md"], "remove": ["1"]}, None, "a.md; Remove Notes"),
        (
            {"labels": [{"document": "1", "company": "Tern", "clear": ["date"]}]},
            "Correction",
            "For Notes, set company to Tern, date to unknown",
        ),
        ({"labels": [{"document": "1", "reset": True}]}, "Correction", "Undo the corrections of Notes"),
        ({"corrections": [{"merge": ["Mara", "Molly"], "name": None}]}, "Merge", "Merge Mara and Molly"),
        ({"corrections": [{"rename": "Mara", "name": "Molly"}]}, "Rename", "Rename Mara to Molly"),
        (
            {"corrections": [{"split": "Mara", "names": [], "documents": ["1"], "name": "Molly"}]},
            "Split",
            "From Mara, split off its mentions in Notes as Molly",
        ),
        ({"corrections": [{"undo": 3}], "remove": ["1"]}, "Edits", "Remove Notes; Undo correction 3"),
        ({"corrections": [7, {"merge": 5}], "labels": None}, "Merge", "Merge 5"),
    ],
)
def test_a_run_is_named_for_what_it_does(given, edit, line):
    assert (edit_of(given), asked(given, {"1": "Notes"})) == (edit, line)
