"""The last stage, which every force passes through. Its limits come from the rig file alone.

A fault stops for good, trouble pauses, and whatever is left is limited.
"""

import math

from ...config.jit import jit
from ...config.struct import Struct
from ...devices.linkage import Pose, dexterity, joint_torques_nm
from .history import History, Standstill, remember
from .records import Fault, Input, Limit, Output, Phase, Trouble
from .settings import Limits, Settings

RAMP_IN_S, FADE_OUT_S = 0.1, 0.015
RESISTING_SHARE, RESISTING_S = 0.9, 0.1  # of the passive force's cap, and for how long
# An encoder is frozen if it stands still where no joint could.
DEAD_STOP_RAD_S2, DEAD_STOP_S, DEAD_STOP_COUNTS = 200.0, 0.005, 4
UNMOVED_S, ANSWER_S = 0.03, 0.008  # in all, and since a push, which takes time to show
LEFT_BEHIND_RAD = 0.08


class Guard(Struct):
    history: History
    fault: Fault  # latched
    resisted_s: float
    authority: float  # the share of a force that is let through; 0 at first
    sent_x_n: float
    sent_y_n: float


@jit
def protect(guard: Guard, reading: Input, pose: Pose, out: Output, settings: Settings) -> None:
    """Replace the force asked for, `out.fx_n` and `out.fy_n`, with one that is safe to send."""
    remember(guard.history, reading, pose, out, settings)
    if guard.fault == Fault.NONE:
        guard.fault = _find_fault(guard.history, reading, pose, out, settings)
    out.fault, out.limit = guard.fault, Limit.NONE
    out.trouble = _find_trouble(guard, reading, out, settings)
    if guard.fault != Fault.NONE or reading.halt:
        out.phase, out.fx_n, out.fy_n = Phase.STOPPED, 0.0, 0.0
    elif out.trouble != Trouble.NONE or out.phase == Phase.PAUSED:
        out.phase = Phase.PAUSED
        _fade_out(out, guard, settings.period_s)
    else:
        _limit_size(out, settings.limits)
        _ramp_in(out, guard, settings.period_s)
        _limit_rate(out, guard, settings)
    _limit_torque(out, pose, settings.limits)
    guard.sent_x_n, guard.sent_y_n = out.fx_n, out.fy_n


@jit
def _find_fault(
    history: History, reading: Input, pose: Pose, out: Output, settings: Settings
) -> Fault:
    """The causes come before their effects, so that the first one found is the one to name."""
    limits = settings.limits
    if reading.emergency:
        return Fault.EMERGENCY_STOP
    if reading.shoulder.faulted or reading.elbow.faulted:
        return Fault.DRIVE
    if max(reading.shoulder.temperature_c, reading.elbow.temperature_c) > limits.max_temperature_c:
        return Fault.HEAT
    if not math.isfinite(history.speed_m_s + history.age_s + out.fx_n + out.fy_n):
        return Fault.NOT_FINITE  # a pose that is not finite has no finite speed either
    if history.unanswered * settings.period_s > limits.lost_after_s:
        return Fault.READINGS_LOST
    if history.jump_m > limits.max_jump_m:
        return Fault.ENCODER_JUMP
    if _is_frozen(history.shoulder, settings) or _is_frozen(history.elbow, settings):
        return Fault.FROZEN_ENCODER
    if dexterity(pose) < limits.min_dexterity:
        return Fault.SINGULAR
    if not limits.min_x_m <= pose.x_m <= limits.max_x_m:
        return Fault.WORKSPACE
    if not limits.min_y_m <= pose.y_m <= limits.max_y_m:
        return Fault.WORKSPACE
    if history.speed_m_s > limits.max_speed_m_s:
        return Fault.SPEED
    if reading.backlogged:
        return Fault.UNRECORDED
    return Fault.NONE


@jit
def _is_frozen(still: Standstill, settings: Settings) -> bool:
    """It stopped dead within a count, a change of torque left it unmoved, or the other went on."""
    was_fast = still.speed_before_rad_s**2 > 2 * DEAD_STOP_RAD_S2 * settings.count_rad
    due_counts = still.speed_before_rad_s * still.lasted_s / settings.count_rad
    stopped_dead = was_fast and still.lasted_s >= DEAD_STOP_S and due_counts > DEAD_STOP_COUNTS
    unmoved = still.pushed_s >= ANSWER_S and still.lasted_s >= UNMOVED_S
    return stopped_dead or unmoved or still.other_travel_rad > LEFT_BEHIND_RAD


@jit
def _find_trouble(guard: Guard, reading: Input, out: Output, settings: Settings) -> Trouble:
    straining_n = RESISTING_SHARE * settings.limits.max_passive_force_n
    is_straining = _is_driven(out.phase) and math.hypot(out.fx_n, out.fy_n) >= straining_n
    guard.resisted_s = guard.resisted_s + settings.period_s if is_straining else 0.0
    if reading.released:
        return Trouble.RELEASED
    if guard.history.age_s > settings.limits.stale_after_s and out.phase != Phase.FREE:
        return Trouble.GAP
    if guard.resisted_s > RESISTING_S:
        return Trouble.RESISTED
    return Trouble.NONE


@jit
def _is_driven(phase: Phase) -> bool:
    return phase == Phase.PASSIVE or phase == Phase.HELD or phase == Phase.PUSH


@jit
def _fade_out(out: Output, guard: Guard, period_s: float) -> None:
    """The last force sent falls evenly to zero, whatever is asked for now."""
    before = guard.authority
    guard.authority = max(guard.authority - period_s / FADE_OUT_S, 0.0)
    out.fx_n, out.fy_n = guard.sent_x_n, guard.sent_y_n
    _scale(out, guard.authority / before if guard.authority > 1e-9 else 0.0, Limit.RAMP)


@jit
def _ramp_in(out: Output, guard: Guard, period_s: float) -> None:
    guard.authority = min(guard.authority + period_s / RAMP_IN_S, 1.0)
    _scale(out, guard.authority, Limit.RAMP)


@jit
def _limit_size(out: Output, limits: Limits) -> None:
    cap_n = limits.max_force_n
    if _is_driven(out.phase):
        cap_n = min(cap_n, limits.max_passive_force_n)
    _cap(out, math.hypot(out.fx_n, out.fy_n), cap_n, Limit.FORCE)


@jit
def _limit_torque(out: Output, pose: Pose, limits: Limits) -> None:
    shoulder_nm, elbow_nm = joint_torques_nm(pose, out.fx_n, out.fy_n)
    _cap(out, max(abs(shoulder_nm), abs(elbow_nm)), limits.max_torque_nm, Limit.TORQUE)


@jit
def _cap(out: Output, size: float, cap: float, limit: Limit) -> None:
    if size > cap:
        _scale(out, cap / size * (1 - 1e-15), limit)  # so that rounding cannot leave it above


@jit
def _scale(out: Output, share: float, limit: Limit) -> None:
    """The force keeps its direction."""
    if share < 1 and math.hypot(out.fx_n, out.fy_n) > 0:
        out.fx_n = 0.0 + out.fx_n * share
        out.fy_n = 0.0 + out.fy_n * share
        out.limit = limit


@jit
def _limit_rate(out: Output, guard: Guard, settings: Settings) -> None:
    """Any fall towards zero is free. From there, the force changes by one step at most.

    The result is never greater than the force asked for.
    """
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
