import json
import shutil
import stat
import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import asyncpg
import httpx
import psutil
import pytest

from scripts.own_service import temporary_home
from tests.harness import command
from tidegraph import sample
from tidegraph.local import service as embedded

ROTATION = {"collection": "demo", "kind": "rotation", "node": "Halcyon Devices"}


def alive(process):
    return process.is_running() and process.status() != psutil.STATUS_ZOMBIE


def family(pids):
    parents = [psutil.Process(pid) for pid in pids]
    return parents + [child for parent in parents for child in parent.children(recursive=True)]


@pytest.fixture(scope="module")
def demo():
    """A home in which `demo` has run, and what it printed."""
    with temporary_home() as home:
        env = {"TIDEGRAPH_HOME": str(home)}
        yield env, command("demo", env=env, check=0)


def status(env):
    return json.loads(command("status", "--json", env=env, check=0).stdout)


def test_demo_starts_the_service_says_so_and_cites_its_answer(demo):
    _, done = demo
    assert "Starting Postgres, Temporal" in done.stderr
    assert "made up" in done.stderr
    assert sample.QUESTION in done.stdout
    assert " sold " in done.stdout
    assert "# Filing season 2024Q2" in done.stdout


async def test_servers_listen_only_on_loopback_and_postgres_wants_its_password(demo):
    env, _ = demo
    found = status(env)
    ports = {urlsplit(found[name]).port for name in ("database_url", "web_url", "temporal_ui_url", "metrics_url")}
    listening = [each for each in psutil.net_connections("tcp") if each.status == psutil.CONN_LISTEN]
    ours = [each for each in listening if each.laddr.port in ports or each.pid in found["pids"].values()]
    assert {each.laddr.ip for each in ours} == {"127.0.0.1"}
    assert ports <= {each.laddr.port for each in ours}
    with pytest.raises(asyncpg.InvalidPasswordError):
        await asyncpg.connect(found["database_url"].replace(urlsplit(found["database_url"]).password, "guess"))
    for name in ("service.json", "endpoints.json"):
        assert stat.S_IMODE(Path(found["home"], name).stat().st_mode) == 0o600


def test_the_temporal_cli_starts_a_workflow_and_the_log_and_metrics_show_it(demo):

    found = status(demo[0])
    start = [found["temporal_cli"], "workflow", "execute", "--address", found["temporal_address"], "-o", "json"]
    start += ["--task-queue", found["task_queue"], "--type", "communitySummarize", "--workflow-id", "from-the-cli"]
    done = subprocess.run([*start, "--input", '{"collection": "demo"}'], capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["result"]["reused"] > 0
    with Path(found["home"], "logs/worker.log").open() as log:
        assert any(json.loads(line).get("workflow_id") == "from-the-cli" for line in log if line.startswith("{"))
    metrics = httpx.get(found["metrics_url"], trust_env=False).text
    assert "tidegraph_model_calls" in metrics
    assert 'workflow_type="communitySummarize"' in metrics


@pytest.mark.slow
def test_doctor_passes_then_names_what_died_and_down_leaves_no_process_but_all_the_data(demo):
    env, _ = demo
    before = command("run", "graphQuery", "--input", json.dumps(ROTATION), env=env, check=0).stdout
    command("doctor", env=env, check=0)
    found = status(env)
    processes = family([found["supervisor_pid"]])
    supervisor = processes[0]
    supervisor.suspend()  # Or the worker would be back before anybody looked.
    try:
        psutil.Process(found["worker_pids"][0]).kill()
        assert "Not running: worker" in command("doctor", env=env, check=1).stdout
    finally:
        supervisor.resume()
    command("down", env=env, check=0)
    assert [process for process in processes if alive(process)] == []
    assert status(env)["worker_pids"] == []
    assert command("run", "graphQuery", "--input", json.dumps(ROTATION), env=env, check=0).stdout == before
    assert status(env)["database_url"] == found["database_url"]


@pytest.mark.slow
def test_a_backup_restores_whole_into_a_new_home_and_never_over_data(demo, tmp_path):
    env, file = demo[0], tmp_path / "backup.dump"
    command("backup", file, env=env, check=0)
    listed = command("collections", "list", "--json", env=env, check=0).stdout
    assert "overwrites nothing" in command("backup", file, env=env, check=1).stderr
    assert "overwrites nothing" in command("restore", file, env=env, check=1).stderr
    (tmp_path / "cut.dump").write_bytes(file.read_bytes()[:-20_000])
    with temporary_home() as home:
        other = {"TIDEGRAPH_HOME": str(home)}
        command("restore", tmp_path / "cut.dump", env=other, check=1)
        assert json.loads(command("collections", "list", "--json", env=other, check=0).stdout) == []
        command("restore", file, env=other, check=0)
        assert command("collections", "list", "--json", env=other, check=0).stdout == listed
        command("collections", "drop", "demo", "--yes", env=other, check=0)
        assert "no collections" in command("collections", "list", env=other, check=0).stdout


def test_a_home_below_a_private_folder_works_and_the_folder_stays_private(tmp_path):
    tmp_path.chmod(0o700)
    home = tmp_path / "home"
    try:
        assert "postgres" in embedded.up(home, print, ["postgres"]).pids
    finally:
        embedded.down(home)
        shutil.rmtree((home / "postgres").resolve())
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


@pytest.mark.parametrize("arguments", [["--help"], ["status"], ["build", "--help"]])
def test_help_and_status_import_no_heavy_library(arguments):
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "tidegraph", *arguments], capture_output=True, text=True, check=True
    )
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "pyarrow", "scipy", "igraph", "openai", "temporalio", "fastapi", "lxml"}
