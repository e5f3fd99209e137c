"""Show a model's answer while it is written. It is unchecked, so it goes to stderr: stdout gets only the result."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from rich.live import Live
from rich.text import Text

from tidegraph.cli.output import errors, plain, say
from tidegraph.schema.answers import Piece, Restart
from tidegraph.schema.endpoints import find_endpoints
from tidegraph.schema.errors import TidegraphError

_HEADING = "Draft, not yet checked:"
_SPARE_LINES = 3


async def show_draft(run_id: str, result: asyncio.Future[Any]) -> None:
    """Return when the run has ended. The draft comes through Postgres, and the result does not need it."""
    from tidegraph.store.database import connected
    from tidegraph.store.runs.streams import read_until

    try:
        async with connected(find_endpoints().database(), size=1) as pool:
            with _in_place() if errors.is_terminal else _as_it_comes() as show:
                async for event in read_until(pool, run_id, result):
                    show(event)
    except (TidegraphError, OSError) as error:
        say(f"The answer will arrive whole, since its draft cannot be read. {error}", "yellow")


@contextmanager
def _in_place() -> Iterator[Callable[[Piece | Restart], None]]:
    """Keep the draft's last lines on the screen, and erase them at the end."""
    draft = ""
    with Live(Text("Working…", "dim"), console=errors, transient=True, auto_refresh=False) as live:

        def show(event: Piece | Restart) -> None:
            nonlocal draft
            draft = draft + plain(event.text) if isinstance(event, Piece) else ""
            lines = list(Text(draft or "Starting over.", "dim").wrap(errors, errors.width))
            last = lines[-max(errors.height - _SPARE_LINES, 1) :]
            live.update(Text("\n").join([Text(_HEADING, "yellow"), *last]), refresh=True)

        live.refresh()
        yield show


@contextmanager
def _as_it_comes() -> Iterator[Callable[[Piece | Restart], None]]:
    begun = False

    def show(event: Piece | Restart) -> None:
        nonlocal begun
        if isinstance(event, Restart):
            say(f"\nStarting over. {event.reason}")
        else:
            print("" if begun else f"{_HEADING}\n", plain(event.text), sep="", end="", file=errors.file, flush=True)
        begun = isinstance(event, Piece)

    try:
        yield show
    finally:
        if begun:
            say("\n")
