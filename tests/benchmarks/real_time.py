"""Whole real-time sessions, started as a user starts them, and watched from outside."""

import json
import signal
import subprocess
import sys
import time
from pathlib import Path

import msgpack
import numpy as np
import pandas as pd
import psutil
import zmq
from harness import REACHLOOP, Result

STREAM = "tcp://127.0.0.1:5599"
MOST_STALLS = 3
IDLE_PEER = "… by cyclictest, alone, which only sleeps and wakes"


def timing(options):
    """Each figure is the median of {runs} runs of {seconds} s, in which we and the peers take
    turns. Ours is a whole `run haith2008`, with the recording, the emulator and the estimators, and
    its CPU use counts all three processes. cyclictest (C) has the servo's priority and core. The
    Python loop sleeps and publishes, at ordinary priority. The servo is on time because it wakes
    100 µs early and spins, which costs up to a tenth of a core. Idle cores are kept awake for all
    alike, which the CPU use does not count.

    A tick is missed if the servo sleeps through it or gets no reply. A virtual machine stalls for
    milliseconds at a time: see the two loops that have nothing of ours.

    pylsl is quicker than our stream, and no sender could make ZeroMQ twice as quick as it: see the
    row with nothing of ours. Our figure also holds the tick's own work, waking the session's
    thread, and queueing for the recording.
    """
    peers = ("cyclictest", "terminal", "plain_python", "lsl", "zeromq")
    runs = {name: [] for name in ("ours", *peers)}
    for _ in range(options.runs):
        runs["ours"].append(_session(options, options.seconds, listen=True))
        for peer in peers:
            runs[peer].append(_peer(peer, options.seconds))
    ours, c, echo, python, lsl, bare = (pd.DataFrame(own).median() for own in runs.values())

    def lateness(run):
        return f"{run.p50:.1f} / {run.p99:.1f} / {run.p999:.1f} µs, {run.cpu:.0%} of a core"

    met = ours.p99 <= c.p99 / 2 and ours.p99 <= python.p99 / 10
    what = "wake-up lateness at 1 kHz (p50 / p99 / p99.9), whole session"
    yield what, lateness(ours), "p99 ≤ 1/2 of cyclictest's, ≤ 1/10 of Python's", met
    yield "… cyclictest", lateness(c), "", True
    yield "… plain Python loop", lateness(python), "", True
    what = "missed ticks at 1 kHz over the pseudo-terminal, estimators running"
    yield what, f"{ours.missed:.3%}", "< 0.1%", ours.missed < 0.001
    yield IDLE_PEER, f"{c.missed:.3%}", "", True
    yield "… by a bare loop that `cat` answers over the terminal", f"{echo.missed:.3%}", "", True
    what = "tick to a subscriber in another process (median / p99)"
    measured = f"{ours.stream_p50:.0f} / {ours.stream_p99:.0f} µs"
    yield what, measured, "≤ 300 µs", ours.stream_p50 <= 300
    yield "… pylsl, from its push", f"{lsl.p50:.0f} / {lsl.p99:.0f} µs", "", True
    yield (
        "… ZeroMQ and msgpack alone, from the send",
        f"{bare.p50:.0f} / {bare.p99:.0f} µs",
        "",
        True,
    )
    what = "end of a trial to its belief at a subscriber (median)"
    yield what, f"{ours.belief_us / 1000:.2f} ms", "≤ 2 ms", ours.belief_us <= 2000
    yield _stalls(runs["ours"])


def rates(options):
    """`haith2008` with the plant in the servo's own process; the median of {runs} runs of {seconds}
    s. cyclictest then runs once, at 8 kHz.
    """
    for rate_hz in (8000, 16000):
        rig = options.out / "rig.toml"
        rig.write_text(f"rate_hz = {rate_hz}\n[emulator]\nlink = 'in-process'\n")
        runs = [_session(options, options.seconds, "--rig", rig) for _ in range(options.runs)]
        run = pd.DataFrame(runs).median()
        measured = f"{run.missed:.3%}, {run.cpu:.0%} of a core"
        target = "< 0.1%" if rate_hz == 8000 else ""
        what = f"missed ticks at {rate_hz // 1000} kHz"
        yield what, measured, target, not target or run.missed < 0.001
        if target:
            c = _peer("cyclictest", options.seconds, 10**9 // rate_hz)
            yield IDLE_PEER, f"{c['missed']:.3%}", "", True
        yield _stalls(runs)


def _peer(*arguments):
    command = [sys.executable, Path(__file__).with_name("peers.py"), *map(str, arguments)]
    return json.loads(subprocess.check_output(command))


def _stalls(runs):
    stalls = sum(run["stalls"] for run in runs)
    what = "sessions that the drives' watchdog ended, and that were run again"
    return what, f"{stalls} of {stalls + len(runs)}", "none", not stalls


def _session(options, seconds, *arguments, listen=False, stalls=0):
    """Run haith2008 for this long. Returns its figures."""
    command = [REACHLOOP, "run", "haith2008", "--json", "--out", options.out, "--stream", STREAM]
    subscriber = zmq.Context.instance().socket(zmq.SUB)
    subscriber.connect(STREAM)
    for topic in ("health", "belief", "kinematics") if listen else ("health",):
        subscriber.subscribe(topic)
    session = psutil.Popen(
        [*map(str, command), *map(str, arguments)],
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    )
    subscriber.poll()
    processes = [session, *session.children()]
    delays_us = {b"kinematics": [], b"belief": [], b"health": []}
    start_s, start_cpu_s, cpu = time.monotonic(), _cpu_s(processes), np.nan
    while time.monotonic() < start_s + seconds and subscriber.poll(3000):
        topic, packed = subscriber.recv(), subscriber.recv()
        message = msgpack.unpackb(packed)
        delays_us[topic].append((time.monotonic_ns() - message["t_ns"]) / 1000)
        if topic == b"health" and all(process.is_running() for process in processes):
            cpu = (_cpu_s(processes) - start_cpu_s) / (time.monotonic() - start_s)
    session.send_signal(signal.SIGINT)
    result = Result(json.loads(session.communicate()[0]))
    subscriber.close()
    if "watchdog" in (result.summary.get("explanation") or "") and stalls < MOST_STALLS:
        return _session(options, seconds, *arguments, listen=listen, stalls=stalls + 1)
    assert result.summary["stop_reason"] in ("completed", "interrupted"), result.summary
    ticks = result.recording.ticks()
    result.path.unlink()
    p50, p99, p999 = np.percentile(ticks["late_us"], [50, 99, 99.9])
    figures = {"p50": p50, "p99": p99, "p999": p999, "cpu": cpu, "stalls": stalls}
    figures["missed"] = ticks["missed"].sum() / len(ticks)
    if listen:
        stream_us = np.percentile(delays_us[b"kinematics"], [50, 99])
        figures |= dict(zip(("stream_p50", "stream_p99"), stream_us, strict=True))
        figures["belief_us"] = np.median(delays_us[b"belief"])
    return figures


def _cpu_s(processes):
    return sum(sum(process.cpu_times()[:2]) for process in processes)
