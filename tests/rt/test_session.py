"""Whole sessions in virtual time."""

import numpy as np
import pytest
from harness import LINKAGES, changed, simulate
from reachloop.config.loader import load_protocol
from reachloop.devices.emulator.participant import Participant
from reachloop.rt.recording.writer import Recorder


def test_the_same_seed_gives_the_same_data(demo, tmp_path):
    again, other = simulate(tmp_path), simulate(tmp_path, seed=2)
    assert again.samples().equals(demo.samples())
    for topic in ("trial", "belief", "event"):
        assert (
            again.table(topic)
            .drop(columns="session")
            .equals(demo.table(topic).drop(columns="session"))
        )
    assert again.table("fingertip").x_m.sum() == demo.table("fingertip").x_m.sum()
    assert not other.table("trial").reach_error_m.equals(demo.table("trial").reach_error_m)


def test_the_field_acts_on_the_way_out_and_nowhere_else(demo):
    samples = demo.samples()
    outward = samples.phase == "outward"
    expected = np.where(outward, -samples.gain_n_s_m * samples.vy_m_s.clip(lower=0), 0)
    assert (samples.field_x_n == expected).all() and (samples.field_y_n == 0).all()
    assert (samples.fx_n == expected)[~samples.phase.isin(["passive", "held"])].all()
    assert samples[outward].groupby("trial").gain_n_s_m.max().tolist() == [0, 0, 10, 20, 30, 30, 30]
    assert samples.vy_m_s[samples.phase == "passive"].max() > 0.2


def test_each_trial_goes_through_its_phases(demo):
    trial = ["hold", "outward", "return", "free", "passive", "held", "passive", "held", "free"]
    assert demo.table("event").phase.dropna().tolist() == 7 * trial + ["stopped"]
    assert set(demo.table("trial").outcome) == {"ok"}
    assert not demo.table("trial").limited.any()


def test_the_measures_are_what_happened_in_the_emulator(demo):
    trials = demo.table("trial")
    assert trials.reach_error_m.tolist() == pytest.approx(
        demo.truth("belief").reach_error_m, abs=5e-4
    )
    assert trials.delivered_gain_n_s_m.tolist() == pytest.approx(trials.gain_n_s_m, abs=0.05)
    assert trials.peak_speed_m_s.between(0.33, 0.47).all()
    assert (trials.visual_bias_m == trials.visual_fingertip_x_m - trials.visual_target_x_m).all()
    targets = demo.table("command").query("order == 2").target_x_m[::2]
    assert trials.proprio_hand_x_m.tolist() == pytest.approx(targets, abs=2e-4)


def test_a_scene_gives_away_neither_the_gain_nor_the_hand(demo):
    scenes = demo.table("scene")
    assert not any("gain" in name for name in scenes)
    unseen = scenes[~scenes.cue.isin(["hold", "reach", "return"])]
    assert set(unseen.cursor) == {"hidden"}
    assert unseen.target_m[unseen.cue != "point_to_target"].isna().all()


def exact_person(rig, **more):
    still = dict.fromkeys(("sigma_y_m", "pointing_v_m", "pointing_p_m"), 1e-9)
    return changed(rig, emulator={"person": still | {"reach_bias_sd_m": 0} | more})


def blocks(*gains_and_trials, **more):
    field = [({"kind": "outward", "gain_n_s_m": gain}, n) for gain, n in gains_and_trials]
    return [{"name": "b", "trials": trials, "field": f, **more} for f, trials in field]


def test_an_answer_is_where_the_participant_believes_the_thing_to_be(tmp_path, rig):
    result = simulate(tmp_path, rig=exact_person(rig))
    trials = result.table("trial")
    beliefs = result.truth("belief")
    person = result.truth("participant")
    for sense, belief in (("visual", "r_v_m"), ("proprio", "r_p_m")):
        bias_x_m, bias_y_m = person[f"{sense}_bias_m"][0]
        assert trials[f"{sense}_bias_m"].tolist() == pytest.approx(
            bias_x_m - beliefs[belief], abs=5e-4
        )
        assert trials[f"{sense}_bias_y_m"].tolist() == pytest.approx([bias_y_m] * 7, abs=5e-4)


def test_the_reach_error_comes_from_the_arm(tmp_path, rig):
    """An arm twice as stiff is pushed about half as far, by the shift it measured on itself."""
    protocol, errors_m = changed(load_protocol("demo"), blocks=blocks((20, 3))), []
    for scale in (2.1, 4.2):
        arm = exact_person(rig, impedance_scale=(scale, scale))
        result = simulate(tmp_path, protocol, rig=arm, learner="none")
        shift_m_per_gain = result.truth("arm").shift_m_per_gain[0]
        errors_m.append(result.table("trial").reach_error_m.mean())
        assert errors_m[-1] == pytest.approx(-20 * shift_m_per_gain, rel=0.1)
        assert shift_m_per_gain >= 0.001
    assert 1.7 < errors_m[0] / errors_m[1] < 2.5


@pytest.mark.parametrize(("learner", "senses_shift"), [("bayesian", True), ("mle", False)])
def test_a_learner_adapts_and_shows_an_after_effect(tmp_path, learner, senses_shift):
    demo = load_protocol("demo").model_dump()
    protocol = changed(
        load_protocol("demo"), steps=demo["steps"][:1], blocks=blocks((30, 25), (0, 1))
    )
    result = simulate(tmp_path, protocol, learner=learner)
    errors_m = result.table("trial").reach_error_m
    assert errors_m[0] < -0.025 and abs(errors_m[15:25].mean()) < 0.008 and errors_m[25] > 0.02
    assert (result.truth("belief").r_v_m[24] < -0.005) == senses_shift


def test_a_shifted_cursor_makes_the_hand_aim_the_other_way(tmp_path):
    protocol = changed(load_protocol("demo"), blocks=blocks((0, 12), cursor_shift_m=0.04))
    trials = simulate(tmp_path, protocol).table("trial")
    assert trials.reach_error_m[8:].mean() < -0.02 and trials.r_v_m.iloc[-1] > 0.005


def test_the_robot_moves_only_while_the_fingertip_is_home(tmp_path, monkeypatch, demo):
    began_s = demo.samples().query("phase == 'passive'").t_s.min()
    fingertip_m = Participant.fingertip_m

    def straying(self, t_s):
        return 0.1j if 0.4 < t_s - began_s < 1.4 else fingertip_m(self, t_s)

    monkeypatch.setattr(Participant, "fingertip_m", straying)
    result = simulate(tmp_path, trials=1)
    meanwhile = result.samples().query(f"{began_s + 0.6} < t_s < {began_s + 1.4}")
    assert set(meanwhile.phase) == {"paused"} and (meanwhile.fy_n == 0).all()
    assert result.table("trial").proprio_hand_x_m[0] == pytest.approx(
        demo.table("trial").proprio_hand_x_m[0], abs=2e-4
    )


def test_a_safety_stop_ends_the_session_with_its_trial_recorded(tmp_path, rig):
    result = simulate(tmp_path, rig=changed(rig, limits={"max_speed_m_s": 0.3}))
    assert (result.summary["stop_reason"], result.summary["trials"]) == ("speed", 0)
    assert result.table("trial").outcome.tolist() == ["stopped"]
    assert result.table("event").kind.tolist()[-2:] == ["fault", "session_end"]
    assert result.recording.whole


def test_a_trial_without_its_whole_load_is_not_analysed_as_loaded(tmp_path, rig, demo):
    weak = simulate(tmp_path, rig=changed(rig, limits={"max_force_n": 3})).table("trial")
    assert weak.limited[2:].all() and weak.delivered_gain_n_s_m.max() < 11
    assert abs(weak.r_y_m[6]) < abs(demo.table("trial").r_y_m[6]) / 2


def test_the_session_stops_when_it_cannot_record(tmp_path, monkeypatch):
    def full_disk(self):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Recorder, "_sync", full_disk)
    summary = simulate(tmp_path, "haith2008").summary
    assert summary["stop_reason"] == "recording_failed" and summary["trials"] < 100
    assert "No space" in summary["explanation"]


def test_a_reach_in_another_direction_shifts_the_biases_against_its_own_push(tmp_path, rig):
    steps = load_protocol("demo").model_dump()["steps"]
    steps[0]["target_m"] = (0.15, 0.0)  # so the push is along +y
    result = simulate(tmp_path, changed(load_protocol("demo"), steps=steps), rig=exact_person(rig))
    trials, r_v_m = result.table("trial"), result.truth("belief").r_v_m
    along_y_m = trials.visual_fingertip_y_m - trials.visual_target_y_m
    assert r_v_m[6] < -0.001
    assert along_y_m[6] - along_y_m[0] == pytest.approx(r_v_m[6] - r_v_m[0], abs=2e-4)
    assert trials.visual_bias_m.tolist() == pytest.approx(-along_y_m)


def test_a_fingertip_that_never_stays_home_ends_the_session(tmp_path, monkeypatch):
    fingertip_m = Participant.fingertip_m

    def fidgeting(self, t_s):
        return 0.1j if t_s > 4 and t_s % 1 < 0.5 else fingertip_m(self, t_s)

    monkeypatch.setattr(Participant, "fingertip_m", fidgeting)
    assert simulate(tmp_path).summary["stop_reason"] == "move_failed"


@pytest.mark.parametrize("kind", ["serial", "mirrored", "five-bar"])
def test_every_linkage_gives_the_same_experiment(tmp_path, rig, demo, kind):
    result = simulate(tmp_path, rig=changed(rig, linkage=LINKAGES[kind]))
    trials, expected = result.table("trial"), demo.table("trial")
    assert set(trials.outcome) == {"ok"} and not trials.limited.any()
    assert trials.delivered_gain_n_s_m.tolist() == pytest.approx(expected.gain_n_s_m, abs=0.05)
    assert trials.reach_error_m.tolist() == pytest.approx(
        result.truth("belief").reach_error_m, abs=5e-4
    )
    assert trials.reach_error_m.tolist() == pytest.approx(expected.reach_error_m, abs=0.003)


def test_a_channel_holds_an_adapted_hand_to_its_line_while_it_leans_on_the_wall(tmp_path):
    walls = {"name": "channel", "trials": 1, "field": {"kind": "channel"}}
    steps = load_protocol("demo").model_dump()["steps"][:1]
    result = simulate(
        tmp_path, changed(load_protocol("demo"), steps=steps, blocks=[*blocks((30, 20)), walls])
    )
    inside = result.samples().query("trial == 21 and phase == 'outward'")
    trials = result.table("trial")
    assert (
        inside.x_m.abs().max() < 0.004
        and inside.fx_n.min() < -6
        and inside.fx_n.iloc[0] == pytest.approx(0, abs=0.5)
    )
    assert abs(trials.r_y_m[20] - trials.r_y_m[19]) < 0.004  # no error, so little unlearning
