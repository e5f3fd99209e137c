from pathlib import Path

import pytest

from tidegraph.questions.going_on.by_rule import restate
from tidegraph.questions.going_on.restated import Turn, Unclear

COMPANIES = ["The Boeing Company", "BEST BUY CO., INC.", "Amcor plc", "Pfizer Inc.", "MGM Resorts International", "BBY"]
ANSWER = "Scrooge paid for it (A Christmas Carol, n.d.)."
EVIDENCE = "Old Scrooge shut his eyes. Scrooge said he would. Belle wiped her eyes, and Belle said she knew."


def cases():
    for line in Path(__file__).with_name("follow_ups.txt").read_text().splitlines()[1:]:
        if not line.startswith(" "):
            earlier = line
        else:
            yield earlier, *line.strip().split(" -> ")


@pytest.mark.parametrize(("earlier", "asked", "expected"), list(cases()))
def test_a_follow_up_stands_by_itself_or_is_asked_about(earlier, asked, expected):
    companies = COMPANIES if "revenue" in earlier or "Boeing" in earlier or "Best" in earlier else []
    try:
        found = restate(asked, Turn(earlier, ANSWER, EVIDENCE), companies)
    except Unclear as unclear:
        found = f"? {' | '.join(unclear.choices)}".strip()
    assert found == (asked if expected == "=" else expected)
