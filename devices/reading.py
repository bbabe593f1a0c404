"""What a robot reports, exactly as it came."""

from ..config.struct import Byte, Float32, Int32, Struct


class MotorReading(Struct):
    turns: Float32
    turns_s: Float32
    torque_nm: Float32
    mode: Byte  # these two in the device's own codes
    code: Byte
    faulted: bool
    temperature_c: Byte
    uptime_ms: Int32  # in the answer to a reset, otherwise 0; it wraps


class Reading(Struct):
    shoulder: MotorReading
    elbow: MotorReading
    fresh: bool  # if not, the motors' fields are the last that came
    released: bool  # the handle's switch is open
    emergency: bool  # the emergency stop's contact is open
    garbled_lines: Int32  # so far
