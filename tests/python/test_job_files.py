"""A dict or a file gives the job that the `quarry` command reads."""

import copy
import json
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest

from quarry import BadInput, QuarryError
from quarry.job_text import job_text

EXAMPLES = [
    file
    for file in sorted((Path(__file__).parents[2] / "examples").glob("*.toml"))
    if tomllib.loads(file.read_text()).keys() & {"generate", "scan"} == {"generate"}
]
LOOSELY_TYPED = """
[generate]
lattice = [4, 4.0, 4, 4]
beta = 6
group = "su(3)"
action = "Iwasaki"
thermalize = 1e2
hmc = { steps = "AUTO", integrator = "Force-Gradient" }
fermion = [{ action = "wilson", mass = 0.1, hasenbusch = 0.5 }]

[[step]]
kind = "Gauge-Fix"
reconstruct = 12

[[step]]
kind = "invert"
name = "a.b"
fermion = { action = "HISQ", mass = 0.1 }
source.positions = [[0, 0, 0, 0], [1, 1, 1, 1]]
"""


def checked(file, *options):
    found = json.loads(subprocess.check_output(["quarry", "check", file, "--json", *options]))
    return found["job"]


def filled_in_by(server, source, overrides=None):
    with server.connect() as client:
        return client.submit(source, overrides).results(partial=True).job


def test_examples_give_the_jobs_that_the_command_reads(idle_server):
    assert len(EXAMPLES) > 5
    for file in EXAMPLES:
        assert filled_in_by(idle_server, file) == checked(file), file


def test_spellings_and_overrides_are_those_of_the_command(idle_server):
    Path("loose.toml").write_text(LOOSELY_TYPED)
    overrides = {
        "generate.lattice.3": 8,
        "generate.start": "hot",
        "generate.fermion.0.mass": 0.2,
        "step.gauge_fix.tolerance": 1e-9,
        "step.a.b.source.smearing.width": 2,
        "step.1.fermion.boundary": [1, 1, 1, 1],
    }
    options = [f"--set={key}={value}" for key, value in overrides.items()]
    assert filled_in_by(idle_server, "loose.toml", overrides) == checked("loose.toml", *options)


def test_any_text_survives_the_way_to_the_reader(idle_server, small_job):
    name = 'é "\\ 𝛽 .5'
    assert filled_in_by(idle_server, small_job | {"name": name})["name"] == name
    assert filled_in_by(idle_server, small_job, {"name": name})["name"] == name
    table = {"a.b": {"": "\x7f\n\0"}}
    assert tomllib.loads(job_text(table).toml.decode()) == table


def test_a_byte_order_mark_and_crlf_change_nothing(idle_server):
    Path("job.toml").write_text(LOOSELY_TYPED)
    clean = filled_in_by(idle_server, "job.toml")
    Path("job.toml").write_text(LOOSELY_TYPED, encoding="utf-8-sig", newline="\r\n")
    assert filled_in_by(idle_server, "job.toml") == clean


def test_numpy_values_tuples_and_paths_serve():
    typed = {"lattice": np.full(4, 4), "beta": np.float32(6), "keep": np.False_, "start_file": Path("a/b")}
    clean = {"lattice": [4, 4, 4, 4], "beta": 6.0, "keep": False, "start_file": "a/b"}
    steps = ({"kind": "flow", "times": range(2)},)
    assert job_text({"generate": typed, "step": steps}) == job_text(
        {"generate": clean, "step": [{"kind": "flow", "times": [0, 1]}]}
    )


def test_overrides_leave_the_callers_dict_alone(idle_server, small_job):
    before = copy.deepcopy(small_job)
    assert filled_in_by(idle_server, small_job, {"generate.lattice.0": 8})["generate"]["lattice"] == [8, 4, 4, 4]
    assert small_job == before


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("generate.betta", 6, r'unknown key "betta" in \[generate\]; did you mean "beta"'),
        ("generate.beta", "6", 'generate.beta must be a number, not "6"'),
        ("generate.beta", True, "generate.beta must be a number, not true"),
        ("generate.beta", None, "generate.beta cannot be None"),
        ("generate.lattice", [4, 4j], "generate.lattice.1 cannot be 4j"),
        ("generate.seed", 2**63, "generate.seed cannot be 9223372036854775808"),
        ("generate.beta", float("nan"), "generate.beta must be a finite number"),
        ("generate.seed", 1.5, "generate.seed must be an integer"),
        ("generate.streams", 2**31, "generate.streams must be an integer that fits in 32 bits"),
        ("generate.keep", 1, "generate.keep must be true or false"),
        ("generate.start", "warm", 'unknown generate.start "warm"; the choices are cold, hot'),
        ("generate.hmc.steps", 0, 'generate.hmc.steps must be an integer above 0, or "auto"'),
        ("generate.lattice", 4, "generate.lattice must be a list"),
        ("generate.lattice", [], "generate.lattice must not be an empty list"),
        ("generate.lattice.4", 4, '--set generate.lattice.4=4: the list has no element "4"'),
        ("generate.beta.x", 4, "is one value, and has no parts"),
        ("generate..beta", 4, "a part of the key is empty"),
        ("generate.fermion.0.mass", 4, 'has no list "fermion"'),
        ("step", {"kind": "plaquette"}, r"step must be a list, written \[\[step\]\]"),
        ("step.0", {}, "step.0.kind is missing"),
        ("step.0.kind", "plaquete", 'did you mean "plaquette"'),
        ("step.plaquette.max_r", 2, 'unknown key "max_r" in a step of kind plaquette'),
        ("step.invert.tolerance", 1, 'give an index below 1 or "plaquette"'),
    ],
)
def test_a_fault_names_its_key(client, small_job, key, value, message):
    with pytest.raises(BadInput, match=message):
        client.submit(small_job, {key: value})


def test_a_dicts_fault_names_no_line(client, small_job):
    with pytest.raises(BadInput, match=r"^generate\.beta must be"):
        client.submit(small_job | {"generate": {"lattice": [4] * 4, "beta": -1}})


@pytest.mark.parametrize(
    "text",
    [
        "\n[generate\n",
        "[generate]\nlattice = [4, 4, 4, 4]\nbetta = 6",
        "[generate]\nlattice = [4, 4, 4, 4]\n[[scan]]\ngenerate.beta = 6\n[[scan]]\ngenerate.beta = -1",
        "[input]\nfiles = ['absent*']",
        "#" * (9 << 20),
    ],
    ids=["syntax", "key", "row", "glob", "size"],
)
def test_a_files_fault_has_the_message_of_the_command(client, text):
    Path("bad.toml").write_text(text)
    printed = subprocess.run(["quarry", "check", "bad.toml"], capture_output=True, text=True).stderr
    with pytest.raises(BadInput, match=r"^bad\.toml") as fault:
        client.submit("bad.toml")
    assert printed == f"quarry: {fault.value}\n"


def test_an_absent_file_is_named(client):
    with pytest.raises(BadInput, match=r"absent\.toml: No such file"):
        client.submit("absent.toml")


def test_only_a_job_that_names_files_needs_the_command(client, measured, small_job, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert len(client.submit(small_job | {"scan": [{}, {"generate.seed": 2}]}).scan()) == 2
    assert len(client.submit({"input": {"ensemble": measured[0].id}}).results()) == 8
    for overrides in {"generate.start_file": "links"}, {"step.0": {"kind": "photon", "file": "photon"}}:
        with pytest.raises(QuarryError, match=r"quarry is not on the PATH; .* install the package quarry-client"):
            client.submit(small_job, overrides)
