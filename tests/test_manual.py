"""The manual is true: its `sh` blocks run, and its `shell` blocks, which need the SEC, a key or Docker, would parse."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from scripts.own_service import temporary_home
from tests.harness import ROOT, command, slow, writable_copy
from tidegraph.cli.vetting import all_variables
from tidegraph.schema.measures import MEASURES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
QUICK = ("README", "api")
MANUAL = "\n".join(page.read_text() for page in PAGES)
# The environment under test is already installed, and a build that rejects a file ends with status 3.
PRELUDE = """
set -euo pipefail
tidegraph() { command tidegraph "$@" || [ $? = 3 ]; }
uv() { shift; "$@"; }
"""


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def each_page(having=None):
    pages = [page for page in PAGES if having is None or blocks(page, having)]
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


@pytest.fixture(scope="module")
def reader(shared, tmp_path_factory):
    """The folder and environment of someone who has followed the README so far, with three quarters of filings."""
    beside = tmp_path_factory.mktemp("manual")
    sec = beside / "shared/data/sec"
    writable_copy(shared / "data", sec.parent, os.symlink)
    for data_set in sec.glob("13f-main/*.zip"):
        if not re.match("01(jan|mar|jun)2024", data_set.name):
            data_set.unlink()
    with temporary_home() as home:
        env = {"TIDEGRAPH_HOME": str(home), "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
        command("build", *sec.glob("13f-main/*.zip"), sec / "reference/cusip-ticker-cik-sic.csv", env=env, check=0)
        yield beside, os.environ | env


@pytest.mark.parametrize(
    "page",
    [page if page.stem in QUICK else slow(page)[0] for page in PAGES if blocks(page, "sh")],
    ids=lambda page: page.name,
)
def test_its_commands_run(page, reader):
    beside, env = reader
    (folder := beside / page.stem).mkdir()
    script = PRELUDE + "\n".join(blocks(page, "sh"))
    done = subprocess.run(["bash", "-xc", script], cwd=folder, env=env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr[-3000:]


def test_the_readmes_answer_is_what_the_command_prints(reader):
    (shown,) = blocks(ROOT / "README.md", "console")
    typed, _, answer = shown.partition("\n")
    _, env = reader
    printed = command(*shlex.split(typed.removeprefix("$ tidegraph ")), env=env, check=0).stdout
    assert printed.split() == answer.split()


@each_page(having="shell")
def test_the_commands_that_cannot_run_here_exist_with_their_options(page):
    from tidegraph.cli.main import application

    text = "\n".join(blocks(page, "shell")).replace("\\\n", " ")
    for line in re.findall(r"(?:^|\s)tidegraph (.*)", text):
        found, words = typer.main.get_command(application()), shlex.split(re.split(r" [|>&]", line)[0], comments=True)
        while hasattr(found, "commands"):
            found = found.commands[words.pop(0)]
        options = {name for each in found.params for name in (*each.opts, *each.secondary_opts)} | {"--help"}
        assert {word.partition("=")[0] for word in words if word.startswith("--")} <= options, line
    for script in re.findall(r"scripts[./](\w+)", text):
        assert (ROOT / "scripts" / f"{script}.py").is_file()


@each_page()
def test_its_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings], anchor


def test_every_measure_is_documented_as_it_is_declared():
    page = (ROOT / "docs/screens.md").read_text()
    assert [name for name, about in MEASURES.items() if f"| `{name}` | {about.meaning}" not in page] == []


def test_every_setting_is_documented():
    assert {name for name in all_variables() if not re.search(rf"\b{name}\b", MANUAL)} == set()
