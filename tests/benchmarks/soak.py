"""Everything at once, for a long time, on a machine that is kept busy."""

import os
import time
from contextlib import closing

import msgpack
import numpy as np
import psutil
from dashboard import viewers
from desktop import Desktop
from hogs import CPU, DISK, hogs
from peers import cyclictest
from reachloop.config.rig import Drives
from rows import Row, duration
from running import Running
from viewer import dashboard

MINUTES = 10
FLAT_MB, MOST_MB = 3, 400
RIG = """
screen.full_screen = true
drives.watchdog_s = 5
limits.lost_after_s = 5
[emulator]
"""


def soak(options):
    """`haith2008` at 1 kHz for ten minutes, with the estimators, the display (Xvfb at 1920 by 1080)
    and a dashboard with one viewer. Beside it are a busy program for each core, and one that
    writes and syncs 256 MB at a time in the recording's folder. Memory is the resident size.

    cyclictest then runs for {seconds} s beside the same programs, and shows how late this machine
    lets any real-time thread wake while its disk is busy. A stall of over 10 ms pauses the trial.
    The watchdog and the limit on lost readings are set to 5 s here, so that the soak goes on and
    counts the stalls that would end a real session.
    """
    (rig := options.out / "rig.toml").write_text(RIG)
    with (
        closing(Desktop(options.out, (1920, 1080))) as desktop,
        closing(Running(options.out, ["haith2008", "--rig", rig], env=desktop.env)) as running,
        dashboard(running.endpoint) as server,
        viewers(server.url, 1),
    ):
        running.until("kinematics")
        processes = {name: running.child(name) for name in ("estimators", "display", "emulator")}
        processes = {
            "session": running.process,
            **processes,
            "dashboard": psutil.Process(server.pid),
        }
        with hogs([CPU] * os.cpu_count() + [DISK], options.out):
            heard = _listen(running, 60)
            early_mb = _sizes_mb(processes)
            heard += _listen(running, 60 * (MINUTES - 1))
            late_mb = _sizes_mb(processes)
            running.process.terminate()
            result = running.finish(130)
            floor_us = cyclictest(options.seconds)
    ticks, summary = result.recording.ticks(), result.summary
    unrecorded = summary["ticks"] - len(np.unique(ticks["tick"]))
    unheard = heard[-1] - heard[0] + 1 - len(heard)
    measured = f"{unrecorded} from the recording and {unheard} from the stream, of {len(ticks):,}"
    yield Row("samples lost", measured, "none", unrecorded == unheard == 0)
    yield Row("wake-up lateness (p50 / p99 / p99.9 / most)", _spread(ticks["late_us"]))
    yield Row("… cyclictest", _spread(floor_us))
    missed = summary["missed_ticks"]
    yield Row("missed ticks", f"{missed}, or {missed / len(ticks):.3%}")
    gaps_s = np.diff(ticks["t_s"][ticks["fresh"]])
    stalls = np.sum(gaps_s > Drives().watchdog_s)
    measured = f"{stalls}; the longest gap was {duration(gaps_s.max())}"
    yield Row(
        "gaps in the readings that outlast the default watchdog", measured, "none", not stalls
    )
    causes = result.table("trial").pauses.dropna()
    measured = f"{len(causes)} of {summary['trials']}" + "".join(f", `{c}`" for c in set(causes))
    yield Row("trials paused", measured)
    for name in processes:
        measured = f"{early_mb[name]:.1f} / {late_mb[name]:.1f} MB"
        met = late_mb[name] < min(early_mb[name] + FLAT_MB, MOST_MB)
        target = f"under {FLAT_MB} MB more; < {MOST_MB} MB"
        yield Row(f"memory of the {name}, after 1 / {MINUTES} minutes", measured, target, met)


def _spread(late_us):
    return "{:.0f} / {:.0f} / {:.0f} / {:.0f} µs".format(
        *np.percentile(late_us, [50, 99, 99.9, 100])
    )


def _listen(running, seconds):
    """The numbers of the ticks that reach a subscriber."""
    ticks, until_s = [], time.monotonic() + seconds
    while time.monotonic() < until_s:
        assert running.subscriber.poll(10_000), running.process.communicate(timeout=1)
        topic, packed = running.subscriber.recv_multipart()
        if topic == b"kinematics":
            ticks += msgpack.unpackb(packed)["tick"]
    return ticks


def _sizes_mb(processes):
    return {name: process.memory_info().rss / 1e6 for name, process in processes.items()}
