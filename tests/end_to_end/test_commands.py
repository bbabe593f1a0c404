import json
import os
import socket
import subprocess
import sys

import pytest
from harness import ANY_PORT, REACHLOOP, command_result, here, reachloop

PROTOCOL = """
[[steps]]
kind = "reach"
target_m = [0, 0.15]
[[blocks]]
name = "field"
trials = 2
field = { kind = "outward", gain_n_s_m = 30 }
"""


def test_haith2008_in_virtual_time_shifts_both_senses_then_verifies_and_exports(tmp_path):
    result = command_result("run", "haith2008", "--fast", "--seed", 1, "--out", tmp_path)
    expected = {"trials": 100, "missed_ticks": 0, "stop_reason": "completed"}
    assert expected.items() <= result.summary.items()
    means = result.table("trial").groupby("block")[["visual_bias_m", "proprio_bias_m"]].mean()
    assert (means.loc["adapted"] - means.loc["baseline"] > 0.004).all()
    assert json.loads(here("replay", result.path, "--verify", "--json").stdout)["verified"]
    assert here("export", result.path, "--format", "csv", "--out", tmp_path).returncode == 0
    assert (tmp_path / "samples.csv").read_bytes().count(b"\n") == result.summary["ticks"] + 1


def test_the_summary_names_the_recording_and_says_that_it_is_simulated(tmp_path):
    done = reachloop("run", "--fast", "--stream", ANY_PORT, cwd=tmp_path)
    assert "simulated" in done.stdout and "trial 7/7" in done.stderr
    assert (tmp_path / done.stdout.split()[-1]).exists()


def assert_refused(done, message):
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (
            "run misspelt.toml",
            "misspelt.toml: blocks[1].trails: unknown key. Did you mean 'trials'?",
        ),
        ("run strong.toml", "300 N·s/m is past the limit"),
        ("run haith", "neither a file nor a built-in protocol (common-cause, curl, demo"),
        ("run --rig absent.toml", "absent.toml: cannot be read"),
        ("run --out strong.toml/below", "cannot write there"),
        ("run --out /proc", "cannot write there"),
        ("run --rate-hz 5", "give 500 to 20000"),
        ("run --stream tcp://example.invalid:5556", "not encrypted"),
        ("run --stream ipc://strong.toml", "in use"),
        ("replay strong.toml", "has no column"),
        ("replay strong.toml --verify", "not a reachloop recording"),
        ("export absent.mcap", "cannot be read"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(tmp_path, arguments, message):
    (tmp_path / "misspelt.toml").write_text(PROTOCOL.replace("trials", "trails"))
    (tmp_path / "strong.toml").write_text(PROTOCOL.replace("30", "300"))
    stream = ["--stream", ANY_PORT] if "--out" in arguments else []
    done = here(*arguments.split(), *stream, cwd=tmp_path)
    assert_refused(done, message)
    assert done.stderr.count("\n") == 1
    assert sorted(path.name for path in tmp_path.iterdir()) == ["misspelt.toml", "strong.toml"]


def test_a_port_in_use_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        endpoint = f"tcp://127.0.0.1:{taken.getsockname()[1]}"
        assert_refused(here("run", "--stream", endpoint, cwd=tmp_path), "already in use")


def test_a_safety_stop_has_status_3_and_says_why(tmp_path):
    (tmp_path / "slow.toml").write_text("[limits]\nmax_speed_m_s = 0.3\n[emulator]")
    done = here("run", "--fast", "--rig", "slow.toml", "--stream", ANY_PORT, cwd=tmp_path)
    assert done.returncode == 3 and "max_speed_m_s" in done.stderr


def test_all_compiled_code_also_runs_as_python(tmp_path):
    one_tracker = "\n[estimators]\nscatter = 0"
    (tmp_path / "one.toml").write_text(
        PROTOCOL.replace("0.15]", "0.03]\nhold_s = 0.1") + one_tracker
    )
    (tmp_path / "rig.toml").write_text("rate_hz = 500\n[linkage]\ndock_m = [0, 0]\n[emulator]")
    options = (
        "one.toml",
        "--rig",
        "rig.toml",
        "--fast",
        "--trials",
        1,
        "--seed",
        1,
        "--stream",
        ANY_PORT,
    )
    slow = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    runs = [reachloop("run", *options, cwd=tmp_path, env=env) for env in (None, slow)]
    assert [run.returncode for run in runs] == [0, 0], runs[1].stderr
    compiled, interpreted = (run.stdout.splitlines()[4] for run in runs)
    assert compiled == interpreted and "motor" in compiled


def test_help_check_and_export_do_not_import_the_compiler():
    program = """
import sys, reachloop.tools.export.csv_format
from reachloop.tools.cli.commands import app
app(["check", "haith2008"], standalone_mode=False)
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).endswith(b"\nFalse\n")


@pytest.mark.parametrize(("redirect", "status"), [(">&-", 0), (">/dev/full", 2), ("x 2>&-", 2)])
def test_closed_or_full_output_gives_no_traceback(tmp_path, redirect, status):
    line = f'"$0" run --fast --trials 1 --stream "$1" {redirect}'
    done = subprocess.run(
        ["sh", "-c", line, REACHLOOP, ANY_PORT], capture_output=True, cwd=tmp_path
    )
    assert (done.returncode, done.stdout) == (status, b"")
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize("redirect", ["2>&-", "<&- 2>&-", "<&- >&- 2>&-"])
def test_what_a_library_prints_to_a_closed_stream_lands_in_no_file(tmp_path, redirect):
    program = """
import os, subprocess
from reachloop.tools.cli import main
def print_beside_a_file(_):
    with open("data", "w"):
        os.write(1, b"noise"), os.write(2, b"noise")
        subprocess.run(["sh", "-c", "echo noise && echo noise >&2"], check=True)
main.run_command = print_beside_a_file
main.main()
"""
    command = ["sh", "-c", f'"$0" -c "$1" {redirect}', sys.executable, program]
    assert subprocess.run(command, cwd=tmp_path).returncode == 0
    assert (tmp_path / "data").read_text() == ""


def test_a_ctrl_c_whose_exception_was_lost_still_prevents_the_session(tmp_path):
    program = """
import contextlib, signal, sys
from reachloop.rt.session import bench
from reachloop.tools.cli.main import main
def swallow(*_):
    with contextlib.suppress(KeyboardInterrupt):
        signal.raise_signal(signal.SIGINT)
bench.load_compiled_code = swallow
main()
"""
    command = [sys.executable, "-c", program, "run", "--fast", "--stream", ANY_PORT]
    assert subprocess.run(command, cwd=tmp_path).returncode == 130
    assert not list(tmp_path.rglob("*.mcap"))
