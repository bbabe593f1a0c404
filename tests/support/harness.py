"""Sessions, as the tests and the benchmarks start them and read them."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from reachloop.config.loader import load_protocol, load_rig
from reachloop.config.protocol import Protocol
from reachloop.config.schedule import schedule
from reachloop.devices.emulator.truth import Mind
from reachloop.rt.recording.reader import Recording
from reachloop.rt.session.plan import Plan
from reachloop.rt.session.run import NOBODY, run_session
from reachloop.tools.cli.main import run_command
from scipy.interpolate import CubicSpline

REACHLOOP = str(Path(sys.executable).with_name("reachloop"))
DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
REAL_REACHES = DATA / "avraham2017-forcefield" / "nd_p01.csv"
UNPRIVILEGED = ["prlimit", "--rtprio=0", "--memlock=0"]
UNPRIVILEGED += ["setpriv", "--bounding-set=-sys_nice,-ipc_lock"] if os.geteuid() == 0 else []
HANG_S = int(os.environ.get("HANG_S", 300))
ANY_PORT = "tcp://127.0.0.1:*"
# Sessions side by side share the servo's core. A passive move is refused at so low a rate.
LOW_RATE = "--rate-hz", 500
PATIENT = """
[drives]
watchdog_s = 5
[limits]
stale_after_s = 0.05
lost_after_s = 5
max_jump_m = 0.1
"""


def need(is_there, what):
    if not is_there:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


def changed(section, **changes):
    """A protocol or rig with some values replaced; a dict changes values inside a section."""

    def merge(old, new):
        both = isinstance(old, dict) and isinstance(new, dict)
        return old | {k: merge(old.get(k), v) for k, v in new.items()} if both else new

    return type(section).model_validate(merge(section.model_dump(), changes))


LINKAGES = {
    "parallelogram": {},
    "serial": {"kind": "serial"},
    "mirrored": {"kind": "serial", "mirrored": True},
    "five-bar": {"kind": "five-bar", "base_m": (-0.06, 0.68), "second_base_m": (0.06, 0.68)},
}


def make_plan(out, protocol="demo", seed=1, trials=None, rig=None, learner="bayesian", **more):
    protocol = load_protocol(protocol) if isinstance(protocol, str) else protocol
    options = {"fast": True, "stream": ANY_PORT, "mind": Mind(learner)} | more
    planned, options["max_trials"] = schedule(protocol, seed), trials
    return Plan(protocol, rig or load_rig("emulator"), planned, seed, Path(out), **options)


def simulate(out, *arguments, listeners=(), operator=NOBODY, **options):
    """Run a session in this process, by default in virtual time."""
    return Result(run_session(make_plan(out, *arguments, **options), listeners, operator))


def reaches(*blocks, reach=(), **more):
    """A protocol of plain reaches. A block needs no name."""
    step = {"kind": "reach", "target_m": (0, 0.15)} | dict(reach)
    named = [{"name": f"b{number}"} | block for number, block in enumerate(blocks, 1)]
    return Protocol(name="test", steps=[step], blocks=named, **more)


def reachloop(*arguments, **options):
    command = [REACHLOOP, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, check=False, **options)


def here(*arguments, cwd="."):
    """Like `reachloop`, but in this process, which saves seconds of loading."""
    with (
        redirect_stdout(io.StringIO()) as out,
        redirect_stderr(io.StringIO()) as err,
        chdir(cwd),
        pytest.raises(SystemExit) as ended,
    ):
        run_command(list(map(str, arguments)))
    return subprocess.CompletedProcess(arguments, ended.value.code, out.getvalue(), err.getvalue())


def json_of(*arguments):
    done = here(*arguments, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout, parse_constant=pytest.fail)


def command_result(*arguments):
    done = (here if "--fast" in arguments else reachloop)(
        *arguments, "--json", "--stream", ANY_PORT
    )
    assert done.returncode == 0, done.stderr
    return Result(json.loads(done.stdout))


def wait_for(condition, seconds=HANG_S):
    """The limit is only against hanging for ever."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.01)
    return value


class Result:
    def __init__(self, summary):
        self.summary, self.recording = summary, Recording(summary["recording"])
        self.path = self.recording.path

    def samples(self):
        table = pd.DataFrame(self.recording.ticks())
        for column, words in self.recording.session["words"].items():
            table[column] = pd.Categorical.from_codes(table[column], words)
        return table

    def table(self, topic):
        return pd.DataFrame(self.recording.topic(topic))

    def truth(self, kind):
        lines = self.path.with_suffix(".truth.jsonl").read_text().splitlines()
        return pd.DataFrame(entry for entry in map(json.loads, lines) if entry["kind"] == kind)


def playback_errors(result, table, gain=30):
    """For each reach of a replayed table: force less the ideal field on the way out, and its peak.

    The ideal comes from a spline made here from the table, with SciPy's default ends.
    """
    samples, starts = result.samples(), result.truth("playback").set_index("trial").start_ns
    outward = dict(list(samples[samples.phase == "outward"].groupby("trial")))
    errors = []
    for trial, (_, reach) in zip(starts.index, table.groupby("trial"), strict=False):
        spline = CubicSpline(reach.t_s - reach.t_s.iloc[0], reach.y_m)
        t_s = (outward[trial].t_ns - starts[trial]) / 1e9
        within = t_s.between(0, spline.x[-1])
        ideal = -gain * np.maximum(spline(t_s[within], 1), 0)
        errors.append((outward[trial].fx_n[within].to_numpy() - ideal, np.abs(ideal).max()))
    return errors


def rms(values):
    return float(np.sqrt(np.mean(np.square(values))))
