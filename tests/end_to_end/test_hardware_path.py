"""A rig file with ports, against `reachloop emulate`. Nothing here asserts a time."""

import json
import signal
import subprocess
import time

import pytest
from bench_rig import armed_controller, serving, write_rig
from harness import ANY_PORT, REACHLOOP, Result, here, reachloop, wait_for
from reachloop.config.loader import load_rig
from reachloop.devices.emulator.emulator import Casting, Emulator
from reachloop.devices.emulator.terminals import Terminals
from reachloop.devices.moteus import registers
from reachloop.rt.setup.doctor import recommend_hz

ONE_REACH = "[[steps]]\nkind='reach'\ntarget_m=[0,0.15]\n[[blocks]]\nname='a'\ntrials=1\n"
ONE_REACH += "field={kind='outward',gain_n_s_m=30}\n"


@pytest.fixture
def stream(tmp_path):
    return f"ipc://@{tmp_path}"[:90]


@pytest.fixture
def lab(tmp_path, stream):
    """A rig file for a running `emulate`, whose elbow motor is mounted upside down."""
    (tmp_path / "true.toml").write_text("[emulator.robot]\ndirections = [1, -1]")
    command = [REACHLOOP, "emulate", "--json", "--rig", tmp_path / "true.toml", "--stream", stream]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as emulator:
        yield write_rig(tmp_path, **json.loads(emulator.stdout.readline()), directions=(1, -1))
        emulator.send_signal(signal.SIGINT)
        assert emulator.wait() == 130


def test_a_session_docks_arms_runs_and_asks_about_a_known_id(lab, tmp_path, stream):
    (tmp_path / "one.toml").write_text(ONE_REACH)
    run = (
        "run",
        tmp_path / "one.toml",
        "--rig",
        lab,
        "--participant",
        "P1",
        "--out",
        tmp_path,
        "--stream",
        stream,
    )
    unarmed = reachloop(*run, input="\n")
    assert unarmed.returncode == 2 and "ARM" in unarmed.stderr and not list(tmp_path.glob("*.mcap"))

    done = reachloop(*run, "--json", input="\n\n")
    assert done.returncode == 0, done.stderr
    result = Result(json.loads(done.stdout))
    samples, session = result.samples(), result.recording.session
    assert samples[["x_m", "y_m"]].iloc[1].tolist() == pytest.approx([0, -0.05], abs=1e-4)
    assert 0.12 < samples.y_m.max() < 0.18
    assert session["rig"]["calibration"]["directions"] == [1, -1] and session["simulated"]
    assert here("replay", result.path, "--verify").returncode == 0

    assert "Add --rig" in here("run", "--resume", result.path).stderr
    again = reachloop(*run, input="n\n")
    assert again.returncode == 2 and "P1 has been run" in again.stderr


def test_doctor_measures_a_rig_with_its_motors_off(lab):
    done = reachloop("doctor", "--rig", lab, "--rate-hz", 500, "--seconds", 0.5, "--json")
    report = json.loads(done.stdout)
    assert (report["rate_hz"], report["simulated"]) == (500, True)
    assert report["ticks"] <= 250 <= report["ticks"] + report["missed_ticks"]
    for figures in (report["late_us"], report["round_trip_us"]):
        assert 0 <= figures["p50"] <= figures["p99"] <= figures["p999"] <= figures["max"]


def test_doctor_needs_no_rig():
    assert "Round trip" in reachloop("doctor", "--seconds", 0.2).stdout


@pytest.mark.parametrize(
    ("late_us", "trip_us", "missed", "hz"),
    [(5, 100, 0, 8000), (300, 650, 0, 1000), (5, 100, 50, None), (9, 2500, 0, None)],
)
def test_the_rate_that_doctor_recommends(rig, late_us, trip_us, missed, hz):
    report = {
        "late_us": {"p999": late_us},
        "round_trip_us": {"p99": trip_us},
        "missed_ticks": missed,
    }
    assert recommend_hz(report | {"ticks": 5000, "rate_hz": 1000}, rig) == hz


def test_calibrate_refuses_a_handle_that_never_left_the_dock_and_keeps_the_old_file(lab):
    before = sorted((path, path.read_bytes()) for path in lab.parent.iterdir())
    done = reachloop("calibrate", "--rig", lab, input="\n\n")
    assert done.returncode == 2 and "direction is off" in done.stderr
    assert sorted((path, path.read_bytes()) for path in lab.parent.iterdir()) == before


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP])
def test_the_motors_go_slack_by_themselves_when_the_controller_dies(tmp_path, number):
    with armed_controller(tmp_path, patient=True) as (run, drives):
        run.send_signal(number)
        wait_for(lambda: all(drive.state[registers.MODE] in (11, 15) for drive in drives))
    assert all(abs(drive.state[registers.TORQUE]) < 1e-3 for drive in drives)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run --rig lab.toml", "needs --participant"),
        ("run --rig lab.toml --participant 1 --fast", "for the emulator"),
        ("run --rig lab.toml --participant 1 --headless", "for the emulator"),
        ("run --rig lab.toml --participant 1 --fault release@1", "for the emulator"),
        ("run --rig lab.toml --participant 1 --stream tcp://127.0.0.1:*", "cannot be opened"),
        ("run --rig longer.toml --participant 1", "elbow_link_m has changed"),
        ("run --rig example --participant 1", "Copy "),
        ("run --rig new.toml --participant 1", "reachloop calibrate --rig new.toml"),
        ("run --fault melt@1", "the kinds are unplug"),
        ("calibrate --rig emulator", "with ports"),
    ],
)
def test_what_a_real_rig_refuses(tmp_path, arguments, message):
    lab = write_rig(tmp_path, str(tmp_path / "absent"), str(tmp_path / "absent"))
    (tmp_path / "new.toml").write_text(lab.read_text())
    (tmp_path / "longer.toml").write_text(lab.read_text().replace("0.51435", "0.52"))
    (tmp_path / "longer.calibration.json").write_text(
        (tmp_path / "lab.calibration.json").read_text()
    )
    done = here(*arguments.split(), cwd=tmp_path)
    assert done.returncode == 2 and message in done.stderr


def test_a_replay_never_opens_a_real_device(tmp_path, demo):
    lab = write_rig(tmp_path, str(tmp_path / "absent"), str(tmp_path / "absent"), calibrated=False)
    options = (
        "--rig",
        lab,
        "--fast",
        "--trials",
        1,
        "--out",
        tmp_path,
        "--stream",
        "tcp://127.0.0.1:*",
    )
    assert here("replay", demo.path, *options).returncode == 0


def test_a_real_tracker_does_not_run_without_a_display(tmp_path, monkeypatch):
    monkeypatch.setattr("reachloop.devices.fastrak.EMULATOR_ID", b"not what the emulator says")
    terminals = Terminals(Emulator(Casting(load_rig("emulator"), 1), time.monotonic()))
    lab = write_rig(tmp_path, terminals.robot_port, terminals.tracker_port)
    with serving(terminals):
        done = here(
            "run", "--rig", lab, "--participant", "x", "--out", tmp_path, "--stream", ANY_PORT
        )
    assert done.returncode == 2 and "needs the participant's display" in done.stderr
