"""`run`, and the commands that act on a started run."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from tidegraph.cli.output import PARTIAL, show, show_json
from tidegraph.cli.running import follow, with_client

if TYPE_CHECKING:
    from tidegraph.client import Client, Run

app = typer.Typer()
_PANEL = "Runs"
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
    request = _read(given)
    _show(follow(lambda client: client.start(workflow_type, request, idempotency_key=key)))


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
    """Cancel a run. Spending stops within seconds, and what is published stays whole.

    \b
    tidegraph cancel graphRefresh-4f0c2a9e51b7d3c68a10
    """
    with_client(lambda client: client.attach(run_id).cancel())
    show(f"Asked {run_id} to stop.")


@app.command(rich_help_panel=_PANEL)
def resume(run_id: RunId) -> None:
    """Let a run go on that paused because the model's quota was exhausted.

    \b
    tidegraph resume graphRefresh-4f0c2a9e51b7d3c68a10
    """
    with_client(lambda client: client.attach(run_id).resume())
    show(f"Told {run_id} to go on.")


def _read(given: str) -> dict[str, Any]:
    source = given[1:] if given.startswith("@") else "the input"
    try:
        # From bytes, json tells UTF-8 from UTF-16, with or without a byte order mark.
        text = sys.stdin.buffer.read() if given == "-" else Path(source).read_bytes() if given[:1] == "@" else given
        request = json.loads(text, parse_constant=str)
    except OSError as error:
        raise typer.BadParameter(f"{source}: {error.strerror}", param_hint="--input") from None
    except (ValueError, RecursionError) as error:
        raise typer.BadParameter(f"{source} is not JSON: {error}", param_hint="--input") from None
    if not isinstance(request, dict):
        raise typer.BadParameter(f"{source} must be one JSON object", param_hint="--input")
    return request


def _show(result: dict[str, Any]) -> None:
    show_json(result)
    if result.get("status") == "partial":
        raise typer.Exit(PARTIAL)
