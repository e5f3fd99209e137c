"""The processes that do a worker's CPU work."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import nullcontext
from typing import TypeVar

from tidegraph.interpreter import collect_garbage_seldom
from tidegraph.schema.errors import Crashed

_Value = TypeVar("_Value")
_IDLE_SECONDS = 300
_SIZE = max(os.cpu_count() or 1, 2) + 1


class Processes:
    """A pool that starts on demand, is replaced if a process dies, and gives its memory back when idle."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None
        self._running = 0
        self._turns = asyncio.Semaphore(_SIZE - 1)
        self._idle_timer: asyncio.TimerHandle | None = None

    async def run(self, work: Callable[[], _Value], *, urgent: bool = False) -> _Value:
        """Return `work()`. One process is kept for urgent work, so that a question never queues behind a build."""
        async with nullcontext() if urgent else self._turns:
            try:
                return await self._in_pool(work)
            except BrokenProcessPool:
                # One death fails all the pool's work. Only alone does this work show whether it was the cause.
                return await _alone(work)

    async def _in_pool(self, work: Callable[[], _Value]) -> _Value:
        loop = asyncio.get_running_loop()
        if self._idle_timer:
            self._idle_timer.cancel()
        executor = self._executor = self._executor or _start(_SIZE)
        self._running += 1
        try:
            return await loop.run_in_executor(executor, work)
        except BrokenProcessPool:
            if self._executor is executor:
                self._executor = None
            raise
        finally:
            self._running -= 1
            if not self._running:
                self._idle_timer = loop.call_later(_IDLE_SECONDS, self.close)

    def close(self) -> None:
        if executor := self._executor:
            self._executor = None
            _end(executor)


async def _alone(work: Callable[[], _Value]) -> _Value:
    executor = _start(1)
    try:
        return await asyncio.get_running_loop().run_in_executor(executor, work)
    except BrokenProcessPool:
        raise Crashed("the process that worked on it died twice; it may have run out of memory") from None
    finally:
        _end(executor)


def _start(size: int) -> ProcessPoolExecutor:
    return ProcessPoolExecutor(size, multiprocessing.get_context("spawn"), _prepare)


def _end(executor: ProcessPoolExecutor) -> None:
    # Python has a public way to end a busy pool only from 3.14.
    for process in list(executor._processes.values()):
        process.kill()
    executor.shutdown(wait=False, cancel_futures=True)


def _prepare() -> None:
    collect_garbage_seldom()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
