import numpy as np
import pandas as pd
import pytest
from harness import command_result, playback_errors, reachloop, rms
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


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.assign(x_m=1000 * t.x_m, y_m=1000 * t.y_m), "--length-unit"),
        (lambda t: t.assign(t_s=1000 * t.t_s), "--time-unit ms"),
        (lambda t: t.assign(y_m=-t.y_m), "along +y"),
        (lambda t: t.assign(trial=1), "line 62: time does not rise"),
        (lambda t: t.assign(x_m=t.x_m + 0.1 * (t.index == 30)), "jump of the sensor"),
        (lambda t: t.assign(y_m=t.y_m + 0.6 * t.t_s.clip(upper=0.1)), "start from rest"),
        (lambda t: t[:62], "trial 1 has 2 of the 4 samples"),
    ],
)
def test_a_table_that_no_hand_could_make_is_refused(tmp_path, spoil, message):
    spoil(made_up()).to_csv(tmp_path / "table.csv", index=False)
    done = reachloop("replay", "table.csv", cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr


def test_a_trial_that_goes_on_after_its_return_is_played_to_its_end(tmp_path):
    t_s = np.arange(0, 5, 0.005)
    out_m = 0.05 * (1 - np.cos(2 * np.pi * t_s)) * ((t_s < 1) | (t_s > 4))
    trials = [{"trial": n, "t_s": t_s, "x_m": n * out_m / 10, "y_m": out_m} for n in (1, 2, 3)]
    pd.concat(map(pd.DataFrame, trials)).to_csv(tmp_path / "rests.csv")
    result = command_result("replay", tmp_path / "rests.csv", "--fast", "--out", tmp_path)
    assert result.table("trial").reach_error_m.tolist() == pytest.approx(
        [0.01, 0.02, 0.03], abs=1e-4
    )
