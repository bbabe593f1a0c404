"""F_x = −a·ẏ on the way out, and exactly nothing at any other time."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scripted import glide, move, play, reach, readings, rest

HOLD, OUT, BACK = rest(0j, 0.6), glide(0j, 0.15j, 0.7), glide(0.15j, 0j, 0.7)


def phases(samples):
    return samples.phase[samples.phase != samples.phase.shift()].tolist()


def assert_no_field(samples):
    assert samples.vy_m_s.max() > 0.02
    assert (samples[["field_x_n", "field_y_n"]] == 0).all(axis=None)


@pytest.mark.parametrize("degrees", [0, 30, -90])
def test_the_force_is_the_gain_times_the_speed_at_which_it_acts(degrees):
    ahead = 1j * np.exp(1j * np.radians(degrees))
    command = reach(target_m=(0.15 * ahead.real, 0.15 * ahead.imag))
    samples = play(readings(HOLD, OUT * ahead / 1j, BACK * ahead / 1j, HOLD), command)
    share = np.clip((samples.t_s + 0.0013 - 0.6) / 0.7, 0, 1)
    ideal_n = 1j * ahead * 30 * 0.15 / 0.7 * 30 * (share * (1 - share)) ** 2
    assert np.abs(samples.fx_n + 1j * samples.fy_n - ideal_n).max() < 0.06  # of 12 N
    assert phases(samples) == ["hold", "outward", "return", "free"]


def test_tremor_in_the_hold_gets_no_force():
    tremor = 0.001j * np.sin(2 * np.pi * 8 * np.arange(2000) / 1000)
    samples = play(readings(tremor), reach())
    assert_no_field(samples)
    assert (phases(samples), samples.force_n.max()) == (["hold"], 0)


def test_a_start_before_the_go_cue_gets_no_force():
    samples = play(readings(rest(0j, 0.3), OUT, BACK), reach())
    assert_no_field(samples)


@pytest.mark.parametrize(("pause_m", "back_m"), [(0.1j, 0), (0.1j, 0.002j), (0.03j, 0.01j)])
def test_a_hesitation_does_not_end_the_field(pause_m, back_m):
    first = HOLD, glide(0j, pause_m, 0.5), glide(pause_m, pause_m - back_m, 0.4)
    samples = play(readings(*first, glide(pause_m - back_m, 0.15j, 0.5)), reach())
    assert phases(samples) == ["hold", "outward"]
    assert samples.fx_n[1500:].min() < -5
    assert (samples.field_x_n == -30 * samples.vy_m_s.clip(lower=0))[600:].all()


def test_a_forward_wobble_on_the_return_gets_no_force():
    wobble = glide(0.15j, 0.1j, 0.4), glide(0.1j, 0.17j, 0.4), glide(0.17j, 0j, 0.7)
    samples = play(readings(HOLD, OUT, *wobble), reach())[1500:]
    assert_no_field(samples)
    assert samples.force_n.max() == 0


def test_the_passive_move_gets_no_field_even_if_its_command_has_a_gain():
    command = move(0.15j, law=reach().law, field=reach().field, line=reach().line)
    samples = play(readings(glide(0j, 0.15j, 1.2), rest(0.15j, 0.2)), command)
    assert_no_field(samples)
    assert phases(samples) == ["passive", "held"]
    assert samples.fx_n.abs().max() < 0.01


@settings(max_examples=40)
@given(st.lists(st.tuples(st.floats(-0.1, 0.1), st.floats(-0.05, 0.25)), max_size=6))
def test_on_any_path_there_is_one_outward_phase_and_no_force_outside_it(corners):
    points = [0j, *(complex(*corner) for corner in corners), 0j]
    path = [glide(here, there, 0.6) for here, there in pairwise(points)]
    samples = play(readings(HOLD, *path, HOLD, OUT), reach())
    assert phases(samples).count("outward") == 1
    assert samples.force_n[samples.phase != "outward"].max() == 0
