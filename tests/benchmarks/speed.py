"""How much work things take."""

import statistics
import subprocess
import time

import moteus
import numpy as np
import pandas as pd
from harness import ANY_PORT, REACHLOOP, changed, command_result, simulate
from reachloop.config.loader import load_rig


def work_per_tick(options):
    """Both of our figures include the emulator's physics and codec, so they are upper bounds."""
    from reachloop.rt.servo.servo import Servo

    turn, times_us = Servo.take_turn, []

    def timed_turn(servo):
        first, start = servo._loop.tick.tick, time.perf_counter()
        turn(servo)
        times_us.append(1e6 * (time.perf_counter() - start) / (servo._loop.tick.tick - first))

    Servo.take_turn = timed_turn
    simulate(options.out, "haith2008", trials=30)
    Servo.take_turn = turn
    ours_us, theirs_us = statistics.median(times_us), _makers_codec_us()
    measured = f"{ours_us:.1f} µs; the `moteus` package's codec alone {theirs_us:.0f} µs"
    yield "work per tick, the emulated plant's included", measured, "≤ 5 µs", ours_us <= 5

    rig = changed(load_rig("emulator"), emulator={"link": "in-process"})
    ticks = simulate(options.out, trials=2, rig=rig, fast=False).recording.ticks()
    paced_us = 1e6 * np.median(ticks["asked_s"][1:] - ticks["t_s"][:-1])
    yield "the same at 1 kHz, from wake-up to sent", f"{paced_us:.1f} µs", "≤ 5 µs", paced_us <= 5


def _makers_codec_us():
    controller = moteus.Controller(1, transport=object())
    reply = bytes.fromhex("21000A2F010000003E000080BE0000C03F230D301F005050")
    times_us = []
    for _ in range(2000):
        start = time.perf_counter()
        for _motor in range(2):
            command = controller.make_position(
                position=np.nan, feedforward_torque=1.5, kp_scale=0, kd_scale=0, query=True
            )
            command.data.hex()
            moteus.moteus.parse_registers(reply)
        times_us.append(1e6 * (time.perf_counter() - start))
    return statistics.median(times_us)


def commands(options):
    """Whole commands, from the shell to their exit, with the compiled code cached."""
    out = ("--out", options.out)
    command_result("run", "--fast", *out)
    result = command_result("run", "haith2008", "--fast", "--seed", 1, *out)
    lasted_s = result.summary["duration_s"]
    took_s = _median_s(
        options, "run", "haith2008", "--fast", "--seed", 1, *out, "--stream", ANY_PORT
    )
    measured = f"{lasted_s / took_s:.0f}× real time ({took_s:.1f} s)"
    yield (
        "`run haith2008 --fast`, start-up and recording included",
        measured,
        "≥ 100×",
        lasted_s / took_s >= 100,
    )
    size = f"{result.path.stat().st_size / 1e6:.0f} MB"
    yield f"its recording, of {lasted_s / 60:.0f} minutes", size, "", True
    (table := options.out / "trials.csv").write_text(
        "gain_n_s_m\n" + "".join(f"{n / 4000}\n" for n in range(100_000))
    )
    for what, protocol in (
        ("`haith2008`", "haith2008"),
        ("a table of 100,000 different trials", table),
    ):
        yield f"`check` of {what}", f"{_median_s(options, 'check', protocol):.1f} s", "", True
    for reaches in (10, 1000):
        table = options.out / f"{reaches}.csv"
        _made_up_reaches(reaches).to_csv(table, index=False)
        took_s = _median_s(options, "replay", table, "--fast", *out, "--stream", ANY_PORT)
        yield (
            f"`replay --fast` of {reaches} simulated reaches at 1 kHz",
            f"{took_s:.1f} s",
            "",
            True,
        )
    yield "`--help`", f"{_median_s(options, '--help'):.2f} s", "", True


def _made_up_reaches(count):
    t_s = np.arange(700) / 1000
    y_m = 0.06 * (1 - np.cos(np.pi * t_s / 0.7))
    one = pd.DataFrame({"t_s": t_s, "x_m": y_m / 9, "y_m": y_m})
    return pd.concat(one.assign(trial=trial) for trial in range(count))


def _median_s(options, *arguments):
    times_s = []
    for run in range(options.runs):
        command = [REACHLOOP, *(str(word).format(run=run) for word in arguments)]
        start = time.perf_counter()
        subprocess.run(command, capture_output=True, check=True)
        times_s.append(time.perf_counter() - start)
    return statistics.median(times_s)
