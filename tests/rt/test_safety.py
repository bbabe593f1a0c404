"""The limits are written out again here, not imported."""

import numpy as np
import pytest
from harness import changed
from hypothesis import example, given
from hypothesis import strategies as st
from scripted import glide, move, play, reach, readings, rest

HOLD, OUT = rest(0j, 0.6), glide(0j, 0.15j, 0.7)
PEAK = 950  # the tick at which OUT is fastest


def assert_stops(samples, fault, tick=None):
    first = (samples.phase == "stopped").idxmax()
    after = samples[first:]
    assert (set(after.phase), set(after.fault)) == ({"stopped"}, {fault})
    assert (after[["fx_n", "fy_n", "shoulder_sent_nm", "elbow_sent_nm"]] == 0).all(axis=None)
    assert tick in (None, first)


@pytest.mark.parametrize("gain", [99, 100, 150, -150])
def test_the_force_is_capped_at_40_n_in_its_own_direction(gain):
    samples = play(readings(HOLD, OUT), reach(gain))
    over = samples.field_x_n.abs() > 40
    assert over.any() == (gain != 99)
    assert samples.fx_n.to_numpy() == pytest.approx(samples.field_x_n.clip(-40, 40))
    assert ((samples.limit == "force") == over).all()
    assert samples.force_n.max() <= 40


def test_joint_torque_is_capped(rig):
    samples = play(readings(HOLD, OUT), reach(), changed(rig, limits={"max_torque_nm": 2}))
    assert 8 * samples[["shoulder_sent_nm", "elbow_sent_nm"]].abs().max(axis=None) == pytest.approx(
        2
    )
    assert (samples.limit[PEAK], samples.fy_n[PEAK]) == ("torque", 0)


def test_a_hand_that_resists_feels_15_n_at_most_and_then_nothing():
    trembling = 1e-4 * np.sin(np.arange(2000) / 5) * (1 + 0.3j)
    samples = play(readings(trembling), move(0.15j))
    assert 14.9 < samples.force_n.max() <= 15
    assert "resisted" in set(samples.trouble)
    assert (samples.phase[400:] == "paused").all() and samples.force_n[400:].max() == 0


def test_a_passive_move_starts_where_the_hand_is():
    samples = play(readings(rest(0.1 + 0.1j, 0.02)), move(0j))
    assert samples.force_n.max() < 0.1


def test_a_gap_in_the_readings_fades_the_force_for_good():
    ticks = readings(HOLD, OUT)
    ticks["fresh"][PEAK - 20 : PEAK + 20] = False
    samples = play(ticks, reach())
    assert samples.force_n[PEAK - 20 : PEAK - 12].min() > 11
    assert samples.force_n[PEAK - 11 : PEAK + 3].diff().dropna().between(-0.9, -0.7).all()
    assert (samples.force_n[PEAK + 4 :] == 0).all() and (samples.field_x_n[PEAK - 11 :] == 0).all()
    assert set(samples.fault) == {"none"}


def test_a_late_reply_of_uncertain_age_does_not_jolt_the_hand():
    ticks = readings(HOLD, OUT)
    ticks["overdue"][PEAK] = True
    for column in ("shoulder_turns", "elbow_turns"):
        ticks[column][PEAK] = ticks[column][PEAK + 1]
    assert (play(ticks, reach()).fx_n - play(readings(HOLD, OUT), reach()).fx_n).abs().max() < 0.05


def test_a_stall_just_after_sending_is_no_jump_of_the_encoder():
    ticks = np.delete(readings(HOLD, OUT), np.s_[PEAK + 1 : PEAK + 10])
    ticks["asked_s"][PEAK] += 0.0089
    ticks["t_s"][PEAK] += 0.009
    assert set(play(ticks, reach()).fault) == {"none"}


@pytest.mark.parametrize("asked_late_s", [0.0, 0.0299])
def test_a_stall_is_a_gap_whether_it_comes_after_sending_or_before(asked_late_s):
    ticks = np.delete(readings(HOLD, OUT), np.s_[PEAK + 1 : PEAK + 31])
    ticks["asked_s"][PEAK] += asked_late_s
    ticks["t_s"][PEAK] += 0.03
    samples = play(ticks, reach())
    assert samples.phase[PEAK - 1] == "outward" and (samples.phase[PEAK:] == "paused").all()
    assert set(samples.fault) == {"none"}


def test_lost_readings_stop_after_a_quarter_of_a_second():
    ticks = readings(HOLD, OUT)
    ticks["fresh"][700:1000] = False
    assert_stops(play(ticks, reach()), "readings_lost", 950)


@pytest.mark.parametrize(
    ("column", "value", "fault"),
    [
        ("shoulder_turns", np.nan, "not_finite"),
        ("elbow_turns", np.inf, "not_finite"),
        ("elbow_turns_s", np.nan, "not_finite"),
        ("elbow_turns_s", 9, "speed"),
        ("shoulder_faulted", True, "drive"),
        ("elbow_faulted", True, "drive"),
        ("backlogged", True, "unrecorded"),
    ],
)
def test_one_bad_tick_stops_for_good(column, value, fault):
    ticks = readings(HOLD, OUT)
    ticks[column][PEAK] = value
    assert_stops(play(ticks, reach()), fault, PEAK)


@pytest.mark.parametrize("edge_m", [0.25, -0.25, 0.3j, -0.1j])
def test_leaving_the_workspace_stops(edge_m):
    assert set(play(readings(HOLD, glide(0j, 0.999 * edge_m, 1)), reach()).fault) == {"none"}
    assert_stops(play(readings(HOLD, glide(0j, 1.001 * edge_m, 1)), reach()), "workspace")


def test_speed_stops_at_2_m_s_even_if_the_drives_report_none():
    assert set(play(readings(HOLD, glide(0j, 0.28j, 0.28)), reach(0)).fault) == {"none"}
    ticks = readings(HOLD, glide(0j, 0.28j, 0.25))
    ticks["shoulder_turns_s"] = ticks["elbow_turns_s"] = 0
    assert_stops(play(ticks, reach(0)), "speed")


COLUMNS = ["shoulder_turns", "elbow_turns", "shoulder_turns_s", "elbow_torque_nm", "t_s", "asked_s"]


@given(
    st.lists(
        st.tuples(st.sampled_from(COLUMNS), st.integers(0, 1299), st.floats(width=32)), max_size=4
    ),
    st.floats(),
    st.booleans(),
)
@example([], np.inf, False)
@example([], np.nan, False)
@example([], np.nan, True)
def test_for_any_readings_and_any_command_the_force_is_within_the_limits(damage, number, passive):
    ticks = readings(HOLD, OUT)
    for column, tick, value in damage:
        ticks[column][tick] = value
    samples = play(ticks, move(complex(0, number)) if passive else reach(number))
    assert (samples.force_n <= (15 if passive else 40)).all()
    assert (samples[["shoulder_sent_nm", "elbow_sent_nm"]].abs() <= 22.0001 / 8).all(axis=None)
    assert samples.force_n.diff().max() <= 1 + 1e-9
