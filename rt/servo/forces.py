"""The forces that a command asks for."""

import math

from ...config.jit import jit
from ...estimators.reach import ahead
from .phases import Progress
from .records import Command
from .settings import Settings
from .velocity import Hand


@jit
def outward_field_n(command: Command, hand: Hand) -> tuple[float, float]:
    """F_x = −a·max(ẏ, 0) for a reach straight ahead, and turned with any other."""
    push_n = command.gain_n_s_m * max(ahead(command.line, hand.vx_m_s, hand.vy_m_s), 0.0)
    return 0.0 - push_n * command.line.ahead_y, 0.0 + push_n * command.line.ahead_x  # never −0.0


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
