"""The forces that a command asks for."""

import math

from ...config.jit import jit
from ...estimators.reach import ahead, rightward
from .phases import Progress
from .records import Command
from .settings import Settings
from .velocity import Hand


@jit
def outward_force_n(
    progress: Progress, command: Command, hand: Hand, quick: Hand
) -> tuple[float, float]:
    """F_x = −a·max(ẏ, 0) for a reach straight ahead, and turned with any other; or a channel.

    The channel runs through where the hand was at the go cue, so that it starts without a jolt.
    """
    line = command.line
    aside_m = rightward(line, quick.x_m - progress.from_x_m, quick.y_m - progress.from_y_m)
    leftward_n = command.gain_n_s_m * max(ahead(line, hand.vx_m_s, hand.vy_m_s), 0.0)
    leftward_n += command.wall_n_m * aside_m
    leftward_n += command.wall_n_s_m * rightward(line, quick.vx_m_s, quick.vy_m_s)
    return 0.0 - leftward_n * line.ahead_y, 0.0 + leftward_n * line.ahead_x  # never −0.0


@jit
def push_force_n(
    progress: Progress, command: Command, hand: Hand, t_s: float, settings: Settings
) -> tuple[float, float]:
    """A steady force that builds up slowly, and is damped in case the handle gives way."""
    built = min((t_s - progress.since_s) / command.move_s, 1.0)
    damping_n_s_m = settings.damping_n_s_m
    return built * command.push_x_n - damping_n_s_m * hand.vx_m_s, -damping_n_s_m * hand.vy_m_s


@jit
def passive_force_n(
    progress: Progress, command: Command, hand: Hand, t_s: float, settings: Settings
) -> tuple[float, float]:
    """A spring and a damper towards a point that moves with minimum jerk."""
    share = min((t_s - progress.since_s) / progress.move_s, 1.0)
    done = share**3 * (10 - 15 * share + 6 * share**2)
    done_per_s = 30 * (share * (1 - share)) ** 2 / progress.move_s
    span_x_m = command.target_x_m - progress.from_x_m
    span_y_m = command.target_y_m - progress.from_y_m
    behind_x_m = progress.from_x_m + done * span_x_m - hand.x_m
    behind_y_m = progress.from_y_m + done * span_y_m - hand.y_m
    stiffness_n_m, behind_m = settings.stiffness_n_m, math.hypot(behind_x_m, behind_y_m)
    if stiffness_n_m * behind_m > settings.limits.max_passive_force_n:
        # A hand that was held back and let go must not be flung. With the spring capped and the
        # damper against all motion, it comes no faster than the cap over the damping.
        stiffness_n_m, done_per_s = settings.limits.max_passive_force_n / behind_m, 0.0
    return (
        stiffness_n_m * behind_x_m + settings.damping_n_s_m * (done_per_s * span_x_m - hand.vx_m_s),
        stiffness_n_m * behind_y_m + settings.damping_n_s_m * (done_per_s * span_y_m - hand.vy_m_s),
    )
