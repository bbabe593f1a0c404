"""The perception tasks, through the emulator."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from harness import changed, command_result, here, json_of, simulate
from reachloop.config.faults import parse_fault
from reachloop.config.loader import load_protocol
from reachloop.config.perception import Senses
from reachloop.config.protocol import Protocol
from reachloop.estimators.perception.live import Threshold
from reachloop.rt.live.course import Staircase
from reachloop.rt.live.perceiving import Perceiving
from reachloop.rt.recording.tables import load_trials
from reachloop.tools.analysis.cohorts import people_for
from scipy.stats import norm

QUICK = {"move_s": 0.7, "show_s": 0.1, "still_s": 0.1, "y_m": 0.06}
SHARP = dict.fromkeys(("sigma_1", "sigma_2_high", "sigma_2_low", "sigma_motor"), 1e-5)


def tasks(*blocks):
    named = [
        {"name": f"b{n}", "trials": trials, "step": QUICK | step}
        for n, (trials, step) in enumerate(blocks, 1)
    ]
    return Protocol(name="test", blocks=named)


def localise(cues, **more):
    return {"kind": "localise", "cues": cues, "positions_m": [0.02]} | more


@pytest.fixture(scope="module")
def sharp(rig, tmp_path_factory):
    """Somebody without noise, who feels their hand 7 mm to its right."""
    protocol = tasks(
        (1, {"kind": "point", "positions_m": [0.03]}),
        (2, {"kind": "discriminate", "cues": "hand"}),
        (2, {"kind": "discriminate", "cues": "cloud", "reliabilities": ["low"]}),
        (2, {"kind": "discriminate", "cues": "both", "conflicts_m": [0.004]}),
        (2, localise(["hand", "cloud"])),
        (2, localise(["apart"], discrepancies_m=[-0.05], unity=True)),
        (2, {"kind": "oddity", "deltas_m": [[0.02, 0.02]]}),
        (2, {"kind": "discriminate", "cues": "across"}),
    )
    senses = {"senses": SHARP | {"bias": 0.007, "lapse": 0.0}}
    return simulate(
        tmp_path_factory.mktemp("sharp"),
        protocol,
        rig=changed(rig, emulator=senses),
        learner="causal-inference",
    )


def test_somebody_without_noise_gives_every_answer_that_the_stimuli_call_for(sharp):
    trials = load_trials(sharp.path)
    assert set(trials.outcome) == {"ok"}
    sides = trials[trials.staircase.notna()]
    assert sides.response.tolist() == (sides.level_m > 0).tolist() and set(sides.level_m) == {
        -0.04,
        0.04,
    }
    tested_m = sides.stimulus_1_m.fillna(sides.stimulus_2_m).mask(
        sides.task == "across", sides.stimulus_2_m
    )
    assert (tested_m - sides.standard_m).tolist() == pytest.approx(sides.level_m.tolist(), abs=5e-4)
    assert trials.response[trials.task == "oddity"].tolist() == [1, 1]
    assert trials.same.dropna().tolist() == [0, 0]
    for cue, bias_m, count in ((1, 0.007, 2), (2, 0, 3)):
        errors_m = (trials[f"estimate_{cue}_m"] - trials[f"stimulus_{cue}_m"]).dropna()
        assert errors_m.tolist() == pytest.approx([bias_m] * count, abs=7e-4)


def test_no_scene_tells_where_the_hand_is_and_each_cloud_is_centred_on_its_stimulus(sharp):
    scenes, trials = sharp.table("scene"), load_trials(sharp.path).set_index("trial")
    assert set(scenes.cursor) == {"hidden"} and set(scenes.trial[scenes.target_m.notna()]) == {1}
    clouds = scenes[(scenes.cue == "sense") & (scenes.dots_m.str.len() > 0)]
    for trial, own in clouds.groupby("trial"):
        centres = [np.mean(dots, axis=0) for dots in own.dots_m]
        if trials.task[trial] != "oddity":
            assert min(abs(x - trials.stimulus_2_m[trial]) for x, _ in centres) < 1e-12
    spreads = clouds.groupby("reliability").dots_m.agg(
        lambda c: np.mean([np.std(d, axis=0) for d in c])
    )
    assert spreads[["high", "low"]].tolist() == pytest.approx([0.004, 0.032], rel=0.25)


def test_the_robot_moves_only_while_the_fingertip_is_home(sharp):
    samples = sharp.samples()
    finger = sharp.table("fingertip")[["t_s", "x_m"]].explode(["t_s", "x_m"])
    moving_s = samples.t_s[samples.phase == "passive"]
    assert np.interp(moving_s, *finger.to_numpy(float).T) == pytest.approx(-0.35, abs=0.03)


def test_it_verifies_and_exports_but_is_not_replayed(sharp, tmp_path):
    assert here("replay", sharp.path, "--verify").returncode == 0
    for form in ("csv", "mat", "bids"):
        assert (
            here("export", sharp.path, "--format", form, "--out", tmp_path / form).returncode == 0
        )
    assert "no reaches to play" in here("replay", sharp.path, "--fast").stderr


def test_a_run_is_recorded_resumed_fitted_and_reported(tmp_path, rig):
    stages = [(16, localise(["hand", "cloud"], phase=phase)) for phase in ("pre", "post")]
    protocol = tasks(
        (16, {"kind": "discriminate", "cues": "across"}),
        stages[0],
        (20, localise(["both"], discrepancies_m=[0.03], phase="exposure")),
        stages[1],
    )
    quick = changed(
        rig, emulator={"senses": {"alpha_1": 0.1, "sigma_1": 0.004, "sigma_motor": 0.002}}
    )
    first = simulate(tmp_path, protocol, rig=quick, learner="recalibration-fixed-ratio", trials=45)
    command_result("run", "--resume", first.path, "--fast")
    summary = json_of(
        "report",
        tmp_path,
        "--model",
        "psychometric",
        "--model",
        "recalibration-fixed-ratio",
        "--out",
        tmp_path / "r.html",
    )
    curve, found = summary["groups"][0]["fits"]
    assert curve["pse"] == pytest.approx(0.005, abs=0.005)
    assert found["shifts"][0]["measured_1"] == pytest.approx(0.03 * (1 - 0.9**20), abs=0.007)
    assert found["intervals"]["alpha_1"][0] < 0.1 < found["intervals"]["alpha_1"][1]
    assert {Path(p).stem for p in summary["figures"]} == {
        "psychometric",
        "bias-line",
        "recalibration",
    }
    assert here("export", first.path, "--out", tmp_path / "tables").returncode == 0
    (again,) = json_of("fit", tmp_path / "tables", "--model", "recalibration-fixed-ratio")["fits"]
    assert again["log_likelihood"] == pytest.approx(found["log_likelihood"])


@pytest.mark.parametrize("fault", ["release@0.5", "tracker-silence@0.9", "tracker-silence@1.3"])
def test_after_a_pause_nothing_is_asked_and_the_trial_is_run_again(tmp_path, fault):
    protocol = tasks((2, localise(["both"], unity=True, phase="exposure", show_s=0.3)))
    result = simulate(tmp_path, protocol, learner="causal-inference", fault=parse_fault(fault))
    paused, *rest = result.table("trial").itertuples()
    assert (paused.outcome, paused.stimulus_1_m) == ("paused", pytest.approx(0.02, abs=0.001))
    assert np.isnan([paused.same, paused.estimate_1_m, paused.estimate_2_m]).all()
    assert [(t.trial, t.attempt, t.outcome) for t in rest] == [(1, 2, "ok"), (2, 1, "ok")]


def test_a_question_that_is_not_answered_is_asked_again_and_moves_no_staircase(tmp_path):
    protocol = tasks((2, {"kind": "discriminate", "cues": "cloud", "timeout_s": 0.1}))
    result = simulate(tmp_path, protocol, learner="fusion", trials=1)
    trials = result.table("trial")
    assert trials.outcome.tolist() == ["no_answer"] * 3 and trials.level_m.nunique() == 1
    assert "no trial that was answered" in here("fit", result.path).stderr


def test_a_staircase_settles_where_71_percent_of_answers_are_for_its_side():
    rng = np.random.default_rng(1)
    for side in (-1, 1):
        staircase, chances = Staircase(side), []
        for _ in range(3000):
            chances.append(norm.cdf(staircase.share / 0.3))
            staircase.add(rng.random() < chances[-1])
        assert np.mean(chances[50:]) == pytest.approx(0.5 + side * 0.207, abs=0.02)


def test_the_live_threshold_is_the_observers():
    rng, threshold = np.random.default_rng(1), Threshold()
    for level_m in rng.uniform(-0.02, 0.03, 300):
        threshold.add(level_m, rng.normal(level_m, 0.008) > 0.006)
    for (mean, sd), truth in ((threshold.pse_m, 0.006), (threshold.jnd_m, 0.008 * norm.ppf(0.75))):
        assert abs(mean - truth) < 2.5 * sd < 0.003


def last_beliefs(name, learner, **traits):
    protocol, live, beliefs = load_protocol(name), Perceiving(), []
    table, _ = people_for(protocol, learner, {"scatter": 0.0} | traits).table(protocol, 1)
    for row in table.astype(object).where(table.notna(), None).to_dict("records"):
        beliefs.append(live.update(row)[1]["perception"] | {"block": row["block"]})
    return table, pd.DataFrame(beliefs).groupby("block").last()


def test_the_live_prior_follows_the_exposure_which_is_aligned_to_the_felt_hand():
    table, beliefs = last_beliefs("common-cause", "common-cause-prior", bias=0.015, bias_sd=0.0)
    priors = beliefs.p_common
    assert priors["incongruent post"] < 0.25 < priors["congruent pre"] < priors["congruent post"]
    aligned = table[table.block == "congruent exposure"]
    assert (aligned.stimulus_2_m - aligned.stimulus_1_m).mean() == pytest.approx(0.015, abs=0.003)


def test_the_live_shift_is_the_learners_and_nothing_for_one_who_does_not_learn():
    for learner, size_m in (("recalibration-fixed-ratio", 0.0133), ("causal-inference", 0.0)):
        _, beliefs = last_beliefs("recalibration", learner)
        after = beliefs[beliefs.index.str.endswith("post")]
        expected_m = size_m * np.where(after.index.str.contains("left"), -1, 1)
        assert (abs(after.shift_m - expected_m) < 3 * after.shift_sd_m).all()
        assert after.shift_sd_m.max() < Senses().sigma_1 / 3


@pytest.mark.parametrize(
    ("block", "told"),
    [
        ('step = { kind = "localise", cues = ["hand"], positions_m = [0.3] }', "workspace"),
        ('step = { kind = "discriminate", cues = "hand", move_s = 0.2 }', "Allow at least"),
        (
            'step = { kind = "localise", cues = ["cloud"], positions_m = [0.22] }',
            "off the screen",
        ),
        ('step = { kind = "point", position_m = [0.1] }', "Did you mean 'positions_m'"),
        ('step = { kind = "localise", cues = ["hand"], unity = true }', "among the cues"),
        ('step = { kind = "point" }\nrotation_deg = 30', "makes no reach"),
        (
            'step = { kind = "point" }\n[[blocks]]\nname = "c"\ntrials = 2',
            "a `step` in every block",
        ),
    ],
)
def test_a_task_that_cannot_be_run_is_refused(tmp_path, block, told):
    (path := tmp_path / "p.toml").write_text(f'[[blocks]]\nname = "b"\n{block}')
    done = here("check", path)
    assert done.returncode == 2 and told in done.stderr
