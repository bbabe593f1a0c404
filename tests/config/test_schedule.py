from collections import Counter
from itertools import pairwise

import pytest
from harness import reaches
from hypothesis import given, settings
from hypothesis import strategies as st
from reachloop.config.check import check_protocol
from reachloop.config.errors import InputError
from reachloop.config.schedule import schedule
from reachloop.config.sense import contradictions, doubts

FOUR = {"target_m": None, "directions_deg": [0, 90, 180, 270], "distance_m": 0.05}
CURL = {"kind": "curl", "gain_n_s_m": 12}
seeds = given(st.integers(0, 2**63))


def test_directions_turn_anticlockwise_about_the_start():
    trials = schedule(reaches({"trials": 4}, reach=FOUR, start_m=(0, 0.1)), 1)
    assert {t.target_m for t in trials} == {(0.05, 0.1), (0, 0.15), (-0.05, 0.1), (0, 0.05)}


@settings(max_examples=30)
@seeds
def test_conditions_and_targets_are_balanced_and_crossed(seed):
    mix = [{"field": CURL, "count": 2}, {"feedback": "none"}]
    protocol = reaches({"trials": 24, "conditions": mix}, reach=FOUR)
    trials = schedule(protocol, seed)
    assert trials == schedule(protocol, seed) != schedule(protocol, seed + 1)
    gains = [t.perturbation.gain_n_s_m for t in trials]
    assert all(sorted(gains[at : at + 3]) == [0, 12, 12] for at in range(0, 24, 3))
    pairs = Counter(zip(gains, (t.target_m for t in trials), strict=True))
    assert sorted(pairs.values()) == [2] * 4 + [4] * 4


@settings(max_examples=30)
@seeds
def test_catch_trials_are_spread_out_and_probe_each_target_alike(seed):
    block = {"trials": 40, "field": CURL, "catch": {"every": 5, "field": "channel"}}
    trials = schedule(reaches(block, reach=FOUR), seed)
    caught = [t for t in trials if t.perturbation.field.kind == "channel"]
    assert [t.place // 5 for t in caught] == list(range(8)) and caught[0].place > 0
    assert all(later.place - t.place > 1 for t, later in pairwise(caught))
    assert set(Counter(t.target_m for t in caught).values()) == {2}
    assert set(Counter(t.target_m for t in trials).values()) == {10}
    assert {t.reference_gain_n_s_m for t in caught} == {12}


def test_practice_repeats_order_breaks_and_instructions():
    protocol = reaches(
        {"name": "try", "trials": 2, "practice": True, "break_s": 9},
        {"name": "A", "trials": 1, "repeats": 2, "instructions": "Go", "break_s": 5},
        {"name": "B", "trials": 3, "break_s": 7, "break_every": 2},
        order=["try", "A", "B", "A"],
    )
    assert [(t.number, t.block, t.break_s, t.instructions) for t in schedule(protocol, 0)] == [
        *[(-1, "try", 0, ""), (-2, "try", 0, ""), (1, "A", 5, "Go"), (2, "A", 5, "")],
        *[(3, "B", 7, ""), (4, "B", 0, ""), (5, "B", 7, ""), (6, "A", 5, "Go"), (7, "A", 5, "")],
    ]


def test_any_size_ramps_from_the_block_before_and_a_catch_trial_keeps_its_own():
    spring = {"kind": "spring", "stiffness_n_m": 60}
    ramped = {"trials": 3, "ramp": True, "rotation_deg": -20, "field": spring}
    given = [
        t.perturbation for t in schedule(reaches({"trials": 1, "rotation_deg": 10}, ramped), 0)
    ]
    assert [p.rotation_deg for p in given] == [10, 0, -10, -20]
    assert [p.field.stiffness_n_m for p in given[1:]] == [20, 40, 60]
    caught = {"trials": 4, "ramp": True, "field": CURL, "catch": {"every": 2, "field": "none"}}
    trials = schedule(reaches(caught, {"trials": 2, "ramp": True}), 0)
    assert [t.perturbation.gain_n_s_m for t in trials] == [3, 0, 9, 0, 6, 0]


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ({"clamp_deg": 15}, "does nothing without feedback"),
        ({"distance_m": 0.1}, "does nothing without directions_deg"),
        ({"until": {"share": 0.5, "least_trials": 1}}, "needs one gain"),
    ],
)
def test_a_key_that_would_do_nothing_is_an_error(block, words):
    assert words in next(contradictions(reaches({"trials": 2} | block)))


@pytest.mark.parametrize(
    ("block", "words"),
    [
        ({"field": {"kind": "outward", "gain_n_s_m": -0.3}}, "write -30"),
        ({"field": {"kind": "channel", "stiffness_n_m": 6}}, "if N/mm, 6000"),
        ({"rotation_deg": 0.524}, "In degrees it is 30"),
        ({"directions_deg": [0.785, 1.571]}, "looks like radians"),
        ({"cursor_shift_m": 0.0002}, "less than a millimetre"),
        ({"field": {"kind": "outward", "gain_n_s_m": 30}, "ramp": True}, None),
        ({"feedback": "clamp", "clamp_deg": 1.75, "directions_deg": [0, 3]}, None),
        (
            {
                "conditions": [{"field": CURL | {"gain_n_s_m": gain}} for gain in (0.6, 30)],
                "table": "t",
            },
            None,
        ),
        (
            {"conditions": [{"field": CURL | {"gain_n_s_m": gain}} for gain in (0.3, -30)]},
            "write 30",
        ),
    ],
)
def test_a_number_in_another_unit_is_pointed_out(block, words):
    found = doubts(reaches({"trials": 50} | block))
    assert [words in doubt for doubt in found] == [True] * bool(words)


def test_a_ramp_takes_its_conditions_along_and_needs_one_place_to_start():
    mixed = {
        "trials": 4,
        "ramp": True,
        "shuffle": False,
        "conditions": [{"field": CURL}, {"rotation_deg": 8}],
    }
    given = [t.perturbation for t in schedule(reaches(mixed), 0)]
    assert [(p.gain_n_s_m, p.rotation_deg) for p in given] == [(3, 0), (0, 4), (9, 0), (0, 8)]
    assert "no one place" in next(
        contradictions(reaches(mixed | {"shuffle": True}, {"trials": 2, "ramp": True}))
    )
    clamped = {"trials": 1, "feedback": "clamp", "rotation_deg": 30}
    assert not any(
        t.perturbation.rotation_deg
        for t in schedule(reaches(clamped, {"trials": 3, "ramp": True}), 0)
    )


def test_a_field_that_fades_is_checked_at_the_next_blocks_targets(rig):
    near = {"trials": 1, "target_m": (0, 0.06), "field": {"kind": "spring", "stiffness_n_m": 600}}
    check_protocol(reaches(near, {"trials": 9}), rig, "p")
    with pytest.raises(InputError, match=r"as its ramp starts.*40 N"):
        check_protocol(reaches(near, {"trials": 9, "ramp": True}), rig, "p")


def test_catch_trials_never_crowd_out_a_condition():
    block = {
        "conditions": [{"rotation_deg": n} for n in range(6)],
        "catch": {"every": 3, "field": "channel"},
    }
    with pytest.raises(ValueError, match="needs 9 trials"):
        reaches(block | {"trials": 8})
    assert {t.perturbation.rotation_deg for t in schedule(reaches(block | {"trials": 9}), 0)} == {
        *range(6)
    }
