"""One moteus controller with its motor and encoder: its modes, its watchdog and its replies."""

import math
from typing import Annotated, Self

import numpy as np

from ...config.jit import jit
from ...config.rig import Rig
from ...config.struct import Floats, Struct
from ..moteus import registers as reg
from ..moteus.text import MAX_FRAME, Frame

# The controller's own configuration.
KP_NM_TURN, KD_NM_S_TURN, MAX_TORQUE_NM, DEFAULT_WATCHDOG_S = 4.0, 0.05, 5.0, 0.1
SUPPLY_V, BOARD_C = 24.0, 31.0
BRAKE_NM_S_TURN = 0.15  # of the motor with its windings shorted


class Drive(Struct):
    can_id: int
    reduction: float  # negative if the motor's turns rise clockwise
    force_scale: float
    counts_per_turn: float
    offset_counts: float  # unknown to the host, and new at each power-up
    lag_s: float
    joint_rad: float
    turns_s: float
    frozen: bool  # the encoder
    unpowered: bool  # the motor
    powered_up_s: float
    deadline_s: float  # of the watchdog
    state: Annotated[Floats, (np.float64, reg.REGISTERS)]  # what reads return
    command: Annotated[Floats, (np.float64, reg.REGISTERS)]  # what writes set

    @classmethod
    def of(cls, rig: Rig, can_id: int, direction: int, rng: np.random.Generator) -> Self:
        counts_per_turn, robot = rig.drives.counts_per_turn, rig.emulator.robot
        drive = cls.new(
            can_id=can_id,
            reduction=direction * rig.drives.reduction,
            force_scale=robot.force_scale,
            counts_per_turn=counts_per_turn,
            offset_counts=rng.integers(-counts_per_turn, counts_per_turn),
            lag_s=1 / (2 * math.pi * robot.torque_bandwidth_hz),
        )
        drive.state[reg.VOLTAGE], drive.state[reg.TEMPERATURE] = SUPPLY_V, BOARD_C
        return drive


@jit
def sense(drive: Drive, direction: complex, rate_rad_s: float, slip_turns: float) -> None:
    """Turn the encoder with its joint."""
    turned_rad = math.atan2(direction.imag, direction.real) - drive.joint_rad
    drive.joint_rad += turned_rad - 2 * math.pi * np.rint(turned_rad / (2 * math.pi))
    turns_per_rad = drive.reduction / (2 * math.pi)
    drive.turns_s = rate_rad_s * turns_per_rad
    drive.state[reg.VELOCITY] = 0.0 if drive.frozen else drive.turns_s
    if not drive.frozen:
        counts = np.rint((drive.joint_rad * turns_per_rad + slip_turns) * drive.counts_per_turn)
        drive.state[reg.POSITION] = (counts + drive.offset_counts) / drive.counts_per_turn


@jit
def joint_torque_nm(drive: Drive, t_s: float, dt_s: float) -> float:
    """Run the controller for a moment, and return its mean torque at the joint."""
    if drive.state[reg.MODE] == reg.MODE_POSITION and t_s > drive.deadline_s:
        drive.state[reg.MODE] = reg.MODE_TIMEOUT
    is_driving = drive.state[reg.MODE] == reg.MODE_POSITION and not drive.unpowered
    wanted_nm = _wanted_nm(drive) if is_driving else 0.0
    gap_nm = drive.state[reg.TORQUE] - wanted_nm
    closed = -math.expm1(-dt_s / drive.lag_s)
    drive.state[reg.TORQUE] -= gap_nm * closed
    motor_nm = drive.force_scale * (wanted_nm + gap_nm * closed * drive.lag_s / dt_s)
    if drive.state[reg.MODE] == reg.MODE_BRAKE:
        motor_nm -= BRAKE_NM_S_TURN * drive.turns_s
    return float(drive.reduction * motor_nm)


@jit
def _wanted_nm(drive: Drive) -> float:
    state, command = drive.state, drive.command
    behind_turns = command[reg.TARGET_POSITION] - state[reg.POSITION]
    behind_turns_s = command[reg.TARGET_VELOCITY] - state[reg.VELOCITY]
    torque_nm = (
        command[reg.FEEDFORWARD]
        + command[reg.KP_SCALE] * KP_NM_TURN * behind_turns
        + command[reg.KD_SCALE] * KD_NM_S_TURN * behind_turns_s
    )
    cap_nm = command[reg.MAX_TORQUE] if command[reg.MAX_TORQUE] < MAX_TORQUE_NM else MAX_TORQUE_NM
    return float(min(max(torque_nm, -cap_nm), cap_nm))


@jit
def handle(drive: Drive, request: Frame, reply: Frame, t_s: float) -> None:
    """Answer the reads of a frame, and only then obey its writes, as the firmware does."""
    reply.can_id = drive.can_id << 8 | request.can_id >> 8 & 0x7F
    reply.length = 0
    drive.state[reg.MILLISECONDS] = 1000 * (t_s - drive.powered_up_s)
    at, commanded = 0, False
    while at < request.length:
        subframe = reg.subframe_at(request, at)
        if subframe.operation == reg.READ:
            _answer(drive, request, at, subframe, reply)
        elif subframe.operation == reg.WRITE:
            if subframe.register == reg.MODE:
                _reset_command(drive.command)
                commanded = True
            reg.store(request, subframe, drive.command)
        at = subframe.end
    if commanded:
        _obey(drive, t_s)


@jit
def _answer(drive: Drive, request: Frame, at: int, read: reg.Subframe, reply: Frame) -> None:
    width = reg.WIDTHS[read.kind]
    if reply.length + read.end - at + read.registers * width > MAX_FRAME:
        return
    for i in range(at, read.end):  # a reply has its read's header, but for the operation
        _append(reply, int(np.int64(request.payload[i])) + (reg.REPLY - reg.READ) * (i == at))
    for register in range(read.register, read.register + read.registers):
        bits = reg.encode(drive.state[register], read.kind, register)
        for byte in range(width):
            _append(reply, bits >> 8 * byte)


@jit
def _append(frame: Frame, byte: int) -> None:
    frame.payload[frame.length] = byte & 0xFF
    frame.length += 1


@jit
def _reset_command(command: Floats) -> None:
    for register in range(reg.TARGET_POSITION, reg.INTEGRATOR_SCALE + 1):
        command[register] = 0.0
    command[reg.KP_SCALE] = command[reg.KD_SCALE] = command[reg.INTEGRATOR_SCALE] = 1.0
    command[reg.MAX_TORQUE] = math.nan


@jit
def _obey(drive: Drive, t_s: float) -> None:
    """A fault or a timeout latches: only a stop clears it."""
    state, command = drive.state, drive.command
    if command[reg.MODE] == reg.MODE_STOPPED:
        state[reg.MODE], state[reg.FAULT] = reg.MODE_STOPPED, 0
    elif state[reg.MODE] != reg.MODE_FAULT and state[reg.MODE] != reg.MODE_TIMEOUT:
        state[reg.MODE] = command[reg.MODE]
    if math.isnan(command[reg.TARGET_POSITION]):
        command[reg.TARGET_POSITION] = state[reg.POSITION]
    watchdog_s = command[reg.WATCHDOG]  # NaN never expires
    drive.deadline_s = t_s + (DEFAULT_WATCHDOG_S if watchdog_s == 0 else watchdog_s)
