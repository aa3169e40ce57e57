"""Named fields and twisted boundary conditions."""

import numpy as np
import pytest

import quarry

CHAIN = {"lattice": [4, 4, 4, 8], "beta": 5.7, "thermalize": 4}
CLOVER = {"action": "wilson", "mass": 0.3, "csw": 1.0}
STOUT = {"kind": "smear", "name": "stout", "steps": 2}
FLOW = {"kind": "flow", "step": 0.05, "times": [0.1]}


def run(name, *steps, chain=CHAIN, **options):
    return quarry.run({"name": name, "generate": chain, "step": list(steps)}, threads=1, **options)


def invert(name, fermion=CLOVER, **keys):
    return {"kind": "invert", "name": name, "fermion": fermion} | keys


def test_a_named_field_is_what_the_steps_make_in_place_and_leaves_the_own_field_alone():
    in_place = run("in_place", invert("thin"), STOUT, invert("fat"), FLOW, {"kind": "plaquette"})
    makers = STOUT | {"into": "fat"}, FLOW | {"links": "fat", "into": "flowed"}
    run("named", *makers)
    # The folder has the results of the first two steps, which must run again for the new ones.
    named = run(
        "named",
        *makers,
        invert("fat", CLOVER | {"links": "fat"}),
        invert("thin"),
        {"kind": "plaquette", "links": "flowed"},
    )
    for path in "thin/pion", "fat/pion", "flow/e_clover", "plaquette/plaquette":
        assert named[path].tolist() == in_place[path].tolist()
    assert not np.allclose(named["thin/pion"], named["fat/pion"], rtol=1e-2)


def test_a_smearing_sees_its_own_field_also_in_groups_of_ranks():
    def smeared(name, fermion, smearing, **keys):
        source = {"positions": [[0, 0, 0, 0], [1, 2, 3, 5]], "smearing": {"width": 1.0} | smearing}
        return invert(name, CLOVER | fermion, source=source, **keys)

    steps = (
        STOUT | {"into": "fat"},
        smeared("by_step", {}, {}, links="fat"),
        smeared("by_both", {"links": "fat"}, {"links": "fat"}),
        smeared("thin_source", {"links": "fat"}, {}),
    )
    one, groups = run("one", *steps), run("groups", *steps, ranks=2)
    assert one["by_step/pion"].tolist() == one["by_both/pion"].tolist()
    assert not np.allclose(one["thin_source/pion"], one["by_both/pion"], rtol=1e-2)
    assert groups["thin_source/pion"].tolist() == one["thin_source/pion"].tolist()


def test_a_twist_shifts_the_momenta_of_a_free_quark():
    twist = np.array([0.3, 0, -0.2, 0.1])
    fermion = {"action": "staggered", "boundary": [1, 1, 1, 1], "twist": twist.tolist()}
    found = run("free", {"kind": "eigenvalues", "fermion": fermion, "count": 1}, chain=CHAIN | {"thermalize": 0})
    momentum = 2 * np.pi * twist / CHAIN["lattice"]
    assert found["eigenvalues/eigenvalues"][0, 0] == pytest.approx(2 * np.linalg.norm(np.sin(momentum)), rel=1e-7)


@pytest.mark.parametrize("fermion", [CLOVER, {"action": "hisq", "mass": 0.3}])
def test_a_whole_turn_of_one_quark_gives_a_meson_one_unit_of_momentum(fermion):
    found = run(
        "turn",
        invert("plain", fermion),
        invert("turned", fermion | {"twist": [1, 0, 0]}),
        {"kind": "contract", "name": "twisted", "quarks": ["turned", "plain"]},
        {"kind": "contract", "name": "moving", "quarks": ["plain", "plain"], "momenta": [[1, 0, 0]]},
    )
    assert found["twisted/pion"] == pytest.approx(found["moving/pion"], rel=1e-6, abs=1e-12)
    assert found["turned/pion"] == pytest.approx(found["plain/pion"], rel=1e-6)
