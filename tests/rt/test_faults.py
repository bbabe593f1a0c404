"""Every fault of the emulator, in every phase, in virtual time."""

import numpy as np
import pytest
from harness import changed, simulate
from reachloop.config.faults import Injection, Kind, parse_fault
from reachloop.config.loader import load_protocol
from reachloop.devices.emulator.participant import Participant
from reachloop.rt.replay.verify import verify
from reachloop.rt.session.bench import VirtualBench

PHASES = ["hold", "outward", "return", "free", "passive", "held"]
FIELD = [{"name": "field", "trials": 1, "field": {"kind": "outward", "gain_n_s_m": 30}}]
PROTOCOL = changed(load_protocol("demo"), blocks=FIELD)


@pytest.fixture(scope="module")
def midway_s(tmp_path_factory):
    """The middle of each phase's first stretch, when nothing goes wrong."""
    never = Injection(Kind.GARBAGE, 1e9)
    samples = simulate(tmp_path_factory.mktemp("calm"), PROTOCOL, fault=never).samples()
    samples = samples[samples.trial == 1]
    stretches = samples.groupby((samples.phase != samples.phase.shift()).cumsum().to_numpy())
    return stretches.agg({"phase": "first", "t_s": "mean"}).groupby("phase").t_s.first().round(3)


@pytest.fixture
def suffer(tmp_path, midway_s, monkeypatch):
    """Returns the result, its samples with the motors' true torque, and the fault's time."""
    wait, truth = VirtualBench.wait, []

    def wait_and_look(bench):
        wait(bench)
        plant = bench._emulator.plant
        torque_nm = 8 * max(abs(drive["state"][3]) for drive in (plant.shoulder, plant.elbow))
        truth.append((plant.progress["t_s"], torque_nm, abs(plant.body["velocity_m_s"])))

    def suffer(kind, phase, **options):
        monkeypatch.setattr(VirtualBench, "wait", wait_and_look)
        result = simulate(
            tmp_path, PROTOCOL, fault=parse_fault(f"{kind}@{midway_s[phase]}"), **options
        )
        assert verify([result.recording]).difference is None and result.recording.whole
        result.truth_s, result.torque_nm, result.speed_m_s = np.array(truth).T
        samples = result.samples()
        return result, samples.assign(force_n=np.hypot(samples.fx_n, samples.fy_n)), midway_s[phase]

    return suffer


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize(
    ("kind", "reason", "words"),
    [
        ("encoder-jump", "encoder_jump", "encoder jumped"),
        ("motor-fault", "drive", "elbow drive: fault 33, gate driver"),
        ("emergency-stop", "emergency_stop", "emergency stop"),
    ],
)
def test_a_fault_that_shows_at_once_stops_at_once(suffer, kind, reason, words, phase):
    result, samples, at_s = suffer(kind, phase)
    assert result.summary["stop_reason"] == reason and words in result.summary["explanation"]
    assert at_s <= samples.t_s.iloc[-1] <= at_s + 0.0031
    assert (samples.phase.iloc[-2], samples.force_n.iloc[-1]) == (phase, 0)
    assert result.table("trial").outcome.tolist() == ["stopped"]


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize("kind", ["unplug", "silence"])
def test_on_a_dead_link_the_watchdog_takes_the_torque_away(suffer, kind, phase):
    result, samples, at_s = suffer(kind, phase)
    assert result.summary["stop_reason"] == "readings_lost"
    assert result.torque_nm[result.truth_s >= at_s + 0.085].max() < 0.02
    assert samples.force_n[samples.t_s > at_s + 0.01 + 0.02].max() == 0


@pytest.mark.parametrize("phase", PHASES)
def test_a_frozen_encoder_stops_as_soon_as_its_joint_must_have_moved(suffer, phase):
    """At rest and without force, frozen and still look alike, and no harm can come of it."""
    result, samples, at_s = suffer("frozen-encoder", phase)
    assert result.summary["stop_reason"] == "frozen_encoder"
    if phase in ("outward", "return", "passive"):
        assert samples.t_s.iloc[-1] <= at_s + 0.02
    assert result.speed_m_s.max() < 0.5 and samples.force_n.max() < 13


@pytest.mark.parametrize("phase", PHASES)
def test_a_burst_of_garbage_is_counted_and_survived(suffer, phase):
    result, samples, _ = suffer("garbage", phase)
    assert result.summary["garbled_lines"] > 0 and 0 < result.summary["missed_ticks"] <= 5
    assert result.table("trial").outcome.tolist() == ["ok"]
    assert samples.force_n.diff().abs().max() < 1


@pytest.mark.parametrize("phase", PHASES)
@pytest.mark.parametrize(
    ("kind", "cause", "shows_s"),
    [
        ("release", "released", 0.001),
        ("tracker-silence", "tracker_silent", 0.05),
        ("tracker-flip", "tracker_flipped", 1 / 120),
    ],
)
def test_ordinary_trouble_pauses_marks_the_trial_and_goes_on(suffer, kind, cause, shows_s, phase):
    result, samples, at_s = suffer(kind, phase)
    meanwhile = samples[samples.t_s.between(at_s + shows_s + 0.02, at_s + 2)]
    assert set(meanwhile.phase) == {"paused"} and meanwhile.force_n.max() == 0
    trial = result.table("trial").iloc[0]
    assert (result.summary["stop_reason"], trial.outcome, trial.pauses) == (
        "completed",
        "out_of_range" if kind != "release" and phase in ("free", "held") else "paused",
        cause,
    )
    lost = {"outward": "reach_error_m", "free": "visual_bias_m", "held": "proprio_bias_m"}.get(
        phase
    )
    for measure in ("reach_error_m", "visual_bias_m", "proprio_bias_m"):
        assert (trial[measure] is None) == (measure == lost)
    assert result.speed_m_s.max() < 0.6


def test_a_reach_that_lost_its_load_in_a_pause_says_so(suffer):
    result, _, _ = suffer("tracker-flip", "outward")
    assert 3 < result.table("trial").delivered_gain_n_s_m[0] < 20


@pytest.mark.parametrize(("on_stop", "mode"), [("brake", 15), ("coast", 0)])
def test_the_drives_brake_or_coast_as_the_rig_says(suffer, rig, on_stop, mode):
    _, samples, at_s = suffer("release", "held", rig=changed(rig, drives={"on_stop": on_stop}))
    assert set(samples.elbow_mode[samples.t_s.between(at_s + 0.03, at_s + 2)]) == {mode}


def test_a_passive_move_that_meets_resistance_pauses_and_starts_again_from_there(
    tmp_path, monkeypatch
):
    see, ignored = Participant.see, []

    def stay_stiff_once(self, scene, t_s):
        ignored.append(scene) if scene.cue == "relax" and not ignored else see(self, scene, t_s)

    monkeypatch.setattr(Participant, "see", stay_stiff_once)
    result = simulate(tmp_path, PROTOCOL)
    trial, samples = result.table("trial").iloc[0], result.samples()
    assert (trial.outcome, trial.pauses) == ("paused", "resisted") and np.isfinite(
        trial.proprio_bias_m
    )
    driven = samples[samples.phase == "passive"]
    assert (
        np.hypot(driven.fx_n, driven.fy_n).max() <= 15
        and np.hypot(driven.vx_m_s, driven.vy_m_s).max() < 0.5
    )


def test_five_minutes_with_the_hand_off_is_no_reason_to_stop(tmp_path, monkeypatch):
    monkeypatch.setattr("reachloop.rt.session.bench.FAULTY_TURN_S", 0.1)
    summary = simulate(tmp_path, trials=2, fault=Injection(Kind.RELEASE, 1.0, 300)).summary
    assert (summary["stop_reason"], summary["trials"]) == ("completed", 2) and summary[
        "duration_s"
    ] > 310


@pytest.mark.parametrize("drives", [{"reduction": 1}, {"counts_per_turn": 2048}])
def test_a_coarse_encoder_that_hunts_is_not_taken_for_frozen(tmp_path, rig, drives):
    assert simulate(tmp_path, rig=changed(rig, drives=drives)).summary["stop_reason"] == "completed"
