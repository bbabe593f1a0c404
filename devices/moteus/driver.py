"""Two moteus controllers as pure torque sources."""

import math
import struct
from typing import Annotated, NamedTuple, Self

import numpy as np
import serial

from ...config.jit import jit, methods
from ...config.rig import Rig
from ...config.struct import Bytes, Floats, Struct
from ..interfaces import Link
from ..reading import MotorReading, Reading
from . import registers as reg
from .text import Frame, Line, ascii_bytes, ends_line, parse_frame, put_hex, starts_with

RECEIVED, ACKNOWLEDGED = ascii_bytes("rcv "), ascii_bytes("OK")
FRAME_LENGTHS = (*range(9), 12, 16, 20, 24, 32, 48, 64)
QUERIED = (reg.MODE, reg.POSITION, reg.VELOCITY, reg.TORQUE, reg.TEMPERATURE, reg.FAULT)
QUERIED_BITS = sum(1 << register for register in QUERIED)


def _header(operation: int, kind: int, register: int, count: int) -> bytes:
    first = operation + 4 * kind
    return bytes([first + count, register] if count <= 3 else [first, count, register])


def _write_floats(register: int, *values: float) -> bytes:
    header = _header(reg.WRITE, reg.FLOAT32, register, len(values))
    return header + struct.pack(f"<{len(values)}f", *values)


def _write_mode(mode: int) -> bytes:
    return _header(reg.WRITE, reg.INT8, reg.MODE, 1) + bytes([mode])


def _line(motor_id: int, writes: bytes) -> str:
    frame = (
        writes
        + _header(reg.READ, reg.INT8, reg.MODE, 1)
        + _header(reg.READ, reg.FLOAT32, reg.POSITION, 3)
        + _header(reg.READ, reg.INT8, reg.VOLTAGE, 3)
    )
    length = min(length for length in FRAME_LENGTHS if length >= len(frame))
    padded = frame.ljust(length, bytes([reg.PADDING]))
    return f"can send {reg.WANTS_REPLY | motor_id:04X} {padded.hex().upper()} BF\n"


def torque_line(motor_id: int, max_torque_nm: float, watchdog_s: float) -> tuple[str, int]:
    """A command of zero torque, and where in the line the torque's hex digits start.

    Writing the mode resets all other command registers, so every frame says everything: no
    position target, no gains, a cap, and the watchdog.
    """
    mode = _write_mode(reg.MODE_POSITION)
    targets = _write_floats(reg.TARGET_POSITION, math.nan, 0, 0, 0, 0, max_torque_nm)
    rest = _write_floats(reg.WATCHDOG, watchdog_s) + _write_floats(reg.INTEGRATOR_SCALE, 0)
    torque_byte = len(mode + targets) - 4 * (reg.MAX_TORQUE + 1 - reg.FEEDFORWARD)
    return _line(motor_id, mode + targets + rest), len("can send 8001 ") + 2 * torque_byte


def stop_line(motor_id: int) -> str:
    return _line(motor_id, _write_mode(reg.MODE_STOPPED))


def open_port(path: str) -> serial.Serial:
    return serial.Serial(path, timeout=0, exclusive=True)  # USB CDC: the baud rate is ignored


class Motor(Struct):
    reply_id: int
    torque_at: int
    answered: bool


class Codec(Struct):
    shoulder: Motor
    elbow: Motor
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

    @classmethod
    def new(cls, link: Link, rig: Rig) -> Self:
        codec, torques, stops = Codec.new(), "", ""
        drives, cap_nm = rig.drives, rig.limits.max_torque_nm / rig.drives.reduction
        for motor, can_id in ((codec.shoulder, drives.shoulder_id), (codec.elbow, drives.elbow_id)):
            line, torque_at = torque_line(can_id, cap_nm, drives.watchdog_s)
            motor.reply_id, motor.torque_at = can_id << 8, len(torques) + torque_at
            torques, stops = torques + line, stops + stop_line(can_id)
        return cls(link, codec, ascii_bytes(torques).copy(), ascii_bytes(stops).copy())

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
        return self.link.send(self.stop_lines) == len(self.stop_lines)


@jit
def _put_torque(lines: Bytes, motor: Motor, torque_nm: float) -> None:
    bits = reg.encode(torque_nm, reg.FLOAT32, reg.FEEDFORWARD)
    for byte in range(4):
        put_hex(lines, motor.torque_at + 2 * byte, bits >> 8 * byte)


@jit
def _take_line(codec: Codec, reading: Reading) -> bool:
    """Say whether the line made sense."""
    if not parse_frame(codec.line, RECEIVED, codec.frame):
        return starts_with(codec.line, ACKNOWLEDGED)
    if codec.frame.can_id == codec.shoulder.reply_id:
        return _take_reply(codec, codec.shoulder, reading.shoulder)
    if codec.frame.can_id == codec.elbow.reply_id:
        return _take_reply(codec, codec.elbow, reading.elbow)
    return False


@jit
def _take_reply(codec: Codec, motor: Motor, reading: MotorReading) -> bool:
    at = replied_bits = 0
    while at < codec.frame.length:
        subframe = reg.subframe_at(codec.frame, at)
        if subframe.operation == reg.REPLY and subframe.register + subframe.registers < 63:
            reg.store(codec.frame, subframe, codec.registers)
            replied_bits |= (1 << subframe.registers) - 1 << subframe.register
        at = subframe.end
    if replied_bits & QUERIED_BITS != QUERIED_BITS:
        return False
    reading.turns = codec.registers[reg.POSITION]
    reading.turns_s = codec.registers[reg.VELOCITY]
    reading.torque_nm = codec.registers[reg.TORQUE]
    reading.mode = _as_byte(codec.registers[reg.MODE])
    reading.code = _as_byte(codec.registers[reg.FAULT])
    reading.temperature_c = _as_byte(codec.registers[reg.TEMPERATURE])
    # The fault register also names limits that are merely active, so only the mode decides.
    reading.faulted = reading.mode in (reg.MODE_FAULT, reg.MODE_TIMEOUT)
    motor.answered = True
    return True


@jit
def _as_byte(value: float) -> int:
    return int(max(value, 0.0)) if value < 255 else 255
