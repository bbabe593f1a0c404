"""The loop around the step, on a clock and a robot that a test controls."""

import hashlib
import os
import re
import sys
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import numba
import numpy as np
import pytest
from bench_rig import InVirtualTime
from reachloop.config.jit import cache_folder
from reachloop.devices.moteus import registers
from reachloop.devices.moteus.driver import Moteus
from reachloop.devices.system import Doorbell, FileLink, WallClock
from reachloop.devices.virtual_clock import VirtualClock
from reachloop.rt.servo import loop
from reachloop.rt.servo.records import Fault, Phase
from reachloop.rt.servo.servo import Servo
from reachloop.rt.session.arming import turns_now


@pytest.fixture
def parts(rig):
    bench = InVirtualTime(rig)
    servo = Servo(rig, bench.clock, bench.robot, real_time=False)
    servo.start(turns_now(bench.robot))  # which takes the first turn
    return servo, bench.clock, bench.emulator


def test_a_late_tick_is_counted_and_not_made_up_in_a_burst(parts):
    servo, clock, _ = parts
    clock.wait_until(103_400_000)
    servo.take_turn()
    ticks = servo.drain()[99:102]
    assert ticks["t_s"].tolist() == [0.099, 0.1034, 0.104]
    assert (ticks["missed"].tolist(), ticks["late_us"].tolist()) == ([0, 3, 0], [0, 3400, 0])


@pytest.mark.parametrize(("stalled_in", "asked_s"), [("read", 0.107), ("write", 0.1)])
def test_a_stall_does_not_change_when_a_reading_is_said_to_be_taken(rig, stalled_in, asked_s):
    clock = VirtualClock.new()
    robot = SimpleNamespace(read=lambda tick: None, write=lambda *_: True)
    setattr(robot, stalled_in, lambda *_: clock.sleep_until(107_000_000))
    robot.stop = robot.write
    servo_loop = loop.Loop.new(rig, Doorbell.new(connected=False))
    servo_loop.pace.period, servo_loop.tick.fresh = 100, True
    loop.run.py_func(servo_loop, clock, robot, 1)
    assert servo_loop.tick.asked_s == pytest.approx(asked_s, abs=0.00011)


def test_a_period_without_a_reply_is_missed(parts):
    servo, _, emulator = parts
    emulator.adapter.output_length = 0
    servo.take_turn()
    assert np.flatnonzero(servo.drain()["missed"]).tolist() == [100]


def test_if_nobody_drains_the_ring_the_motors_stop_and_no_tick_is_lost(parts):
    servo, _, emulator = parts
    for _ in range(60):
        servo.take_turn()
    ticks = servo.drain()
    assert ticks["tick"].tolist() == list(range(5000))
    assert (ticks["phase"][-1], ticks["fault"][-1]) == (Phase.STOPPED, Fault.UNRECORDED)
    assert emulator.plant.elbow.state[registers.MODE] == 15  # braking


def real_time_llvm(rig):
    """Numba cannot show the code that it has cached, so the text is kept under the same digest."""
    made_with = (Path(__file__).read_bytes(), sys.version, numba.__version__, np.__version__)
    kept = cache_folder() / f"loop-{hashlib.sha256(repr(made_with).encode()).hexdigest()[:16]}.ll"
    with suppress(OSError):
        return kept.read_text()
    fresh = type(loop.run)(loop.run.py_func, targetoptions=loop.run.targetoptions)
    servo_loop = loop.Loop.new(rig, Doorbell.new(connected=False))
    fresh(servo_loop, WallClock.new(), Moteus.new(FileLink(-1), rig), 0)
    (text,) = fresh.inspect_llvm().values()
    with suppress(OSError):
        partial = kept.with_suffix(f".{os.getpid()}")
        partial.write_text(text)
        partial.replace(kept)
    return text


def test_the_real_time_loop_calls_neither_python_nor_an_allocator_nor_a_lock(rig):
    functions = re.split(r"^define ", real_time_llvm(rig), flags=re.M)[1:]
    own = [text for text in functions if re.match(r"[^\n]*@\"?_ZN9reachloop", text)]
    called = {name for text in own for name in re.findall(r"call [^@\n]*@\"?([\w.]+)\"?\(", text)}
    outside = {name for name in called if not name.startswith(("llvm.", "_ZN"))}
    assert {"clock_nanosleep", "read", "write"} <= outside
    assert outside <= {"clock_nanosleep", "clock_gettime", "read", "write", "hypot", "sqrt"}
