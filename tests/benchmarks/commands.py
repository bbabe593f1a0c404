"""Every command and every documented Python call, as a user meets it."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import closing
from itertools import count

import numpy as np
import pandas as pd
from harness import ANY_PORT, REACHLOOP
from rows import Row, duration
from running import Running

USUAL, LARGE = 1, 10
PROTOCOL = """
[[steps]]
kind = "reach"
directions_deg = [60, 90, 120]
distance_m = 0.12
[[steps]]
kind = "localise_target"
positions_m = [[-0.05, 0.1], [0.05, 0.1]]
[[steps]]
kind = "localise_hand"
positions_m = [[-0.05, 0.1], [0.05, 0.1]]
[[blocks]]
name = "before"
trials = {quarter}
[[blocks]]
name = "ramp"
trials = {half}
ramp = true
field = {{ kind = "curl", gain_n_s_m = 22 }}
catch = {{ every = 7, field = "channel" }}
[[blocks]]
name = "after"
trials = {quarter}
field = {{ kind = "curl", gain_n_s_m = 22 }}
"""
JUDGEMENTS = """
[[blocks]]
name = "pairs"
trials = {trials}
[blocks.step]
kind = "localise"
cues = ["hand", "cloud", "both"]
unity = true
positions_m = [-0.03, 0.03]
discrepancies_m = [-0.05, -0.02, 0, 0.02, 0.05]
"""
FAST = f"--fast --stream {ANY_PORT} --out {{new}}"
TABLES = "from reachloop.rt.recording.tables import load, load_trials"
PERCEPTION = "from reachloop.estimators.perception import causal, oddity"
# In each, {new} is a path that is not taken.
COMMANDS = {
    "`init`": "init {new}",
    "`keys`": "keys {new}",
    "`check`": "check study.toml",
    "`check` of a trial table": "check trials.csv",
    "`check --plot`": "check study.toml --plot {new}.png",
    "`run --fast`": f"run study.toml --seed 2 {FAST}",
    "`run --fast` of a perception task": f"run judgements.toml --seed 2 {FAST}",
    "`run --resume --fast`, for its last trial": f"run --resume session.mcap {FAST}",
    "`replay --fast` of a recording": f"replay session.mcap {FAST}",
    "`replay --fast` of a table": f"replay reaches.csv {FAST}",
    "`replay --verify`": "replay session.mcap --verify",
    **{
        f"`export --format {form}`": f"export session.mcap --format {form} --out {{new}}"
        for form in ("csv", "parquet", "mat", "bids", "xlsx")
    },
    "`fit` of a recording": "fit session.mcap",
    "`fit` of a cohort": "fit cohort",
    "`fit --group-mean`": "fit cohort --group-mean",
    "`fit` of a perception task": "fit observer --model causal-inference",
    "`report` of a recording": "report session.mcap --out {new}.html",
    "`report` of a cohort": "report cohort --out {new}.html",
    "`simulate`": "simulate ../usual/study.toml --participants {people} --out {new}",
    "`power`": "power study.toml",
    "`power --recovery`": "power ../usual/study.toml --recovery --participants {few}",
    "`doctor --seconds 1`": "doctor --seconds 1",
}
CALLS = {
    "`load`": f"{TABLES}; load('session.mcap')",
    "`load_trials`": f"{TABLES}; load_trials('session.mcap')",
    "`Recording.ticks`": "from reachloop.rt.recording.reader import Recording; "
    "Recording('session.mcap').ticks()",
    "`fit`": "from reachloop.tools.analysis.fits import fit; fit('session.mcap').table()",
    "`report`": "from reachloop.tools.report.report import report; "
    "report('session.mcap', '{new}.html')",
    "`causal.chance_of_same`, for each trial": f"{PERCEPTION}; [causal.chance_of_same("
    "causal.Belief(9.0, 5.0, 300.0, 0.4), -3.0, n / 99) for n in range({trials})]",
    "`oddity.rates`, for each trial": f"{PERCEPTION}; "
    "oddity.rates(oddity.Viewer(3, 2, 0.9), [n / 99 for n in range({trials})], 2)",
}
_names = count()


def start_up(options):
    """From the shell to the exit, or to the first tick at a subscriber; the median of five.

    The very first run has neither compiled code nor Python's bytecode cached, and is timed once.
    """
    for words, most_s in (("--help", 0.3), ("check haith2008", 0.6)):
        took_s = statistics.median(_time([REACHLOOP, *words.split()]) for _ in range(5))
        yield Row(f"`{words}`", duration(took_s), f"≤ {most_s} s", took_s <= most_s)
    shown = os.environ | {"SDL_VIDEODRIVER": "dummy"}
    empty = {name: str(options.out / name) for name in ("XDG_CACHE_HOME", "PYTHONPYCACHEPREFIX")}
    for protocol in ("haith2008", "discrimination"):
        _first_tick(options.out, protocol, shown)
        took_s = statistics.median(_first_tick(options.out, protocol, shown)[0] for _ in range(5))
        what = f"`run {protocol}` with the display, to its first tick"
        yield Row(what, duration(took_s), "≤ 2 s", took_s <= 2)
        took_s, said = _first_tick(options.out, protocol, shown | empty)
        reports = said.count("Compiling")
        measured = f"{duration(took_s)}, with {reports} lines of progress"
        met = took_s <= 30 and reports > 0
        yield Row("… the very first time", measured, "≤ 30 s, with progress", met)
        for folder in empty.values():
            shutil.rmtree(folder)
    took_s, lasted_s = _haith2008_in_virtual_time(options.out)
    measured = f"{duration(took_s)}, or {lasted_s / took_s:.0f}× real time"
    yield Row("`run haith2008 --fast`", measured, "≥ 100×", lasted_s / took_s >= 100)


def _first_tick(folder, protocol, env):
    began_s = time.monotonic()
    with closing(Running(folder, [protocol], env=env)) as running:
        running.until("kinematics")
        took_s = time.monotonic() - began_s
        running.process.terminate()
        running.finish(130)
    return took_s, running.stderr


def _haith2008_in_virtual_time(folder):
    command = [REACHLOOP, "run", "haith2008", "--seed", "1", *FAST.format(new=folder).split()]
    took_s = statistics.median(_time(command) for _ in range(5))
    summary = json.loads(subprocess.check_output([*command, "--json"], stderr=subprocess.DEVNULL))
    return took_s, summary["duration_s"]


def every_command(options):
    """Each from the shell to its exit, once. Cold means that no compiled code is cached.

    The usual input is 100 trials (about 12 minutes at 1 kHz), 90 reaches or 11 people, and the
    large one is ten times that. The protocols are none of the built-in ones. A Python call is
    timed in a new process, with its imports.
    """
    folders = {
        size: _inputs(options.out / name, size)
        for size, name in ((USUAL, "usual"), (LARGE, "large"))
    }
    ways = {what: _exits([REACHLOOP, *shlex.split(words)]) for what, words in COMMANDS.items()}
    ways |= {
        "`dashboard` of a recording, to its page": _serves,
        "`emulate`, to its ports": _emulates,
    }
    ways |= {f"Python: {w}": _exits([sys.executable, "-c", code]) for w, code in CALLS.items()}
    (many := options.out / "many.csv").write_text(
        "gain_n_s_m\n" + "".join(f"{n / 4000}\n" for n in range(100_000))
    )
    took_s = _time([REACHLOOP, "check", many])
    yield Row("`check` of 100,000 different trials, the most allowed", duration(took_s))
    for what, way in ways.items():
        with tempfile.TemporaryDirectory() as empty:
            cached = os.environ | {"XDG_CACHE_HOME": empty}
            cold_s, warm_s, large_s = (
                way(folders[size], size, cached) for size in (USUAL, USUAL, LARGE)
            )
        measured = f"{duration(cold_s)} cold; {duration(warm_s)} warm; {duration(large_s)} large"
        yield Row(what, measured, "large ≤ 10× warm", large_s <= 10 * warm_s)
        for folder in folders.values():
            shutil.rmtree(folder / "new")
            (folder / "new").mkdir()


def _inputs(folder, size):
    (folder / "new").mkdir(parents=True)
    trials, rng = 100 * size, np.random.default_rng(size)
    (folder / "study.toml").write_text(PROTOCOL.format(quarter=trials // 4, half=trials // 2))
    (folder / "judgements.toml").write_text(JUDGEMENTS.format(trials=trials))
    sizes = {
        "gain_n_s_m": rng.uniform(-20, 20, trials),
        "direction_deg": rng.uniform(30, 150, trials),
    }
    pd.DataFrame(sizes).to_csv(folder / "trials.csv", index=False)
    _made_up_reaches(90 * size, rng).to_csv(folder / "reaches.csv", index=False)
    for words in (
        f"run study.toml --seed 1 --trials {trials - 1} {FAST.format(new='new')}",
        f"simulate ../usual/study.toml --seed 1 --participants {11 * size} --out cohort",
        "simulate judgements.toml --seed 1 --participants 1 --out observer",
    ):
        _time([REACHLOOP, *words.split()], cwd=folder)
    next(folder.glob("new/*.mcap")).rename(folder / "session.mcap")
    return folder


def _made_up_reaches(reaches, rng):
    t_s = np.arange(700) / 1000
    shape = (1 - np.cos(np.pi * t_s / 0.7)) / 2
    return pd.concat(
        pd.DataFrame({"trial": trial, "t_s": t_s, "x_m": x_m * shape, "y_m": y_m * shape})
        for trial, (x_m, y_m) in enumerate(rng.normal([0, 0.12], 0.01, (reaches, 2)))
    )


def _exits(words):
    def way(folder, size, env):
        sizes = {"trials": 100 * size, "people": 11 * size, "few": 4 * size}
        new = f"new/{next(_names)}"
        return _time([word.format(new=new, **sizes) for word in words], cwd=folder, env=env)

    return way


def _serves(folder, _, env):
    def fetch(url):
        urllib.request.urlopen(url).close()

    return _until_first_line(["dashboard", "session.mcap", "--port", "0"], folder, env, fetch)


def _emulates(folder, _, env):
    return _until_first_line(["emulate", "--stream", f"ipc://@{folder}"], folder, env, str)


def _until_first_line(words, folder, env, then):
    began_s = time.monotonic()
    how = {"cwd": folder, "env": env, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([REACHLOOP, *words], text=True, **how) as process:
        try:
            then(process.stdout.readline().strip())
            return time.monotonic() - began_s
        finally:
            process.kill()


def _time(command, **how):
    began_s = time.monotonic()
    done = subprocess.run(command, capture_output=True, text=True, check=False, **how)
    assert done.returncode == 0, (command, done.stderr)
    return time.monotonic() - began_s
