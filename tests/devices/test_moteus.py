"""Both ends of the wire, against the maker's own package and against worked frames."""

import asyncio
import math
import threading
from contextlib import contextmanager

import moteus
import numpy as np
import pytest
from harness import make_plan
from hypothesis import given
from hypothesis import strategies as st
from reachloop.devices.emulator.adapter import EmulatedLink
from reachloop.devices.emulator.emulator import Emulator
from reachloop.devices.emulator.terminals import Terminals
from reachloop.devices.moteus.driver import Moteus, torque_line
from reachloop.devices.reading import Reading
from reachloop.devices.system import monotonic_ns
from reachloop.devices.virtual_clock import VirtualClock

SHOULDER = b"rcv 0100 21000A2F010000003E000080BE0000C03F230D301F005050 e B F r x-1\r\n"
ELBOW = b"rcv 200 2404000A00E20418FC6AFF230D301F00 e B F r f-1\r\n"  # int16, older firmware
REPLIES = b"OK\r\nOK\r\n" + SHOULDER + ELBOW


class Wire:
    def __init__(self):
        self.sent, self.incoming = b"", b""

    def send(self, data):
        self.sent += data.tobytes()
        return len(data)

    def receive(self, buffer):
        count, buffer[: len(self.incoming)] = len(self.incoming), list(self.incoming)
        self.incoming = b""
        return count


def read_pieces(rig, *pieces):
    robot, reading, fresh = Moteus.new(Wire(), rig), Reading.new(), []
    for robot.link.incoming in pieces:
        robot.read(reading)
        fresh.append(bool(reading.fresh))
    return reading, fresh


def test_our_command_is_the_makers_frame():
    resolution = moteus.QueryResolution()
    resolution.position = resolution.velocity = resolution.torque = moteus.F32
    controller = moteus.Controller(1, query_resolution=resolution, transport=object())
    settings = {"kp_scale": 0, "kd_scale": 0, "ilimit_scale": 0, "maximum_torque": 8}
    theirs = controller.make_position(
        position=math.nan,
        velocity=0,
        feedforward_torque=0,
        watchdog_timeout=0.02,
        query=True,
        **settings,
    )
    assert torque_line(1, 8, 0.02)[0] == f"can send 8001 {theirs.data.hex().upper()} BF\n"


def test_each_motor_gets_its_own_torque(rig):
    robot = Moteus.new(Wire(), rig)
    assert robot.write(1.5, -0.25)
    frames = [bytes.fromhex(line.split()[3]) for line in robot.link.sent.decode().splitlines()]
    assert [np.frombuffer(frame, "<f4", 1, offset=14)[0] for frame in frames] == [1.5, -0.25]


def test_worked_replies(rig):
    reading, fresh = read_pieces(rig, REPLIES, b"")
    assert fresh == [True, False]
    for motor, torque_nm in ((reading.shoulder, 1.5), (reading.elbow, -1.5)):
        values = motor.turns, motor.turns_s, motor.torque_nm, motor.mode, motor.temperature_c
        assert values == (0.125, -0.25, torque_nm, 10, 31)
    assert reading.garbled_lines == 0


@pytest.mark.parametrize(
    ("mode", "code", "faulted"), [(1, 38, True), (11, 0, True), (10, 102, False)]
)
def test_the_mode_decides_what_is_a_fault(rig, mode, code, faulted):
    reply = SHOULDER.replace(b"21000A", b"2100%02X" % mode).replace(b"1F00", b"1F%02X" % code)
    assert read_pieces(rig, reply + ELBOW)[0].shoulder.faulted == faulted


@pytest.mark.parametrize("cut", [SHOULDER[:30], SHOULDER[:31], SHOULDER.replace(b"3E", b"3?")])
def test_part_of_a_reply_is_no_reading(rig, cut):
    reading, fresh = read_pieces(rig, cut + b"\r\n" + ELBOW)
    assert (fresh, reading.garbled_lines) == ([False], 1)


@given(
    st.binary(max_size=400) | st.binary(max_size=70).map(lambda b: b"rcv 100 " + b.hex().encode()),
    st.integers(0, len(REPLIES)),
)
def test_after_any_bytes_the_next_replies_are_read_wherever_they_split(rig, noise, at):
    """Run as Python, where an index out of bounds raises."""
    reading, fresh = read_pieces(rig, noise + b"\n", REPLIES[:at], REPLIES[at:])
    assert any(fresh)
    assert (reading.shoulder.torque_nm, reading.elbow.torque_nm) == (1.5, -1.5)


@pytest.fixture
def emulated(tmp_path, rig):
    emulator, clock = Emulator(make_plan(tmp_path).casting, 0.0), VirtualClock.new()
    return Moteus.new(EmulatedLink(emulator.adapter, emulator.plant, clock), rig), clock


def test_the_watchdog_latches_until_a_stop(emulated):
    (robot, clock), reading = emulated, Reading.new()

    def after(milliseconds, send):
        clock.wait_until(clock.now_ns() + milliseconds * 10**6)
        send()
        robot.read(reading)
        return reading.shoulder.mode, round(float(reading.shoulder.torque_nm), 3)

    def push():
        robot.write(0.01, 0.0)

    assert after(0, push) == (0, 0)  # a reply shows the state before its command
    assert after(70, push) == (10, 0.01)
    assert after(90, push) == (11, 0)
    assert after(5, robot.stop) == (11, 0)
    assert after(5, push) == (0, 0)


@contextmanager
def serving(terminals):
    done = threading.Event()

    def serve():
        while not done.is_set():
            terminals.serve_a_while()

    terminals.serve_a_while()
    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def test_the_makers_client_drives_the_emulator(tmp_path):
    terminals = Terminals(Emulator(make_plan(tmp_path).casting, monotonic_ns() / 1e9))

    async def converse():
        device = moteus.FdcanusbDevice(terminals.robot_port)
        device._is_fdcanusb, device._checksum_active = True, False  # a terminal has no USB id
        elbow = moteus.Controller(2, transport=moteus.Transport(device))
        before = await elbow.query()
        push = {"position": math.nan, "kp_scale": 0, "kd_scale": 0, "watchdog_timeout": math.nan}
        await elbow.set_position(feedforward_torque=0.05, query=True, **push)
        await asyncio.sleep(0.05)
        return before.values, (await elbow.query()).values

    with serving(terminals):
        before, after = asyncio.run(asyncio.wait_for(converse(), 60))
    register = moteus.Register
    assert (before[register.MODE], before[register.VOLTAGE]) == (0, 24)
    assert (after[register.MODE], after[register.TORQUE]) == (10, pytest.approx(0.05))
    assert after[register.POSITION] > before[register.POSITION]
