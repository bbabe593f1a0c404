import time

import numpy as np
import pandas as pd
import pytest
from harness import changed, command_result, here, playback_errors, reaches, rms, simulate
from reachloop.rt.replay.verify import verify
from scipy.interpolate import CubicSpline


def made_up(trials=2):
    """Unevenly sampled reaches that end while still moving, and start away from the origin."""
    t_s = np.sort(np.random.default_rng(0).uniform(0, 0.5, 60))
    y_m = 0.06 * (1 - np.cos(np.pi * (t_s - t_s[0]) / 0.6))
    one = pd.DataFrame({"t_s": t_s, "x_m": 0.4 + y_m / 5, "y_m": y_m - 0.2})
    return pd.concat(one.assign(trial=trial) for trial in range(trials))


def test_90_human_reaches_get_the_field_to_within_2_percent(real_reaches, tmp_path):
    result = command_result("replay", real_reaches, "--fast", "--out", tmp_path)
    errors = playback_errors(result, pd.read_csv(real_reaches))
    assert len(errors) == result.summary["trials"] == 90
    assert (result.table("trial").target_x_m == result.table("trial").start_x_m).all()
    assert rms(np.concatenate([error_n / peak_n for error_n, peak_n in errors])) < 0.02
    samples, trials = result.samples(), result.table("trial")
    assert (samples[samples.phase != "outward"][["fx_n", "fy_n"]] == 0).all(axis=None)
    assert (set(trials.outcome), set(trials.source)) == ({"ok"}, {"replayed"})


def test_the_handle_follows_the_spline_in_any_units_and_names(tmp_path):
    table = made_up()
    theirs = pd.DataFrame(
        {"n": table.trial, "ms": 1e3 * table.t_s, "X": 100 * table.x_m, "Y": 100 * table.y_m}
    )
    theirs.to_csv(tmp_path / "theirs.csv", sep=";", decimal=",", index=False)
    names = [f"--column={pair}" for pair in ("trial=n", "t_s=ms", "x_m=x", "y_m=y")]
    units = "--length-unit", "cm", "--time-unit", "ms"
    result = command_result(
        "replay", tmp_path / "theirs.csv", *names, *units, "--fast", "--out", tmp_path
    )
    one, samples = table[table.trial == 1], result.samples()
    spline = CubicSpline(one.t_s - one.t_s.iloc[0], one.y_m + 0.2)
    t_s = samples.asked_s - result.truth("playback").start_ns[1] / 1e9
    within = t_s.between(0, spline.x[-1])
    assert np.abs(samples.y_m[within] - spline(t_s[within])).max() < 4e-5  # an encoder's step or so
    assert result.table("trial").outcome.tolist() == ["ok", "ok"]


def test_a_recordings_reaches_play_again_with_their_own_gains_or_with_others(demo, tmp_path):
    again = command_result("replay", demo.path, "--fast", "--out", tmp_path).table("trial")
    assert again.gain_n_s_m.tolist() == [0, 0, 10, 20, 30, 30, 30]
    assert again.reach_error_m.tolist() == pytest.approx(
        demo.table("trial").reach_error_m, abs=5e-4
    )
    other = command_result(
        "replay", demo.path, "--protocol", "haith2008", "--fast", "--out", tmp_path
    )
    assert other.table("trial").gain_n_s_m.tolist() == [0] * 7


def test_a_recording_replays_with_its_answers_from_a_chosen_trial_at_a_chosen_speed(demo, tmp_path):
    options = "--from-trial", 5, "--trials", 2, "--speed", 40, "--out", tmp_path
    began_s, result = time.monotonic(), command_result("replay", demo.path, *options)
    assert time.monotonic() - began_s > result.summary["duration_s"] / 40
    again, first = result.table("trial"), demo.table("trial")[4:6]
    assert again.trial.tolist() == [5, 6] and set(again.source) == {"replayed"}
    for name in ("reach_error_m", "visual_bias_m", "proprio_bias_m", "r_v_m", "r_y_m"):
        assert again[name].tolist() == pytest.approx(first[name], abs=5e-4)
    assert verify([result.recording]).difference is None


def test_another_field_on_the_same_movements_with_practice_channels_and_a_lapse(tmp_path, rig):
    blocks = (
        {"trials": 1, "practice": True},
        {"trials": 4, "catch": {"every": 2, "field": "channel"}},
    )
    lapsing = changed(rig, emulator={"person": {"lapses": [("no-movement", 3)]}})
    first = simulate(tmp_path, reaches(*blocks, reach={"target_m": (0.1, 0.1)}), rig=lapsing)
    same = command_result("replay", first.path, "--fast", "--out", tmp_path)
    assert "trial 3, attempt 1, has no reach" in same.summary["left_out"][0]
    kept = first.table("trial").query("outcome == 'ok'")
    assert same.table("trial")[["trial", "attempt", "field"]].equals(
        kept[["trial", "attempt", "field"]].reset_index(drop=True)
    )
    other = tmp_path / "other.csv"
    other.write_text("field,gain_n_s_m\n" + "curl,-12\n" * 4)
    result = command_result("replay", first.path, "--protocol", other, "--fast", "--out", tmp_path)
    out = result.samples().query("phase == 'outward' and trial > 0")
    assert np.allclose(out.fx_n + 1j * out.fy_n, -12j * (out.vx_m_s + 1j * out.vy_m_s))
    assert result.table("trial").reach_error_m.tolist() == pytest.approx(
        kept.reach_error_m, abs=2e-4
    )


def test_reaches_in_any_direction_get_their_field_and_a_jump_is_left_out(tmp_path):
    one = made_up(1)
    at_m = one.x_m - one.x_m[0] + 1j * (one.y_m - one.y_m[0])
    turned = [(0.3 + 1.5 * at_m * np.exp(1j * np.radians(45 * n + 10))) for n in range(8)]
    table = pd.concat(
        one.assign(trial=n, x_m=np.real(z), y_m=np.imag(z)) for n, z in enumerate(turned, 1)
    )
    table.loc[(table.trial == 3) & (table.index > 30), "x_m"] += 0.03
    table.to_csv(tmp_path / "t.csv", index=False)
    result = command_result("replay", tmp_path / "t.csv", "--fast", "--out", tmp_path)
    (left_out,), trials = result.summary["left_out"], result.table("trial")
    assert "line 122: trial 3 has a jump of the sensor" in left_out
    assert trials.trial.tolist() == [1, 2, 4, 5, 6, 7, 8] and set(trials.outcome) == {"ok"}
    ahead = np.exp(1j * np.radians(45 * (result.samples().trial + 1)))
    out = result.samples().assign(ahead=ahead).query("phase == 'outward'")
    forward_m_s = np.real((out.vx_m_s + 1j * out.vy_m_s) / out.ahead).clip(0)
    assert np.allclose(out.field_x_n + 1j * out.field_y_n, 30j * out.ahead * forward_m_s)


@pytest.mark.parametrize("name", ["S4.txt", "S5.txt"])
def test_a_real_continuous_log_is_refused_with_both_causes(real_reaches, name):
    log = real_reaches.parents[1] / "farajian2020-probing" / name
    done = here("replay", log, "--column=t_s=Time", "--column=x_m=Px", "--column=y_m=Py")
    assert done.returncode == 2 and "continuous log needs a trial column" in done.stderr
    assert "names 15 columns but the rows have 21" in done.stderr


def test_a_trial_that_goes_on_after_its_return_is_played_to_its_end(tmp_path):
    t_s = np.arange(0, 5, 0.005)
    out_m = 0.05 * (1 - np.cos(2 * np.pi * t_s)) * ((t_s < 1) | (t_s > 4))
    trials = [{"trial": n, "t_s": t_s, "x_m": n * out_m / 10, "y_m": out_m} for n in (1, 2, 3)]
    pd.concat(map(pd.DataFrame, trials)).to_csv(tmp_path / "rests.csv")
    result = command_result("replay", tmp_path / "rests.csv", "--fast", "--out", tmp_path)
    assert result.table("trial").reach_error_m.tolist() == pytest.approx(
        [0.01, 0.02, 0.03], abs=1e-4
    )
