"""Both ends of the wire, against the maker's own package and against worked frames."""

import asyncio
import math
from time import monotonic_ns

import moteus
import numpy as np
import pytest
from bench_rig import InVirtualTime, serving
from harness import changed, make_plan
from hypothesis import given
from hypothesis import strategies as st
from reachloop.config.scene import Scene
from reachloop.devices.emulator.emulator import Emulator
from reachloop.devices.emulator.terminals import Terminals
from reachloop.devices.moteus.driver import Moteus, torque_line
from reachloop.devices.reading import Reading

SHOULDER = (
    b"rcv 0100 21000A2F010000003E000080BE0000C03F230D301F00215E0350505050505050 e B F r x-1\r\n"
)
ELBOW = b"rcv 200 2404000A00E20418FC6AFF230D301F00215E0050 e B F r f-1\r\n"  # int16, older firmware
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
    resolution.aux1_gpio, command = moteus.INT8, moteus.PositionResolution()
    command.ilimit_scale = moteus.INT8
    resolutions = {"query_resolution": resolution, "position_resolution": command}
    controller = moteus.Controller(1, transport=object(), **resolutions)
    settings = {"kp_scale": 0, "kd_scale": 0, "ilimit_scale": 0, "maximum_torque": 8}
    theirs = controller.make_position(
        position=math.nan,
        velocity=0,
        feedforward_torque=0,
        watchdog_timeout=0.02,
        query=True,
        **settings,
    )
    assert torque_line(1, 8, 0.02)[0] == f"can send 8001 {theirs.data.hex().upper()}50 BF\n"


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
def emulated(rig):
    bench = InVirtualTime(rig)
    return bench.robot, bench.clock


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
    assert after(5, robot.stop) == (11, 0)  # braking clears nothing
    assert after(5, robot.reset) == (11, 0)
    assert after(5, push) == (0, 0)


def test_the_makers_client_drives_the_emulator(tmp_path):
    terminals = Terminals(Emulator(make_plan(tmp_path).casting, monotonic_ns() / 1e9))

    terminals.emulator.hear(
        "scene", Scene(trial=1, cue="relax").model_dump() | {"t_ns": monotonic_ns()}
    )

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


@pytest.mark.parametrize(("on_stop", "make"), [("brake", "make_brake"), ("coast", "make_stop")])
def test_our_stop_writes_what_the_makers_does(rig, on_stop, make):
    robot = Moteus.new(Wire(), changed(rig, drives={"on_stop": on_stop}))
    robot.stop()
    theirs = getattr(moteus.Controller(1, transport=object()), make)().data.hex().upper()
    assert [line.split()[3][: len(theirs)] for line in robot.link.sent.decode().splitlines()] == [
        theirs
    ] * 2


@pytest.mark.parametrize(
    ("pins", "released", "emergency"),
    [(3, False, False), (2, True, False), (1, False, True), (0, True, True)],
)
def test_an_open_or_unconfigured_contact_means_stop(rig, pins, released, emergency):
    reading, _ = read_pieces(rig, SHOULDER.replace(b"215E03", b"215E%02X" % pins) + ELBOW)
    assert (reading.released, reading.emergency) == (released, emergency)


def test_a_drive_that_restarts_while_it_runs_is_a_fault(rig):
    robot, reading, faulted = Moteus.new(Wire(), rig), Reading.new(), []
    for mode in (0, 2, 10, 0):
        robot.write(0.0, 0.0)
        robot.link.incoming = SHOULDER.replace(b"21000A", b"2100%02X" % mode)
        robot.read(reading)
        faulted.append(reading.shoulder.faulted)
    assert faulted == [False, False, False, True]


@given(
    st.binary(max_size=300)
    | st.binary(max_size=70).map(lambda b: b"can send 8001 " + b.hex().encode())
)
def test_a_session_can_start_whatever_the_adapter_and_drives_were_left_with(rig, left):
    """Run as Python, where an index out of bounds raises."""
    bench, reading = InVirtualTime(rig), Reading.new()
    bench.robot.link.send(np.frombuffer(left, np.uint8))
    for _ in range(3):
        bench.robot.reset()
        bench.robot.read(reading)
    assert reading.fresh and (reading.shoulder.mode, reading.shoulder.faulted) == (0, False)
