"""Untidy people, the operator's requests and training to a criterion, in virtual time."""

from dataclasses import replace

import numpy as np
import pytest
from harness import Result, changed, make_plan, reaches, simulate
from reachloop.config.loader import load_protocol
from reachloop.rt.replay.verify import verify
from reachloop.rt.session.operator import Request, Unattended
from reachloop.rt.session.plan import Plan
from reachloop.rt.session.resume import resumption
from reachloop.rt.session.run import run_session

FIELD = {"kind": "outward", "gain_n_s_m": 30}
RAMP = {"name": "ramp", "trials": 3, "ramp": True, "field": FIELD}
TRAINING = {"trials": 40, "field": FIELD, "until": {"share": 0.6, "least_trials": 2}}


def lapsing(rig, *lapses):
    return changed(rig, emulator={"person": {"lapses": lapses}})


def attempts(result, *more):
    assert verify([result.recording]).difference is None or result.recording.session["part"] > 1
    return [*result.table("trial")[["trial", "attempt", *more]].itertuples(False, None)]


@pytest.mark.parametrize(
    ("lapse", "repeated", "missing"),
    [
        ("false-start", True, {"reach_error_m", "visual_bias_m", "proprio_bias_m"}),
        ("no-movement", True, {"reach_error_m", "visual_bias_m", "proprio_bias_m"}),
        ("too-slow", False, set()),
        ("no-return", False, {"reach_error_m"}),
        ("no-answer", False, {"visual_bias_m"}),
        ("unsettled", False, {"visual_bias_m"}),
        ("out-of-range", False, {"visual_bias_m"}),
    ],
)
def test_each_lapse_has_its_outcome_and_its_rule(tmp_path, rig, lapse, repeated, missing):
    result = simulate(
        tmp_path, changed(load_protocol("demo"), blocks=[RAMP]), rig=lapsing(rig, (lapse, 2))
    )
    assert attempts(result, "outcome", "gain_n_s_m") == [
        (1, 1, "ok", 10),
        (2, 1, lapse.replace("-", "_"), 20),
        *[(2, 2, "ok", 20)] * repeated,
        (3, 1, "ok", 30),
    ]
    trials = result.table("trial")
    assert {
        n for n in ("reach_error_m", "visual_bias_m", "proprio_bias_m") if np.isnan(trials[n][1])
    } == missing
    learnt_m = trials.r_y_m[1] - trials.r_y_m[0]
    assert (abs(learnt_m) > 1e-4) != repeated  # a failed reach is still exposure
    assert len(result.truth("belief")) == 3


def test_the_rule_for_repeats_is_the_protocols_and_has_an_end(tmp_path, rig):
    protocol = reaches(RAMP, retries={"outcomes": ["too_slow"], "max_attempts": 2})
    lapses = ("false-start", 1), *[("too-slow", 2)] * 3
    result = simulate(tmp_path, protocol, rig=lapsing(rig, *lapses))
    assert attempts(result, "outcome") == [
        (1, 1, "false_start"),
        (2, 1, "too_slow"),
        (2, 2, "too_slow"),
        (3, 1, "ok"),
    ]


@pytest.mark.parametrize(("peak_m_s", "word"), [(0.3, "slow"), (0.4, "good"), (0.55, "fast")])
def test_the_participant_is_told_of_their_speed(tmp_path, rig, peak_m_s, word):
    person = changed(rig, emulator={"person": {"peak_speed_m_s": peak_m_s}})
    result = simulate(tmp_path, reaches({"trials": 1}, messages={word: "Ça va"}), rig=person)
    told = result.table("scene").query("cue == 'return'").iloc[0]
    trial = result.table("trial").iloc[0]
    assert (told.speed, told.text, trial.speed, trial.outcome) == (word, "Ça va", word, "ok")


class Scripted(Unattended):
    """Each line is (trial, cue, seconds later, action), and happens once, in order."""

    has_keys = True

    def __init__(self, *script):
        self._script, self._now_s, self._due_s = list(script), 0, np.inf

    def hear(self, topic, message):
        self._now_s = message["t_ns"] / 1e9
        if (
            topic == "scene"
            and self._script
            and (message["trial"], message["cue"]) == self._script[0][:2]
        ):
            self._due_s = min(self._due_s, self._now_s + self._script[0][2])

    def requests(self):
        if self._now_s < self._due_s:
            return []
        self._due_s = np.inf
        return [Request(action) for action in self._script.pop(0)[3].split()]


def operated(tmp_path, *script, protocol=None, **options):
    operator = Scripted(*script)
    return simulate(
        tmp_path, protocol or reaches(RAMP), operator=operator, listeners=[operator.hear], **options
    )


def paused_s(result):
    return (result.samples().phase == "paused").sum() / 1000


def test_pause_now_takes_the_force_away_until_the_operator_resumes(tmp_path):
    result = operated(tmp_path, (2, "reach", 0.5, "pause_now"), (2, "paused", 20, "resume"))
    assert attempts(result, "outcome") == [(1, 1, "ok"), (2, 1, "paused"), (3, 1, "ok")]
    pressed_s = result.table("event").query("kind == 'operator'").t_s.iloc[0]
    samples = result.samples()
    assert samples.fx_n[samples.t_s <= pressed_s].iloc[-1] < -3
    assert (samples.fx_n[samples.t_s.between(pressed_s + 0.02, pressed_s + 20)] == 0).all()


def test_pause_after_this_trial_spoils_none_and_a_repeat_keeps_its_place_on_the_ramp(tmp_path):
    script = (
        (1, "reach", 0, "repeat"),
        (2, "reach", 0, "pause_after"),
        (2, "paused", 9, "repeat resume"),
    )
    result = operated(tmp_path, *script)
    assert attempts(result, "gain_n_s_m") == [
        (1, 1, 10),
        (1, 2, 10),
        (2, 1, 20),
        (2, 2, 20),
        (3, 1, 30),
    ]
    assert set(result.table("trial").outcome) == {"ok"} and 9 < paused_s(result) < 11
    assert result.summary["trials"] == 3


def test_a_break_runs_its_time_unless_the_operator_ends_it(tmp_path):
    protocol = reaches({"trials": 3, "break_s": 30, "break_every": 1})
    assert paused_s(
        operated(tmp_path, (2, "break", 4, "resume"), protocol=protocol)
    ) == pytest.approx(34, abs=0.3)


def test_with_a_person_instructions_and_a_hopeless_trial_wait_for_the_operator(
    tmp_path, rig, monkeypatch
):
    monkeypatch.setattr(Plan, "has_person", True)
    protocol = reaches({"trials": 2, "instructions": "Go"}, retries={"max_attempts": 1})
    script = (0, "instructions", 40, "resume"), (1, "paused", 20, "resume")
    result = operated(tmp_path, *script, protocol=protocol, rig=lapsing(rig, ("no-movement", 1)))
    assert attempts(result, "outcome") == [(1, 1, "no_movement"), (2, 1, "ok")]
    assert paused_s(result) == pytest.approx(61, abs=0.5)


@pytest.mark.parametrize(
    ("learner", "least", "lasted"),
    [("bayesian", 2, range(3, 20)), ("bayesian", 25, [25]), ("none", 2, [40])],
)
def test_a_block_ends_at_its_criterion_and_the_decision_is_recorded(
    tmp_path, learner, least, lasted
):
    training = TRAINING | {"until": {"share": 0.6, "least_trials": least}}
    result = simulate(tmp_path, reaches({"trials": 4}, training, {"trials": 2}), learner=learner)
    trials, decisions = result.table("trial"), result.table("event").query("kind == 'criterion'")
    trained = trials[trials.block == "b2"]
    assert len(trained) in lasted and set(trained.gain_n_s_m) == {30}
    assert trials.trial.tolist() == list(range(1, len(trained) + 7))
    assert np.array_equal(decisions.share, trained.adapted_share[least - 1 :], equal_nan=True)
    assert (
        decisions.met.tolist() == (decisions.share >= 0.6).tolist() and not decisions.met[:-1].any()
    )
    if learner == "bayesian":
        true_m, arm = result.truth("belief").r_y_m[trained.index[-1]], result.truth("arm")
        assert true_m / (-30 * arm.shift_m_per_gain[0]) == pytest.approx(
            decisions.share.iloc[-1], abs=0.15
        )


def test_a_resumed_session_remembers_practice_repeats_and_an_early_ending(tmp_path):
    protocol = reaches(
        {"trials": 2, "practice": True}, TRAINING, {"trials": 1, "practice": True}, RAMP
    )
    first = operated(tmp_path, (-3, "reach", 0, "stop"), protocol=protocol)
    assert first.summary["stop_reason"] == "operator" and (done := first.summary["trials"]) < 20
    second = Result(
        run_session(replace(make_plan(tmp_path), **resumption(first.recording, tmp_path)))
    )
    assert attempts(second, "gain_n_s_m") == [(-3, 2, 0)] + [
        (done + n, 1, 10 * n) for n in (1, 2, 3)
    ]
    assert verify([first.recording, second.recording]).difference is None


@pytest.mark.parametrize("seed", [1, 2])
def test_somebody_who_does_not_adapt_to_a_rotation_gets_no_credit(tmp_path, seed):
    block = {"trials": 25, "rotation_deg": 30, "until": {"share": 0.3, "least_trials": 2}}
    assert simulate(tmp_path, reaches(block), seed, learner="none").summary["trials"] == 25


def test_a_repeat_that_was_asked_for_outlasts_a_stop(tmp_path):
    first = operated(tmp_path, (2, "reach", 0, "pause_after"), (2, "paused", 1, "repeat stop"))
    second = Result(
        run_session(replace(make_plan(tmp_path), **resumption(first.recording, tmp_path)))
    )
    assert (
        attempts(second) == [(2, 2), (3, 1)]
        and verify([first.recording, second.recording]).difference is None
    )
