"""Which files to fetch, from the SEC's listing pages. Their folders have moved before, so no address is guessed."""

import re
from collections.abc import Sequence
from datetime import date, timedelta
from typing import NamedTuple
from urllib.parse import urljoin

from tidegraph.ownership.sec.client import SecClient
from tidegraph.schema.errors import InvalidInput, NotFound, Passing
from tidegraph.schema.fetching import deadline
from tidegraph.schema.periods import parse_period, quarter_label, quarter_start
from tidegraph.sources.spellings import us_date

DATA_SETS_PAGE = "/data-research/sec-markets-data/form-13f-data-sets"
FAILS_PAGE = "/data-research/sec-markets-data/fails-deliver-data"
TICKER_FILES = ("/files/company_tickers.json", "/files/company_tickers_mf.json")

_LINK = re.compile(r"""href\s*=\s*["']([^"']+\.zip)["']""", re.IGNORECASE)
_DATA_SET = re.compile(r"(?:(\d{4}q[1-4])|(\d\d[a-z]{3}\d{4})-(\d\d[a-z]{3}\d{4}))_form13f[^/]*$", re.IGNORECASE)
_FAILS = re.compile(r"cnsfails(\d{6}[ab])[^/]*$")


class DataSet(NamedTuple):
    """A zip, and the filing dates that it covers."""

    first: date
    last: date
    url: str


async def list_data_sets(client: SecClient) -> list[DataSet]:
    listed = []
    for url in await _links(client, DATA_SETS_PAGE):
        if not (name := _DATA_SET.search(url)):
            continue
        last = parse_period(name[1]) if name[1] else us_date(name[3])
        first = quarter_start(last) if last and name[1] else us_date(name[2])
        if first and last:
            listed.append(DataSet(first, last, url))
    if not listed:
        raise Passing(f"{client.url(DATA_SETS_PAGE)} lists no data set")
    return sorted(set(listed))


def data_sets_for(listed: Sequence[DataSet], first: date, last: date) -> list[str] | None:
    """Return the zips with the filings of these quarters, or None if the last of them is not out yet."""
    if deadline(first) < listed[0].first:
        raise InvalidInput(
            f"`period`: the SEC's data sets begin with filings of {listed[0].first}, after {quarter_label(first)} "
            "was due. Give `ciks` to fetch managers from EDGAR."
        )
    if not any(zipped.first <= deadline(last) <= zipped.last for zipped in listed):
        return None
    start = first + timedelta(days=1)
    return [zipped.url for zipped in listed if zipped.last >= start and zipped.first <= deadline(last)]


async def fails_files_for(client: SecClient, periods: Sequence[date]) -> list[str]:
    """Return, the fails-to-deliver file nearest each quarter's end, which gives each CUSIP's ticker at the time."""
    listed = {name[1]: url for url in await _links(client, FAILS_PAGE) if (name := _FAILS.search(url))}
    if not listed:
        raise NotFound(f"{client.url(FAILS_PAGE)} lists no file")
    halves = {max((half for half in listed if half <= f"{period:%Y%m}b"), default=min(listed)) for period in periods}
    return [listed[half] for half in sorted(halves)]


async def _links(client: SecClient, page: str) -> list[str]:
    """Return the zips that a page links to. They are fetched from the configured server, whatever host a link names."""
    text = (await client.get(client.url(page))).decode(errors="replace")
    paths = (re.sub(r"^(https?:)?//[^/]*", "", link) for link in _LINK.findall(text))
    return [client.url(urljoin(page, path)) for path in paths]
