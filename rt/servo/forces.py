"""The forces that a command asks for."""

import math
from collections.abc import Callable
from typing import Any

from ...config.fields import FIELDS, ForceField, Movement
from ...config.jit import jit
from ...estimators.reach import ahead, rightward
from .phases import Progress
from .records import Command, FieldNumbers
from .settings import Settings
from .velocity import Hand

Law = Callable[[Command, Movement, Movement], tuple[float, float]]


def field_order(field: ForceField) -> dict[str, Any]:
    """The part of a command that asks for this field."""
    numbers = FieldNumbers.new(**field.model_dump(exclude={"kind"}))
    return {"law": FIELDS.index(type(field)), "field": numbers}


def _choice_of_laws(law: int = 0) -> Law:
    """Compiled code cannot look a function up in a table, so this builds a chain of `if`s."""
    force_n: Any = jit(FIELDS[law].force_n)
    is_stiff = FIELDS[law].is_stiff
    others = _choice_of_laws(law + 1) if law + 1 < len(FIELDS) else _no_law

    def choose(command: Command, smooth: Movement, quick: Movement) -> tuple[float, float]:
        if command.law != law:
            return others(command, smooth, quick)
        right_n, ahead_n = force_n(command.field, quick if is_stiff else smooth)
        return float(right_n), float(ahead_n)

    choose.__qualname__ += str(law)  # the compiled symbol's name
    return jit(choose)


@jit
def _no_law(command: Command, smooth: Movement, quick: Movement) -> tuple[float, float]:
    return math.nan, math.nan  # which stops the servo


_law_force_n = _choice_of_laws()


@jit
def field_force_n(
    progress: Progress, command: Command, smooth: Hand, quick: Hand
) -> tuple[float, float]:
    """The command's field, turned with the direction of the reach."""
    line = command.line
    right_n, ahead_n = _law_force_n(
        command, _movement(progress, command, smooth), _movement(progress, command, quick)
    )
    x_n = right_n * line.ahead_y + ahead_n * line.ahead_x
    return 0.0 + x_n, 0.0 + ahead_n * line.ahead_y - right_n * line.ahead_x  # never −0.0


@jit
def _movement(progress: Progress, command: Command, hand: Hand) -> Movement:
    """From where the hand was at the go cue, so that walls and springs start without a jolt."""
    line = command.line
    x_m = hand.x_m - progress.from_x_m
    y_m = hand.y_m - progress.from_y_m
    return Movement(
        rightward(line, x_m, y_m),
        ahead(line, x_m, y_m),
        rightward(line, hand.vx_m_s, hand.vy_m_s),
        ahead(line, hand.vx_m_s, hand.vy_m_s),
    )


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
    stiffness_n_m = settings.stiffness_n_m
    behind_m = math.hypot(behind_x_m, behind_y_m)
    if stiffness_n_m * behind_m > settings.limits.max_passive_force_n:
        # A hand that was held back and let go must not be flung. With the spring capped and the
        # damper against all motion, it comes no faster than the cap over the damping.
        stiffness_n_m = settings.limits.max_passive_force_n / behind_m
        done_per_s = 0.0
    return (
        stiffness_n_m * behind_x_m + settings.damping_n_s_m * (done_per_s * span_x_m - hand.vx_m_s),
        stiffness_n_m * behind_y_m + settings.damping_n_s_m * (done_per_s * span_y_m - hand.vy_m_s),
    )
