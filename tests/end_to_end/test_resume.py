import json
import shlex

import numpy as np
import pandas as pd
import pytest
from harness import ANY_PORT, Result, command_result, here, simulate
from reachloop.config.adaptation import Assumptions
from reachloop.config.faults import parse_fault
from reachloop.estimators.adaptation.bank import Bank
from reachloop.estimators.adaptation.tracker import Observation


def exported(path, folder):
    assert here("export", path, "--out", folder).returncode == 0
    return pd.read_csv(folder / "samples.csv"), pd.read_csv(folder / "trials.csv", engine="pyarrow")


def assert_beliefs_are_one_banks(trials):
    bank = Bank("bayesian", Assumptions())
    for trial in trials.itertuples():
        if trial.peak_speed_m_s >= 0.05:
            values = {name: getattr(trial, name) for name in Observation.dtype.names[:5]}
            bank.update(np.array([Observation.new(**values)]))
        assert trial.r_y_m == pytest.approx(bank.verdict.belief_m[2], abs=1e-12)


def test_the_printed_command_goes_on_and_the_parts_are_one_session(tmp_path, demo):
    options = "--fast", "--seed", 1, "--stream", ANY_PORT, "--out", tmp_path / "my data"
    stopped = here("run", "--fault", "motor-fault@38", *options, "--json")
    first = Result(json.loads(stopped.stdout))
    assert (stopped.returncode, first.summary["trials"]) == (
        3,
        4,
    ) and "gate driver" in stopped.stderr
    before = first.path.read_bytes()
    _, *command = shlex.split(stopped.stderr.partition("To go on: ")[2])
    second = Result(json.loads(here(*command, "--json").stdout))
    assert (second.summary["trials"], first.path.read_bytes()) == (7, before)

    samples, trials = exported(first.path, tmp_path / "tables")
    assert trials.trial.tolist() == [1, 2, 3, 4, 5, 5, 6, 7]
    assert trials[["attempt", "outcome"]][4:6].to_numpy().tolist() == [[1, "stopped"], [2, "ok"]]
    for planned in ("gain_n_s_m", "visual_target_x_m"):
        assert (
            trials[planned][trials.outcome == "ok"].tolist()
            == demo.table("trial")[planned].tolist()
        )
    assert_beliefs_are_one_banks(trials)
    assert samples.tick.tolist() == list(range(first.summary["ticks"] + second.summary["ticks"]))
    assert samples.t_s.diff().min() > 0
    assert second.truth("participant").r_y_m[0] == first.truth("belief").r_y_m.iloc[-1]
    assert (
        second.truth("participant").visual_bias_m[0] == first.truth("participant").visual_bias_m[0]
    )

    verdict = json.loads(here("replay", first.path, "--verify", "--json").stdout)
    assert (verdict["verified"], verdict["trials"]) == (True, 8)
    assert command_result("replay", second.path, "--fast", "--out", tmp_path).summary[
        "outcomes"
    ] == {"ok": 7, "no_answer": 1}
    assert "no more to run" in here("run", "--resume", first.path, "--fast").stderr


def test_a_killed_session_resumes_into_another_folder_and_again(tmp_path, demo):
    killed = tmp_path / "killed.mcap"
    killed.write_bytes(demo.path.read_bytes()[: demo.path.stat().st_size // 2])
    second = command_result(
        "run", "--resume", killed, "--fast", "--trials", 1, "--out", tmp_path / "b"
    )
    third = command_result("run", "--resume", second.path, "--fast")
    _, trials = exported(third.path, tmp_path / "tables")
    assert trials.trial[trials.outcome == "ok"].tolist() == [1, 2, 3, 4, 5, 6, 7]
    assert here("replay", third.path, "--verify").returncode == 0
    killed.unlink()
    done = here("export", third.path)
    assert done.returncode == 0 and "killed.mcap, which is missing or unreadable" in done.stderr
    assert here("replay", third.path, "--verify").returncode == 1


@pytest.mark.parametrize("other", [["--seed", "2"], ["--participant", "x"], ["haith2008"]])
def test_a_resumed_session_stays_the_same_session(tmp_path, other):
    first = simulate(tmp_path, fault=parse_fault("unplug@1"))
    done = here("run", "--resume", first.path, "--fast", *other)
    assert done.returncode == 2 and "is not this session's" in done.stderr


def test_two_continuations_of_one_part_are_never_silently_one(tmp_path):
    first = simulate(tmp_path, trials=1)
    elsewhere = command_result(
        "run", "--resume", first.path, "--fast", "--trials", 1, "--out", tmp_path / "b"
    )
    command_result("run", "--resume", first.path, "--fast", "--trials", 2)
    elsewhere.path.rename(tmp_path / "moved.mcap")
    assert "both go on from the same point" in here("export", first.path).stderr


def test_a_short_copy_of_a_part_is_passed_over_and_a_ruined_part_is_named(tmp_path):
    first = simulate(tmp_path, trials=1)
    second = command_result("run", "--resume", first.path, "--fast", "--trials", 2)
    data = second.path.read_bytes()
    (tmp_path / "backup.mcap").write_bytes(data[: len(data) // 3])
    assert len(exported(first.path, tmp_path / "tables")[1]) == 3
    (tmp_path / "backup.mcap").unlink()
    second.path.write_bytes(data[:200] + bytes(8) + data[208:])
    assert f"{second.path.name}: is damaged" in here("run", "--resume", first.path, "--fast").stderr
