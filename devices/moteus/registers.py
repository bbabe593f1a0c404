"""The moteus register protocol: a CAN frame is a run of subframes that write, read or reply."""

import math
from typing import NamedTuple

import numpy as np

from ...config.jit import jit
from ...config.struct import Floats
from .text import Frame

WANTS_REPLY = 0x8000  # in a CAN id, which is source << 8 | destination
WRITE, READ, REPLY, PADDING = 0x00, 0x10, 0x20, 0x50
INT8, INT16, INT32, FLOAT32 = range(4)

MODE, POSITION, VELOCITY, TORQUE = range(4)
VOLTAGE, TEMPERATURE, FAULT = range(0x0D, 0x10)
TARGET_POSITION, TARGET_VELOCITY, FEEDFORWARD, KP_SCALE, KD_SCALE, MAX_TORQUE = range(0x20, 0x26)
WATCHDOG, INTEGRATOR_SCALE = 0x27, 0x2B
AUX1_INPUTS, MILLISECONDS = 0x5E, 0x70
REGISTERS = 0x160

MODE_STOPPED, MODE_FAULT, MODE_POSITION, MODE_TIMEOUT, MODE_BRAKE = 0, 1, 10, 11, 15

# What one count is worth, by register and kind. Floats are never scaled.
SCALES = np.ones((REGISTERS, 4))
SCALES[[POSITION, TARGET_POSITION], :FLOAT32] = 0.01, 0.0001, 0.00001
SCALES[[VELOCITY, TARGET_VELOCITY], :FLOAT32] = 0.1, 0.00025, 0.00001
SCALES[[TORQUE, FEEDFORWARD, MAX_TORQUE], :FLOAT32] = 0.5, 0.01, 0.001
SCALES[VOLTAGE, :FLOAT32] = 0.5, 0.1, 0.001
SCALES[TEMPERATURE, :FLOAT32] = 1, 0.1, 0.001
SCALES[WATCHDOG, :FLOAT32] = 0.01, 0.001, 0.000001
SCALES[[KP_SCALE, KD_SCALE, INTEGRATOR_SCALE], :FLOAT32] = 1 / 127, 1 / 32767, 1 / 2147483647
WIDTHS = (1, 2, 4, 4)


class Subframe(NamedTuple):
    operation: int  # PADDING also stands for whatever cannot be parsed
    kind: int
    register: int
    registers: int
    values_at: int
    end: int


@jit
def subframe_at(frame: Frame, at: int) -> Subframe:
    """An unknown or cut-off subframe ends the frame, as it does on the device."""
    first = int(np.int64(frame.payload[at]))
    operation = first & 0xF0
    kind = first >> 2 & 3
    count = first & 3
    if first == PADDING:
        return Subframe(PADDING, 0, 0, 0, 0, at + 1)
    at += 1
    if count == 0:
        count, at = _varuint(frame, at)
    register, at = _varuint(frame, at)
    end = at if operation == READ else at + count * WIDTHS[kind]
    if operation > REPLY or end > frame.length or register + count > REGISTERS:
        return Subframe(PADDING, 0, 0, 0, 0, frame.length)
    return Subframe(operation, kind, register, count, at, end)


@jit
def store(frame: Frame, subframe: Subframe, registers: Floats) -> None:
    """Copy the values of a write or a reply into `registers`, in the device's units."""
    width = WIDTHS[subframe.kind]
    for i in range(subframe.registers):
        bits = 0
        for byte in range(width):
            bits |= int(np.int64(frame.payload[subframe.values_at + i * width + byte])) << 8 * byte
        registers[subframe.register + i] = _decode(bits, subframe.kind, subframe.register + i)


@jit
def encode(value: float, kind: int, register: int) -> int:
    """The bits of a value on the wire. Integers are cut towards zero, and saturate."""
    if kind == FLOAT32:
        return int(np.int64(np.float32(value).view(np.uint32)))
    nan_bits = 1 << 8 * WIDTHS[kind] - 1
    if not math.isfinite(value):
        return nan_bits
    return int(min(max(value / SCALES[register, kind], 1 - nan_bits), nan_bits - 1))


@jit
def _decode(bits: int, kind: int, register: int) -> float:
    if kind == FLOAT32:
        return float(np.float64(np.uint32(bits).view(np.float32)))
    nan_bits = 1 << 8 * WIDTHS[kind] - 1
    if bits == nan_bits:
        return math.nan
    return float((bits - 2 * (bits & nan_bits)) * SCALES[register, kind])


@jit
def _varuint(frame: Frame, at: int) -> tuple[int, int]:
    """A number in groups of seven bits, and where it ends: past the frame if it never does."""
    value = 0
    for group in range(min(5, frame.length - at)):
        byte = int(np.int64(frame.payload[at + group]))
        value |= (byte & 0x7F) << 7 * group
        if byte < 0x80:
            return value, at + group + 1
    return 0, frame.length + 1
