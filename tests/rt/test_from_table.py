"""Other people's tables of reaches, as they come."""

import numpy as np
import pandas as pd
import pytest
from harness import command_result
from hypothesis import given, settings
from hypothesis import strategies as st
from reachloop.config.errors import InputError
from reachloop.config.rig import Limits
from reachloop.rt.replay.from_table import from_table
from reachloop.rt.replay.tracks import Form


def truth_m(t_s):
    return (0.1 + 1j) * 0.06 * (1 - np.cos(np.pi * t_s / 0.6))


def table(rate_hz=200, trials=3):
    t_s = np.arange(0, 0.58, 1 / rate_hz)
    one = pd.DataFrame({"t_s": t_s, "x_m": truth_m(t_s).real, "y_m": truth_m(t_s).imag})
    return pd.concat([one.assign(trial=n) for n in range(1, trials + 1)], ignore_index=True)[
        ["trial", *one]
    ]


@pytest.fixture
def read(tmp_path):
    def read(rows, **form):
        (tmp_path / "t.csv").write_text(rows if isinstance(rows, str) else rows.to_csv(index=False))
        return from_table(tmp_path / "t.csv", Form(**form), Limits())

    return read


def worst_m(playlist):
    return max(
        np.abs(r.spline.terms_m[:, 0] - truth_m(r.spline.starts_s)).max() for r in playlist.reaches
    )


@pytest.mark.parametrize(
    ("rows", "within_m"),
    [
        (table(20), 1e-12),
        (table(5000), 1e-12),
        (table().loc[lambda t: t.index.repeat(1 + (t.index % 7 == 0))], 1e-12),
        (table(1000).assign(t_s=lambda t: (t.t_s + 1e-9) // 0.0156 * 0.0156), 0.003),
        (table().assign(t_s=lambda t: 1.7e9 + t.t_s + 100 * t.trial), 1e-6),
        (table().assign(y_m=lambda t: t.y_m.mask(t.index % 29 == 5)), 1e-12),
        (table().assign(x_m=lambda t: t.x_m - 3, y_m=lambda t: t.y_m + 0.52), 1e-12),
        (table().assign(trial=lambda t: t.trial % 2), 1e-12),
        (table().sort_values("t_s", kind="stable"), 1e-12),
    ],
)
def test_an_untidy_table_gives_the_same_reaches(read, rows, within_m):
    playlist = read(rows)
    assert [reach.trial.number for reach in playlist.reaches] == [1, 2, 3] and not playlist.left_out
    assert worst_m(playlist) < within_m
    assert {reach.trial.target_m[0] - reach.trial.start_m[0] for reach in playlist.reaches} == {0}


@settings(max_examples=70)
@given(st.integers(1, 70))
def test_a_last_line_cut_anywhere_spoils_nothing(read, lost):
    playlist = read(table().to_csv(index=False, float_format="%.7f")[:-lost])
    assert len(playlist.reaches) == 3 and worst_m(playlist) < 1e-4


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (
            lambda t: t.assign(x_m=t.x_m + 0.008 * (t.index == 170)),
            "jump of the sensor, after about 0.27 s",
        ),
        (lambda t: t.assign(x_m=t.x_m + 9999 * (t.index == 231)), "jump of the sensor"),
        (lambda t: t.drop(range(150, 190)), "no samples for 0.205 s in mid-movement"),
        (lambda t: t.drop(range(118, 232)), "has 2 of the 5 samples"),
        (lambda t: t.assign(y_m=t.y_m.mask(t.trial == 2)), "has 0 of the 5 samples"),
        (lambda t: t.assign(y_m=t.y_m.mask(t.trial == 2, 0)), "a reach needs 0.02 m"),
        (lambda t: t.assign(y_m=t.y_m + 0.6 * t.t_s * (t.trial == 2)), "start from rest"),
        (lambda t: t.assign(y_m=t.y_m * (1 + 3 * (t.trial == 2))), "leaves the rig's workspace"),
    ],
)
def test_a_reach_that_cannot_be_played_is_named_and_the_rest_are_kept(read, spoil, cause):
    playlist = read(spoil(table()))
    (left_out,) = playlist.left_out
    assert "line 118: trial 2 " in left_out and cause in left_out
    assert [reach.trial.number for reach in playlist.reaches] == [1, 3] and worst_m(
        playlist
    ) < 1e-12


@pytest.mark.parametrize(
    ("spoil", "form", "message"),
    [
        (
            lambda t: t.assign(x_m=1000 * t.x_m, y_m=1000 * t.y_m),
            {},
            "120 long, which cannot be in m",
        ),
        (lambda t: t.assign(x_m=100 * t.x_m, y_m=100 * t.y_m), {}, "--length-unit"),
        (lambda t: t, {"length_unit": "mm"}, "cannot be in mm"),
        (lambda t: t.assign(t_s=1000 * t.t_s), {}, "--time-unit ms"),
        (lambda t: t.assign(trial=1), {}, "line 118: time runs backwards"),
        (lambda t: t.assign(trial=t.index), {}, "a row for each sample"),
    ],
)
def test_a_table_that_is_wrong_throughout_is_refused(read, spoil, form, message):
    with pytest.raises(InputError, match=message):
        read(spoil(table()), **form)


def test_the_direction_can_be_given(read):
    reach = read(table(), direction_deg=70).reaches[0].trial
    assert np.angle(complex(*reach.target_m) - complex(*reach.start_m), deg=True) == pytest.approx(
        70
    )


@pytest.mark.parametrize(("rate_hz", "step_m"), [(30, 0.03), (60, 0.008), (1000, 0.004)])
def test_a_step_of_the_sensor_is_found_at_any_rate(read, rate_hz, step_m):
    rows = table(rate_hz).assign(x_m=lambda t: t.x_m + step_m * ((t.trial == 2) & (t.t_s > 0.3)))
    assert ["trial 2 has a jump" in cause for cause in read(rows).left_out] == [True]


def test_a_few_reaches_in_other_directions_get_their_own(read):
    rows = table(trials=10)
    turned_m = (rows.x_m + 1j * rows.y_m) * np.exp(
        1j * np.radians(rows.trial.map({9: -45, 10: 90}).fillna(0))
    )
    trials = [
        reach.trial
        for reach in read(rows.assign(x_m=np.real(turned_m), y_m=np.imag(turned_m))).reaches
    ]
    found_deg = [
        np.angle(complex(*t.target_m) - complex(*t.start_m), deg=True) % 360 for t in trials
    ]
    assert found_deg == pytest.approx([90] * 8 + [45, 180])


@pytest.mark.parametrize(
    ("rate_hz", "noise_m", "step_m"),
    [
        (1000, 3e-4, 1e-9),
        (2000, 1e-4, 1e-9),
        (500, 3e-4, 1e-9),
        (100, 1e-4, 1e-9),
        (1000, 0, 1e-3),
        (200, 0, 5e-4),
    ],
)
def test_a_noisy_or_coarse_sensors_reaches_all_play_at_their_true_speed(
    tmp_path, rate_hz, noise_m, step_m
):
    rows, rng = table(rate_hz, trials=12), np.random.default_rng(0)
    noisy_m = rows[["x_m", "y_m"]] + rng.normal(0, noise_m, (len(rows), 2))
    rows.assign(**(noisy_m / step_m).round() * step_m).to_csv(tmp_path / "t.csv")
    trials = command_result("replay", tmp_path / "t.csv", "--fast", "--out", tmp_path).table(
        "trial"
    )
    assert trials.peak_speed_m_s.tolist() == pytest.approx([0.316] * 12, rel=0.15)
