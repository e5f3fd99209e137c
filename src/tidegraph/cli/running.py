"""What commands share: run a workflow with a progress bar, and end with its status."""

import asyncio
from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

import typer
from pydantic import BaseModel

from tidegraph.cli.output import INTERRUPTED, PARTIAL, errors, plain, say, show
from tidegraph.cli.starting import ensure_service
from tidegraph.cli.streaming import show_draft
from tidegraph.schema.common import Notice, Result, Usage
from tidegraph.schema.endpoints import Endpoints, given_endpoints
from tidegraph.schema.errors import TidegraphError
from tidegraph.schema.jobs import Progress
from tidegraph.wording import counted

if TYPE_CHECKING:
    from tidegraph.client import Client, Run
    from tidegraph.local.parts import Part
    from tidegraph.schema.runs import RunSummary
    from tidegraph.store.database import Pool

_Value = TypeVar("_Value")
_Model = TypeVar("_Model", bound=BaseModel)
_LOOK_SECONDS = 1
_WARNINGS_OF_A_KIND = 3


def with_store(action: Callable[["Pool"], Awaitable[_Value]]) -> _Value:
    """Return `await action(pool)`."""
    from tidegraph.store.database import connected

    async def act(url: str) -> _Value:
        async with connected(url, size=4) as pool:
            return await action(pool)

    return asyncio.run(act(given_endpoints().database_url or ensure_service(["postgres"]).database()))


def with_client(action: Callable[["Client"], Awaitable[_Value]], parts: Collection["Part"] | None = None) -> _Value:
    """Return `await action(client)`. It starts the service, or only its `parts`."""
    from temporalio.runtime import Runtime, TelemetryConfig

    from tidegraph.client import Client

    # The SDK would print each of its retries, in gRPC's words. The command says what it waits for in its own.
    Runtime.set_default(Runtime(telemetry=TelemetryConfig(logging=None)), error_if_already_set=False)

    async def act(endpoints: Endpoints) -> _Value:
        return await action(await Client.connect(endpoints))

    return asyncio.run(act(ensure_service(parts)))


def run_workflow(
    workflow_type: str, request: BaseModel | Mapping[str, Any], result: type[_Model], summary: str | None = None
) -> _Model:
    return result.model_validate(follow(lambda client: client.start(workflow_type, request, summary=summary)))


def follow(find: Callable[["Client"], Awaitable["Run[_Value]"]], *, streamed: bool = False) -> _Value:
    """Wait for the run that `find` starts or finds. Ctrl-C leaves it running, and says how to get back to it.

    If it is `streamed`, its answer's draft is shown in place of its progress.
    """
    found: list[str] = []

    async def wait(client: "Client") -> _Value:
        run = await find(client)
        found.append(run.id)
        say(f"Run {run.id}")
        with nullcontext(lambda _: None) if streamed else progress_bar() as report:
            watcher, result = asyncio.create_task(_watch(run, report, "\n" * streamed)), asyncio.create_task(run.wait())
            try:
                if streamed:
                    await show_draft(run.id, result)
                return await result
            finally:
                watcher.cancel()
                result.cancel()

    try:
        return with_client(wait)
    except KeyboardInterrupt:
        for run_id in found:
            say(f"\nThe run goes on without this command.\n  Reattach: tidegraph attach {run_id}", "yellow")
            say(f"  Cancel:   tidegraph cancel {run_id}", "yellow")
        raise typer.Exit(INTERRUPTED) from None


def finish(result: Result, *, quiet: bool = False, dry_run: bool = False) -> None:
    """Print the warnings and the usage, unless `quiet`, and exit with status 3 if the result is partial."""
    if not quiet:
        _show_warnings(result.warnings)
        if dry_run:
            show(f"Estimate: {describe_usage(result.usage)}. Nothing was spent or stored.")
        elif result.usage.calls:
            say(f"Model: {describe_usage(result.usage)}")
        if result.status == "partial":
            say("The result is partial.", "yellow")
    if result.status == "partial":
        raise typer.Exit(PARTIAL)


def describe_usage(usage: Usage) -> str:
    cost = "cost unknown" if usage.cost_usd is None else f"${usage.cost_usd:,.4f}"
    tokens = f"{usage.prompt_tokens:,} prompt and {usage.completion_tokens:,} completion tokens"
    return f"{counted(usage.calls, 'call')}, {tokens}, {cost}"


@contextmanager
def progress_bar() -> Iterator[Callable[[Progress], None]]:
    """Yield a function that shows progress: as a bar on a terminal, else as a line for each stage."""
    if not errors.is_terminal:
        seen: set[str] = set()

        def line(progress: Progress) -> None:
            if progress.stage not in seen:
                seen.add(progress.stage)
                say(progress.stage)

        yield line
        return
    from rich import progress as bars

    columns = (bars.TextColumn("{task.description}", markup=False), bars.BarColumn())
    with bars.Progress(
        *columns, bars.TextColumn("{task.fields[share]}"), bars.TimeElapsedColumn(), console=errors, transient=True
    ) as bar:
        task = bar.add_task("Starting", total=None, share="")

        def draw(progress: Progress) -> None:
            share = f"{progress.done:,}/{progress.total:,}" if progress.total else ""
            bar.tasks[0].total, bar.tasks[0].finished_time = progress.total, None
            bar.update(task, description=plain(progress.stage), completed=progress.done, share=share)

        yield draw


async def _watch(run: "Run[Any]", report: Callable[[Progress], None], lead: str) -> None:
    """Show the progress, and say each reason for a wait when it comes, or comes back after one of another kind."""
    said: set[str] = set()
    last_code = None
    while True:
        await asyncio.sleep(_LOOK_SECONDS)
        try:
            state = await run.describe()
        except TidegraphError:
            code, reason = "unavailable", "Temporal does not answer. The run goes on when it does."
        else:
            if state.progress:
                report(state.progress)
            if not state.waiting or state.waiting.code == "timer":
                continue
            code, reason = state.waiting.code, why_it_waits(state)
        if code != last_code:
            said, last_code = set(), code
        if reason not in said:
            said.add(reason)
            say(lead + reason, "yellow")


def why_it_waits(run: "RunSummary") -> str:
    if not run.waiting:
        return ""
    return {
        "paused": f"{run.waiting.message}\n  Go on with: tidegraph resume {run.id}",
        "retrying": f"Retrying: {run.waiting.message}",
        "no_worker": f"{run.waiting.message} See `tidegraph doctor`.",
    }.get(run.waiting.code, run.waiting.message)


def _show_warnings(warnings: list[Notice]) -> None:
    seen = Counter[str]()
    for warning in warnings:
        seen[warning.code] += 1
        if seen[warning.code] <= _WARNINGS_OF_A_KIND:
            say(f"Warning: {warning.message}", "yellow")
    if more := [f"{n - _WARNINGS_OF_A_KIND} {code}" for code, n in seen.items() if n > _WARNINGS_OF_A_KIND]:
        say(f"More warnings, which --json lists: {', '.join(more)}", "yellow")
