"""The `quarry` command's errors and tau_int are those of pyerrors on the same chains."""

import hashlib
from pathlib import Path

import numpy as np
import pyerrors as pe
import pytest

import quarry

ROUNDING = 1e-9
OBSERVABLES = "plaquette/plaquette", "plaquette/link_trace", "plaquette/polyakov", "wilson_loops/space_time"
STEPS = [{"kind": "plaquette"}, {"kind": "wilson_loops"}]
# Without overrelaxation, Metropolis with few hits is slow enough for a wide window.
CHAIN = {"lattice": [4] * 4, "beta": 5.7, "algorithm": "metropolis", "hits": 4, "overrelaxation": 0, "thermalize": 200}


@pytest.fixture(scope="module")
def analysed(server, client, tmp_path_factory):
    """A job's results from the coordinator, and the summary that the command makes of them."""

    def analyse(job):
        submitted = client.submit({"step": STEPS} | job)
        server.command("watch", submitted.id, "--out", folder := tmp_path_factory.mktemp("out"))
        return submitted.results(partial=True), quarry.load_summary(folder, partial=True)

    return analyse


@pytest.fixture(scope="module")
def one_stream(analysed):
    return analysed({"generate": CHAIN | {"configurations": 600, "separation": 2}})


@pytest.fixture(scope="module")
def four_streams(analysed):
    return analysed({"generate": CHAIN | {"configurations": 400, "separation": 2, "streams": 4, "keep": False}})


def plain_pyerrors(results, series):
    """Made as the manual of pyerrors does it, with none of the package's code."""
    streams = [(results.stream == stream) & ~np.isnan(series) for stream in np.unique(results.stream)]
    names = [f"chain|r{number}" for number in range(len(streams))]
    obs = pe.Obs([series[rows] for rows in streams], names, idl=[results.update[rows].tolist() for rows in streams])
    obs.gamma_method()
    return obs


def distance(obs, mean, error, tau_int):
    """The largest relative difference. quarry never reports a tau_int below 1/2."""
    (theirs,) = obs.e_tauint.values()
    return max(abs(obs.value - mean) / error, abs(obs.dvalue / error - 1), abs(max(theirs, 0.5) / tau_int - 1))


def numbers_of(estimate):
    return estimate.mean, estimate.error, estimate.tau_int


def distances(results, summary, make_obs):
    for name in OBSERVABLES:
        estimate = summary[name]
        for element in np.ndindex(results[name].shape[1:]):
            for part in ("real", "imag") if np.iscomplexobj(results[name]) else ("real",):
                numbers = (getattr(number[element], part) for number in numbers_of(estimate))
                yield distance(make_obs(results, name, element, part), *numbers)


def by_pyerrors(results, name, element, part):
    return plain_pyerrors(results, getattr(results[name][:, *element], part))


def by_package(results, name, element, part):
    obs = results.obs(name, *element)
    return getattr(obs, part) if isinstance(obs, pe.CObs) else obs


def creutz_distance(results, summary):
    loops = results.obs("wilson_loops/all_planes")
    creutz = -np.log(loops[1, 1] * loops[0, 0] / (loops[1, 0] * loops[0, 1]))
    creutz.gamma_method()
    return distance(creutz, *(number[1, 1] for number in numbers_of(summary["wilson_loops/creutz"])))


def test_one_stream_agrees_to_rounding(one_stream):
    assert one_stream[1]["plaquette/plaquette"].tau_int > 3
    assert max(distances(*one_stream, by_pyerrors)) < ROUNDING
    assert max(distances(*one_stream, by_package)) < ROUNDING


def test_streams_agree_to_rounding_about_their_common_mean(four_streams):
    assert max(distances(*four_streams, by_package)) < ROUNDING


def test_streams_about_their_own_means_differ_by_less_than_the_error_of_the_error(four_streams):
    results, summary = four_streams
    obs = plain_pyerrors(results, results["plaquette/plaquette"])
    assert 0 < summary["plaquette/plaquette"].error - obs.dvalue < obs.ddvalue
    assert results.obs("plaquette/plaquette", common_mean=False).dvalue == obs.dvalue


def test_streams_that_disagree_raise_the_error(analysed):
    """Deep in the deconfined phase, each stream keeps the Z(3) sector that it fell into."""
    chain = {"lattice": [4, 4, 4, 2], "beta": 7, "start": "hot", "thermalize": 50, "configurations": 40, "streams": 6}
    results, summary = analysed({"generate": chain})
    assert max(distances(results, summary, by_package)) < ROUNDING
    usual = results.obs("plaquette/polyakov", common_mean=False)
    assert results.obs("plaquette/polyakov").real.dvalue > 10 * usual.real.dvalue


def test_a_creutz_ratio_agrees_to_rounding(one_stream, four_streams):
    assert creutz_distance(*one_stream) < ROUNDING
    assert creutz_distance(*four_streams) < ROUNDING


def test_every_third_configuration_agrees_to_rounding(analysed, one_stream):
    results, summary = analysed({"input": {"ensemble": one_stream[0].id, "first": 10, "every": 3}})
    assert set(np.diff(results.update)) == {6}
    assert max(distances(results, summary, by_pyerrors)) < ROUNDING


def test_gaps_agree_to_rounding(server, analysed, one_stream):
    server.command("fetch", one_stream[0].id, "--out", "out", "--configurations", "0-199")
    for index in 7, 50, 51, 52, 120:
        data = bytearray(Path(f"out/configurations/s0_{index:07}.ildg").read_bytes())
        (blob,) = server.state.rglob(f"*{hashlib.sha256(data).hexdigest()[2:]}")
        data[len(data) // 2] ^= 1
        blob.unlink()
        blob.write_bytes(data)
    # The same steps would come from the cache, and read no file.
    steps = [{"kind": "random_gauge"}, *STEPS]
    results, summary = analysed({"input": {"ensemble": one_stream[0].id, "last": 199}, "step": steps})
    assert sorted(set(range(200)) - set(results.index)) == [7, 50, 51, 52, 120]
    assert max(distances(results, summary, by_pyerrors)) < ROUNDING
    assert max(distances(results, summary, by_package)) < ROUNDING
