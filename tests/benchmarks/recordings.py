"""Long recordings, and killed ones."""

import json
import os
import random
import statistics
import subprocess
import sys
import time
from contextlib import closing

from harness import REACHLOOP, changed, simulate
from mcap.reader import make_reader
from reachloop.config.loader import load_protocol
from reachloop.rt.recording.reader import Recording
from reachloop.rt.recording.tables import load
from reachloop.rt.recording.writer import FLUSH_S, Recorder
from running import Running

HOUR_S, KILLS, HOST_RECLAIMS_S = 3600, 20, 20
LOAD = """
import sys, time, warnings
from reachloop.rt.recording import tables
warnings.simplefilter("ignore")
began = time.perf_counter()
getattr(tables, sys.argv[1])(sys.argv[2])
print(time.perf_counter() - began)
"""
FILL = """
import sys, time, numpy
began = time.perf_counter()
filled = numpy.ones(int(sys.argv[1]), numpy.uint8)
print(time.perf_counter() - began)
"""
WEIGH = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000)
"""


def long_sessions(options):
    """The long files repeat the chunks of a real-time session with the display, and so have its
    jitter. Calls are timed in a new process, after its imports and with the file in the page cache.
    The verified hour is virtual time, stored in the 50 ms chunks of real time.

    A virtual machine's host takes back memory that lies free, and is slow to give it again. A long
    `load` waits for that, as NumPy alone does.
    """
    (dense := options.out / "dense.csv").write_text("field,gain_n_s_m\n" + "curl,15\n" * 999)
    for what, protocol in (
        ("unbroken reaches in a curl field", dense),
        ("`haith2008`", "haith2008"),
    ):
        env = os.environ | {"SDL_VIDEODRIVER": "dummy"}
        with closing(Running(options.out, [protocol], env=env)) as running:
            running.until("health", lambda health: health["t_s"] > options.seconds / 2)
            running.process.terminate()
            real = running.finish(130)
        size_mb = real.path.stat().st_size / 1e6 * HOUR_S / real.summary["duration_s"]
        yield f"an hour of {what} at 1 kHz", f"{size_mb:.0f} MB", "≤ 300 MB", size_mb <= 300
    hours = {n: _repeated(real, n * HOUR_S, options.out / f"{n}h" / "x.mcap") for n in (1, 10)}
    for call, most_s in (("load", 2), ("load_trials", 0.2)):
        one_s, ten_s = (_median(options, LOAD, call, path) for path in hours.values())
        met = one_s <= most_s and ten_s <= 10.5 * one_s
        yield (
            f"`{call}` of an hour / of ten",
            f"{one_s:.2f} / {ten_s:.2f} s",
            f"≤ {most_s} s; ten times that",
            met,
        )
    size = 10 * load(real.path).samples.memory_usage().sum() * HOUR_S / real.summary["duration_s"]
    time.sleep(HOST_RECLAIMS_S)
    filling_s = float(subprocess.check_output([sys.executable, "-c", FILL, f"{size:.0f}"]))
    what = f"NumPy alone, filling the {size / 1e9:.1f} GB that `load` gives for ten hours"
    yield what, f"{filling_s:.1f} s", "", True
    for form in ("csv", "parquet", "mat", "bids"):
        (one_s, one_mb), (ten_s, ten_mb) = (_export(path, form) for path in hours.values())
        measured = f"{one_s:.0f} / {ten_s:.0f} s, in {one_mb:.0f} / {ten_mb:.0f} MB"
        yield (
            f"`export --format {form}` of an hour / of ten",
            measured,
            "memory flat",
            ten_mb < 1.25 * one_mb,
        )
    yield from _verify(options)


def _repeated(result, seconds, path):
    data = result.path.read_bytes()
    with result.path.open("rb") as file:
        _, first, *_, last = make_reader(file).get_summary().chunk_indexes
    path.parent.mkdir()
    with path.open("wb") as file:
        file.write(data[: first.chunk_start_offset])
        for _ in range(round(seconds / result.summary["duration_s"])):
            file.write(data[first.chunk_start_offset : last.chunk_start_offset])
    return path


def _median(options, script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    return statistics.median(float(subprocess.check_output(command)) for _ in range(options.runs))


def _export(path, form):
    out, began_s = path.parent / form, time.perf_counter()
    command = [
        sys.executable,
        "-c",
        WEIGH,
        REACHLOOP,
        "export",
        path,
        "--format",
        form,
        "--out",
        out,
    ]
    size_mb, took_s = float(subprocess.check_output(command)), time.perf_counter() - began_s
    subprocess.run(["rm", "-r", out], check=True)
    return took_s, size_mb


def an_hour(out):
    """Of `haith2008`'s trials, in virtual time."""
    blocks = [{"name": "b", "trials": 452, "field": {"kind": "outward", "gain_n_s_m": 30}}]
    unplanned = {"before": None, "after": None}
    return simulate(out, changed(load_protocol("haith2008"), blocks=blocks, analysis=unplanned))


def _verify(options):
    """An hour of virtual time, stored again in the chunks that real time would give."""
    result = an_hour(options.out / "virtual")
    recorder, per_flush = Recorder(options.out / "1h" / "verify.mcap"), round(1000 * FLUSH_S)
    others = []
    recorder._closing.set()  # its thread would flush by the wall clock
    recorder._thread.join()
    for topic, message in result.recording.messages():
        if topic != "kinematics":
            others.append((topic, message))
            continue
        for first in range(0, len(rows := message["rows"]), per_flush):
            recorder._store([*others, (topic, message | {"rows": rows[first : first + per_flush]})])
            others.clear()
    recorder._store(others)
    recorder.close()
    times_s = []
    for _ in range(options.runs + 1):
        began_s = time.perf_counter()
        verdict = subprocess.check_output(
            [REACHLOOP, "replay", recorder.path, "--verify", "--json"]
        )
        times_s.append(time.perf_counter() - began_s)
    took_s, lasted_s = statistics.median(times_s[1:]), json.loads(verdict)["ticks"] / 1000
    measured = f"{took_s:.1f} s, or {lasted_s / took_s:.0f}× real time"
    yield (
        "`replay --verify` of an hour, start-up included",
        measured,
        "≥ 300×",
        lasted_s / took_s >= 300,
    )


def crashes(options):
    """From the last tick in the file to the kill, in a real-time `curl`."""
    rng, lost_ms = random.Random(1), []
    for kill in range(KILLS):
        (folder := options.out / str(kill)).mkdir()
        with closing(Running(folder, ["curl"])) as running:
            running.until("kinematics")
            running.subscriber.unsubscribe("")
            time.sleep(rng.uniform(0.1, 6))
            running.process.kill()
            killed_ns = time.monotonic_ns()
        ticks = Recording(*folder.glob("*.mcap")).ticks()
        lost_ms.append((killed_ns - ticks["t_ns"][-1]) / 1e6)
    measured = f"{statistics.median(lost_ms):.0f} / {max(lost_ms):.0f} ms"
    yield (
        f"lost by `kill -9` at {KILLS} random moments (median / most)",
        measured,
        "≤ 100 ms",
        max(lost_ms) <= 100,
    )
