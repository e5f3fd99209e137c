"""One service with real processes, and the trials that are run on it."""

import asyncio
import os
import signal
import subprocess
import sys
import time
from collections.abc import AsyncIterator, Awaitable, Sequence
from contextlib import asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from scripts.faults import deaths
from scripts.faults.backups import Backup, command, restored, waiting_backup
from scripts.faults.deaths import BACK_SECONDS, Comeback
from scripts.faults.jobs import Job, differences, four_jobs, outcome
from scripts.own_service import own_environment
from scripts.stand_in.faults import Kind
from scripts.stand_in.server import Served, running
from tidegraph.client import Client, Run
from tidegraph.local import service
from tidegraph.local.parts import Role
from tidegraph.schema.endpoints import Endpoints, find_endpoints
from tidegraph.schema.errors import Cancelled, NotFound, TidegraphError
from tidegraph.store.database import connected

IN_FLIGHT = 4
"""Model calls at once in each of the worker's two lanes."""
SIGNALS: dict[str, tuple[Role, signal.Signals]] = {
    "kill worker": ("worker", signal.SIGKILL),
    "kill postgres": ("postgres", signal.SIGKILL),
    "kill temporal": ("temporal", signal.SIGKILL),
    "kill web": ("web", signal.SIGKILL),
    "kill supervisor": ("supervisor", signal.SIGKILL),
    "terminate worker": ("worker", signal.SIGTERM),
}
MODEL_FAULTS: dict[Kind, dict[str, Any]] = {
    "rate_limit": {"seconds": 2, "retry_after": 1},
    "outage": {"seconds": 3},
    "error": {"times": 3, "times_each": 1},
    "hang": {"times": 2},
    "drop": {"times": 3},
    "truncated": {"times": 3, "times_each": 1},
    "fenced": {},
    "prose": {"times": 3, "times_each": 1},
    "refusal": {"times": 3, "times_each": 1},
}
BACKUP_FAULTS = ("backup", "kill backup", "kill postgres in backup")
PROCESS_FAULTS = (*SIGNALS, "freeze worker", "cancel", *BACKUP_FAULTS)
_COST_NO_CALL = (*MODEL_FAULTS, "terminate worker", "kill web", "backup", "kill backup")
_DUMP_SECONDS = 0.2
_REPLY_SECONDS = 0.25
_FROZEN_SECONDS = 22  # Longer than a heartbeat may take, so the attempt is given up for dead.
_RESUME_SECONDS = 30
_PATIENCE_SECONDS = 240


@dataclass(frozen=True)
class Verdict:
    fault: str
    struck: list[str]
    """The jobs that were still running when it struck."""
    lost: list[str]
    """The tables and result fields that differ from an undisturbed run's."""
    repeated: int
    may_repeat: int
    comeback: Comeback | None
    seconds: float
    """From the end of the fault, or the return of what it killed, to the last result."""
    late: bool
    """It took longer than the promised time to resume, plus that of doing all its work again."""

    @property
    def passed(self) -> bool:
        back = not self.comeback or (self.comeback.seconds <= BACK_SECONDS and not self.comeback.orphans)
        return back and not self.lost and self.repeated <= self.may_repeat and not self.late


@dataclass
class Bench:
    home: Path
    model: Served
    jobs: dict[str, Job]
    expected: dict[str, dict[str, Any]] = field(default_factory=dict)
    seconds: dict[str, float] = field(default_factory=dict)

    @property
    def env(self) -> dict[str, str]:
        settings = {"MODEL_CONCURRENCY": str(IN_FLIGHT), "MODEL_TIMEOUT": "4", "HOME": str(self.home)}
        return own_environment(self.model.environment | {f"TIDEGRAPH_{name}": text for name, text in settings.items()})

    async def calibrate(self) -> None:
        """Learn what each job leaves, and how long it takes, when nothing goes wrong."""
        for job in self.jobs.values():
            client = await self._prepared([job])
            started = time.monotonic()
            result = await _run(client, job)
            self.seconds[job.name] = time.monotonic() - started
            self.expected[job.name] = await _outcome(find_endpoints(self.home), job, result)
            if result["status"] != "complete" or job.calls_model != bool(self.model.billed()):
                raise TidegraphError(f"Undisturbed, {job.name} gives {result}")

    async def trial(self, fault: str, names: Sequence[str], moment: float) -> Verdict:
        """Run the jobs side by side, and strike at `moment`, a share of the shortest one's time.

        The runs are new and are struck once, so no step comes near the limit on interrupted attempts.
        """
        jobs = [self.jobs[name] for name in names]
        client = await self._prepared(jobs)
        async with waiting_backup(self.env) if fault in BACKUP_FAULTS else nullcontext() as backup:
            runs = [await client.start(job.workflow, job.input) for job in jobs]
            waits = [asyncio.create_task(run.wait()) for run in runs]
            await asyncio.sleep(moment * min(self.seconds[name] for name in names))
            if backup:
                await backup.begin()
                await asyncio.sleep(moment * _DUMP_SECONDS)
            struck = [name for name, wait in zip(names, waits, strict=True) if not wait.done()]
            if backup and fault != "backup" and not backup.dumping():
                struck = []
            comeback = await self._strike(fault, runs, backup)
            recovered, lost = time.monotonic(), []
            for job, wait in zip(jobs, waits, strict=True):
                lost += await self._losses(job, _to_the_end(client, job, wait), find_endpoints(self.home))
            seconds, repeated = time.monotonic() - recovered, self.model.repeated()
            if backup:
                lost += [f"backup: {what}" for what in await self._backup_losses(backup, jobs, fault != "backup")]
        if fault in MODEL_FAULTS and not any(entry.fault for entry in self.model.log):
            struck = []
        lanes = len({job.workflow == "globalSearch" for job in jobs if job.calls_model})
        may_repeat = 0 if fault in _COST_NO_CALL else IN_FLIGHT * lanes
        late = comeback is not None and seconds > _RESUME_SECONDS + sum(self.seconds[name] for name in names)
        return Verdict(fault, struck, lost, repeated, may_repeat, comeback, seconds, late)

    async def _strike(self, fault: str, runs: Sequence[Run[Any]], backup: Backup | None) -> Comeback | None:
        if death := SIGNALS.get(fault.removesuffix(" in backup")):
            return await deaths.kill(self.home, *death)
        if fault == "freeze worker":
            await self._freeze(service.status(self.home).pids["worker"])
        elif fault == "cancel":
            for run in runs:
                with suppress(NotFound):
                    await run.cancel()
        elif backup and fault == "kill backup":
            backup.kill()
        for kind, limits in MODEL_FAULTS.items():
            if kind == fault:
                self.model.inject(kind, **limits)
        return None

    async def _losses(self, job: Job, result: Awaitable[dict[str, Any]], endpoints: Endpoints) -> list[str]:
        try:
            async with asyncio.timeout(_PATIENCE_SECONDS):
                found = differences(self.expected[job.name], await _outcome(endpoints, job, await result))
        except (TidegraphError, TimeoutError) as error:
            found = [f"the run: {str(error) or 'it never ended'}"]
        return [f"{job.name}: {what}" for what in found]

    async def _backup_losses(self, backup: Backup, jobs: Sequence[Job], may_fail: bool) -> list[str]:
        """A backup that failed is made again. Any file restores, and the jobs run again on it end as undisturbed."""
        if (failure := await backup.failure()) and not may_fail:
            return [failure]
        ours, lost = find_endpoints(self.home), []
        try:
            if failure and not backup.file.exists():
                await command(self.env, "backup", str(backup.file))
            async with restored(backup.file, ours, self.env) as copy:
                for job in self.jobs.values():
                    if job not in jobs:
                        changed = differences(await _outcome(ours, job, {}), await _outcome(copy, job, {}))
                        lost += [f"{job.name}: {table}" for table in changed]
                client = await Client.connect(copy)
                for job in jobs:
                    found = await self._losses(job, _run(client, job), copy)
                    # The backup may hold the finished work, and the result then says that it was there already.
                    lost += [what for what in found if not what.endswith(("result.from_store", "result.loaded"))]
        except TidegraphError as error:
            lost.append(str(error))
        return lost

    async def _freeze(self, pid: int) -> None:
        """Stop the worker until another has taken over its steps, then let its attempts finish late."""
        os.kill(pid, signal.SIGSTOP)
        other = subprocess.Popen([sys.executable, "-m", "tidegraph", "worker"], env=self.env, stderr=subprocess.DEVNULL)
        try:
            await asyncio.sleep(_FROZEN_SECONDS)
        finally:
            os.kill(pid, signal.SIGCONT)
            other.terminate()
            await asyncio.to_thread(other.wait)

    async def _prepared(self, jobs: Sequence[Job]) -> Client:
        self.model.clear_faults()
        endpoints = find_endpoints(self.home)
        client = await Client.connect(endpoints)
        async with connected(endpoints.database()) as pool:
            await asyncio.gather(*(job.prepare(client, pool) for job in jobs))
        self.model.reset()
        return client


async def _run(client: Client, job: Job) -> dict[str, Any]:
    return await (await client.start(job.workflow, job.input)).wait()


async def _to_the_end(client: Client, job: Job, result: Awaitable[dict[str, Any]]) -> dict[str, Any]:
    try:
        return await result
    except Cancelled:
        return await _run(client, job)


async def _outcome(endpoints: Endpoints, job: Job, result: dict[str, Any]) -> dict[str, Any]:
    async with connected(endpoints.database()) as pool:
        return await outcome(pool, job.name, result)


@asynccontextmanager
async def bench(home: Path) -> AsyncIterator[Bench]:
    """Start a service in `home`, beside which the made-up market is written."""
    with running(delay=_REPLY_SECONDS) as model:
        made = Bench(home, model, four_jobs(home.with_name("market")))
        await command(made.env, "up")
        await made.calibrate()
        yield made
