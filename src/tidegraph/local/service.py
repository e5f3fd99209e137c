"""Start, find and stop the embedded service: Postgres, Temporal, a worker and the web server."""

import os
import signal
import sys
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from tidegraph.local import daemons, postgres, programs, temporal
from tidegraph.local.daemons import LOOPBACK, Daemon
from tidegraph.local.state import Part, State, write_private
from tidegraph.schema.common import Frozen
from tidegraph.schema.endpoints import ENDPOINTS_FILE, Endpoints, find_endpoints, given_endpoints
from tidegraph.schema.errors import Unavailable

SERVERS: tuple[Part, ...] = ("postgres", "temporal")
PARTS: tuple[Part, ...] = (*SERVERS, "worker", "web")
_NAMES = {"postgres": "Postgres", "temporal": "Temporal", "worker": "the worker", "web": "the web server"}


class Status(Frozen):
    running: bool
    home: Path
    temporal_address: str | None
    namespace: str
    task_queue: str
    temporal_cli: Path | None
    temporal_ui_url: str | None
    database_url: str | None
    worker_pids: list[int]
    web_url: str | None
    metrics_url: str | None
    model: str | None
    pids: dict[Part, int]
    stopped: list[Part]


def status(home: Path) -> Status:
    state, endpoints, folder = State.load(home), find_endpoints(home), programs.installed()
    pids = {part: daemon.pid for part, daemon in state.daemons.items() if state.runs(part)}
    stopped = [part for part in _embedded(given_endpoints()) if part not in pids]
    return Status(
        running=not stopped,
        home=home,
        **endpoints.model_dump(),
        temporal_cli=folder / "temporal" if folder else None,
        worker_pids=[pids["worker"]] if "worker" in pids else [],
        web_url=_url(state, "web"),
        metrics_url=f"{url}/metrics" if (url := _url(state, "metrics")) else None,
        model=state.model,
        pids=pids,
        stopped=stopped,
    )


def up(home: Path, say: Callable[[str], None], parts: Collection[Part] = PARTS, *, exactly: bool = True) -> Status:
    """Start whatever of `parts` is not running, and restart the worker if this environment has other settings.

    Unless `exactly`, a variable that is unset here is no reason to restart: another shell may have started the service.
    """
    try:
        if not home.exists():
            home.mkdir(parents=True)
            home.chmod(0o711 if os.geteuid() == 0 else 0o700)  # Postgres's account has to pass through root's.
        (home / "logs").mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise Unavailable(f"Cannot keep the service in {home}: {error.strerror}. Set TIDEGRAPH_HOME.") from None
    with programs.locked(home / "lock"):
        wanted = [part for part in _embedded(given_endpoints()) if part in parts]
        _Start(home, State.load(home), say).bring_up(wanted, exactly=exactly)
    return status(home)


def down(home: Path) -> list[Part]:
    """Stop everything, keep the data, and return what had been running."""
    if not State.load(home).daemons:
        return []
    with programs.locked(home / "lock"):
        state = State.load(home)
        running = [part for part in PARTS if state.runs(part)]
        for part in reversed(PARTS):
            _stop(state, part)
        state.save(home)
    return running


@dataclass
class _Start:
    home: Path
    state: State
    say: Callable[[str], None]
    waits: dict[Part, Callable[[], bool]] = field(default_factory=dict)

    def bring_up(self, wanted: list[Part], *, exactly: bool) -> None:
        if dead := [_NAMES[part] for part in wanted if not self.state.runs(part)]:
            self.say(f"Starting {', '.join(dead)} in {self.home}")
        if "postgres" in wanted and self._is_dead("postgres"):
            self._postgres()
        if "temporal" in wanted and self._is_dead("temporal"):
            self._temporal()
        endpoints = self._record_endpoints()
        if ours := [part for part in wanted if part not in SERVERS]:
            # The release counts as a setting, so that an upgrade restarts the worker.
            env = {**os.environ, **endpoints.environment(), "TIDEGRAPH_RELEASE": version("tidegraph")}
            self._apply_settings(env, exactly=exactly)
            if "worker" in ours and self._is_dead("worker"):
                self._worker(env)
            if "web" in ours and self._is_dead("web"):
                self._web(env)
        for part, ready in self.waits.items():
            daemons.await_ready(_NAMES[part].capitalize(), self.state.daemons[part], ready, self._log(part))

    def _postgres(self) -> None:
        folder, port = programs.fetch(self.say), self._port("postgres")
        self.state.save(self.home)  # The password must outlive a crash during the first start.
        daemon = postgres.start(self.home, folder, port, self.state.password, self._log("postgres"), self.say)
        self._started("postgres", daemon, lambda: postgres.ready(folder, port))

    def _temporal(self) -> None:
        folder, port, namespace = programs.fetch(self.say), self._port("temporal"), given_endpoints().namespace
        daemon = temporal.start(self.home, folder, port, self._port("temporal_ui"), namespace, self._log("temporal"))
        self._started("temporal", daemon, lambda: temporal.ready(self.home, folder, port, namespace))

    def _worker(self, env: Mapping[str, str]) -> None:
        ready = self.home / "worker" / "ready"
        ready.unlink(missing_ok=True)
        self.state.settings, self.state.model = self.state.digests(env), env.get("TIDEGRAPH_MODEL") or None
        if env.get("TIDEGRAPH_METRICS_ADDRESS"):
            self.state.ports.pop("metrics", None)
        else:
            env = {**env, "TIDEGRAPH_METRICS_ADDRESS": f"{LOOPBACK}:{self._port('metrics')}"}
        self._started("worker", self._command("worker", ["worker", "--ready-file", str(ready)], env), ready.exists)

    def _web(self, env: Mapping[str, str]) -> None:
        port = self._port("web")
        daemon = self._command("web", ["serve", "--host", LOOPBACK, "--port", str(port)], env)
        self._started("web", daemon, lambda: daemons.listens(port))

    def _command(self, part: Part, arguments: list[str], env: Mapping[str, str]) -> Daemon:
        env = {**env, "TIDEGRAPH_HOME": str(self.home)}
        if given_endpoints().temporal_address is None:  # A key for Temporal Cloud would turn TLS on.
            env = {name: value for name, value in env.items() if not name.startswith(("TEMPORAL_TLS", "TEMPORAL_API"))}
        return daemons.start([sys.executable, "-m", "tidegraph", *arguments], self.home / part, self._log(part), env)

    def _apply_settings(self, env: Mapping[str, str], *, exactly: bool) -> None:
        now, before = self.state.digests(env), self.state.settings
        changed = sorted(name for name in (now | before if exactly else now) if now.get(name) != before.get(name))
        keeps_model = self.state.model and self.state.runs("worker") and not env.get("TIDEGRAPH_MODEL")
        if keeps_model and not exactly:  # A restart would take the model from another shell's runs.
            self.say(f"The worker uses the model {self.state.model}. `tidegraph up` applies this shell's settings.")
        elif changed:
            if self.state.runs("worker"):
                self.say(f"Restarting the worker, because {', '.join(changed)} changed")
            _stop(self.state, "worker")
            _stop(self.state, "web")

    def _record_endpoints(self) -> Endpoints:
        ports, given = self.state.ports, given_endpoints()
        ours = Endpoints(
            database_url=postgres.url(ports["postgres"], self.state.password) if "postgres" in ports else None,
            temporal_address=f"{LOOPBACK}:{ports['temporal']}" if "temporal" in ports else None,
            temporal_ui_url=None if given.temporal_address else _url(self.state, "temporal_ui"),
            namespace=given.namespace,
            task_queue=given.task_queue,
        )
        file = self.home / ENDPOINTS_FILE
        if not file.exists() or file.read_text() != ours.model_dump_json():
            write_private(file, ours.model_dump_json())
        return find_endpoints(self.home)

    def _is_dead(self, part: Part) -> bool:
        if self.state.runs(part):
            return False
        _stop(self.state, part)
        return True

    def _started(self, part: Part, daemon: Daemon, ready: Callable[[], bool]) -> None:
        self.state.daemons[part] = daemon
        self.state.save(self.home)
        self.waits[part] = ready

    def _port(self, name: str) -> int:
        ports = self.state.ports
        ports[name] = daemons.free_port(ports.get(name), ports.values())
        return ports[name]

    def _log(self, part: Part) -> Path:
        return self.home / "logs" / f"{part}.log"


def _embedded(given: Endpoints) -> list[Part]:
    external = {"postgres": given.database_url, "temporal": given.temporal_address}
    return [part for part in PARTS if not external.get(part)]


def _stop(state: State, part: Part) -> None:
    if daemon := state.daemons.pop(part, None):
        # On SIGTERM Postgres waits for its clients to leave.
        daemon.stop(signal.SIGINT if part == "postgres" else signal.SIGTERM)


def _url(state: State, name: str) -> str | None:
    return f"http://{LOOPBACK}:{state.ports[name]}" if name in state.ports else None
