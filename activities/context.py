"""What a step is given, and how it is tied to its declaration."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Concatenate, Generic, ParamSpec, TypeVar, TypeVarTuple

from tidegraph.activities.processes import Processes
from tidegraph.activities.steps import In, Lane, Out, Step
from tidegraph.files.attempts import Attempts
from tidegraph.schema.errors import Crashed
from tidegraph.schema.jobs import Job
from tidegraph.settings import Settings
from tidegraph.store.database import Connection, Pool, connected
from tidegraph.store.postgres.outages import outage

_Arguments = ParamSpec("_Arguments")
_Given = TypeVarTuple("_Given")
_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Resources:
    """What the steps of one worker share."""

    settings: Settings
    pool: Pool
    processes: Processes
    database_url: str = field(repr=False)
    made: dict[Callable[[], Any], Any] = field(default_factory=dict)

    def shared(self, factory: Callable[[], _Value]) -> _Value:
        if factory not in self.made:
            self.made[factory] = factory()
        value: _Value = self.made[factory]
        return value


@dataclass(frozen=True)
class Context:
    resources: Resources
    job: Job
    step: str
    attempt: int = 1
    lane: Lane = "algorithm"

    @property
    def settings(self) -> Settings:
        return self.resources.settings

    @property
    def pool(self) -> Pool:
        return self.resources.pool

    async def cpu(
        self, function: Callable[_Arguments, _Value], *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Value:
        """Run a module-level function in another process, so that heartbeats and queries go on."""
        work = partial(function, *args, **kwargs)
        return await self.resources.processes.run(work, urgent=self.lane not in ("algorithm", "bulk"))

    async def cpu_in_parts(self, function: Callable[[*_Given, Attempts], _Value], *args: *_Given) -> _Value:
        """Like `cpu`, for work that goes on without a part that kills or hangs its process, such as a page."""
        with TemporaryDirectory(prefix="tidegraph-") as folder:
            attempts = Attempts(Path(folder), self.settings.page_seconds)
            while True:
                deaths = attempts.deaths
                try:
                    return await self.cpu(function, *args, attempts)
                except Crashed:
                    if attempts.deaths == deaths:
                        raise

    async def transaction_apart(
        self,
        function: Callable[Concatenate[Connection, _Arguments], Awaitable[_Value]],
        *args: _Arguments.args,
        **kwargs: _Arguments.kwargs,
    ) -> _Value:
        """Run a module-level function in another process, inside one transaction on a connection of its own.

        It is for work that holds much in memory while it writes: running out then costs this step, and not the worker.
        """
        work = partial(_transact, self.resources.database_url, function, *args, **kwargs)
        return await self.resources.processes.run_now(work)

    def shared(self, factory: Callable[[], _Value]) -> _Value:
        """Return this worker's one `factory()`, made when it is first wanted."""
        return self.resources.shared(factory)


def _transact(url: str, function: Callable[..., Awaitable[_Value]], *args: Any, **kwargs: Any) -> _Value:
    async def work() -> _Value:
        async with connected(url, size=1) as pool, pool.acquire() as connection, connection.transaction():
            return await function(connection, *args, **kwargs)

    try:
        return asyncio.run(work())
    except Exception as error:
        if passing := outage(error):  # What lies behind an error does not cross to the worker.
            raise passing from None
        raise


@dataclass(frozen=True)
class Implementation(Generic[In, Out]):
    step: Step[In, Out]
    function: Callable[[Context, In], Awaitable[Out]]

    def __call__(self, ctx: Context, argument: In) -> Awaitable[Out]:
        return self.function(ctx, argument)


def implements(step: Step[In, Out]) -> Callable[[Callable[[Context, In], Awaitable[Out]]], Implementation[In, Out]]:
    return lambda function: Implementation(step, function)
