"""A scan's rows are the jobs that their overrides give."""

from pathlib import Path

import numpy as np
import pytest

import quarry
from quarry import BadInput, JobFailed

FILE = """
[generate]
lattice = [4, 4, 4, 4]
group = "SU(2)"
thermalize = 0
configurations = 8

[[step]]
kind = "plaquette"

[[scan]]
"generate.beta" = 1.5

[[scan]]
generate.beta = 2.5
generate.start = "hot"

[[scan]]
generate = { beta = 4, "lattice.3" = 2 }
"""
SETS = [
    {"generate.beta": 1.5},
    {"generate.beta": 2.5, "generate.start": "hot"},
    {"generate.beta": 4, "generate.lattice.3": 2},
]


@pytest.fixture
def file():
    Path("betas.toml").write_text(FILE)
    return "betas.toml"


def test_a_rows_tables_are_flattened_and_touch_no_other_row(client, file):
    scan = client.submit(file, {"generate.seed": 5}).scan()
    assert scan.sets == SETS
    chains = [row.job["generate"] for row in scan]
    assert [chain["lattice"] for chain in chains] == [[4, 4, 4, 4], [4, 4, 4, 4], [4, 4, 4, 2]]
    assert [chain["start"] for chain in chains] == ["cold", "hot", "cold"]
    assert {chain["seed"] for chain in chains} == {5}


@pytest.mark.parametrize(
    ("scan", "overrides", "message"),
    [
        ([{}, {"generate.beta": 2}], {"generate.beta": 3}, "--set generate.beta=3 would be ignored"),
        ([{"step.0.name": "a"}], {"step.plaquette.name": "b"}, "--set step.plaquette.name=.b. would be ignored"),
        ([{"generate.lattice": [2] * 4}], {"generate.lattice.3": 8}, "--set generate.lattice.3=8 would be ignored"),
        ([{"generate.beta": 2, "generate": {"beta": 3}}], {}, 'the row sets "generate.beta" twice'),
        ([{"generate.betta": 2}], {}, '^row 0 of the scan: unknown key "betta"'),
        ([5.7], {}, "scan must be a list of rows"),
        ([{}] * 1001, {}, "at most 1000 rows"),
        ({"generate.beta": 2}, {}, r"written \[\[scan\]\]"),
    ],
)
def test_a_bad_scan_is_refused(client, small_job, scan, overrides, message):
    with pytest.raises(BadInput, match=message):
        client.submit(small_job | {"scan": scan}, overrides)


def test_a_row_that_leaves_a_steps_key_alone_has_its_jobs_value(client, small_job):
    steps = [{"kind": "smear", "name": "a"}, {"kind": "smear", "name": "a.b", "steps": 2}]
    scan = client.submit(small_job | {"step": steps, "scan": [{}, {"step.a.b.steps": 3}]}).scan()
    assert scan.values("step.a.b.steps").tolist() == [2, 3]


def test_rows_are_the_same_from_a_server_and_from_a_local_run(client, file):
    remote, local = client.submit(file).scan(), quarry.run_scan(file, threads=1)
    assert remote.sets == local.sets == SETS
    assert [row.name for row in remote] == ["betas.0", "betas.1", "betas.2"]
    for one, other in zip(remote, local, strict=True):
        assert (one.name, one.job) == (other.name, other.job)
        np.testing.assert_array_equal(one["plaquette/plaquette"], other["plaquette/plaquette"])
        np.testing.assert_array_equal(one.configuration(7), other.configuration(7))


def test_a_row_is_the_job_with_its_overrides(client, small_job):
    scan = client.submit(small_job | {"scan": SETS}).scan()
    for keys, row in zip(SETS, scan, strict=True):
        assert row.digest.tolist() == client.submit(small_job, keys).results().digest.tolist()


def test_an_observable_goes_across_the_rows(client, file):
    scan = client.submit(file).scan().drop_first(2)
    assert scan.values("generate.beta").tolist() == [1.5, 2.5, 4]
    assert scan.values("generate.lattice.3").tolist() == [4, 4, 2]
    plaquettes = [obs.value for obs in scan.obs("plaquette/plaquette")]
    assert plaquettes == pytest.approx([row["plaquette/plaquette"].mean() for row in scan])
    assert [len(row) for row in scan] == [6, 6, 6]
    assert scan.where({"generate.start": "cold"}).sets == [SETS[0], SETS[2]]
    with pytest.raises(BadInput, match="no row has"):
        scan.where({"generate.beta": 9})
    with pytest.raises(BadInput, match=r'did you mean "generate\.beta"'):
        scan.values("generate.bet")


def test_watching_a_scan_outlasts_a_restart(own_server, file):
    with own_server.connect() as client:
        job = client.submit(file)
        job.wait()
        job.extend(400)
        job.pause()
        watch = job.watch()
        seen = [next(watch) for _ in range(3 * 8)]
        own_server.stop()
        own_server.start()
        own_server.command("resume", job.id)
        seen += watch
    for row in range(3):
        assert [one.index for one in seen if one.row == row] == list(range(400))


def test_rows_send_their_own_files(client, measured):
    stored = sorted(measured[1].glob("configurations/*"))[:2]
    scan = client.submit({"scan": [{"input.files": [file]} for file in stored]}).scan()
    assert [row.digest[0] for row in scan] == measured[0].results().digest[[0, 2]].tolist()


def test_one_failed_row_fails_the_scan(server, client, small_job):
    job = client.submit(small_job | {"scan": [{}, {"step.0.kind": "gauge_fix", "step.0.max_iterations": 1}]})
    with pytest.raises(JobFailed, match="gauge_fix"):
        job.scan()
    server.command("fetch", job.id, "--out", "out")
    with pytest.raises(JobFailed, match="gauge_fix"):
        quarry.load_scan("out")
    for scan in job.scan(partial=True), quarry.load_scan("out", partial=True):
        assert [row.state for row in scan] == ["succeeded", "failed"]


def test_a_scan_and_a_job_are_not_taken_for_each_other(server, client, measured, small_job, file):
    job = client.submit(file)
    server.command("watch", job.id, "--out", "out")
    for use, advice in [
        (job.results, r"use scan\(\)"),
        (measured[0].scan, r"use results\(\)"),
        (lambda: quarry.run(file), "use run_scan"),
        (lambda: quarry.run_scan(small_job), "use run$"),
        (lambda: quarry.load("out"), "use load_scan"),
        (lambda: quarry.load_scan(measured[1]), "use load$"),
    ]:
        with pytest.raises(BadInput, match=advice):
            use()
