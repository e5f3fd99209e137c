import os
import stat
import subprocess
import sys

import pytest

from tidegraph.cli.vetting import misspellings
from tidegraph.local import kept
from tidegraph.schema.errors import InvalidInput

TOKEN = "a-token-for-the-test-only"
PROVIDER = {"TIDEGRAPH_MODEL": "one", "OPENAI_BASE_URL": "nowhere://one/v1", "OPENAI_API_KEY": "key-of-one"}


@pytest.fixture
def guarded(lasting, model_server, monkeypatch):
    """A service with a token and a model, neither of which later shells have."""
    monkeypatch.delenv("OPENAI_BASE_URL")
    if not lasting.status.running:
        lasting.run("up", TIDEGRAPH_API_TOKEN=TOKEN, **model_server.environment)
    return lasting


@pytest.mark.slow
def test_a_restart_from_another_shell_keeps_the_token_and_the_model_and_keeps_them_private(guarded):
    before = guarded.status.pids
    done = guarded.run("up", "--json", TIDEGRAPH_LOG_LEVEL="debug", TIDEGRAPH_API_TOKEN="", TIDEGRAPH_MODEL=" ")
    assert "Restarting the worker, because TIDEGRAPH_LOG_LEVEL changed" in done.stderr
    assert {part for part, pid in guarded.status.pids.items() if pid != before[part]} == {"worker", "web"}
    assert (guarded.api(), guarded.api(TOKEN)) == (401, 200)
    wanted = {"TIDEGRAPH_MODEL": "stand-in", "OPENAI_API_KEY": "stand-in-key", "TIDEGRAPH_LOG_LEVEL": "debug"}
    assert wanted.items() <= guarded.environment("worker").items()
    secrets = (TOKEN, "stand-in-key")
    assert not any(secret in done.stdout + done.stderr for secret in secrets)
    files = [file for file in guarded.path.rglob("*") if file.is_file() and "postgres" not in file.parts]
    holders = [file for file in files if any(secret.encode() in file.read_bytes() for secret in secrets)]
    assert {file.name for file in holders} == {"service.json", "worker.json", "web.json"}
    assert {stat.S_IMODE(file.stat().st_mode) for file in holders} == {0o600}


@pytest.mark.parametrize(
    ("shell", "complaint"),
    [
        ({"TIDEGRAPH_MODEL_CONCURRENCY": "lots"}, "TIDEGRAPH_MODEL_CONCURRENCY: it must be a whole number"),
        ({"OPENAI_BASE_URL": "nowhere://other/v1"}, "would send it to nowhere://other"),
    ],
)
@pytest.mark.slow
def test_a_wrong_setting_is_named_and_neither_kept_nor_allowed_to_stop_anything(guarded, shell, complaint):
    before = guarded.kept, guarded.status.pids
    assert complaint in guarded.run("up", check=1, **shell).stderr
    assert (guarded.kept, guarded.status.pids) == before


@pytest.mark.slow
def test_a_token_outlasts_an_up_that_is_killed_as_soon_as_the_api_asks_for_it(own):
    own.run("up")
    env = os.environ | {"TIDEGRAPH_HOME": str(own.path), "TIDEGRAPH_API_TOKEN": TOKEN}
    with subprocess.Popen([sys.executable, "-m", "tidegraph", "up"], env=env) as up:
        own.until(lambda: TOKEN in (own.path / "run/web.json").read_text())
        up.kill()
    own.run("ask", "Who?", check=1)
    assert (own.api(), own.api(TOKEN)) == (401, 200)


def test_a_misspelled_setting_is_named_with_the_one_that_was_meant(monkeypatch):
    monkeypatch.setenv("TIDEGRAPH_DATABASE_URL", "postgresql://somewhere/db")
    assert misspellings() == []
    monkeypatch.setenv("TIDEGRAPH_API_TOKN", TOKEN)
    [warning] = misspellings()
    assert "TIDEGRAPH_API_TOKN is no setting" in warning and "Did you mean TIDEGRAPH_API_TOKEN?" in warning


@pytest.mark.slow
def test_a_setting_that_fails_only_in_the_worker_is_taken_back(guarded):
    before, taken = guarded.kept, guarded.status.temporal_address
    assert "was not kept" in guarded.run("up", check=1, TIDEGRAPH_METRICS_ADDRESS=taken).stderr
    assert guarded.kept == before
    assert guarded.status.running
    assert guarded.environment("worker")["TIDEGRAPH_METRICS_ADDRESS"] != taken
    assert (guarded.api(), guarded.api(TOKEN)) == (401, 200)


@pytest.mark.slow
def test_any_command_starts_a_stopped_service_with_its_settings_and_only_unset_removes_one(guarded):
    guarded.run("down")
    strays = {"OPENAI_API_KEY": "for-another-program", "TIDEGRAPH_API_TOKEN": "another-token"}
    guarded.run("run", "ask", "--input", '{"question": "Who?"}', check=1, TIDEGRAPH_STEP_CONCURRENCY="3", **strays)
    assert (guarded.api(), guarded.api(TOKEN)) == (401, 200)
    wanted = {"OPENAI_API_KEY": "stand-in-key", "TIDEGRAPH_STEP_CONCURRENCY": "3"}
    assert wanted.items() <= guarded.environment("worker").items()
    guarded.run("up", "--unset", "TIDEGRAPH_API_TOKEN", "--unset", "TIDEGRAPH_MODEL", TIDEGRAPH_MODEL="stand-in")
    assert guarded.api() == 200
    assert guarded.status.model is None
    assert "TIDEGRAPH_MODEL" not in guarded.environment("worker")


@pytest.mark.parametrize(
    ("before", "named"),
    [
        (PROVIDER, {"OPENAI_BASE_URL": "nowhere://two/v1"}),
        (PROVIDER, {"OPENAI_BASE_URL": "nowhere://one:81/v1"}),
        (PROVIDER, {"OPENAI_BASE_URL": "nowhere://one@two/v1"}),
        (PROVIDER, {"OPENAI_BASE_URL": "elsewhere://one/v1"}),
        ({"OPENAI_API_KEY": "key"}, {"OPENAI_BASE_URL": "nowhere://two/v1"}),
        ({"TIDEGRAPH_EMBEDDING_API_KEY": "key"}, {"TIDEGRAPH_EMBEDDING_BASE_URL": "nowhere://two"}),
        ({"TEMPORAL_API_KEY": "key", "TEMPORAL_ADDRESS": "one:7233"}, {"TEMPORAL_ADDRESS": "two:7233"}),
        ({"PGPASSWORD": "key"}, {"TIDEGRAPH_DATABASE_URL": "postgresql://two/db"}),
    ],
)
def test_a_kept_secret_goes_to_a_new_server_only_if_it_is_named_again(before, named):
    (secret,) = (name for name in before if name.endswith(("_KEY", "PASSWORD")))
    with pytest.raises(InvalidInput, match=f"--unset {secret}"):
        kept.merge(before, named)
    assert kept.merge(before, named | {secret: "new"})[secret] == "new"
    assert secret not in kept.merge(before, named, [secret])


def test_removing_an_address_does_not_send_its_key_to_the_default_one():
    with pytest.raises(InvalidInput, match="OPENAI_API_KEY"):
        kept.merge(PROVIDER, {}, ["OPENAI_BASE_URL"])


def test_a_new_key_goes_to_a_kept_gateway_only_if_that_is_named_again():
    own = {"OPENAI_API_KEY": "key-of-openai"}
    with pytest.raises(InvalidInput, match="would send this shell's OPENAI_API_KEY to nowhere://one"):
        kept.merge(PROVIDER, own)
    assert kept.merge(PROVIDER, PROVIDER | own) == PROVIDER | own
    assert kept.merge(PROVIDER, own, ["OPENAI_BASE_URL"]) == {"TIDEGRAPH_MODEL": "one", **own}
    assert kept.merge(PROVIDER, {"OPENAI_API_KEY": "key-of-one"}) == PROVIDER


def test_a_key_stays_with_its_server_on_another_path():
    assert kept.merge(PROVIDER, {"OPENAI_BASE_URL": "nowhere://ONE/v2"})["OPENAI_API_KEY"] == "key-of-one"


def test_a_proxy_is_replaced_and_removed_in_either_case():
    assert kept.merge({"https_proxy": "old"}, {"HTTPS_PROXY": "new"}) == {"HTTPS_PROXY": "new"}
    assert kept.merge({"https_proxy": "old"}, {}, ["HTTPS_PROXY"]) == {}


def test_a_relative_path_is_kept_as_the_shell_meant_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TIDEGRAPH_EMBEDDING_FOLDER", "model")
    assert kept.shell()["TIDEGRAPH_EMBEDDING_FOLDER"] == str(tmp_path / "model")
    monkeypatch.setenv("PGSSLROOTCERT", "system")
    assert kept.shell()["PGSSLROOTCERT"] == "system"
