"""`build` and `demo`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from tidegraph.cli.output import (
    CollectionOption,
    DryRunOption,
    JsonOption,
    MaxCostOption,
    MaxTokensOption,
    say,
    show,
    show_json,
)
from tidegraph.cli.running import describe_usage, finish, progress_bar, run_workflow, with_store
from tidegraph.schema.jobs import Progress
from tidegraph.schema.periods import quarter_label
from tidegraph.wording import counted, listed

if TYPE_CHECKING:
    from tidegraph.schema.refresh import RefreshRequest, RefreshResult

app = typer.Typer()
_PANEL = "Build"
_DEMO = "demo"


@app.command(rich_help_panel=_PANEL)
def build(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="PATH...", exists=True, readable=False, help="Files, folders and zips."),
    ] = None,
    collection: CollectionOption = "default",
    period: Annotated[
        str | None, typer.Option(help="The quarter to fetch from the SEC, or that of a 13F table with no cover.")
    ] = None,
    cik: Annotated[str | None, typer.Option(help="The filer of a 13F table with no cover.")] = None,
    remove: Annotated[list[str] | None, typer.Option(help="A document to delete, by id, file or folder.")] = None,
    chunk_tokens: Annotated[int | None, typer.Option(help="The size of a passage; 600 by default.")] = None,
    entity_type: Annotated[list[str] | None, typer.Option(help="A kind of entity for the model to look for.")] = None,
    second_pass: Annotated[bool, typer.Option("--second-pass", help="Ask the model again for what it missed.")] = False,
    batch_api: Annotated[bool, typer.Option("--batch-api", help="Use the provider's Batch API.")] = False,
    summarize_all: Annotated[
        bool, typer.Option("--summarize-all", help="Pay the model for every quarter's reports, not only the latest's.")
    ] = False,
    dry_run: DryRunOption = False,
    max_tokens: MaxTokensOption = None,
    max_cost_usd: MaxCostOption = None,
    as_json: JsonOption = False,
) -> None:
    """Load filings, reference tables and documents, then find and summarize their communities.

    Files are told apart by content. Loading one again changes nothing, and a changed document replaces itself.

    \b
    tidegraph build 01mar2024-31may2024_form13f.zip tickers.csv
    tidegraph build notes/ --collection research --max-cost-usd 5
    tidegraph build --period 2024Q1
    tidegraph build infotable.xml --cik 1067983 --period 2024Q1
    tidegraph build --remove notes/draft.md --collection research
    """
    from tidegraph.schema.refresh import RefreshRequest

    if not (paths or period or remove):
        raise typer.BadParameter("give files or folders, a --period to fetch from the SEC, or --remove")
    given = {
        "collection": collection,
        "sources": [str(path.absolute()) for path in paths or ()],
        "period": period,
        "cik": cik,
        "remove": remove,
        "chunk_tokens": chunk_tokens,
        "entity_types": entity_type,
        "second_pass": second_pass or None,
        "batch_api": batch_api or None,
        "summarize_all": summarize_all,
        "dry_run": dry_run,
        "max_tokens": max_tokens,
        "max_cost_usd": max_cost_usd,
    }
    result = _refresh(RefreshRequest.model_validate({key: value for key, value in given.items() if value is not None}))
    if as_json:
        show_json(result)
    else:
        _show(result, collection, dry_run=dry_run)
    finish(result, quiet=as_json)


@app.command(rich_help_panel=_PANEL)
def demo() -> None:
    """Start the service, build a small made-up market, and answer a question about it.

    \b
    tidegraph demo
    """
    from tidegraph import sample
    from tidegraph.cli.answers import print_answer
    from tidegraph.local.service import status
    from tidegraph.schema.endpoints import find_home
    from tidegraph.schema.refresh import RefreshRequest
    from tidegraph.schema.search import AskRequest, AskResult

    say("The sample is made up: no manager, company or filing in it exists.")
    built = _refresh(RefreshRequest(collection=_DEMO, sources=[str(sample.FOLDER)]))
    _show(built, _DEMO)
    show(f"\n{sample.QUESTION}\n", "bold")
    answer = run_workflow("ask", AskRequest(collection=_DEMO, question=sample.QUESTION), AskResult)
    print_answer(answer)
    show("\nNext", "bold")
    for question in sample.MORE_QUESTIONS:
        show(f'  tidegraph ask -c {_DEMO} "{question}"')
    if page := status(find_home()).web_url:
        show(f"  Open {page} to explore the collection `{_DEMO}`. `tidegraph down` stops the service.")
    finish(built if built.status == "partial" else answer)


def _refresh(request: "RefreshRequest") -> "RefreshResult":
    """Send the files first, so that the worker need not share this machine's disk."""
    from tidegraph.cli.running import ensure_service
    from tidegraph.schema.refresh import RefreshResult
    from tidegraph.staging import stage
    from tidegraph.store.sources import STAGED

    ensure_service()
    if paths := request.sources:
        with progress_bar() as report:
            batch = with_store(
                lambda pool: stage(pool, paths, lambda n, of: report(Progress(stage="Sending files", done=n, total=of)))
            )
        request = request.model_copy(update={"sources": [STAGED + batch]})
    return run_workflow("graphRefresh", request, RefreshResult)


def _show(result: "RefreshResult", collection: str, *, dry_run: bool = False) -> None:
    built = result.build
    for rejected in built.rejected:
        show(f"Rejected {rejected.source}: {rejected.reason}", "yellow")
    if dry_run:
        show(f"Estimate: {describe_usage(result.usage)}. Nothing was spent or stored.")
        return
    counts = {"node": built.nodes, "edge": built.edges, "filing": built.filings, "document": built.documents}
    show(f"The collection `{collection}` has {listed([counted(count, noun) for noun, count in counts.items()])}.")
    if periods := sorted({found.period for found in result.detect if found.period}):
        span = " to ".join(dict.fromkeys(map(quarter_label, (periods[0], periods[-1]))))
        show(f"Communities of holders were found for {counted(len(periods), 'quarter')} ({span}).")
    for found in result.detect:
        if found.basis == "entities":
            show(f"Entities form {counted(found.communities, 'community', 'communities')}.")
    if result.summarize:
        written, kept = sum(each.summarized for each in result.summarize), sum(each.reused for each in result.summarize)
        show(f"{counted(written, 'report')} written, {kept:,} unchanged.")
