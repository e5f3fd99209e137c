"""The processes that do a worker's CPU work."""

import asyncio
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Value = TypeVar("_Value")
_IDLE_SECONDS = 300


class Processes:
    """A pool that starts on demand, is replaced if a process dies, and gives its memory back when idle."""

    def __init__(self) -> None:
        self._executor: ProcessPoolExecutor | None = None
        self._running = 0
        self._idle_timer: asyncio.TimerHandle | None = None

    async def run(
        self, function: Callable[_Arguments, _Value], *args: _Arguments.args, **kwargs: _Arguments.kwargs
    ) -> _Value:
        loop = asyncio.get_running_loop()
        if self._idle_timer:
            self._idle_timer.cancel()
        # More processes than cores, so that a query's work never queues behind a build's.
        executor = self._executor = self._executor or ProcessPoolExecutor(
            (os.cpu_count() or 1) + 2, multiprocessing.get_context("spawn"), _prepare
        )
        self._running += 1
        try:
            return await loop.run_in_executor(executor, partial(function, *args, **kwargs))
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
            # Python has a public way to end a busy pool only from 3.14.
            for process in list(executor._processes.values()):
                process.kill()
            executor.shutdown(wait=False, cancel_futures=True)


def _prepare() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
