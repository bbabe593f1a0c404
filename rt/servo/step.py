"""One tick's decision. Real time, virtual time and verification all call this one function."""

from ...config.jit import entry, jit
from ...config.struct import Rows, Struct
from ...devices.linkage import Pose, handle_force_n, joint_rad, joint_torques_nm, pose_at
from . import phases, velocity
from .forces import outward_field_n, passive_force_n
from .records import Command, Input, Output, Phase
from .safety import Guard, protect
from .settings import Settings


class State(Struct):
    motion: velocity.Filter
    progress: phases.Progress
    guard: Guard


@jit
def step(state: State, reading: Input, command: Command, settings: Settings, out: Output) -> None:
    """Fill in `out`, from nothing but the arguments."""
    pose = _measure(reading, settings, out)
    hand = _estimate(state, reading, pose, settings)
    out.vx_m_s, out.vy_m_s = hand.vx_m_s, hand.vy_m_s

    measured = velocity.Hand(pose.x_m, pose.y_m, hand.vx_m_s, hand.vy_m_s)
    if command.number != state.progress.command:
        phases.begin(state.progress, command, measured, reading.t_s, settings.limits)
    phases.advance(state.progress, command, measured, reading.t_s)
    out.phase, out.gain_n_s_m = state.progress.phase, command.gain_n_s_m

    out.field_x_n = out.field_y_n = out.fx_n = out.fy_n = 0.0
    if out.phase == Phase.OUTWARD:
        out.fx_n, out.fy_n = outward_field_n(command, hand)
        out.field_x_n, out.field_y_n = out.fx_n, out.fy_n
    elif out.phase == Phase.PASSIVE or out.phase == Phase.HELD:
        out.fx_n, out.fy_n = passive_force_n(state.progress, command, hand, reading.t_s, settings)

    protect(state.guard, reading, pose, out, settings)
    _drive(pose, settings, out)


@entry
def step_through(state: State, ticks: Rows, command: Command, settings: Settings) -> None:
    """Compute the outputs of these ticks from their inputs, in place."""
    for tick in ticks:
        step(state, tick, command, settings, tick)


@jit
def _measure(reading: Input, settings: Settings, out: Output) -> Pose:
    geometry, shoulder, elbow = settings.geometry, reading.shoulder, reading.elbow
    pose = pose_at(geometry, joint_rad(geometry, shoulder.turns), joint_rad(geometry, elbow.turns))
    out.x_m, out.y_m = pose.x_m, pose.y_m
    out.delivered_x_n, out.delivered_y_n = handle_force_n(
        pose, geometry.reduction * shoulder.torque_nm, geometry.reduction * elbow.torque_nm
    )
    return pose


@jit
def _estimate(state: State, reading: Input, pose: Pose, settings: Settings) -> velocity.Hand:
    if reading.fresh:
        # Replies carry no time, and a late one may have been held up on its way out or back.
        doubt_s = (state.guard.unanswered + reading.overdue) * settings.period_s
        jerk = velocity.jerk_density(settings.bandwidth_rad_s, settings.period_s)
        velocity.observe(state.motion, pose.x_m, pose.y_m, reading.asked_s, doubt_s, jerk)
    age_s = min(reading.t_s - state.motion.sampled_s, settings.limits.stale_after_s)
    return velocity.predict(state.motion, age_s + settings.lead_s)


@jit
def _drive(pose: Pose, settings: Settings, out: Output) -> None:
    out.shoulder_sent_nm = out.elbow_sent_nm = 0.0
    if out.phase != Phase.STOPPED:  # where the pose may be NaN
        shoulder_nm, elbow_nm = joint_torques_nm(pose, out.fx_n, out.fy_n)
        out.shoulder_sent_nm = shoulder_nm / settings.geometry.reduction
        out.elbow_sent_nm = elbow_nm / settings.geometry.reduction
