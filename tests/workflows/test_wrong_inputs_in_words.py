"""What is wrong with an input is said in words for people."""

import json
import re

import pytest

from tidegraph.schema import patterns
from tidegraph.schema.catalog import WORKFLOWS
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.queries import QueryRequest
from tidegraph.schema.validation import validated


def test_every_pattern_of_an_input_has_its_words():
    schemas = json.dumps([kind.json_schemas()["input"] for kind in WORKFLOWS.values()])
    used = {json.loads(found) for found in re.findall(r'"pattern": ("(?:[^"\\]|\\.)*")', schemas)}
    assert patterns.COLLECTION in used
    assert used <= set(patterns.IN_WORDS)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"collection": "my notes"}, "`collection`: use only the letters A to Z"),
        ({"node": " "}, "`node`: it can't be empty"),
        ({"node": "a" * 301}, "`node`: it must have at most 300 characters"),
        ({"hops": 9}, "`hops`: it must be less than or equal to 6"),
        ({"known_on": "soon"}, "`known_on`: it must be a date, as in 2024-03-31"),
    ],
)
def test_a_wrong_field_is_named_with_what_to_write(given, message):
    with pytest.raises(InvalidInput, match=f"^{re.escape(message)}"):
        validated(QueryRequest, {"kind": "neighborhood", "node": "a"} | given)
