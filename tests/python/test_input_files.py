"""Files that a job reads reach the coordinator, in every format."""

import hashlib
import shutil
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest

import quarry
from quarry import BadInput
from quarry.v1 import blobs_pb2

PLAQUETTE = [{"kind": "plaquette"}]


@pytest.fixture
def stored(measured):
    return sorted((measured[1] / "configurations").iterdir())


@pytest.mark.parametrize("form", ["ildg", "scidac", "nersc", "milc", "openqcd", "hdf5"])
def test_a_files_header_gives_the_lattice_here_and_in_a_collection(client, measured, stored, collection, form):
    subprocess.run(["quarry", "convert", stored[0], f"links.{form}"], check=True)
    shutil.copy(f"links.{form}", collection)
    for source in {"files": [f"links.{form}"]}, {"files": [f"*.{form}"], "collection": "held"}:
        results = client.submit({"input": source, "step": PLAQUETTE}).results()
        assert results.job["input"]["lattice"] == [2, 4, 6, 8]
        assert results["plaquette/plaquette"] == pytest.approx(measured[0].results()["plaquette/plaquette"][:1], 1e-6)


@pytest.mark.parametrize(
    ("group", "form"), [("U(2)", "ildg"), ("SU(4)", "scidac"), ("SU(2)", "nersc"), ("U(2)", "hdf5")]
)
def test_a_files_header_gives_the_group(server, client, small_job, group, form):
    overrides = {"generate.group": group, "generate.configurations": 1, "step": [{"kind": "save", "format": form}]}
    job = client.submit(small_job, overrides)
    job.wait()
    server.command("fetch", job.id, "--out", "out")
    assert client.submit({"input": {"files": ["out/saved/save/*"]}}).results().job["input"]["group"] == group


def test_an_hdf5_file_may_begin_with_a_user_block(client):
    with h5py.File("links.h5", "w", userblock_size=1024) as file:
        file["links"] = np.broadcast_to(np.eye(2, dtype=complex), (2, 2, 2, 4, 4, 2, 2))
    assert client.submit({"input": {"files": ["links.h5"]}}).results().job["input"]["lattice"] == [4, 2, 2, 2]


def test_single_precision_links_are_widened(stored):
    subprocess.run(["quarry", "convert", stored[0], "single.ildg", "--precision", "single"], check=True)
    links = quarry.read_configuration(stored[0])
    np.testing.assert_array_equal(quarry.read_configuration("single.ildg"), links.astype(np.complex64))


def test_globs_are_relative_to_the_job_file_and_select_by_place(client, measured, stored):
    Path("runs").mkdir()
    for number, file in zip([2, 10, 100, 1000], stored, strict=False):
        shutil.copy(file, f"runs/conf.{number}")
    Path("runs/job.toml").write_text('input = { files = ["conf.*"], first = 1, every = 2 }')
    results = client.submit("runs/job.toml").results()
    assert results.index.tolist() == [1, 3]
    assert results.digest.tolist() == measured[0].results().digest[[2, 6]].tolist()


def test_an_ensemble_keeps_its_streams_and_updates(client, measured):
    source = measured[0].results()
    results = client.submit({"input": {"ensemble": source.id, "streams": 1}, "step": PLAQUETTE}).results()
    kept = source.select((source.stream == 1) & (source.digest != ""))
    np.testing.assert_array_equal(results.update, kept.update)
    np.testing.assert_array_equal(results["plaquette/plaquette"], kept["plaquette/plaquette"])


def test_a_start_file_and_a_photon_file_are_sent(client, measured, stored):
    np.zeros(4 * 2 * 4 * 6 * 8, ">f8").tofile("photon")
    results = client.submit(
        {
            "generate": {"lattice": [2, 4, 6, 8], "beta": 5.6, "start_file": stored[1]},
            "step": [
                {"kind": "photon", "file": "photon"},
                {"kind": "invert", "fermion": {"action": "staggered", "mass": 0.2, "charge": 1}},
            ],
        }
    ).results()
    np.testing.assert_allclose(results["invert/pion"][0], measured[0].results()[".light quark é/pion"][2, 0], 1e-7)


@pytest.mark.parametrize("is_sound", [True, False])
def test_an_upload_of_several_chunks_goes_on_from_what_a_broken_one_left(idle_server, is_sound):
    data = np.random.default_rng(1).normal(size=4 * 16**4).astype(">f8").tobytes()
    Path("photon").write_bytes(data)
    name = hashlib.sha256(data).hexdigest()
    start = data[: 1 << 20] if is_sound else bytes(1 << 20)
    with idle_server.connect() as client:
        connection = client._connection
        unfinished = [blobs_pb2.WriteBlobRequest(resumes=name, size=len(data), data=start)]
        with pytest.raises(quarry.QuarryError), connection.explaining():
            connection.blobs.WriteBlob(iter(unfinished), metadata=connection.metadata)
        request = blobs_pb2.StatBlobRequest(name=name, verify=True)
        assert connection.call(connection.blobs.StatUpload, request).size == len(start)
        client.submit({"generate": {"lattice": [16] * 4, "beta": 6}, "step": [{"kind": "photon", "file": "photon"}]})
        assert connection.call(connection.blobs.StatBlob, request).size == len(data)


def test_missing_and_foreign_files_are_refused(client, small_job):
    Path("notes").write_text("These are no links, but some words.")
    with pytest.raises(BadInput, match=r"^notes: not a gauge"):
        client.submit({"input": {"files": ["notes"]}})
    with pytest.raises(BadInput, match=r'no file matches "conf\.\*"'):
        client.submit({"input": {"files": ["notes", "conf.*"]}})
    with pytest.raises(BadInput, match="absent: No such file"):
        client.submit(small_job, {"generate.start_file": "absent"})


def test_a_damaged_file_or_one_on_another_lattice_is_refused_before_it_is_sent(idle_server, stored):
    damaged = bytearray(stored[1].read_bytes())
    damaged[len(damaged) // 2] ^= 1
    Path("damaged").write_bytes(damaged)
    with idle_server.connect() as client:
        with pytest.raises(BadInput, match="lattice"):
            client.submit({"input": {"files": [stored[0]], "lattice": [8, 6, 4, 2]}})
        with pytest.raises(BadInput, match=r"^damaged: "):
            client.submit({"input": {"files": [stored[0], "damaged"]}})
        assert not list(client.jobs())


def test_the_command_dials_the_clients_coordinator_whatever_the_environment(idle_server, stored, monkeypatch, caplog):
    with quarry.connect(idle_server.address, "idle/token", patience=float("inf")) as client:
        monkeypatch.setenv("QUARRY_CA_FILE", "absent")
        monkeypatch.chdir(stored[0].parent)
        # The list is longer than one argument of a command may be.
        job = client.submit({"input": {"last": 0}}, {"input.files": [stored[0]] * 3000})
        assert job.status().configurations_total == 1
    assert "none is connected" in caplog.text


def test_files_are_sent_over_tls(tls_server, stored):
    with tls_server.connect() as client:
        assert len(client.submit({"input": {"files": stored[:2]}}).results()) == 2
