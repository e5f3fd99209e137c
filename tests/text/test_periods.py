"""Dates as people write them, as quarters."""

from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.periods import quarter_label
from tidegraph.text.timing import find_periods

EARLIEST, LATEST = date(2022, 9, 30), date(2026, 6, 30)
PERIODS = {
    **dict.fromkeys(
        ("Q1 2024", "1Q24", "Q1'24", "2024-Q1", "24Q1", "3/31/24", "31 March 2024", "Mar-24", "first quarter of 2024"),
        "2024Q1",
    ),
    **dict.fromkeys(("YE23", "year-end 2023", "end of 2023", "the quarter before Q1 2024"), "2023Q4"),
    "mid-2025": "2025Q2",
    "Q4": "2025Q4",
    "Q1, 10 largest": "2026Q1",
    "2H24": "2024Q3 2024Q4",
    "2024": "2024Q1 2024Q4",
    "from Q4 to Q1 2024": "2023Q4 2024Q1",
    "the last three quarters": "2025Q4 2026Q2",
    "since Q3 2025": "2025Q3 2026Q2",
    "yoy": "2025Q2 2026Q2",
    "more than 2000 puts": "",
    "2024 shares": "",
}


@pytest.mark.parametrize("text", PERIODS)
def test_a_date_is_its_quarters(text):
    days = [day for one in find_periods(text, EARLIEST, LATEST) for day in (one.when.first, one.when.last)]
    assert " ".join(dict.fromkeys(map(quarter_label, days))) == PERIODS[text]


@given(
    st.lists(st.sampled_from([*PERIODS, "to", "and", "vs", "before"]) | st.text(max_size=4), max_size=6).map(" ".join)
)
def test_periods_run_forward_and_lie_within_the_text(text):
    with suppress(InvalidInput):
        for one in find_periods(text, EARLIEST, LATEST):
            assert 0 <= one.start < one.end <= len(text)
            assert one.when.first is None or one.when.first <= one.when.last
