"""One tick's decision. Real time, virtual time and verification all call this one function."""

from ...config.jit import entry, jit
from ...config.struct import Rows, Struct
from ...devices.linkage import Pose, handle_force_n, joint_rad, joint_torques_nm, pose_at
from . import phases, velocity
from .forces import field_force_n, passive_force_n, push_force_n
from .records import Command, Input, Output, Phase
from .safety import Guard, protect
from .settings import Settings


class State(Struct):
    smooth: velocity.Filter
    quick: velocity.Filter  # noisier, but a stiff spring would ring on the smooth one
    progress: phases.Progress
    guard: Guard


@jit
def step(state: State, reading: Input, command: Command, settings: Settings, out: Output) -> None:
    """Fill in `out`, from nothing but the arguments."""
    pose = _measure(reading, settings, out)
    missed = state.guard.history.unanswered
    hand = _estimate(state.smooth, settings.bandwidth_rad_s, reading, missed, pose, settings)
    quick = _estimate(state.quick, settings.spring_bandwidth_rad_s, reading, missed, pose, settings)
    out.vx_m_s, out.vy_m_s = hand.vx_m_s, hand.vy_m_s

    measured = velocity.Hand(pose.x_m, pose.y_m, hand.vx_m_s, hand.vy_m_s)
    if command.number != state.progress.command:
        phases.begin(state.progress, command, measured, reading.t_s, settings.limits)
    phases.advance(state.progress, command, measured, reading.t_s)
    out.phase, out.gain_n_s_m = state.progress.phase, command.field.gain_n_s_m

    progress = state.progress
    t_s = reading.t_s
    asked_x_n = 0.0
    asked_y_n = 0.0
    if _is_in_field(out.phase, command):
        asked_x_n, asked_y_n = field_force_n(progress, command, hand, quick)
    elif out.phase == Phase.PASSIVE or out.phase == Phase.HELD:
        asked_x_n, asked_y_n = passive_force_n(progress, command, quick, t_s, settings)
    elif out.phase == Phase.PUSH:
        asked_x_n, asked_y_n = push_force_n(progress, command, quick, t_s, settings)
    elif out.phase == Phase.EASING:
        left_s = progress.since_s + progress.move_s - t_s
        kept = left_s / (left_s + settings.period_s)
        asked_x_n, asked_y_n = kept * state.guard.sent_x_n, kept * state.guard.sent_y_n
    out.fx_n, out.fy_n = asked_x_n, asked_y_n

    protect(state.guard, reading, pose, out, settings)
    progress.phase = out.phase  # so that a pause lasts until the next command
    out.field_x_n, out.field_y_n = (
        (asked_x_n, asked_y_n) if _is_in_field(out.phase, command) else (0.0, 0.0)
    )
    _drive(pose, settings, out)


@entry
def step_through(state: State, ticks: Rows, command: Command, settings: Settings) -> None:
    """Compute the outputs of these ticks from their inputs, in place."""
    for tick in ticks:
        step(state, tick, command, settings, tick)


@jit
def _is_in_field(phase: Phase, command: Command) -> bool:
    return phase == Phase.OUTWARD or (phase == Phase.RETURN and command.field.on_return != 0)


@jit
def _measure(reading: Input, settings: Settings, out: Output) -> Pose:
    shoulder, elbow = settings.geometry.shoulder, settings.geometry.elbow
    shoulder_rad = joint_rad(shoulder, reading.shoulder.turns)
    pose = pose_at(settings.geometry, shoulder_rad, joint_rad(elbow, reading.elbow.turns))
    shoulder_nm = shoulder.nm_per_motor_nm * reading.shoulder.torque_nm
    elbow_nm = elbow.nm_per_motor_nm * reading.elbow.torque_nm
    out.x_m, out.y_m = pose.x_m, pose.y_m
    out.delivered_x_n, out.delivered_y_n = handle_force_n(pose, shoulder_nm, elbow_nm)
    return pose


@jit
def _estimate(
    state: velocity.Filter,
    bandwidth_rad_s: float,
    reading: Input,
    missed: int,
    pose: Pose,
    settings: Settings,
) -> velocity.Hand:
    if reading.fresh:
        # Replies carry no time, and a late one may have been held up on its way out or back.
        doubt_s = (missed + reading.overdue) * settings.period_s
        jerk = velocity.jerk_density(bandwidth_rad_s, settings.period_s)
        velocity.observe(state, pose.x_m, pose.y_m, reading.asked_s, doubt_s, jerk)
    age_s = min(reading.t_s - state.sampled_s, settings.limits.stale_after_s)
    return velocity.predict(state, age_s + settings.lead_s)


@jit
def _drive(pose: Pose, settings: Settings, out: Output) -> None:
    out.shoulder_sent_nm = out.elbow_sent_nm = 0.0
    if out.phase != Phase.STOPPED:  # where the pose may be NaN
        shoulder_nm, elbow_nm = joint_torques_nm(pose, out.fx_n, out.fy_n)
        out.shoulder_sent_nm = shoulder_nm / settings.geometry.shoulder.nm_per_motor_nm
        out.elbow_sent_nm = elbow_nm / settings.geometry.elbow.nm_per_motor_nm
