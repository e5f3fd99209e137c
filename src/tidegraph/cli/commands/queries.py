"""One command for each kind of graph query."""

from pathlib import Path
from typing import Annotated, Any

import typer

from tidegraph.cli.output import CollectionOption, JsonOption, say, show_json
from tidegraph.cli.query_tables import print_data
from tidegraph.cli.running import finish, run_workflow
from tidegraph.queries import exports
from tidegraph.queries.flat import flat_rows
from tidegraph.schema.errors import InvalidInput, Unavailable
from tidegraph.schema.queries import FIELDS, MAX_ROWS, QueryRequest, QueryResult
from tidegraph.schema.query_data import Kind, QueryData
from tidegraph.wording import counted

app = typer.Typer()
_verb = app.command(rich_help_panel="Query the graph")

_ROWS_ON_SCREEN = 20
_OF_ONE_PAGE = ("truncated", "next_offset")

Security = Annotated[str, typer.Argument(metavar="SECURITY", help="A name, ticker or CUSIP, or an issuer's CIK.")]
Holder = Annotated[str, typer.Argument(metavar="HOLDER", help="A manager, fund or ETF: its name, CIK or ticker.")]
AnyNode = Annotated[str, typer.Argument(metavar="NODE", help="A name, ticker, CUSIP, CIK, node id or kind:key.")]
Period = Annotated[str | None, typer.Option("--period", "-p", help="A quarter, such as 2024Q1. Default: the latest.")]
First = Annotated[str | None, typer.Option("--from", "--period-start", help="The first quarter of a range.")]
Last = Annotated[str | None, typer.Option("--to", "--period-end", help="The last quarter of a range.")]
KnownOn = Annotated[str | None, typer.Option(help="Use only the filings that were public on this date.")]
Watchlist = Annotated[list[str] | None, typer.Option("--holder", help="Count only this holder. Repeat it for more.")]
Limit = Annotated[int | None, typer.Option("--limit", "--top-k", "-n", help="How many rows in each list.")]
Sector = Annotated[str | None, typer.Option(help="A sector or an industry: tech, energy, semiconductors.")]
Side = Annotated[str | None, typer.Option(help="Which end comes first: buying or selling.")]
Relations = Annotated[list[str] | None, typer.Option("--relation", help="Follow only this. Repeat it for more.")]
MinWeight = Annotated[float | None, typer.Option(help="Follow only edges with at least this weight.")]
TableFile = Annotated[
    Path | None, typer.Option("--export", "-o", dir_okay=False, help="Write every row to a .csv, .parquet or .xlsx.")
]
GraphFile = Annotated[
    Path | None,
    typer.Option("--export", "-o", dir_okay=False, help="Write a .graphml, node-link .json, .csv, .parquet or .xlsx."),
]


@_verb
def rotation(
    node: Security, period: Period = None, period_start: First = None, period_end: Last = None,
    holders: Watchlist = None, known_on: KnownOn = None, limit: Limit = None, export: TableFile = None,
    collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Who sold a security, and who bought it.

    \b
    tidegraph rotation Apple --period 2024Q1
    tidegraph rotation NVDA --from 2024Q1 --to 2024Q4 --export nvda.csv
    """
    _query("rotation", locals())


@_verb
def holders(
    node: Security, period: Period = None, holders: Watchlist = None, known_on: KnownOn = None, limit: Limit = None,
    export: TableFile = None, collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Who holds a security.

    \b
    tidegraph holders BRK.B
    tidegraph holders Alphabet --period 2024Q1 --holder "Pershing Square" --holder "Tiger Global"
    """
    _query("holders", locals())


@_verb
def holdings(
    node: Holder, period: Period = None, known_on: KnownOn = None, limit: Limit = None, export: TableFile = None,
    collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """What a manager, fund or ETF holds.

    \b
    tidegraph holdings Berkshire
    tidegraph holdings 1067983 --period 2023Q4 --known-on 2024-03-01
    """
    _query("holdings", locals())


@_verb
def changes(
    node: Holder, period: Period = None, period_start: First = None, period_end: Last = None, known_on: KnownOn = None,
    limit: Limit = None, export: TableFile = None, collection: CollectionOption = "default",
    as_json: JsonOption = False,
) -> None:  # fmt: skip
    """What a holder opened, added to, trimmed and exited.

    \b
    tidegraph changes Berkshire --period 2024Q1
    tidegraph changes "Tiger Global" --from 2024Q1 --to 2024Q4 --export tiger.xlsx
    """
    _query("changes", locals())


@_verb
def history(
    node: Annotated[str, typer.Argument(metavar="NODE", help="A holder, or a security across all its holders.")],
    target: Annotated[str | None, typer.Argument(metavar="[SECURITY]", help="One position of the holder.")] = None,
    period_start: First = None, period_end: Last = None, holders: Watchlist = None, known_on: KnownOn = None,
    export: TableFile = None, collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """A book, a position or a security, quarter by quarter.

    \b
    tidegraph history Berkshire Apple
    tidegraph history NVDA --from 2023Q4 --to 2024Q4
    """
    _query("history", locals())


@_verb
def crowding(
    by: Annotated[str | None, typer.Option(help="security or sector.")] = None,
    side: Annotated[str | None, typer.Option(help="Rank by buying or by selling. Default: by holders.")] = None,
    sector: Sector = None, period: Period = None, period_start: First = None, period_end: Last = None,
    holders: Watchlist = None, known_on: KnownOn = None, limit: Limit = None, export: TableFile = None,
    collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """The securities or sectors with the most holders, buyers or sellers.

    \b
    tidegraph crowding --side buying --period 2024Q1
    tidegraph crowding --by sector
    """
    _query("crowding", locals())


@_verb
def flows(
    nodes: Annotated[list[str] | None, typer.Argument(metavar="[SECURITY]...", help="In place of --sector.")] = None,
    sector: Sector = None, side: Side = None,
    out_of: Annotated[list[str] | None, typer.Option(help="Only net sellers of this security or sector.")] = None,
    period: Period = None, period_start: First = None, period_end: Last = None, holders: Watchlist = None,
    known_on: KnownOn = None, limit: Limit = None, export: TableFile = None, collection: CollectionOption = "default",
    as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Holders by the net dollars that they traded in a sector, in some securities, or in all.

    \b
    tidegraph flows --sector tech --period 2024Q1
    tidegraph flows NVDA AMD AVGO --side selling
    tidegraph flows --sector energy --out-of tech
    """
    _query("flows", {**locals(), "sector": sector or (None if nodes else "all")})


@_verb
def similar(
    node: Holder, period: Period = None, holders: Watchlist = None, known_on: KnownOn = None, limit: Limit = None,
    export: TableFile = None, collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """The books that overlap most with a holder's, and the holdings that they share.

    \b
    tidegraph similar Berkshire --period 2024Q1
    """
    _query("similar", locals())


@_verb
def coordination(
    period: Period = None, period_start: First = None, period_end: Last = None, holders: Watchlist = None,
    known_on: KnownOn = None, limit: Limit = None, export: TableFile = None, collection: CollectionOption = "default",
    as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Managers that made the same trades more often than chance explains.

    \b
    tidegraph coordination --from 2024Q1 --to 2024Q4
    """
    _query("coordination", locals())


@_verb
def neighborhood(
    node: AnyNode, hops: Annotated[int | None, typer.Option(help="How far to go. Default: 2.")] = None,
    limit: Annotated[int | None, typer.Option("--limit", "-n", help="How many nodes. Default: 200.")] = None,
    relations: Relations = None, min_weight: MinWeight = None, period: Period = None, period_start: First = None,
    period_end: Last = None, known_on: KnownOn = None, export: GraphFile = None,
    collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """The subgraph around a node, along edges in both directions.

    \b
    tidegraph neighborhood Apple --hops 1 --relation sold --period 2024Q1
    tidegraph neighborhood Berkshire --export berkshire.graphml
    """
    _query("neighborhood", locals())


@_verb
def paths(
    node: AnyNode, target: Annotated[str, typer.Argument(metavar="TARGET", help="The other end.")],
    max_depth: Annotated[int | None, typer.Option(help="The most edges in a path. Default: 4.")] = None,
    top_k: Annotated[int | None, typer.Option("--top-k", "--limit", "-n", help="How many paths. Default: 5.")] = None,
    relations: Relations = None, min_weight: MinWeight = None, period: Period = None, period_start: First = None,
    period_end: Last = None, known_on: KnownOn = None, export: GraphFile = None,
    collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """The strongest paths between two nodes.

    \b
    tidegraph paths Berkshire "Tiger Global" --max-depth 2
    """
    _query("paths", locals())


@_verb
def central(
    community: Annotated[str | None, typer.Option(help="Only this community: a number, id or title.")] = None,
    basis: Annotated[str | None, typer.Option(help="holdings, trades or entities.")] = None,
    period: Period = None, known_on: KnownOn = None, limit: Limit = None, export: TableFile = None,
    collection: CollectionOption = "default", as_json: JsonOption = False,
) -> None:  # fmt: skip
    """Managers or entities by PageRank.

    \b
    tidegraph central --top-k 10
    tidegraph central --community 1
    """
    _query("central", locals())


def _query(kind: Kind, options: dict[str, Any]) -> None:
    given = {name: value for name, value in options.items() if name in QueryRequest.model_fields and value is not None}
    request = QueryRequest(kind=kind, **given)
    path, as_json = options["export"], options["as_json"]
    file_format = path and _format_of(kind, path)
    paged = "offset" in FIELDS[kind] and request.limit is None
    if paged and (path or not as_json):
        request = QueryRequest(kind=kind, limit=MAX_ROWS if path else _ROWS_ON_SCREEN, **given)
    result = run_workflow("graphQuery", request, QueryResult)
    if path:
        _write(path, file_format, _all_pages(request, result.data) if paged else [result.data])
    if as_json:
        show_json(result)
    elif not path:
        print_data(result.data)
    finish(result, quiet=True)


def _format_of(kind: Kind, path: Path) -> exports.Format:
    """Check the file before the query runs."""
    file_format = next((one for one in exports.FORMATS if path.suffix.lower() == f".{one}"), None)
    if file_format not in exports.formats_of(kind):
        endings = ", ".join(f".{one}" for one in exports.formats_of(kind))
        raise typer.BadParameter(f"the name of a file for {kind} must end in one of {endings}", param_hint="--export")
    if not path.parent.is_dir():
        raise typer.BadParameter(f"there is no folder {path.parent}", param_hint="--export")
    return file_format


def _all_pages(request: QueryRequest, first: QueryData) -> list[QueryData]:
    pages = [first]
    while offset := pages[-1].next_offset:
        pages.append(run_workflow("graphQuery", request.model_copy(update={"offset": offset}), QueryResult).data)
        if _totals(pages[-1]) != _totals(first):
            raise Unavailable("A build changed the collection during the export, so nothing was written. Run it again.")
    return pages


def _totals(page: QueryData) -> dict[str, object]:
    return {name: value for name, value in page if not isinstance(value, list) and name not in _OF_ONE_PAGE}


def _write(path: Path, file_format: exports.Format, pages: list[QueryData]) -> None:
    try:
        path.write_bytes(exports.export(pages[0], file_format, pages[1:]))
    except OSError as error:
        raise InvalidInput(f"Cannot write {path}: {error.strerror}.") from error
    what = "the subgraph" if file_format in exports.SUBGRAPH_FORMATS else counted(len(flat_rows(pages)), "row")
    say(f"Wrote {what} to {path}.")
    for note in pages[0].notes:
        say(note)
    if pages[-1].truncated:
        say("The result was cut at its limit: see --limit.", "yellow")
