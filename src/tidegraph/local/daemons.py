"""Background processes that outlive the command that started them."""

import os
import random
import signal
import socket
import subprocess
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from tidegraph.schema.common import Frozen
from tidegraph.schema.errors import Unavailable

LOOPBACK = "127.0.0.1"
# Below the range from which the kernel numbers outgoing connections, so that a port is still free after a restart.
_PORTS = range(20_000, 32_000)
_START_SECONDS = 120
_STOP_SECONDS = 30
_LARGEST_LOG_BYTES = 50 * 2**20


class Daemon(Frozen):
    """A process, known by more than its pid, which the system gives out again."""

    pid: int
    program: str
    folder: str

    def process(self) -> psutil.Process | None:
        with suppress(psutil.NoSuchProcess):
            process = psutil.Process(self.pid)
            if self._is_ours(process, if_hidden=True):
                return process
        return None

    def stop(self, first: signal.Signals = signal.SIGTERM) -> None:
        """Ask it to end, then end whatever is left of it, such as the children of a process that was killed."""
        if process := self.process():
            with suppress(psutil.NoSuchProcess):
                process.send_signal(first)
            _outlast([process], _STOP_SECONDS)
        left = [other for other in psutil.process_iter() if self._is_ours(other, if_hidden=other.pid == self.pid)]
        for other in left:
            with suppress(psutil.NoSuchProcess):
                other.kill()
        _outlast(left, _STOP_SECONDS)

    def _is_ours(self, process: psutil.Process, *, if_hidden: bool) -> bool:
        try:
            if process.pid == os.getpid() or not _runs(process):
                return False
            return process.cwd() == self.folder and process.exe() == self.program
        except psutil.AccessDenied:  # In a container, even root may not look into another account's process.
            return if_hidden and os.geteuid() == 0 and process.name() == Path(self.program).name
        except psutil.NoSuchProcess:
            return False


def start(command: Sequence[str | Path], folder: Path, log: Path, env: Mapping[str, str], **account: Any) -> Daemon:
    """Start `command` in a folder that is its alone."""
    folder.mkdir(mode=0o700, exist_ok=True)
    if log.exists() and log.stat().st_size > _LARGEST_LOG_BYTES:
        log.replace(log.with_suffix(".old.log"))
    with log.open("ab") as output:
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **account,
        )
    return Daemon(pid=process.pid, program=str(Path(command[0]).resolve()), folder=str(folder.resolve()))


def await_ready(name: str, daemon: Daemon, ready: Callable[[], bool], log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while not ready():
        ended = daemon.process() is None
        if ended or time.monotonic() > deadline:
            last = "\n".join(log.read_text(errors="replace").splitlines()[-8:])
            raise Unavailable(f"{name} {'ended' if ended else 'is not ready'}. The end of {log}:\n{last}")
        time.sleep(0.1)


def listens(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(2)
        return probe.connect_ex((LOOPBACK, port)) == 0


def free_port(preferred: int | None = None, taken: Collection[int] = ()) -> int:
    """Return `preferred` if it is free, so that waiting clients find a restarted server; else any free port."""
    others = [port for port in random.SystemRandom().sample(_PORTS, 200) if port not in taken]
    for port in filter(None, [preferred, *others]):
        with socket.socket() as probe, suppress(OSError):
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((LOOPBACK, port))
            return port
    raise Unavailable(f"There is no free port on {LOOPBACK} between {_PORTS.start} and {_PORTS.stop}")


def _runs(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def _outlast(processes: Sequence[psutil.Process], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while any(map(_runs, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    for process in processes:  # Where this process is the parent, it must collect the status.
        with suppress(ChildProcessError):
            os.waitpid(process.pid, os.WNOHANG)
