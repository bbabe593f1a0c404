"""Two moteus controllers as pure torque sources."""

import math
import struct
from typing import Annotated, NamedTuple, Self

import numpy as np

from ...config.jit import jit, methods
from ...config.rig import Rig
from ...config.struct import Bytes, Floats, Struct
from ..interfaces import Link
from ..reading import MotorReading, Reading
from . import registers as reg
from .text import Frame, Line, ascii_bytes, ends_line, parse_frame, put_hex, starts_with

RECEIVED, ACKNOWLEDGED = ascii_bytes("rcv "), ascii_bytes("OK")
QUERIED = (
    reg.MODE,
    reg.POSITION,
    reg.VELOCITY,
    reg.TORQUE,
    reg.TEMPERATURE,
    reg.FAULT,
    reg.AUX1_INPUTS,
)
FRAME_BYTES = 48  # all are as long, so that timing a stop tells of a torque command too


def _header(operation: int, kind: int, register: int, count: int) -> bytes:
    first = operation + 4 * kind
    return bytes([first + count, register] if count <= 3 else [first, count, register])


def _write_floats(register: int, *values: float) -> bytes:
    header = _header(reg.WRITE, reg.FLOAT32, register, len(values))
    return header + struct.pack(f"<{len(values)}f", *values)


def _write_byte(register: int, value: int) -> bytes:
    return _header(reg.WRITE, reg.INT8, register, 1) + bytes([value])


def _line(motor_id: int, writes: bytes) -> str:
    frame = (
        writes
        + _header(reg.READ, reg.INT8, reg.MODE, 1)
        + _header(reg.READ, reg.FLOAT32, reg.POSITION, 3)
        + _header(reg.READ, reg.INT8, reg.VOLTAGE, 3)
        + _header(reg.READ, reg.INT8, reg.AUX1_INPUTS, 1)
    )
    padded = frame.ljust(FRAME_BYTES, bytes([reg.PADDING]))
    return f"can send {reg.WANTS_REPLY | motor_id:04X} {padded.hex().upper()} BF\n"


def torque_line(motor_id: int, max_torque_nm: float, watchdog_s: float) -> tuple[str, int]:
    """A command of zero torque, and where in the line the torque's hex digits start.

    Writing the mode resets all other command registers, so every frame says everything: no
    position target, no gains, a cap, and the watchdog.
    """
    mode = _write_byte(reg.MODE, reg.MODE_POSITION)
    targets = _write_floats(reg.TARGET_POSITION, math.nan, 0, 0, 0, 0, max_torque_nm)
    rest = _write_floats(reg.WATCHDOG, watchdog_s) + _write_byte(reg.INTEGRATOR_SCALE, 0)
    torque_byte = len(mode + targets) - 4 * (reg.MAX_TORQUE + 1 - reg.FEEDFORWARD)
    return _line(motor_id, mode + targets + rest), len("can send 8001 ") + 2 * torque_byte


def _mode_lines(rig: Rig, mode: int, reads: bytes = b"") -> Bytes:
    ids = rig.drives.shoulder_id, rig.drives.elbow_id
    return ascii_bytes("".join(_line(i, _write_byte(reg.MODE, mode) + reads) for i in ids)).copy()


class Motor(Struct):
    reply_id: int
    torque_at: int
    answered: bool
    commanded: bool  # to give torque, since the last stop
    running: bool  # and seen to have started


class Codec(Struct):
    shoulder: Motor
    elbow: Motor
    handle_mask: int
    emergency_mask: int
    arrived: Annotated[Bytes, (np.uint8, 4096)]
    line: Line
    frame: Frame
    registers: Annotated[Floats, (np.float64, reg.REGISTERS)]


@methods
class Moteus(NamedTuple):
    """A controller speaks only when spoken to, so each read finds the reply to the last write."""

    link: Link
    codec: Codec
    torque_lines: Bytes
    stop_lines: Bytes
    reset_lines: Bytes

    @classmethod
    def new(cls, link: Link, rig: Rig) -> Self:
        drives, pins, torques = rig.drives, rig.switches, ""
        codec = Codec.new(
            handle_mask=pin_mask(pins.handle_pin), emergency_mask=pin_mask(pins.emergency_pin)
        )
        scale = rig.calibration.force_scale if rig.calibration else 1
        cap_nm = rig.limits.max_torque_nm / drives.reduction / scale
        for motor, can_id in ((codec.shoulder, drives.shoulder_id), (codec.elbow, drives.elbow_id)):
            line, torque_at = torque_line(can_id, cap_nm, drives.watchdog_s)
            motor.reply_id = can_id << 8
            motor.torque_at = len(torques) + torque_at
            torques += line
        stops = _mode_lines(rig, reg.MODE_BRAKE if drives.on_stop == "brake" else reg.MODE_STOPPED)
        resets = _mode_lines(
            rig, reg.MODE_STOPPED, _header(reg.READ, reg.INT32, reg.MILLISECONDS, 1)
        )
        return cls(link, codec, ascii_bytes(torques).copy(), stops, resets)

    def read(self, reading: Reading) -> None:
        codec = self.codec
        for i in range(self.link.receive(codec.arrived)):
            if ends_line(codec.line, codec.arrived[i]):
                if not _take_line(codec, reading):
                    reading.garbled_lines += 1
                codec.line.length = 0
        reading.fresh = codec.shoulder.answered and codec.elbow.answered
        if reading.fresh:
            codec.shoulder.answered = codec.elbow.answered = False

    def write(self, shoulder_nm: float, elbow_nm: float) -> bool:
        _put_torque(self.torque_lines, self.codec.shoulder, shoulder_nm)
        _put_torque(self.torque_lines, self.codec.elbow, elbow_nm)
        return self.link.send(self.torque_lines) == len(self.torque_lines)

    def stop(self) -> bool:
        _expect_no_torque(self.codec)
        return self.link.send(self.stop_lines) == len(self.stop_lines)

    def reset(self) -> bool:
        _expect_no_torque(self.codec)
        return self.link.send(self.reset_lines) == len(self.reset_lines)


def pin_mask(pin: int) -> int:
    """Pins count from 1, and 0 is none."""
    return 1 << pin >> 1


@jit
def _expect_no_torque(codec: Codec) -> None:
    codec.shoulder.commanded = codec.elbow.commanded = False
    codec.shoulder.running = codec.elbow.running = False


@jit
def _put_torque(lines: Bytes, motor: Motor, torque_nm: float) -> None:
    motor.commanded = True
    bits = reg.encode(torque_nm, reg.FLOAT32, reg.FEEDFORWARD)
    for byte in range(4):
        put_hex(lines, motor.torque_at + 2 * byte, bits >> 8 * byte)


@jit
def _take_line(codec: Codec, reading: Reading) -> bool:
    """Say whether the line made sense."""
    if not parse_frame(codec.line, RECEIVED, codec.frame):
        return starts_with(codec.line, ACKNOWLEDGED)
    if not _store_reply(codec):
        return False
    if codec.frame.can_id == codec.elbow.reply_id:
        _take_motor(codec, codec.elbow, reading.elbow)
    elif codec.frame.can_id == codec.shoulder.reply_id:
        _take_motor(codec, codec.shoulder, reading.shoulder)
        open_pins = ~_as_byte(codec.registers[reg.AUX1_INPUTS])
        reading.released = open_pins & codec.handle_mask != 0
        reading.emergency = open_pins & codec.emergency_mask != 0
    else:
        return False
    return True


@jit
def _store_reply(codec: Codec) -> bool:
    """Say whether the frame answers all of our query."""
    at = found = codec.registers[reg.MILLISECONDS] = 0
    while at < codec.frame.length:
        subframe = reg.subframe_at(codec.frame, at)
        if subframe.operation == reg.REPLY:
            reg.store(codec.frame, subframe, codec.registers)
            for place in range(len(QUERIED)):
                if 0 <= QUERIED[place] - subframe.register < subframe.registers:
                    found |= 1 << place
        at = subframe.end
    return found == (1 << len(QUERIED)) - 1


@jit
def _take_motor(codec: Codec, motor: Motor, reading: MotorReading) -> None:
    reading.turns = codec.registers[reg.POSITION]
    reading.turns_s = codec.registers[reg.VELOCITY]
    reading.torque_nm = codec.registers[reg.TORQUE]
    reading.mode = _as_byte(codec.registers[reg.MODE])
    reading.code = _as_byte(codec.registers[reg.FAULT])
    reading.temperature_c = _as_byte(codec.registers[reg.TEMPERATURE])
    uptime_ms = codec.registers[reg.MILLISECONDS]
    reading.uptime_ms = int(uptime_ms) if abs(uptime_ms) < 2**31 else 0
    # The fault register also names limits that are merely active, so only the mode decides.
    restarted = motor.running and reading.mode == reg.MODE_STOPPED  # and so has lost its zero
    reading.faulted = restarted or reading.mode in (reg.MODE_FAULT, reg.MODE_TIMEOUT)
    motor.running |= motor.commanded and reading.mode == reg.MODE_POSITION
    motor.answered = True


@jit
def _as_byte(value: float) -> int:
    return int(max(value, 0.0)) if value < 255 else 255
