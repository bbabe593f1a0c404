"""Real processes over real pseudo-terminals. Nothing here asserts how long anything took."""

import json
import os
import random
import signal
import subprocess
from pathlib import Path

import msgpack
import psutil
import pytest
from harness import ANY_PORT, LOW_RATE, REACHLOOP, UNPRIVILEGED, Result, command_result, wait_for
from reachloop.devices.scheduling import WAKE_LIMIT
from reachloop.rt.recording.reader import Recording
from reachloop.rt.replay.verify import verify
from running import Running

REACHES = """
[[steps]]
kind = "reach"
target_m = [0, 0.15]
hold_s = 0.1
timeout_s = 60
[[blocks]]
name = "field"
trials = 1000
field = { kind = "outward", gain_n_s_m = 30 }
"""


@pytest.fixture
def start(tmp_path, patient_rig):
    (tmp_path / "reaches.toml").write_text(REACHES)
    started = []

    def start(*arguments, protocol=tmp_path / "reaches.toml", rate=LOW_RATE, wrapper=()):
        arguments = [protocol, "--rig", patient_rig, *rate, *arguments]
        started.append(Running(tmp_path, arguments, wrapper))
        return started[-1]

    yield start
    for running in started:
        running.close()


def test_a_trial_of_the_demo_runs_over_the_terminals_and_streams(start):
    running = start("--trials", 1, protocol="demo", rate=())
    running.until("health")
    ports = [path.readlink() for path in Path(f"/proc/{running.process.pid}/fd").iterdir()]
    assert sum(str(port).startswith("/dev/pts/") for port in ports) == 2
    running.until("event", lambda event: event["kind"] == "session_end")
    result, heard = running.finish(0), running.heard
    assert {"session", "scene", "kinematics", "event", "trial", "belief", "health"} <= set(heard)
    for topic, messages in heard.items():
        assert all({"version", "session", "seq", "t_ns"} <= set(message) for message in messages)
        numbers = [message["seq"] for message in messages]
        assert numbers == list(range(numbers[0], numbers[-1] + 1)), topic
    assert heard["belief"] == result.recording.topic("belief")
    assert [belief["model"] for belief in heard["belief"]] == ["bayesian", "mle"]
    streamed = [y_m for message in heard["kinematics"] for y_m in message["y_m"]]
    assert streamed == result.samples().y_m.tolist()[-len(streamed) :]
    assert heard["kinematics"][-1]["phase"][-1] == "stopped"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_zeroes_the_force_closes_the_recording_and_leaves_no_process(start, number):
    running = start()
    running.until_pushing()
    os.killpg(running.process.pid, number)
    result = running.finish(130)
    last = result.samples().iloc[-1]
    assert (last.phase, last.fx_n, last.fy_n) == ("stopped", 0, 0)
    assert result.summary["stop_reason"] == "interrupted"


@pytest.mark.parametrize("how", ["hang-up", "closed pipe"])
def test_the_session_does_not_go_on_unwatched(start, how):
    running = start()
    running.until_pushing()
    if how == "hang-up":
        running.process.send_signal(signal.SIGHUP)
    else:
        running.process.stderr.close()
    assert running.finish(3).summary["stop_reason"] == "terminal_lost"


@pytest.mark.parametrize("seed", range(3))
def test_a_session_killed_at_any_moment_leaves_its_data_and_no_process(start, seed):
    """How little is lost depends on the machine, and is measured by `./dev bench crash`."""
    running, moment_s = start(), random.Random(seed).uniform(0, 3.5)
    running.until("kinematics", lambda message: message["t_s"][-1] >= moment_s)
    children = running.process.children()
    running.process.kill()
    wait_for(
        lambda: all(not c.is_running() or c.status() == psutil.STATUS_ZOMBIE for c in children)
    )
    (path,) = running.folder.glob("*.mcap")
    ticks, heard = (recording := Recording(path)).ticks(), running.heard["kinematics"]
    assert verify([recording]).difference is None and recording.state == "cut short"
    assert ticks["tick"].tolist() == list(range(len(ticks)))
    streamed = {
        tick: y_m
        for message in heard
        for tick, y_m in zip(message["tick"], message["y_m"], strict=True)
    }
    assert all(ticks["y_m"][tick] == y_m for tick, y_m in streamed.items() if tick < len(ticks))


def test_a_disk_that_fills_stops_the_session_and_what_was_written_resumes(tmp_path, demo):
    command = ["prlimit", "--fsize=1500000", REACHLOOP, "run", "--fast", "--seed", "1", "--json"]
    done = subprocess.run(
        [*command, "--out", tmp_path, "--stream", ANY_PORT], capture_output=True, check=False
    )
    first = Result(json.loads(done.stdout))
    assert (done.returncode, first.summary["stop_reason"]) == (3, "recording_failed")
    ticks = first.recording.ticks().tobytes()
    assert ticks and demo.recording.ticks().tobytes().startswith(ticks)
    assert command_result("run", "--resume", first.path, "--fast").summary["trials"] == 7


def test_killed_estimators_are_restarted_and_catch_up_and_a_newcomer_hears_it_all(start):
    running = start()
    running.until("trial")
    running.child("estimators").kill()
    running.until("belief", lambda belief: (belief["trial"], belief["model"]) == (3, "mle"))
    with running.subscribe("session") as newcomer:
        session = msgpack.unpackb(newcomer.recv_multipart()[1])
    assert [trial["trial"] for trial in session["trials"]][:3] == [1, 2, 3]
    assert len(session["beliefs"]) >= 6 and session["simulated"]
    running.process.send_signal(signal.SIGINT)
    running.finish(130)


def test_frozen_estimators_cost_no_sample_and_no_belief(start):
    running = start("--trials", 2)
    running.until("kinematics")
    running.child("estimators").suspend()
    assert len(running.finish(0).table("belief")) == 4


def test_a_dead_emulator_is_a_safety_stop(start, patient_rig):
    patient_rig.write_text(patient_rig.read_text().replace("lost_after_s = 5", "lost_after_s = 1"))
    running = start()
    running.until("kinematics")
    running.child("emulator_process").kill()
    assert running.finish(3).summary["stop_reason"] == "readings_lost"


def test_without_privileges_it_runs_and_says_what_that_costs(start):
    running = start("--trials", 1, wrapper=UNPRIVILEGED)
    scheduling = running.finish(0).summary["scheduling"]
    assert scheduling == {"fifo": False, "locked_memory": False, "core": None}
    assert "no real-time priority" in running.stderr and "not locked" in running.stderr


def test_the_simulated_observers_keys_come_from_the_emulators_own_process(tmp_path, patient_rig):
    step = '{ kind = "discriminate", cues = "cloud", show_s = 0.1, timeout_s = 60 }'
    retries = 'retries = { outcomes = ["paused"], max_attempts = 100 }'
    (tmp_path / "p.toml").write_text(f'{retries}\nblocks = [{{ name = "b", step = {step} }}]')
    result = command_result(
        "run", tmp_path / "p.toml", "--rig", patient_rig, "--out", tmp_path, "--seed", 1
    )
    trials = result.table("trial").query("outcome == 'ok'")
    assert trials.response.tolist() == (trials.level_m > 0).tolist() and len(trials) == 2
    assert result.table("belief").jnd_m.count() >= 2


def test_human_reaches_replay_in_real_time(real_reaches, patient_rig, tmp_path):
    result = command_result(
        "replay", real_reaches, "--trials", 2, "--rig", patient_rig, "--out", tmp_path
    )
    assert result.samples().groupby("trial").y_m.max()[1:].between(0.09, 0.12).all()
    assert result.samples().field_x_n.min() < -10


@pytest.mark.skipif(not os.access(WAKE_LIMIT, os.W_OK), reason=f"needs to write to {WAKE_LIMIT}")
def test_idle_cores_are_kept_awake_while_the_servo_runs(start):
    running = start()
    running.until("kinematics")
    held = {path.resolve() for path in Path(f"/proc/{running.process.pid}/fd").iterdir()}
    with WAKE_LIMIT.open("rb", buffering=0) as kernel:
        assert WAKE_LIMIT in held and kernel.read(4) == bytes(4)
