"""Which files to fetch. Folders have moved before, so the SEC's listing pages come before the usual addresses."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from typing import NamedTuple
from urllib.parse import urljoin

from tidegraph.ownership.sec.client import SecClient
from tidegraph.schema.errors import InvalidInput, NotFound
from tidegraph.schema.fetching import deadline
from tidegraph.schema.periods import next_quarter, parse_period, quarter_label, quarter_start
from tidegraph.text.months import MONTHS
from tidegraph.text.spellings import us_date

DATA_SETS_PAGE = "/data-research/sec-markets-data/form-13f-data-sets"
DATA_SETS_FOLDER = "/files/structureddata/data/form-13f-data-sets/"
FAILS_PAGE = "/data-research/sec-markets-data/fails-deliver-data"
FAILS_FOLDER = "/files/data/fails-deliver-data/"
OFFICIAL_LISTS_PAGE = "/rules-regulations/staff-guidance/official-list-section-13f-securities"
OFFICIAL_LISTS_FOLDER = "/files/investment/"
TICKER_FILES = ("/files/company_tickers.json", "/files/company_tickers_mf.json")

_LINK = re.compile(r"""href\s*=\s*["']([^"']+\.(?:zip|txt|pdf))["']""", re.IGNORECASE)
_DATA_SET = re.compile(r"(?:(\d{4}q[1-4])|(\d\d[a-z]{3}\d{4})-(\d\d[a-z]{3}\d{4}))_form13f[^/]*\.zip$", re.IGNORECASE)
_FAILS = re.compile(r"cnsfails(\d{6}[ab])[^/]*\.zip$")
_OFFICIAL_LIST = re.compile(r"13flist(\d{4}q[1-4])[^/]*\.(txt|pdf)$", re.IGNORECASE)
# Earlier lists are scans.
_FIRST_LIST_WITH_TEXT = date(2004, 3, 31)
_FIRST_DATA_SET = date(2013, 6, 30)
_FIRST_NAMED_BY_DAYS = 2024


class _DataSet(NamedTuple):
    """A zip, and the filing dates that it covers."""

    first: date
    last: date
    url: str


async def data_sets_for(client: SecClient, first: date, last: date) -> list[str]:
    """Return the zips with the filings of these quarters, or none if the last of them is not out yet."""
    listed = _data_sets(await _links(client, DATA_SETS_PAGE)) or _data_sets(await _links(client, DATA_SETS_FOLDER))
    listed = listed or _data_sets([client.url(DATA_SETS_FOLDER + name) for name in _usual_names(last)])
    if deadline(first) < listed[0].first:
        raise InvalidInput(
            f"`period`: the SEC's data sets begin with filings of {listed[0].first}, after {quarter_label(first)} "
            "was due. Give `ciks` to fetch managers from EDGAR."
        )
    period = first
    while period <= last:
        if not any(zipped.first <= deadline(period) <= zipped.last for zipped in listed):
            return []
        period = next_quarter(period)
    return [zipped.url for zipped in listed if zipped.last > first and zipped.first <= deadline(last)]


async def fails_files_for(client: SecClient, periods: Sequence[date]) -> list[str]:
    """Return the fails-to-deliver file nearest each quarter's end, which gives each CUSIP's ticker at the time."""
    wanted = [f"{period:%Y%m}b" for period in periods]
    listed = {name[1]: url for url in await _links(client, FAILS_PAGE) if (name := _FAILS.search(url))}
    listed = listed or {half: client.url(f"{FAILS_FOLDER}cnsfails{half}.zip") for half in wanted}
    halves = {max((half for half in listed if half <= end), default=min(listed)) for end in wanted}
    return [listed[half] for half in sorted(halves)]


async def official_lists_for(client: SecClient, periods: Sequence[date]) -> list[str]:
    """Return each quarter's list of 13(f) securities: as text where there is one, else the PDF, which all have."""
    links = await _links(client, OFFICIAL_LISTS_PAGE)
    listed = {(name[1].lower(), name[2].lower()): url for url in links if (name := _OFFICIAL_LIST.search(url))}
    quarters = [quarter_label(period).lower() for period in periods if period >= _FIRST_LIST_WITH_TEXT]
    return [
        listed.get((quarter, "txt"))
        or listed.get((quarter, "pdf"))
        or client.url(f"{OFFICIAL_LISTS_FOLDER}13flist{quarter}.pdf")
        for quarter in quarters
    ]


def _data_sets(urls: Sequence[str]) -> list[_DataSet]:
    listed = set()
    for url in urls:
        if not (name := _DATA_SET.search(url)):
            continue
        last = parse_period(name[1]) if name[1] else us_date(name[3])
        first = quarter_start(last) if last and name[1] else us_date(name[2])
        if first and last:
            listed.add(_DataSet(first, last, url))
    return sorted(listed)


def _usual_names(until: date) -> Iterator[str]:
    """Zips were calendar quarters. From 2024 each ends with the month of a deadline."""
    period = _FIRST_DATA_SET
    while period <= max(next_quarter(until), _FIRST_DATA_SET):
        if period.year < _FIRST_NAMED_BY_DAYS:
            yield f"{quarter_label(period).lower()}_form13f.zip"
        else:
            first = max((quarter_start(period) - timedelta(days=1)).replace(day=1), date(_FIRST_NAMED_BY_DAYS, 1, 1))
            days = (first, period.replace(day=1) - timedelta(days=1))
            yield "-".join(f"{day:%d}{MONTHS[day.month - 1][:3]}{day.year}" for day in days) + "_form13f.zip"
        period = next_quarter(period)


async def _links(client: SecClient, page: str) -> list[str]:
    """Return the files that a page links to. They come from the configured server, whatever host a link names."""
    try:
        text = (await client.get(client.url(page))).decode(errors="replace")
    except NotFound:
        return []
    paths = (urljoin(page, re.sub(r"(?i)^([a-z]+:)?//[^/]*", "", link)) for link in _LINK.findall(text))
    return [client.url(path) for path in paths if path.startswith("/")]
