"""A dict or a file gives the job that the `quarry` command reads."""

import copy
import json
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest

from quarry import BadInput
from quarry.job_file.find_files import find_files
from quarry.job_file.reading import read_job
from quarry.job_file.reflection import to_message, to_table
from quarry.job_file.toml import assignments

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


def test_a_message_survives_a_table_and_toml():
    job = to_message(tomllib.loads(LOOSELY_TYPED) | {"name": 'é "\\ 𝛽'})
    assert to_message(tomllib.loads("\n".join(assignments(to_table(job))))) == job


def test_a_byte_order_mark_and_crlf_change_nothing():
    Path("job.toml").write_text(LOOSELY_TYPED)
    clean = read_job("job.toml")
    Path("job.toml").write_text(LOOSELY_TYPED, encoding="utf-8-sig", newline="\r\n")
    assert read_job("job.toml") == clean


def test_numpy_values_tuples_and_paths_serve():
    typed = {"lattice": np.full(4, 4), "beta": np.float32(6), "keep": np.False_, "start_file": Path("a/b")}
    clean = {"lattice": [4, 4, 4, 4], "beta": 6.0, "keep": False, "start_file": "a/b"}
    steps = ({"kind": "flow", "times": range(2)},)
    assert read_job({"generate": typed, "step": steps}) == read_job(
        {"generate": clean, "step": [{"kind": "flow", "times": [0, 1]}]}
    )


def test_overrides_leave_the_callers_dict_alone(small_job):
    before = copy.deepcopy(small_job)
    read_job(small_job, {"generate.lattice.0": 8})
    assert small_job == before


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("generate.betta", 6, r'unknown key "betta" in \[generate\]; did you mean "beta"'),
        ("generate.beta", "6", 'generate.beta must be a number, not "6"'),
        ("generate.beta", True, "generate.beta must be a number, not True"),
        ("generate.beta", None, "generate.beta must be a number, not None"),
        ("generate.beta", float("nan"), "generate.beta must be a finite number"),
        ("generate.seed", 1.5, "generate.seed must be an integer"),
        ("generate.streams", 2**31, "generate.streams must be an integer that fits in 32 bits"),
        ("generate.keep", 1, "generate.keep must be true or false"),
        ("generate.start", "warm", 'unknown choice "warm" in generate.start; the choices are: cold, hot'),
        ("generate.hmc.steps", 0, 'generate.hmc.steps must be an integer above 0, or "auto"'),
        ("generate.lattice", 4, "generate.lattice must be a list"),
        ("generate.lattice", [], "generate.lattice must not be an empty list"),
        ("generate.lattice.4", 4, 'cannot set generate.lattice.4: the list has no element "4"'),
        ("generate.beta.x", 4, "is one value, and has no parts"),
        ("generate..beta", 4, "a part of the key is empty"),
        ("generate.fermion.0.mass", 4, 'has no list "fermion"'),
        ("step", {"kind": "plaquette"}, r"step must be a list, written \[\[step\]\]"),
        ("step.0", {}, "step.0.kind is missing"),
        ("step.0.kind", "plaquete", 'did you mean "plaquette"'),
        ("step.plaquette.max_r", 2, 'unknown key "max_r" in step.0, a step of kind plaquette'),
        ("step.invert.tolerance", 1, 'give an index below 1 or "plaquette"'),
    ],
)
def test_a_fault_names_its_key(small_job, key, value, message):
    with pytest.raises(BadInput, match=message):
        read_job(small_job, {key: value})


def test_the_coordinators_refusal_names_the_key(client, small_job):
    with pytest.raises(BadInput, match=r"generate\.beta"):
        client.submit(small_job, {"generate.beta": -1})


def test_a_bad_file_is_named():
    with pytest.raises(BadInput, match=r"absent\.toml: No such file"):
        read_job("absent.toml")
    Path("bad.toml").write_text("\n[generate\n")
    with pytest.raises(BadInput, match=r"bad\.toml: not valid TOML.*line 2"):
        read_job("bad.toml")


def test_globs_give_natural_order_without_folders_and_hidden_files(tmp_path):
    (tmp_path / "a[1]/conf.5").mkdir(parents=True)
    for name in "conf.100", "conf.2", "conf.010", "conf.-", "conf.x", ".conf.3":
        (tmp_path / "a[1]" / name).touch()
    names = [Path(name).name for name in find_files(tmp_path, "a[1]/*conf*")]
    assert names == ["conf.-", "conf.2", "conf.010", "conf.100", "conf.x"]
    assert find_files(tmp_path, f"{tmp_path}/a*/conf.[^-x]") == [f"{tmp_path}/a[1]/conf.2"]
    for pattern, message in ("b*", "no file matches"), ("a[1]", "is a directory"), ("**/conf.2", "not supported"):
        with pytest.raises(BadInput, match=message):
            find_files(tmp_path, pattern)
