"""What the raw readings have done lately, for the safety checks to judge."""

import math

import numpy as np

from ...config.jit import jit
from ...config.struct import Struct
from ...devices.linkage import Joint, Pose, handle_velocity_m_s, joint_rad
from ...devices.reading import MotorReading
from .records import Input, Output
from .settings import Settings

MAX_ACCELERATION_M_S2 = 100.0  # more than any arm's
PUSH_NM = 2.0  # a change of torque that no joint can ignore


class Standstill(Struct):
    """An encoder, since its count last changed."""

    turns: float
    lasted_s: float
    speed_before_rad_s: float
    torque_before_nm: float
    other_before_rad: float
    pushed_s: float  # for how long the torque has been clearly another
    other_travel_rad: float


class History(Struct):
    started: bool
    unanswered: int  # ticks in a row
    age_s: float  # of the newest reading
    sampled_s: float
    earliest_s: float  # at which it can have been sampled
    awaited_s: float  # the oldest request with no answer was sent no earlier
    ticked_s: float  # the tick before
    x_m: float
    y_m: float
    speed_m_s: float
    jump_m: float  # its distance from the one before, beyond what motion explains
    shoulder: Standstill
    elbow: Standstill


@jit
def remember(history: History, reading: Input, pose: Pose, out: Output, settings: Settings) -> None:
    # From the start of the tick that asked, so that a stall anywhere within that tick counts.
    asked_s = min(reading.asked_s, history.ticked_s)
    history.ticked_s = reading.t_s
    if not history.unanswered:
        history.awaited_s = asked_s
    if reading.fresh:
        span_s = reading.t_s - history.earliest_s
        explained_m = (history.speed_m_s + MAX_ACCELERATION_M_S2 * span_s / 2) * span_s
        moved_m = math.hypot(pose.x_m - history.x_m, pose.y_m - history.y_m)
        history.jump_m = moved_m - explained_m if history.started else 0.0
        history.started = True
        history.x_m = pose.x_m
        history.y_m = pose.y_m
        history.sampled_s = asked_s
        history.earliest_s = history.awaited_s
        shoulder, elbow = settings.geometry.shoulder, settings.geometry.elbow
        shoulder_rad = joint_rad(shoulder, reading.shoulder.turns)
        elbow_rad = joint_rad(elbow, reading.elbow.turns)
        _watch(history.shoulder, reading.shoulder, shoulder, elbow_rad, settings)
        _watch(history.elbow, reading.elbow, elbow, shoulder_rad, settings)
    history.unanswered = 0 if reading.fresh else history.unanswered + 1
    history.age_s = reading.t_s - history.sampled_s
    history.speed_m_s = _speed_m_s(reading, pose, out, settings)


@jit
def _watch(
    still: Standstill, motor: MotorReading, joint: Joint, other_rad: float, settings: Settings
) -> None:
    torque_nm = joint.nm_per_motor_nm * motor.torque_nm
    still.lasted_s += settings.period_s
    if motor.turns != still.turns or still.other_before_rad == 0:  # 0 until the first reading
        still.turns, still.lasted_s = motor.turns, 0.0
        still.speed_before_rad_s = abs(joint.rad_per_turn * motor.turns_s)
        still.torque_before_nm, still.other_before_rad = torque_nm, other_rad
    is_pushed = abs(torque_nm - still.torque_before_nm) > PUSH_NM + settings.hunting_nm
    still.pushed_s = still.pushed_s + settings.period_s if is_pushed else 0.0
    still.other_travel_rad = abs(other_rad - still.other_before_rad)


@jit
def _speed_m_s(reading: Input, pose: Pose, out: Output, settings: Settings) -> float:
    """By the drives' own account or by our filter, whichever is greater. NaN if either is."""
    shoulder_rad_s = settings.geometry.shoulder.rad_per_turn * reading.shoulder.turns_s
    elbow_rad_s = settings.geometry.elbow.rad_per_turn * reading.elbow.turns_s
    vx_m_s, vy_m_s = handle_velocity_m_s(pose, shoulder_rad_s, elbow_rad_s)
    return float(np.maximum(math.hypot(vx_m_s, vy_m_s), math.hypot(out.vx_m_s, out.vy_m_s)))
