"""The last stage, which every force passes through. Its limits come from the rig file alone.

Each comparison is written so that NaN fails it.
"""

import math

from ...config.jit import jit
from ...config.struct import Struct
from ...devices.linkage import Pose, handle_velocity_m_s, joint_rad, joint_torques_nm
from .records import Fault, Input, Limit, Output, Phase
from .settings import Limits, Settings


class Guard(Struct):
    fault: Fault  # latched
    unanswered: int  # ticks in a row
    sampled_s: float
    sent_x_n: float
    sent_y_n: float


@jit
def protect(guard: Guard, reading: Input, pose: Pose, out: Output, settings: Settings) -> None:
    """Replace the force asked for, `out.fx_n` and `out.fy_n`, with one that is safe to send."""
    guard.unanswered = 0 if reading.fresh else guard.unanswered + 1
    if reading.fresh:
        guard.sampled_s = reading.asked_s
    if guard.fault == Fault.NONE:
        guard.fault = _find_fault(guard, reading, pose, out, settings)
    out.fault, out.limit = guard.fault, Limit.NONE
    if guard.fault != Fault.NONE or reading.halt:
        out.phase, out.fx_n, out.fy_n = Phase.STOPPED, 0.0, 0.0
    else:
        _limit_by_age(out, reading.t_s - guard.sampled_s, settings.limits)
        _limit_size(out, settings.limits)
        _limit_rate(out, guard, settings)
        _limit_size(out, settings.limits)  # slowing may have kept a force from a laxer phase
        _limit_torque(out, pose, settings.limits)
    guard.sent_x_n, guard.sent_y_n = out.fx_n, out.fy_n


@jit
def _find_fault(guard: Guard, reading: Input, pose: Pose, out: Output, settings: Settings) -> Fault:
    limits = settings.limits
    speed_m_s = _reported_speed_m_s(reading, pose, settings)
    if reading.shoulder.faulted or reading.elbow.faulted:
        return Fault.DRIVE
    if not math.isfinite(pose.x_m + pose.y_m + speed_m_s + out.fx_n + out.fy_n):
        return Fault.NOT_FINITE
    if not guard.unanswered * settings.period_s <= limits.lost_after_s:
        return Fault.READINGS_LOST
    if not _is_in_workspace(pose, limits):
        return Fault.WORKSPACE
    if not speed_m_s <= limits.max_speed_m_s:
        return Fault.SPEED
    if not math.hypot(out.vx_m_s, out.vy_m_s) <= limits.max_speed_m_s:
        return Fault.SPEED
    if reading.backlogged:
        return Fault.UNRECORDED
    return Fault.NONE


@jit
def _reported_speed_m_s(reading: Input, pose: Pose, settings: Settings) -> float:
    """By the drives' own account, which does not rest on our filter."""
    shoulder_rad_s = joint_rad(settings.geometry, reading.shoulder.turns_s)
    elbow_rad_s = joint_rad(settings.geometry, reading.elbow.turns_s)
    vx_m_s, vy_m_s = handle_velocity_m_s(pose, shoulder_rad_s, elbow_rad_s)
    return math.hypot(vx_m_s, vy_m_s)


@jit
def _is_in_workspace(pose: Pose, limits: Limits) -> bool:
    is_across = limits.min_x_m <= pose.x_m <= limits.max_x_m
    return is_across and limits.min_y_m <= pose.y_m <= limits.max_y_m


@jit
def _limit_by_age(out: Output, age_s: float, limits: Limits) -> None:
    if not age_s <= limits.stale_after_s and (out.fx_n != 0 or out.fy_n != 0):
        out.fx_n, out.fy_n, out.limit = 0.0, 0.0, Limit.STALE


@jit
def _limit_size(out: Output, limits: Limits) -> None:
    cap_n = limits.max_force_n
    if out.phase == Phase.PASSIVE or out.phase == Phase.HELD:
        cap_n = min(cap_n, limits.max_passive_force_n)
    _shrink(out, math.hypot(out.fx_n, out.fy_n), cap_n, Limit.FORCE)


@jit
def _limit_torque(out: Output, pose: Pose, limits: Limits) -> None:
    shoulder_nm, elbow_nm = joint_torques_nm(pose, out.fx_n, out.fy_n)
    _shrink(out, max(abs(shoulder_nm), abs(elbow_nm)), limits.max_torque_nm, Limit.TORQUE)


@jit
def _shrink(out: Output, size: float, cap: float, limit: Limit) -> None:
    """The force keeps its direction."""
    if size > cap:
        scale = cap / size * (1 - 1e-15)  # so that rounding cannot leave it above the cap
        out.fx_n, out.fy_n, out.limit = out.fx_n * scale, out.fy_n * scale, limit


@jit
def _limit_rate(out: Output, guard: Guard, settings: Settings) -> None:
    """Any fall towards zero is free. From there, the force changes by one step at most."""
    sent_n2 = guard.sent_x_n**2 + guard.sent_y_n**2
    overlap_n2 = out.fx_n * guard.sent_x_n + out.fy_n * guard.sent_y_n
    kept = min(overlap_n2 / sent_n2, 1.0) if overlap_n2 > 0 and sent_n2 > 0 else 0.0
    from_x_n, from_y_n = kept * guard.sent_x_n, kept * guard.sent_y_n
    change_n = math.hypot(out.fx_n - from_x_n, out.fy_n - from_y_n)
    step_n = settings.limits.max_force_rate_n_s * settings.period_s
    if change_n > step_n:
        out.fx_n = from_x_n + (out.fx_n - from_x_n) * step_n / change_n
        out.fy_n = from_y_n + (out.fy_n - from_y_n) * step_n / change_n
        out.limit = Limit.RATE
