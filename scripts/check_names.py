"""Check the shipped tables of names against the SEC's records: `python -m scripts.check_names FOLDER`.

FOLDER holds, at any depth, 13F data sets (zipped or not) and the SEC's `company_tickers*.json`. An investor's CIK must
stand under that name on a cover page, as its filer or among its other managers. A company's CIK must have that name
and one of those tickers in a ticker file. No SEC record says who the person behind a firm is, so that is not checked.
"""

import csv
import json
import sys
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from tidegraph.text.names import name_words
from tidegraph.text.well_known import parts, shipped_rows

Row = Mapping[str, str]
Records = dict[int, set[str]]


def filers(folder: Path) -> Records:
    """Return the names under which each CIK appears on cover pages."""
    found: Records = defaultdict(set)
    unzipped: list[Path | zipfile.Path] = [cover.parent for cover in folder.rglob("COVERPAGE.tsv")]
    for data_set in unzipped + [zipfile.Path(path) for path in folder.rglob("*form13f.zip")]:
        called = {row["ACCESSION_NUMBER"]: row["FILINGMANAGER_NAME"] for row in _rows(data_set, "COVERPAGE.tsv")}
        for row in _rows(data_set, "SUBMISSION.tsv"):
            found[int(row["CIK"])].add(called[row["ACCESSION_NUMBER"]])
        for row in _rows(data_set, "OTHERMANAGER.tsv"):
            if row["CIK"]:
                found[int(row["CIK"])].add(row["NAME"])
    return found


def listings(folder: Path) -> tuple[Records, Records]:
    """Return the names and the tickers of each CIK."""
    names: Records = defaultdict(set)
    tickers: Records = defaultdict(set)
    for path in (*folder.rglob("company_tickers.json"), *folder.rglob("company_tickers_exchange.json")):
        content = json.loads(path.read_text(encoding="utf-8"))
        rows = content.get("data") or [(row["cik_str"], row["title"], row["ticker"]) for row in content.values()]
        for cik, name, ticker, *_ in rows:
            names[cik].add(name)
            tickers[cik].add(ticker.replace("-", "."))
    return names, tickers


def investor_faults(rows: Iterable[Row], filed: Records) -> Iterator[str]:
    for row in rows:
        for cik, name in zip(parts(row["cik"]), parts(row["filed_as"]), strict=False):
            yield from _name_faults(cik, name, filed)


def company_faults(rows: Iterable[Row], names: Records, tickers: Records) -> Iterator[str]:
    for row in (row for row in rows if row["cik"]):
        yield from _name_faults(row["cik"], parts(row["filed_as"])[0], names)
        own = [ticker.partition("=")[0] for ticker in parts(row["tickers"])]
        if not tickers[int(row["cik"])].intersection(own):
            yield f"CIK {row['cik']} is not listed as {' or '.join(own)}."
        for cik, listed in tickers.items():
            if cik != int(row["cik"]) and own[0] in listed and own[0] not in tickers[int(row["cik"])]:
                yield f"{own[0]} is the ticker of CIK {cik}, not of {row['cik']}."


def _name_faults(cik: str, name: str, records: Records) -> Iterator[str]:
    """The SEC's name may go on with a state or "ET AL"."""
    ours = name_words(name)
    if not any(name_words(theirs)[: len(ours)] == ours for theirs in records[int(cik)]):
        yield f"CIK {cik} is {' or '.join(sorted(records[int(cik)])) or 'in no record'}, not {name}."


def _rows(data_set: Path | zipfile.Path, table: str) -> Iterator[dict[str, str]]:
    if (path := data_set / table).exists():
        yield from csv.DictReader(path.read_text(encoding="utf-8").splitlines(), delimiter="\t")


def main() -> None:
    if len(sys.argv) != 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(__doc__)
    folder, investors, companies = Path(sys.argv[1]), shipped_rows("investors"), shipped_rows("companies")
    faults = [*investor_faults(investors, filers(folder)), *company_faults(companies, *listings(folder))]
    print(*faults, f"{len(investors)} investors and {len(companies)} companies: {len(faults)} faults.", sep="\n")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
