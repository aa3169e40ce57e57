"""The manual's commands run, its TOML is accepted, its links lead somewhere, and its reference is current."""

import contextlib
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]

# Commands that cannot run inside this test, and what runs them.
RUN_ELSEWHERE = {
    "deploy/quickstart": "test_quickstart_runs_the_first_job",
    "tests/run": "it is running",
    "python3 -m venv": "tests/python/test_wheel.py",
    "~/quarry-venv/bin/pip": "tests/python/test_wheel.py",
}
# Its commands need root and a cluster's daemons: see tests/deploy/.
DEPLOYMENT = "deployment.md"
REPLACEMENTS = {
    "lattice.example.org": "localhost",
    "0.0.0.0": "127.0.0.1",
    "run examples/deconfinement.toml": "run examples/deconfinement.toml --set generate.configurations=10",
}
GAUGE_FILES = """
quarry run examples/first.toml --set step=[] --set 'generate.lattice=[4,4,4,4]' --out files
cp files/configurations/s0_0000000.ildg lat.100
quarry convert files/configurations/s0_0000001.ildg lat.200 --format milc
"""
COORDINATOR = """
printf '[generate]\\nlattice = [2, 2, 2, 2]\\nbeta = 6\\nthermalize = 0\\nconfigurations = 110\\n' > job.toml
quarry-server --state ~ --listen localhost:7400 --local-pool &
until quarry pools --server localhost:7400 --token-file ~/token; do sleep 0.1; done
"""
# What a page takes for granted.
PREPARATIONS = {"commands.md": GAUGE_FILES + COORDINATOR, "migrating.md": GAUGE_FILES}


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def pages_with(language):
    return [pytest.param(page, id=page.name) for page in PAGES if blocks(page, language)]


def with_free_ports(script):
    with contextlib.ExitStack() as held:
        for port in set(re.findall(r":74\d\d\b", script)):
            listener = held.enter_context(socket.create_server(("127.0.0.1", 0)))
            script = re.sub(rf"{port}\b", f":{listener.getsockname()[1]}", script)
    return script


def run_shell(script):
    """Its output, with that of the programs that it leaves running, which are then ended."""
    with Path("shell.log").open("w") as log:
        words = ["bash", "-euxo", "pipefail", "-c", script]
        environment = os.environ | {"HOME": str(Path.cwd())}
        shell = subprocess.Popen(words, stdout=log, stderr=log, env=environment, start_new_session=True)
    try:
        status = shell.wait(timeout=300)
    finally:
        subprocess.run(["pkill", f"-{signal.SIGKILL.value}", "--session", str(shell.pid)])
    output = Path("shell.log").read_text()
    assert status == 0, output
    return output


@pytest.mark.parametrize("page", [page for page in pages_with("sh") if page.id != DEPLOYMENT])
def test_a_pages_commands_run_in_order(page):
    for name in "build", "examples", "proto":
        Path(name).symlink_to(ROOT / name)
    shutil.copytree(ROOT / "docs", "docs")
    for block in blocks(page, "toml"):
        if named := re.match(r"# (\w+\.toml)\n", block):
            Path(named[1]).write_text(block)
    lines = "".join(blocks(page, "sh")).splitlines()
    script = "\n".join(line for line in lines if not line.startswith(tuple(RUN_ELSEWHERE)))
    for printed, used in REPLACEMENTS.items():
        script = script.replace(printed, used)
    output = run_shell(with_free_ports(PREPARATIONS.get(page.name, "") + script))
    if page.name != "README.md":
        assert_shown_in(output, page)


def assert_shown_in(output, page):
    """Digits depend on the kind of processor, so only the words are compared."""
    for block in blocks(page, "text"):
        for word in re.findall(r"\b[a-z_]{4,}\b", block):
            assert word in output


def test_quickstart_runs_the_first_job():
    readme = ROOT / "README.md"
    assert tomllib.loads(blocks(readme, "toml")[0]).items() <= tomllib.loads(example("first")).items()
    assert_shown_in(subprocess.check_output([ROOT / "deploy/quickstart"], text=True), readme)


def example(name):
    return (ROOT / f"examples/{name}.toml").read_text()


@pytest.mark.parametrize("page", pages_with("toml"))
def test_a_pages_jobs_are_accepted(page):
    for block in blocks(page, "toml"):
        keys = tomllib.loads(block).keys()
        # The others are settings, or read what a page's commands make.
        if keys <= {"step"}:
            block += "[generate]\nlattice = [8, 8, 8, 8]\nbeta = 6\n"
        elif "generate" not in keys:
            continue
        Path("job.toml").write_text(block)
        assert subprocess.run(["quarry", "check", "job.toml"]).returncode == 0, block


@pytest.mark.parametrize("name", sorted(path.stem for path in ROOT.glob("examples/*.toml") if path.stem != "from_file"))
def test_an_example_is_accepted(name):
    assert subprocess.run(["quarry", "check", ROOT / f"examples/{name}.toml"]).returncode == 0


def test_the_reference_is_current():
    made = subprocess.check_output([sys.executable, ROOT / "docs/make_reference.py"], text=True)
    assert made == (ROOT / "docs/reference.md").read_text(), "see docs/extending.md"


def anchors(page):
    prose = re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)
    headings = re.findall(r"^#+ (.*)", prose, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_paths_lead_somewhere(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"
    for path in re.findall(
        r"`((?:client|common|deploy|docs|examples|kernels|proto|server|tests|worker)/[\w./-]*)`", text
    ):
        assert (ROOT / path).exists()


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
