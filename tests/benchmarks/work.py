"""How much work a tick takes."""

import statistics
import time

import moteus
import numpy as np
from harness import changed, simulate
from reachloop.config.loader import load_rig


def per_tick(options):
    """The step, the codec and the ring, without system calls; the median. Our figures include the
    emulated plant's physics and codec, so they are upper bounds.
    """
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
