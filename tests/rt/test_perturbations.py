"""Every perturbation, on the recorded ticks of whole sessions."""

import numpy as np
import pandas as pd
import pytest
from harness import changed, reaches, simulate
from reachloop.config.faults import Injection, Kind
from reachloop.config.loader import load_protocol
from reachloop.estimators import reach
from reachloop.estimators.line import Line
from reachloop.rt.replay.verify import verify

AHEAD = np.exp(1j * np.radians(60))
OBLIQUE = {"target_m": None, "directions_deg": [60], "distance_m": 0.12, "timeout_s": 3}
# Of the position from the go cue and the velocity, as x + iy. Then the phases, and a tolerance in
# newtons: stiff fields use the quick filter's estimate, which is not recorded.
LAWS = [
    (
        {"kind": "outward", "gain_n_s_m": 20},
        lambda p, v: 20j * AHEAD * (v / AHEAD).real.clip(0),
        ["outward"],
        1e-7,
    ),
    ({"kind": "curl", "gain_n_s_m": -15}, lambda p, v: -15j * v, ["outward"], 1e-7),
    (
        {"kind": "curl", "gain_n_s_m": 15, "on_return": True},
        lambda p, v: 15j * v,
        ["outward", "return"],
        1e-7,
    ),
    ({"kind": "viscous", "damping_n_s_m": 18}, lambda p, v: -18 * v, ["outward"], 1e-7),
    ({"kind": "spring", "stiffness_n_m": 50}, lambda p, v: -50 * p, ["outward", "return"], 0.003),
    (
        {"kind": "channel"},
        lambda p, v: -1j * AHEAD * ((4000 * p + 30 * v) / AHEAD).imag,
        ["outward"],
        0.5,
    ),
]


@pytest.mark.parametrize(("field", "law", "phases", "tolerance_n"), LAWS)
def test_a_field_is_its_formula_also_after_a_time_out_and_a_pause(
    tmp_path, rig, field, law, phases, tolerance_n
):
    lapsing = changed(
        rig, emulator={"person": {"lapses": [("no-return", 2)], "reach_bias_sd_m": 0.02}}
    )
    protocol = reaches({"trials": 7, "field": field}, reach=OBLIQUE)
    release = Injection(Kind.RELEASE, 12.4, 1)
    result = simulate(tmp_path, protocol, rig=lapsing, fault=release, learner="none")
    outcomes, samples = result.table("trial").outcome.tolist(), result.samples()
    assert outcomes[1:3] == ["no_return", "ok"] and outcomes[outcomes.index("paused") + 1] == "ok"
    acting = samples.phase.isin(phases).to_numpy()
    at_m, v_m_s = samples.x_m + 1j * samples.y_m, (samples.vx_m_s + 1j * samples.vy_m_s).to_numpy()
    cued_m = samples.command.map(
        at_m.set_axis(samples.command)[(samples.phase == "outward").to_numpy()].pipe(
            lambda out_m: out_m[~out_m.index.duplicated()]
        )
    )
    acts_at_m = (at_m - cued_m).to_numpy() + 0.0023 * v_m_s
    asked_n, sent_n = (samples[f"{n}x_n"] + 1j * samples[f"{n}y_n"] for n in ("field_", "f"))
    errors_n = np.abs(asked_n - np.where(acting, law(acts_at_m, v_m_s), 0))
    assert errors_n.max() <= tolerance_n and errors_n[acting].mean() <= tolerance_n / 5
    assert (sent_n == asked_n)[~samples.phase.isin(["paused", "easing"])].all()
    assert sent_n.abs().diff()[samples.phase == "easing"].between(-0.02, 0).all()
    assert ("easing" in set(samples.phase)) == (field["kind"] == "spring") or field[
        "kind"
    ] == "channel"
    assert (asked_n.abs().groupby(samples.trial).max()[[3, 7]] > 1).all()
    assert verify([result.recording]).difference is None


def test_the_adaptation_index_of_real_channel_trials_is_the_reference(real_reaches):
    table = pd.read_csv(real_reaches)
    pairs = pd.read_csv(real_reaches.with_name("nd_p01_pairs.csv"))
    indices = []
    for _, trial in table[table.trial_type == "channel"].groupby("pair"):
        samples, measures = np.zeros(len(trial), reach.Sample.dtype), reach.Measures.new()
        samples["vy_m_s"] = trial.vy_m_s
        samples["delivered_x_n"] = trial.fx_n
        samples["outward"] = True
        reach.add_samples(measures, Line.between((0, 0), (0, 0.1)), samples)
        indices.append(reach.adaptation_index(measures, -6))  # their field pushes to the right
    assert indices == pytest.approx(pairs.coeff_own_velocity, abs=1e-6)
    means = [np.mean(indices[first - 1 : first + 4]) for first in (1, 6, 26, 41)]
    assert means == pytest.approx([-0.004, 0.226, 0.768, 0.052], abs=5e-4)


def built_in(tmp_path, name, **options):
    result = simulate(tmp_path, name, **options)
    trials = result.table("trial")
    assert set(trials.outcome) == {"ok"} and not trials.limited.any()
    return trials


def test_the_curl_protocol_raises_the_adaptation_index_and_washes_it_out(tmp_path):
    index = (
        built_in(tmp_path, "curl")
        .dropna(subset="adaptation_index")
        .groupby("block")
        .adaptation_index
    )
    assert abs(index.mean().baseline) < 0.15 and abs(index.last().washout) < 0.25
    assert 0.7 < index.mean().adaptation < 1.2


def test_the_rotation_protocol_turns_the_hand_and_leaves_an_after_effect(tmp_path):
    trials = built_in(tmp_path, "rotation")
    hand_deg = {name: block.hand_deg for name, block in trials.groupby("block")}
    assert abs(hand_deg["baseline"].mean()) < 3 and hand_deg["rotation"][
        -20:
    ].mean() == pytest.approx(-30, abs=3)
    assert hand_deg["after-effect"].mean() < -10 and abs(hand_deg["washout"][-10:].mean()) < 4
    assert trials.adapted_share[trials.block == "rotation"][-20:].mean() == pytest.approx(
        1, abs=0.15
    )


def test_the_spontaneous_recovery_protocol_runs_into_its_channels(tmp_path):
    trials = built_in(tmp_path, "spontaneous-recovery")
    assert trials.adaptation_index[trials.block == "learn"].mean() > 0.7
    assert trials.adaptation_index[trials.block == "recovery"].notna().sum() == 60


def test_the_control_is_haith2008_without_its_field():
    control, study = map(load_protocol, ("haith2008-control", "haith2008"))
    assert control.steps == study.steps and not any(block.field for block in control.blocks)
    assert [(b.name, b.trials) for b in control.blocks] == [
        (b.name, b.trials) for b in study.blocks
    ]


@pytest.mark.parametrize("learner", ["bayesian", "mle"])
def test_the_estimates_follow_the_true_beliefs_through_every_kind_of_feedback(tmp_path, learner):
    blocks = {"feedback": "clamp", "clamp_deg": 5}, {"feedback": "none"}, {"rotation_deg": 25}
    result = simulate(
        tmp_path, reaches(*({"trials": 12} | block for block in blocks)), learner=learner
    )
    believed = result.table("belief").query("model == @learner").reset_index()
    truth = result.truth("belief")
    assert result.table("trial").hand_deg[8:12].mean() < -4  # away from the clamp, which stays put
    for name in ("r_v", "r_p", "r_y"):
        assert (
            (believed[f"{name}_m"] - truth[f"{name}_m"]).abs() < 3.5 * believed[f"{name}_sd_m"]
        ).all()
