"""Runs a query for a command: prints its result, or writes every page of it to a file."""

from pathlib import Path

import typer

from tidegraph.cli.output import say, show_json
from tidegraph.cli.running import finish, run_workflow
from tidegraph.queries import exports
from tidegraph.queries.flat_tables import flat_rows
from tidegraph.schema.errors import InvalidInput
from tidegraph.schema.queries import MAX_ROWS, QueryRequest, QueryResult
from tidegraph.schema.query_data import Kind, QueryData
from tidegraph.schema.query_kinds import KINDS
from tidegraph.wording import counted

PANEL = "Query the graph"
_ROWS_ON_SCREEN = 20


def help_of(name: Kind) -> str:
    examples = "\n".join(f"tidegraph {name} {example}" for example in KINDS[name].examples)
    return f"{KINDS[name].summary}\n\n\b\n{examples}"


def run_query(request: QueryRequest, export: Path | None, *, as_json: bool) -> None:
    assert request.kind, "Each command gives its kind."
    file_format = export and _format_of("neighborhood" if request.subgraph else request.kind, export)
    paged = "offset" in KINDS[request.kind].fields and request.limit is None
    if paged and export:
        request = request.model_copy(update={"limit": MAX_ROWS})
    elif paged and not as_json and not (request.screen and request.screen.limit):
        request = request.model_copy(update={"limit": _ROWS_ON_SCREEN})
    result = run_workflow("graphQuery", request, QueryResult)
    if export and file_format:
        _write(export, file_format, _all_pages(request, result) if paged else [result.data])
    if as_json:
        show_json(result)
    elif not export:
        from tidegraph.cli.query_tables import print_data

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


def _all_pages(request: QueryRequest, first: QueryResult) -> list[QueryData]:
    pages = [first.data]
    while offset := pages[-1].next_offset:
        page = run_workflow("graphQuery", request.model_copy(update={"offset": offset}), QueryResult)
        pages.append(exports.of_same_graph(first, page))
    return pages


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
