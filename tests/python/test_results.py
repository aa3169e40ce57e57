"""Results are the same from a coordinator and from a folder, and files are verified."""

import fcntl
import shutil
from pathlib import Path

import h5py
import numpy as np
import pyerrors as pe
import pytest

import quarry
from quarry import BadInput

QUARK = ".light quark é"


@pytest.fixture(params=["server", "folder"])
def results(request, measured):
    job, folder = measured
    return job.results() if request.param == "server" else quarry.load(folder)


def plaquette_of(links):
    def shifted(direction, along):
        return np.roll(links[..., direction, :, :], -1, axis=3 - along)

    loops = [
        (links[..., mu, :, :] @ shifted(nu, mu) * (links[..., nu, :, :] @ shifted(mu, nu)).conj()).sum(axis=(-2, -1))
        for mu in range(4)
        for nu in range(mu)
    ]
    return np.mean(loops).real / links.shape[-1]


def test_a_folder_gives_the_results_of_the_coordinator(measured):
    job, folder = measured
    remote, local = job.results(), quarry.load(folder / "results.h5")
    for name in "id", "name", "state", "job", "stream", "index", "update", "digest", "errors", "seconds":
        np.testing.assert_equal(getattr(remote, name), getattr(local, name))
    assert set(remote) == set(local)
    for name in remote:
        assert (remote[name].shape, remote[name].dtype) == (local[name].shape, local[name].dtype)
        np.testing.assert_equal(list(remote[name]), list(local[name]))


def test_a_file_is_read_where_it_cannot_be_locked_or_is_already_open(measured):
    job, folder = measured
    with (folder / "results.h5").open("rb") as held:
        fcntl.flock(held, fcntl.LOCK_EX)
        assert quarry.load(folder).id == job.id
    with h5py.File(folder / "results.h5"):
        assert quarry.load(folder).id == job.id


def test_arrays_have_the_numbers_of_the_json(server, results):
    rows = server.command("results", results.id)["configurations"]
    assert results["plaquette/polyakov"].tolist() == [complex(*row["steps"]["plaquette"]["polyakov"]) for row in rows]
    assert results[f"{QUARK}/pion"].tolist() == [row["steps"][QUARK]["pion"] for row in rows]
    assert np.isnan(results["condensate/condensate_squared"]).all()
    assert [history[-1] for history in results["gauge_fix/theta_history"]] == results["gauge_fix/theta"].tolist()


def test_streams_are_replicas_and_updates_are_idl(results):
    obs = results.drop_first(2).obs("plaquette/plaquette")
    assert len(obs.e_names) == 1
    assert list(obs.idl.values()) == [range(16, 31, 3)] * 2
    kept = results["plaquette/plaquette"].reshape(2, 7)[:, 2:]
    assert obs.value == pytest.approx(kept.mean(), rel=1e-15)
    np.testing.assert_allclose([obs.deltas[name] + obs.r_values[name] for name in obs.names], kept, rtol=1e-14)


def test_observables_keep_their_shape_and_type(results):
    polyakov = results.obs("plaquette/polyakov")
    assert isinstance(polyakov, pe.CObs)
    assert polyakov.imag.value == pytest.approx(results["plaquette/polyakov"].imag.mean())
    assert results.obs(f"{QUARK}/pion").shape == (2, 8)
    assert results.correlator(f"{QUARK}/pion", 1)[3].value == pytest.approx(results[f"{QUARK}/pion"][:, 1, 3].mean())


def test_jobs_on_one_chain_are_correlated_and_others_are_not(client, small_job):
    def plaquette(overrides):
        return client.submit(small_job, overrides).results().obs("plaquette/plaquette")

    first = plaquette({})
    assert (first - plaquette({"name": "again", "generate.keep": False})).is_zero()
    assert plaquette({"generate.seed": 2}).e_names != first.e_names


def test_links_give_the_plaquette_that_was_measured(results):
    links = results.configuration(4, stream=1)
    assert links.shape == (8, 6, 4, 2, 4, 3, 3)
    assert plaquette_of(links) == pytest.approx(results["plaquette/plaquette"][7 + 4], rel=1e-13)


def test_a_propagator_gives_the_pion_that_was_measured(results):
    propagator = results.propagator(QUARK, 3, stream=1)
    assert propagator.masses.tolist() == [0.2, 0.4]
    assert propagator.positions.tolist() == [[0, 0, 0, 0]]
    pion = (abs(propagator.values[0]) ** 2).sum(axis=(2, 3, 4, 5, 6))
    np.testing.assert_allclose(pion, results[f"{QUARK}/pion"][7 + 3], rtol=1e-12)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda results: results["plaquette/plaquete"], 'did you mean "plaquette/plaquette"'),
        (lambda results: results["polyakov"], "name the step.*plaquette/polyakov"),
        (lambda results: results.obs("gauge_fix/theta_history"), "a history has no mean"),
        (lambda results: results.obs("condensate/condensate_squared"), "measured on no configuration"),
        (lambda results: results.obs(f"{QUARK}/pion", 2), r"has no element \[2\]"),
        (lambda results: results.correlator(f"{QUARK}/pion"), "every index but its last"),
        (lambda results: results.drop_first(3).obs("plaquette/plaquette"), "stream 0 has 4 measurements"),
        (lambda results: results.drop_first(7), "none of the 14 configurations"),
        (lambda results: results.drop_first(-1), "cannot drop -1"),
        (lambda results: results.select([0, 1]), "one bool for each"),
        (lambda results: results.configuration(1), "did not store it"),
        (lambda results: results.configuration(0, stream=2), "do not have it"),
        (lambda results: results.propagator("plaquette", 0), "inverts with save = true"),
    ],
)
def test_a_bad_request_says_why(results, use, message):
    with pytest.raises(BadInput, match=message):
        use(results)


def flip_a_bit(file):
    data = bytearray(file.read_bytes())
    data[len(data) // 2] ^= 1
    file.chmod(0o600)
    file.write_bytes(data)


def test_damaged_and_exchanged_files_are_refused(measured):
    folder = Path(shutil.copytree(measured[1], "copy"))
    results = quarry.load(folder)
    stored = sorted((folder / "configurations").iterdir())
    flip_a_bit(stored[0])
    stored[2].replace(stored[1])
    stored[3].chmod(0o600)
    stored[3].write_bytes(stored[3].read_bytes()[:5000])
    for index, message in (0, "wrong checksum"), (2, "digests differ"), (4, "there is no file"), (6, "truncated"):
        with pytest.raises(BadInput, match=message):
            results.configuration(index)
    flip_a_bit(min(folder.glob("saved/*/*")))
    with pytest.raises(BadInput, match="configuration 0 of stream 0"):
        results.propagator(QUARK, 0)


def test_what_is_not_a_results_file_is_refused(measured):
    Path("text").write_text("hello")
    h5py.File("empty.h5", "w").close()
    with h5py.File(shutil.copy(measured[1] / "results.h5", "newer.h5"), "r+") as root:
        root.attrs["format_version"] = 99
    with Path("newer.h5").open("r+b") as edited:
        edited.write(b"\0")
    for path, message in (
        ("absent", "no such"),
        ("text", "text: "),
        ("empty.h5", "not a results"),
        ("newer.h5", "newer q"),
    ):
        with pytest.raises(BadInput, match=message):
            quarry.load(path)
