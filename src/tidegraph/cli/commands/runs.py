"""`run`, `runs`, and the commands that act on a started run."""

import asyncio
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tidegraph.cli.json_input import read_object
from tidegraph.cli.output import PARTIAL, JsonOption, say, show, show_json
from tidegraph.cli.running import describe_usage, follow, why_it_waits, with_client
from tidegraph.schema.errors import TidegraphError
from tidegraph.wording import counted

if TYPE_CHECKING:
    from tidegraph.client import Client, Run
    from tidegraph.schema.runs import RunSummary

app = typer.Typer()
_PANEL = "Runs"
_CANCEL_SECONDS = 20
RunId = Annotated[str, typer.Argument(metavar="RUN", help="The workflow id.")]


@app.command(rich_help_panel=_PANEL)
def run(
    workflow_type: Annotated[str, typer.Argument(metavar="TYPE", help="graphBuild, graphQuery, globalSearch, ...")],
    given: Annotated[str, typer.Option("--input", "-i", help="A JSON object, @FILE, or - for stdin.")] = "{}",
    key: Annotated[str | None, typer.Option("--idempotency-key", help="The same key gives the same run.")] = None,
) -> None:
    """Start any workflow, wait, and print its result as JSON.

    \b
    tidegraph run graphQuery --input '{"kind": "rotation", "node": "AAPL", "period": "2024Q1"}'
    tidegraph run graphBuild --input @build.json
    """
    request = read_object(given, "--input")
    _show(follow(lambda client: client.start(workflow_type, request, idempotency_key=key)))


@app.command(rich_help_panel=_PANEL)
def runs(
    collection: Annotated[str | None, typer.Option("--collection", "-c", help="All, unless given.")] = None,
    only_open: Annotated[bool, typer.Option("--open", help="Only those that have not ended.")] = False,
    questions: Annotated[bool, typer.Option(help="Queries and searches too, beside builds.")] = True,
    limit: Annotated[int, typer.Option(min=1, max=1000, help="How many at most.")] = 30,
    as_json: JsonOption = False,
) -> None:
    """List runs: what each was asked, how far it is, and why it waits. Open ones come first, then the latest.

    \b
    tidegraph runs
    tidegraph runs --open --collection research --json
    """
    found = with_client(
        lambda client: client.runs(collection, questions=questions, limit=limit, only_open=only_open), ["temporal"]
    )
    if as_json:
        show_json([each.model_dump(mode="json") for each in found])
        return
    if not found:
        show("No run is open." if only_open else "There are no runs.")
    for each in found:
        status = "terminated" if each.error and each.error.code == "terminated" else each.status
        show(f"{each.id}  {'waiting' if each.waiting else status}", "bold")
        show(f"  {each.type} in {each.collection}, started {each.started_at:%Y-%m-%d %H:%M} UTC")
        for line in filter(None, [each.asked and f"Asked: {each.asked}", *_standing(each)]):
            show(f"  {line}")
    if len(found) == limit:
        say(f"These are the first {limit}: see --limit.")


@app.command(rich_help_panel=_PANEL)
def attach(run_id: RunId) -> None:
    """Wait for a run that is already started, and print its result as JSON.

    \b
    tidegraph attach graphRefresh-4f0c2a9e51b7d3c68a10
    """

    async def find(client: "Client") -> "Run[dict[str, Any]]":
        return client.attach(run_id)

    _show(follow(find))


@app.command(rich_help_panel=_PANEL)
def cancel(run_id: RunId) -> None:
    """Cancel a run, and say what it had published. That stays whole, and spending stops within seconds.

    \b
    tidegraph cancel graphRefresh-4f0c2a9e51b7d3c68a10
    """

    async def stop(client: "Client") -> str:
        started = client.attach(run_id)
        await started.cancel()
        try:
            await asyncio.wait_for(started.wait(), _CANCEL_SECONDS)
        except TimeoutError:
            return f"Asked {run_id} to stop. It has not yet: see `tidegraph runs`."
        except TidegraphError as error:
            return str(error)
        return f"The run {run_id} had finished before it could be stopped."

    show(with_client(stop))


@app.command(rich_help_panel=_PANEL)
def resume(run_id: RunId) -> None:
    """Let a run go on that paused because the model's quota was exhausted.

    \b
    tidegraph resume graphRefresh-4f0c2a9e51b7d3c68a10
    """
    with_client(lambda client: client.attach(run_id).resume())
    show(f"Told {run_id} to go on.")


def _standing(run: "RunSummary") -> list[str]:
    if run.error:
        return [run.error.message]
    if run.progress:
        return list(dict.fromkeys([str(run.progress), why_it_waits(run)]))
    counts = [counted(count, noun) for count, noun in ((run.rejected, "rejection"), (run.warnings, "warning")) if count]
    return ["; ".join([*counts, *([describe_usage(run.usage)] if run.usage and run.usage.calls else [])])]


def _show(result: dict[str, Any]) -> None:
    show_json(result)
    if result.get("status") == "partial":
        raise typer.Exit(PARTIAL)
