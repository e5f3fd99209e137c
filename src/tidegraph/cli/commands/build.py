"""`build` and `demo`."""

import re
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tidegraph.cli import labels
from tidegraph.cli.output import (
    ByRuleOption,
    CollectionOption,
    DryRunOption,
    JsonOption,
    MaxCostOption,
    MaxTokensOption,
    say,
    show,
    show_json,
)
from tidegraph.cli.running import finish, progress_bar, run_workflow, with_store
from tidegraph.cli.starting import ensure_service
from tidegraph.schema.documents import USUAL_TYPES
from tidegraph.schema.jobs import Progress
from tidegraph.schema.periods import quarter_label
from tidegraph.wording import counted, listed

if TYPE_CHECKING:
    from tidegraph.schema.build import Rejected
    from tidegraph.schema.refresh import RefreshRequest, RefreshResult

app = typer.Typer()
_PANEL = "Build"
_SEC, _TABLES, _MODEL = "From the SEC", "Tables that leave something unsaid", "Documents and the model"
_FIELD = re.compile(r"(?:(?<=give )|(?<=` and ))`(cik|period|index|date_order|decimal_mark)`")
_DEMO = "demo"


def _option(panel: str, description: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, help=description, rich_help_panel=panel, **settings)


@app.command(rich_help_panel=_PANEL)
def build(
    context: typer.Context,
    paths: Annotated[
        list[Path] | None, typer.Argument(metavar="PATH...", readable=False, help="Files, folders and zips.")
    ] = None,
    collection: CollectionOption = "default",
    remove: Annotated[list[str] | None, typer.Option(help="A document or file to take out, by id or path.")] = None,
    season_report: Annotated[
        bool | None, typer.Option("--report", help="If it brings a new quarter, write that season's report.")
    ] = None,
    as_json: JsonOption = False,
    period: Annotated[str | None, _option(_SEC, "The quarter to fetch; with files, that of a coverless table.")] = None,
    period_start: Annotated[str | None, _option(_SEC, "The first of several quarters.", "--from")] = None,
    period_end: Annotated[str | None, _option(_SEC, "The last of several quarters.", "--to")] = None,
    cik: Annotated[list[str] | None, _option(_SEC, "A manager to fetch; with files, a coverless table's.")] = None,
    contact: Annotated[
        str | None, _option(_SEC, "Your company and e-mail address.", envvar="TIDEGRAPH_SEC_CONTACT")
    ] = None,
    reference: Annotated[bool, _option(_SEC, "Also fetch tickers and sectors.")] = True,
    index: Annotated[str | None, _option(_TABLES, "The index that a file of index changes is about.")] = None,
    date_order: Annotated[str | None, _option(_TABLES, "mdy or dmy, for a date such as 01/02/2024.")] = None,
    decimal_mark: Annotated[str | None, _option(_TABLES, "`.` or `,`, for a number such as 1.234.")] = None,
    chunk_tokens: Annotated[int | None, _option(_MODEL, "The size of a passage; 600 by default.")] = None,
    entity_types: Annotated[
        list[str] | None, _option(_MODEL, "A kind of entity to find, or `auto` to fit them.", "--entity-type")
    ] = None,
    by_rule: ByRuleOption = None,
    second_pass: Annotated[bool, _option(_MODEL, "Ask again for what was missed.", "--second-pass")] = False,
    batch_api: Annotated[bool, _option(_MODEL, "Use the provider's Batch API.", "--batch-api")] = False,
    summarize_all: Annotated[bool, _option(_MODEL, "Pay for every quarter's reports.", "--summarize-all")] = False,
    company: labels.CompanyLabel = None,
    ticker: labels.TickerLabel = None,
    form: labels.FormLabel = None,
    fiscal_period: labels.PeriodLabel = None,
    date: labels.DateLabel = None,
    tags: labels.TagLabels = None,
    dry_run: DryRunOption = False,
    max_tokens: MaxTokensOption = None,
    max_cost_usd: MaxCostOption = None,
) -> None:
    """Load filings, reference tables and documents, then find and summarize their communities.

    Files are told apart by content. Loading one again changes nothing, and a changed document replaces itself.

    \b
    tidegraph build 01mar2024-31may2024_form13f.zip tickers.csv
    tidegraph build notes/ --collection research --max-cost-usd 5
    tidegraph build notes/ --by-rule
    tidegraph build --from 2023Q4 --to 2024Q1 --contact "Example Capital ops@example.com"
    tidegraph build infotable.xml --cik 1067983 --period 2024Q1
    tidegraph build scan.pdf --company "Acme Corp" --fiscal-period FY2023 --tag audit
    tidegraph build --remove notes/draft.md --collection research
    """
    from tidegraph.schema.refresh import RefreshRequest

    if not (paths or remove or period or period_start or period_end or cik or by_rule is not None):
        raise typer.BadParameter("give files or folders, a --period to fetch from the SEC, or --remove")
    if paths and not any(path.exists() for path in paths):
        raise typer.BadParameter(f"there is no such file or folder: {listed([str(path) for path in paths], 3)}")
    if paths and cik and len(cik) > 1:
        raise typer.BadParameter("with files, --cik names the one filer of the tables that have no cover")
    # Each other option is a field of the same name. Only what the user chose is sent.
    fields = RefreshRequest.model_fields
    given = {name: value for name, value in context.params.items() if name in fields and name != "cik"}
    given |= {"sources": [str(path.absolute()) for path in paths or ()]}
    given |= {"cik": cik[0]} if cik and paths else {"ciks": cik}
    # Here these two are a manager's, and a quarter to fetch.
    if said := labels.given_labels(context.params | {"cik": None, "period_end": None}):
        if not paths:
            raise typer.BadParameter("labels go with files. For documents that are loaded, use `tidegraph label`")
        given["labels"] = [said]
    chosen = {name: value for name, value in given.items() if value not in (None, (), fields[name].default)}
    _finish(_refresh(RefreshRequest.model_validate(chosen)), collection, as_json=as_json, dry_run=dry_run)


@app.command(rich_help_panel=_PANEL)
def label(
    context: typer.Context,
    documents: Annotated[list[str], typer.Argument(metavar="DOCUMENT...", help="By id, file or folder.")],
    collection: CollectionOption = "default",
    company: labels.CompanyLabel = None,
    ticker: labels.TickerLabel = None,
    cik: labels.CikLabel = None,
    form: labels.FormLabel = None,
    fiscal_period: labels.PeriodLabel = None,
    period_end: labels.PeriodEndLabel = None,
    date: labels.DateLabel = None,
    title: labels.TitleLabel = None,
    tags: labels.TagLabels = None,
    clear: Annotated[list[str] | None, typer.Option(help="Make this label unknown, such as `company`.")] = None,
    reset: Annotated[bool, typer.Option("--reset", help="Drop the earlier labels.")] = False,
    dry_run: DryRunOption = False,
    max_cost_usd: MaxCostOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say whose loaded documents are and of when, or tag them. It needs no file, and outlasts a rebuild.

    \b
    tidegraph label scans/0042.pdf --company "Acme Corp" --fiscal-period FY2023
    tidegraph label reports/ --tag retail --tag audited
    tidegraph label memo.docx --clear date
    """
    from tidegraph.cli.removals import as_loaded
    from tidegraph.schema.refresh import RefreshRequest
    from tidegraph.store.collections import require

    if not (
        said := labels.given_labels(context.params | {"clear": [it.replace("-", "_") for it in clear or ()] or None})
    ):
        raise typer.BadParameter("give a label, such as --company or --tag")
    with_store(lambda pool: require(pool, collection))
    named = [said | {"document": name} for name in with_store(lambda pool: as_loaded(pool, collection, documents))]
    given = {"collection": collection, "labels": named, "dry_run": dry_run, "max_cost_usd": max_cost_usd}
    _finish(_refresh(RefreshRequest.model_validate(given)), collection, as_json=as_json, dry_run=dry_run)


def _finish(result: "RefreshResult", collection: str, *, as_json: bool, dry_run: bool) -> None:
    if as_json:
        show_json(result)
    else:
        _show(result, collection, dry_run=dry_run)
    finish(result, quiet=as_json, dry_run=dry_run)


@app.command(rich_help_panel=_PANEL)
def demo() -> None:
    """Start the service, build a small made-up market, report on its last quarter, and answer a question.

    \b
    tidegraph demo
    """
    from tidegraph import sample
    from tidegraph.cli.answers import print_answer, print_report
    from tidegraph.local.service import status
    from tidegraph.schema.endpoints import find_home
    from tidegraph.schema.refresh import RefreshRequest
    from tidegraph.schema.search import AskRequest, AskResult
    from tidegraph.schema.season import SeasonRequest, SeasonResult

    say("The sample is made up: no manager, company or filing in it exists.")
    built = _refresh(RefreshRequest(collection=_DEMO, sources=[str(sample.FOLDER)]))
    _show(built, _DEMO)
    report = run_workflow("seasonReport", SeasonRequest(collection=_DEMO), SeasonResult)
    show()
    print_report(report, _DEMO)
    show(f"\n{sample.QUESTION}\n", "bold")
    answer = run_workflow("ask", AskRequest(collection=_DEMO, question=sample.QUESTION), AskResult)
    print_answer(answer, _DEMO)
    show("\nNext", "bold")
    for question in sample.MORE_QUESTIONS:
        show(f'  tidegraph ask -c {_DEMO} "{question}"')
    if page := status(find_home()).web_url:
        show(f"  Open {page} to explore the collection `{_DEMO}`. `tidegraph down` stops the service.")
    finish(built if built.status == "partial" else answer)


def _refresh(request: "RefreshRequest") -> "RefreshResult":
    """Send the files first, so that the worker need not share this machine's disk."""
    from tidegraph.ingest.staging import stage
    from tidegraph.schema.refresh import RefreshResult
    from tidegraph.schema.run_words import asked
    from tidegraph.store.collections import open_for_build
    from tidegraph.store.runs.sources import STAGED

    ensure_service()
    collection, summary = request.collection, asked(request.model_dump(mode="json", exclude_unset=True))
    if entries := request.remove:
        from tidegraph.cli.removals import as_loaded  # It loads the libraries of a build.

        request = request.model_copy(update={"remove": with_store(lambda pool: as_loaded(pool, collection, entries))})
    if paths := request.sources:
        with progress_bar() as report:

            def sent(done: int, total: int) -> None:
                report(Progress(stage="Sending files", done=done, total=total))

            batch = with_store(lambda pool: stage(pool, paths, sent, collection=collection))
        request = request.model_copy(update={"sources": [STAGED + batch]})
    if not request.dry_run:  # The run does this too, but only once a worker has taken it.
        with_store(lambda pool: open_for_build(pool, collection))
    return run_workflow("graphRefresh", request, RefreshResult, summary)


def _show_rejections(rejected: "list[Rejected]") -> None:
    """Give each reason once, with the options that it asks for spelled as this command takes them."""
    by_reason = defaultdict(list)
    for one in rejected:
        by_reason[_FIELD.sub(lambda field: f"--{field[1].replace('_', '-')}", one.reason)].append(one.source)
    for reason, sources in by_reason.items():
        if len(sources) == 1:
            show(f"Rejected {sources[0]}: {reason}", "yellow")
        else:
            show("\n  ".join([f"Rejected {len(sources)} files, each because {reason}:", *sources]), "yellow")


def _show(result: "RefreshResult", collection: str, *, dry_run: bool = False) -> None:
    built = result.build
    _show_rejections(built.rejected)
    if built.entity_types and built.entity_types != USUAL_TYPES:
        show(f"Entity types: {', '.join(built.entity_types)}.")
    if built.by_rule:
        show("This collection is indexed by rule, with no model calls. `--by-model` changes that.")
    if dry_run:
        return
    counts = {"node": built.nodes, "edge": built.edges, "filing": built.filings, "document": built.documents}
    show(f"The collection `{collection}` has {listed([counted(count, noun) for noun, count in counts.items()])}.")
    if built.alerts:
        show(f"{counted(len(built.alerts), 'watchlist has', 'watchlists have')} news: see `tidegraph watch alerts`.")
    if periods := sorted({found.period for found in result.detect if found.period}):
        span = " to ".join(dict.fromkeys(map(quarter_label, (periods[0], periods[-1]))))
        show(f"Communities of holders were found for {counted(len(periods), 'quarter')} ({span}).")
    for found in result.detect:
        if found.basis == "entities":
            show(f"Entities form {counted(found.communities, 'community', 'communities')}.")
    if result.summarize:
        written, kept = sum(each.summarized for each in result.summarize), sum(each.reused for each in result.summarize)
        show(f"{counted(written, 'report')} written, {kept:,} unchanged.")
    if report := result.season_report:
        command = f"tidegraph report -c {collection} --stored {report.explanation_id}"
        show(f"The season report on {quarter_label(report.period)} is written: {command}")
