"""What graphRefresh takes in order to fetch filings from the SEC, and the calendar that they follow."""

from calendar import MONDAY, SATURDAY
from datetime import date, timedelta
from typing import Annotated

from pydantic import Field, StringConstraints

from tidegraph.schema import patterns
from tidegraph.schema.common import Cik, Input
from tidegraph.schema.periods import previous_quarter

# Printable ASCII, since it goes into a header, with an e-mail address somewhere in it.
Contact = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=patterns.CONTACT)]

SHUT_OUT_WAITS = (timedelta(minutes=11), timedelta(minutes=22))
"""The SEC shuts out an address that went too fast for ten minutes, and a request meanwhile prolongs that."""
STRAGGLER_WAIT = timedelta(hours=6)
"""How long a run waits for what it can build without."""

_DUE_AFTER = timedelta(days=45)
# A deadline on a Saturday before a Monday holiday moves by three days.
_LATEST_MOVE = timedelta(days=3)
_THIRD_WEEK = 15


class FetchFields(Input):
    fetch: bool = Field(False, description="With no `period`: fetch the last quarter due by the run's scheduled time.")
    ciks: list[Cik] = Field([], max_length=2000, description="Fetch only these managers, from EDGAR.")
    contact: Contact | None = Field(
        None, description="Your company and e-mail address, which the SEC requires. Default: TIDEGRAPH_SEC_CONTACT."
    )
    reference: bool = Field(True, description="Also fetch the files that give tickers and sectors.")
    wait_days: float = Field(80, ge=0, le=366, description="How long to wait for a data set that is not out yet.")


def deadline(period: date) -> date:
    """Return the last day on which a quarter's Form 13F can fall due."""
    return period + _DUE_AFTER + _LATEST_MOVE


def due_date(period: date) -> date:
    """Return the day on which it does fall due. The one holiday that can move it is the third Monday of February."""
    day = period + _DUE_AFTER
    while day.weekday() >= SATURDAY or ((day.month, day.weekday()) == (2, MONDAY) and day.day >= _THIRD_WEEK):
        day += timedelta(days=1)
    return day


def quarter_closed(day: date) -> date:
    """Return the latest quarter whose due date is before `day`."""
    period = quarter_due(day)
    return period if due_date(period) < day else previous_quarter(period)


def quarter_due(day: date) -> date:
    """Return the latest quarter whose 45 days have run by `day`."""
    return previous_quarter(day - _DUE_AFTER + timedelta(days=1))
