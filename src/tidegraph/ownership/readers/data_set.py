"""The SEC's Form 13F data sets: a zip or a folder of tables that share accession numbers."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import polars as pl

from tidegraph.files import limits
from tidegraph.files.archives import open_zip, packing, zip_members
from tidegraph.files.bundles import LocalFile, Rejection
from tidegraph.files.decoding import read_whole
from tidegraph.files.tables import parse_table, text_header
from tidegraph.ownership import identifiers
from tidegraph.ownership.facts import REPORTS, Facts, Hints, conform
from tidegraph.ownership.readers.columns import find_columns
from tidegraph.ownership.readers.reports import keyed_positions, other_managers, thirteenf_rows
from tidegraph.schema.common import Notice
from tidegraph.schema.errors import Unreadable
from tidegraph.text.spellings import ROUNDED, plain_text, us_dates, us_numbers
from tidegraph.wording import counted

_MANAGER = {"cik": "cik", "file_number": "form13ffilenumber", "name": "name"}
# Each table's fields. The first is the one that tells it from the others.
_TABLES = {
    "SUBMISSION": {"form": "submissiontype", "filed": "filingdate", "cik": "cik", "asof": "periodofreport"},
    "COVERPAGE": {
        "quarter": "reportcalendarorquarter",
        "amendment": "amendmenttype",
        "amendment_no": "amendmentno",
        "holder_name": "filingmanagername",
        "report_type": "reporttype",
        "file_number": "form13ffilenumber",
    },
    "SUMMARYPAGE": {"entries": "tableentrytotal", "value": "tablevaluetotal", "omitted": "isconfidentialomitted"},
    "INFOTABLE": {
        "amount": "sshprnamt",
        "name": "nameofissuer",
        "title": "titleofclass",
        "cusip": "cusip",
        "value": "value",
        "unit": "sshprnamttype",
        "put_call": "putcall",
        "discretion": "investmentdiscretion",
        "other_managers": "othermanager",
        "voting_sole": "votingauthsole",
        "voting_shared": "votingauthshared",
        "voting_none": "votingauthnone",
    },
    "OTHERMANAGER": {"key": "othermanagersk", **_MANAGER},
    "OTHERMANAGER2": {"key": "sequencenumber", **_MANAGER},
    "SIGNATURE": {"signed": "signaturedate"},
}
_REQUIRED = {"SUBMISSION": {"cik", "filed", "asof"}, "INFOTABLE": {"cusip", "value", "unit", "put_call"}}
_KEY = {"report": "accessionnumber"}
_LISTED = 20
README_BYTES = 2**18


def data_set_table(header: list[str]) -> str | None:
    """Return which table of a data set has this header."""
    if not find_columns(header, _KEY):
        return None
    return next((name for name, fields in _TABLES.items() if next(iter(fields)) in find_columns(header, fields)), None)


def is_data_set_table(header: list[str]) -> bool:
    return data_set_table(header) is not None


def _table_of(head: bytes) -> str | None:
    try:
        header = text_header(head, is_data_set_table)
    except Unreadable:
        return None
    return data_set_table(header.names) if header else None


def read_data_set(files: Sequence[LocalFile], hints: Hints) -> Facts:
    source = files[0].name if len(files) == 1 else files[0].folder
    tables = _read_tables(_contents(files))
    if "SUBMISSION" not in tables:
        raise Unreadable("it is part of a 13F data set without the SUBMISSION table, which says who filed and when")
    reports = _reports(tables)
    has_rows = "INFOTABLE" in tables
    # Taken out, so that the text of its millions of numbers is freed.
    rows = thirteenf_rows(tables.pop("INFOTABLE", _no_rows("INFOTABLE")))
    totals = rows.group_by("report").agg(table_entries=pl.len(), table_value=pl.col("value").sum())
    reports = reports.join(totals, on="report", how="left", maintain_order="left")
    reports = reports.with_columns(has_table=pl.col("table_entries").is_not_null())
    cut = _cut_filing(reports, rows)
    # A zip's checksums show that nothing was lost since it was packed, so its other filings stand.
    if cut.height and packing(files[0].path) != "zip":
        raise Unreadable(f"its INFOTABLE is cut short: {cut['fault'][0]}; unpack it again, or give the zip")

    faults = _faults(reports, rows, totals, cut)
    rejected = [Rejection(source=f"{source}: {report}", reason=fault) for report, fault in faults.head(_LISTED).rows()]
    if faults.height > _LISTED:
        rejected.append(Rejection(source=source, reason=f"{faults.height - _LISTED:,} more of its filings are faulty"))
    if faults.height:
        reports, rows = (
            frame.join(faults, on="report", how="anti", maintain_order="left") for frame in (reports, rows)
        )

    warnings = []
    if lacking := reports.filter(_lacks_table()).height:
        said = f"{lacking:,} of its {reports.height:,} filings are covers without their holdings, and give no book"
        if has_rows:
            warnings.append(Notice(code="cover_without_table", message=said))
        else:
            rejected.append(Rejection(source=source, reason=f"the data set has no INFOTABLE, so {said}"))
    roles = {"OTHERMANAGER": "reports_for_filer", "OTHERMANAGER2": "included"}
    named = pl.concat(tables.get(name, _no_rows(name)).with_columns(role=pl.lit(role)) for name, role in roles.items())
    named = named.with_columns(number=pl.when(role="included").then("key"))
    return Facts(
        reports=conform(reports, REPORTS),
        positions=keyed_positions(rows),
        other_managers=other_managers(named.join(reports, on="report", how="semi", maintain_order="left")),
        warnings=warnings,
        rejected=rejected,
    )


def is_data_set_zip(path: Path) -> bool:
    """Tell whether a zip holds one data set, with nothing else but the SEC's description of it."""
    tables = []
    with open_zip(path) as archive:
        for member in zip_members(archive):
            with archive.open(member) as content:
                head = content.read(README_BYTES)
            if table := _table_of(head):
                tables.append(table)
            elif not is_readme(head):
                return False
    return bool(tables) and len(set(tables)) == len(tables)


def is_readme(head: bytes) -> bool:
    """Tell the page and the column list that the SEC puts in each zip."""
    if head.lstrip().startswith(b"{"):
        return b"ns/csvw" in head[:500] and b"FORM13F" in head.upper()
    return head.lstrip()[:5].lower() == b"<html" and b"Form 13F Data" in head and b"urn:schemas-microsoft" in head


def _contents(files: Sequence[LocalFile]) -> Iterator[bytes]:
    for file in files:
        if packing(file.path) != "zip":
            yield read_whole(file.path, limits.MAX_TABLE_BYTES)
            continue
        with open_zip(file.path) as archive:
            for member in zip_members(archive):
                limits.refuse_size(member.file_size, limits.MAX_TABLE_BYTES)
                yield archive.read(member)


def _read_tables(contents: Iterable[bytes]) -> dict[str, pl.DataFrame]:
    parts: dict[str, list[pl.DataFrame]] = {}
    for data in contents:
        if name := _table_of(data):
            try:
                parts.setdefault(name, []).append(_read_table(name, data))
            except Unreadable as error:
                raise Unreadable(f"in its {name} table, {error}") from error
    return {name: _joined(frames) for name, frames in parts.items()}


def _read_table(name: str, data: bytes) -> pl.DataFrame:
    fields = _KEY | _TABLES[name]
    frame = parse_table(data, is_data_set_table, keep=lambda column: bool(find_columns([column], fields))).frame
    found = find_columns(frame.columns, fields)
    if missing := _REQUIRED.get(name, set()) - set(found):
        raise Unreadable(f"there is no column {', '.join(sorted(fields[field].upper() for field in missing))}")
    return frame.select(pl.col(found[f]).alias(f) if f in found else pl.lit(None, pl.String).alias(f) for f in fields)


def _joined(frames: list[pl.DataFrame]) -> pl.DataFrame:
    """Join several copies or quarters of one table, taking each filing from the one that has most of it."""
    if len(frames) == 1:
        return frames[0]
    rows = pl.concat(frame.with_columns(part=pl.lit(at)) for at, frame in enumerate(frames))
    best = rows.group_by("report", "part").len().sort("len", "part").unique("report", keep="last")
    return rows.join(best, on=["report", "part"], how="semi", maintain_order="left").drop("part")


def _reports(tables: dict[str, pl.DataFrame]) -> pl.DataFrame:
    frame = tables["SUBMISSION"].unique("report", keep="first", maintain_order=True)
    for name in ("COVERPAGE", "SUMMARYPAGE"):
        page = tables.get(name, _no_rows(name)).unique("report", keep="first")
        frame = frame.join(page, on="report", how="left", maintain_order="left")
    covered = tables.get("COVERPAGE", frame)["report"]
    asof, filed = _dates(frame["asof"].fill_null(frame["quarter"]), frame["filed"])
    form, kind = pl.col("form").str.to_uppercase(), pl.col("amendment").str.to_uppercase()
    return frame.with_columns(
        accession="report",
        lost_cover=~pl.col("report").is_in(covered.implode()),
        origin=pl.lit("data_set"),
        form=form,
        holder_kind=pl.lit("manager"),
        holder_name=plain_text(frame["holder_name"]).str.replace_all("(?i)&amp;", "&"),
        cik=identifiers.cik(pl.col("cik")),
        file_number=identifiers.file_number(pl.col("file_number")),
        asof=asof,
        filed=filed,
        amendment=pl.when(form.str.ends_with("/A")).then(
            kind.replace_strict({"RESTATEMENT": "restatement", "NEW HOLDINGS": "new_holdings"}, default="unspecified")
        ),
        amendment_no=us_numbers(frame["amendment_no"]),
        report_type=pl.when(form.str.starts_with("13F-NT"))
        .then(pl.lit("notice"))
        .when(pl.col("report_type").str.contains("(?i)combination"))
        .then(pl.lit("combination"))
        .otherwise(pl.lit("holdings")),
        cover_entries=us_numbers(frame["entries"]),
        cover_value=pl.when(~pl.col("value").str.contains(ROUNDED)).then(us_numbers(frame["value"])),
        confidential_omitted=pl.col("omitted").str.contains("(?i)^(y|true|1)"),
    )


def _dates(periods: pl.Series, filed: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Read both together: a period ends on the 30th or 31st, which shows the order of day and month."""
    days = us_dates(pl.concat([periods, filed]))
    return days.head(periods.len()), days.tail(filed.len())


def _faults(reports: pl.DataFrame, rows: pl.DataFrame, totals: pl.DataFrame, cut: pl.DataFrame) -> pl.DataFrame:
    """Return the filings that cannot be loaded whole, each with the reason."""
    fault = (
        pl.when(~pl.col("report").str.contains(r"^\d{10}-\d{2}-\d{6}$").fill_null(False))
        .then(pl.lit("its accession number is not one"))
        .when(~pl.col("form").str.contains(r"^13F-(HR|NT)(/A)?$").fill_null(False))
        .then(pl.lit("its submission type is no Form 13F"))
        .when(pl.any_horizontal(pl.col("cik", "asof", "filed").is_null()))
        .then(pl.lit("its CIK, period or filing date is missing or unreadable"))
        .when(pl.col("amendment").is_not_null() & pl.col("lost_cover"))
        .then(pl.lit("it is an amendment with no row in the COVERPAGE table, which says what it amends"))
    )
    in_rows = pl.format("its row for {} {}", pl.coalesce("name", "cusip", pl.lit("a security")), "fault")
    orphans = totals.join(reports, on="report", how="anti")
    faults = [
        reports.select("report", fault=fault),
        rows.filter(pl.col("fault").is_not_null()).select("report", fault=in_rows),
        orphans.select("report", fault=pl.lit("it has holdings but no row in the SUBMISSION table")),
        cut,
    ]
    found = pl.concat(faults).drop_nulls("fault")
    if found["report"].has_nulls():
        raise Unreadable("a row of the data set has no accession number, so some filing would lose it")
    return found.unique("report", keep="first", maintain_order=True).sort("report")


def _cut_filing(reports: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """Return the filing in which INFOTABLE seems to break off. Only covers can show a cut between two rows."""
    last = reports.filter(pl.col("report") == pl.lit(rows["report"].tail(1).first(), pl.String))
    fewer = pl.col("table_entries") < pl.col("cover_entries")
    short = fewer & (pl.col("table_value") < pl.col("cover_value")).fill_null(True)
    unconfirmed = pl.col("cover_entries").is_null()
    lacking = reports.filter(_lacks_table()).height
    fault = (
        pl.when(short)
        .then(pl.lit("the last filing has fewer rows than its cover states"))
        .when(unconfirmed & (lacking > 0))
        .then(pl.lit(f"{counted(lacking, 'report')} got no rows, and no cover confirms that the last filing is whole"))
    )
    return last.select("report", fault=fault).drop_nulls()


def _lacks_table() -> pl.Expr:
    return ~pl.col("has_table") & (pl.col("report_type") != "notice")


def _no_rows(name: str) -> pl.DataFrame:
    return pl.DataFrame(schema=dict.fromkeys(_KEY | _TABLES[name], pl.String))
