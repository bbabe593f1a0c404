import json
import signal
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from distributed import LocalCluster
from harness import REACHLOOP, here, json_of, wait_for
from reachloop.config.files import drafting_in
from reachloop.rt.recording.tables import load_trials
from reachloop.tools.analysis import workers
from scipy import stats


def test_power_for_a_stated_effect_is_the_noncentral_ts():
    stated = "--effect-m", 0.002, "--effect-sd-m", 0.003, "--set", "scatter=0"
    found = json_of("power", "haith2008", *stated, "--participants", 6, "--participants", 12)
    assert not found["illustrative"]
    for row in found["power"]:
        for name, pointing_m in (("visual_bias", 0.010), ("proprio_bias", 0.012)):
            n, sd_m = row["participants"], np.sqrt(0.003**2 + 2 * pointing_m**2 / 25)
            expected = stats.nct.sf(stats.t.isf(0.05, n - 1), n - 1, 0.002 / sd_m * n**0.5)
            assert row[name] == pytest.approx(expected, abs=0.045)


def test_bayesian_cohorts_show_the_shift_and_mle_cohorts_only_by_chance():
    bayesian, mle = (
        json_of("power", "haith2008", "--participants", 11, "--learner", learner)["power"][0]
        for learner in ("bayesian", "mle")
    )
    assert bayesian["both"] > 0.95
    assert [mle["visual_bias"], mle["proprio_bias"]] == pytest.approx([0.05, 0.05], abs=0.02)
    assert "illustrative" in here("power", "rotation", "--cohorts", 5).stdout


def test_a_pilots_fit_sets_the_learner_and_the_size_of_the_effect(tmp_path):
    strong = "--set", "shift_m_per_gain=0.003", "--participants", 3, "--seed", 1
    json_of("simulate", "haith2008", *strong, "--out", tmp_path / "pilot")
    (pilot := tmp_path / "pilot.json").write_text(json.dumps(json_of("fit", tmp_path / "pilot")))
    found = json_of("power", "haith2008", "--pilot", pilot, "--cohorts", 20)
    assert (found["learner"], found["illustrative"]) == ("bayesian", False)
    assert found["mean_shift"]["visual_bias_m"] == pytest.approx(0.021, rel=0.35)


def test_simulated_rotations_are_in_degrees_and_give_their_parameters_back(tmp_path):
    given = "--learner", "single-rate", "--set", "rate=0.3", "--set", "reach_bias_sd_m=0"
    files = json_of(
        "simulate", "rotation", *given, "--participants", 4, "--seed", 1, "--out", tmp_path
    )["files"]
    assert pd.read_csv(files[0]).query("block == 'rotation'").hand_deg[-20:].mean() < -25
    for path, fit in zip(
        files, json_of("fit", tmp_path, "--model", "single-rate")["fits"], strict=True
    ):
        truth = json.loads(Path(path).with_suffix(".truth.jsonl").read_text())
        assert fit["parameters"]["rate"] == pytest.approx(truth["rate"], rel=0.2)
        assert fit["parameters"]["sigma_motor"] == pytest.approx(truth["sigma_motor"], rel=0.2)


def test_recovery_tells_the_models_apart():
    strong = "--set", "shift_m_per_gain=0.002", "--participants", 4
    bayesian, mle = json_of("power", "haith2008", "--recovery", *strong)["recovery"]
    assert min(bayesian["wins_by_aic"]["bayesian"], mle["wins_by_aic"]["mle"]) >= 3
    assert bayesian["parameters"]["pointing_v_m"]["pinned"] == 1
    assert bayesian["parameters"]["a_p"]["pinned"] == 0


def test_results_do_not_depend_on_who_does_the_work(tmp_path, monkeypatch):
    def results(name, *where):
        out = tmp_path / name
        json_of("simulate", "haith2008", "--participants", 3, "--seed", 5, "--out", out, *where)
        power = json_of("power", "haith2008", "--cohorts", 200, *where)
        return power, json_of("fit", out, "--model", "mle", *where)

    alone = results("alone", "--workers", 1)
    assert results("threads", "--workers", 3) == alone
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with LocalCluster(host="127.0.0.1", **options) as cluster:
        assert results("cluster", "--scheduler", cluster.scheduler_address) == alone
    monkeypatch.setattr(workers, "WORTH_PROCESSES_S", 0)
    assert results("processes", "--workers", 2) == alone


@pytest.mark.parametrize("cores", ["1", "2"])
def test_an_interrupted_simulation_leaves_no_partial_participant(tmp_path, cores):
    command = [REACHLOOP, "simulate", "haith2008", "--emulator", "--workers", cores, "--out", "."]
    with subprocess.Popen(command, cwd=tmp_path, stderr=subprocess.DEVNULL) as process:
        wait_for(lambda: any(tmp_path.glob("*/*/*.mcap")))
        process.send_signal(signal.SIGINT)
    assert process.returncode == 130
    lengths = [len(load_trials(path)) for path in tmp_path.glob("*.mcap")]
    assert lengths == [100] * len(lengths)
    assert len(list(tmp_path.iterdir())) == 2 * len(lengths)  # each with its truth


def test_workers_of_another_account_may_write_drafts_where_they_may_write_results(tmp_path):
    tmp_path.chmod(0o2775)
    with drafting_in(tmp_path, "--out") as drafts:
        assert drafts.stat().st_mode == tmp_path.stat().st_mode


@pytest.mark.parametrize(
    ("command", "told"),
    [
        ("simulate demo --set drift_v=0.1", "Did you mean 'drift_v_m'"),
        ("simulate demo --set a_y=2", "a_y: should be less than 1"),
        ("simulate demo --emulator --set pointing_walk_m=0.001", "only for tables"),
        ("simulate demo --rig mouse", "needs a person"),
        ("simulate demo --out .", "exists already"),
        ("power demo --pilot sim01.csv", "is not what `fit --json` prints"),
        ("power demo --recovery", "too few trials"),
        ("power demo --effect-m 0.01 --learner mle", "leave out --learner"),
        ("power haith2008 --participants 10000 --cohorts 100000", "Lower --cohorts"),
    ],
)
def test_bad_input_is_named(tmp_path, command, told):
    (tmp_path / "sim01.csv").write_text("trial\n1\n")
    done = here(*command.split(), cwd=tmp_path)
    assert done.returncode == 2 and told in done.stderr
