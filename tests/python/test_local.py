"""Runs on this machine."""

import io
import shutil
from pathlib import Path

import pytest

import quarry
from quarry import BadInput, JobFailed, QuarryError, Unfinished
from quarry.job_text import job_text

ONE_CORE = {"threads": 1, "device": "cpu"}


def test_a_folder_extends_from_a_dict_or_a_file_and_refuses_another_job(client, small_job, monkeypatch):
    monkeypatch.setenv("QUARRY_SERVER", "not an address")
    first = quarry.run(small_job, {"generate.configurations": 3}, **ONE_CORE)
    Path("job.toml").write_bytes(job_text(small_job).toml)
    longer = quarry.run("job.toml", grid=(1, 1, 1, 1), **ONE_CORE)
    assert (longer.id, len(first)) == (first.id, 3)
    assert longer.digest.tolist() == client.submit(small_job).results().digest.tolist()
    with pytest.raises(BadInput, match=r"small\.out holds a different job"):
        quarry.run(small_job, {"generate.beta": 2.4}, **ONE_CORE)
    assert sorted(path.name for path in Path().iterdir()) == ["job.toml", "small.out"]


def test_a_dicts_paths_are_relative_to_the_working_directory(measured):
    shutil.copy(min(measured[1].glob("configurations/*")), "links")
    results = quarry.run({"input": {"files": ["lin*"]}}, out="a folder", **ONE_CORE)
    assert results.digest[0] == measured[0].results().digest[0]


def test_faults_raise_with_their_cause(small_job):
    with pytest.raises(BadInput, match=r"^generate\.beta must be"):
        quarry.run(small_job | {"generate": {"lattice": [4] * 4, "beta": -1}})
    Path("bad.toml").write_text("\n[generate\n")
    with pytest.raises(BadInput, match=r"^bad\.toml:2: not valid TOML"):
        quarry.run("bad.toml")
    with pytest.raises(JobFailed, match="gauge_fix"):
        quarry.run(small_job, {"step.0": {"kind": "gauge_fix", "max_iterations": 1}}, **ONE_CORE)


def test_an_interrupt_stops_the_run_and_its_folder_is_not_taken_for_whole(small_job, monkeypatch):
    class Interrupting(io.StringIO):
        def write(self, text):
            raise KeyboardInterrupt

    quarry.run(small_job, **ONE_CORE)
    # The first line says what the folder has already.
    monkeypatch.setattr("sys.stderr", Interrupting())
    with pytest.raises(KeyboardInterrupt):
        quarry.run(small_job, {"generate.configurations": 10**6}, **ONE_CORE)
    with pytest.raises(Unfinished):
        quarry.load("small.out")
    assert len(quarry.load("small.out", partial=True)) >= 6


def test_a_local_server_keeps_its_jobs(small_job):
    with quarry.local_server("state", **ONE_CORE) as client:
        job = client.submit(small_job)
        assert [one.index for one in job.watch()] == list(range(6))
        with pytest.raises(BadInput, match="cannot start"), quarry.local_server("state"):
            pass
    with quarry.local_server("state", **ONE_CORE) as client:
        assert len(client.job(job.id).results()) == 6


def test_missing_programs_are_named(small_job, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(QuarryError, match="quarry is not on the PATH"):
        quarry.run(small_job)
