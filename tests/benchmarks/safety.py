"""The safety claims that rest on real time, with the default watchdog."""

import json
import os
import signal
import subprocess
import time

from bench_rig import armed_controller
from harness import ANY_PORT, REACHLOOP, UNPRIVILEGED
from hogs import CPU, hogs
from reachloop.devices.moteus import registers


def under_stress(options):
    """With the default watchdog. Without privileges on a busy machine, gaps in the readings can
    pause trials.
    """
    for number in (signal.SIGKILL, signal.SIGSTOP):
        slack_ms = max(_until_slack_ms(options.out, number) for _ in range(options.runs))
        what = f"{number.name} of the controller to slack motors (worst)"
        yield what, f"{slack_ms:.0f} ms", "≤ 100 ms", slack_ms <= 100
    for who, wrapper in (("with", []), ("without", UNPRIVILEGED)):
        run = _beside_hogs(options.out, wrapper)
        measured = (
            f"{run['stop_reason']}, {run['paused_trials']} of {run['trials']} trials paused, "
            f"{run['missed_ticks'] / run['ticks']:.1%} missed, p99 {run['late_us']['p99']:.0f} µs"
        )
        what = f"`demo` beside two busy programs a core, {who} real-time privileges"
        yield what, measured, "completes", run["stop_reason"] == "completed"


def _until_slack_ms(out, number):
    with armed_controller(out, patient=False) as (run, drives):
        run.send_signal(number)
        sent_s = time.monotonic()
        while any(drive.state[registers.MODE] == 10 for drive in drives):
            time.sleep(0.001)
        return 1000 * (time.monotonic() - sent_s)


def _beside_hogs(out, wrapper):
    command = [*wrapper, REACHLOOP, "run", "--json", "--out", out, "--stream", ANY_PORT]
    with hogs([CPU] * 2 * os.cpu_count(), out):
        return json.loads(subprocess.run(command, capture_output=True, check=False).stdout)
