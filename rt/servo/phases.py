"""The phases that gate a force. All other sequencing is the session's."""

import math

from ...config.check import MINIMUM_JERK_PEAK
from ...config.jit import jit
from ...config.struct import Struct
from ...estimators.reach import ahead
from .records import Command, Order, Phase
from .settings import Limits
from .velocity import Hand


class Progress(Struct):
    """How far the command in force has got."""

    command: int
    phase: Phase
    since_s: float  # when a passive move began, or a holding hand last stirred
    furthest_m: float
    from_x_m: float  # where a passive move began, or the hand was at the go cue
    from_y_m: float
    move_s: float


@jit
def begin(progress: Progress, command: Command, hand: Hand, t_s: float, limits: Limits) -> None:
    progress.command, progress.since_s, progress.furthest_m = command.number, t_s, 0.0
    progress.phase = Phase.FREE
    if command.order == Order.REACH:
        progress.phase = Phase.HOLD
    elif command.order == Order.PAUSE:
        progress.phase = Phase.PAUSED
    elif command.order == Order.PUSH:
        progress.phase = Phase.PUSH
    elif command.order == Order.MOVE:
        # From wherever the hand really is, and for longer if that is further than was planned.
        progress.phase, progress.from_x_m, progress.from_y_m = Phase.PASSIVE, hand.x_m, hand.y_m
        distance_m = math.hypot(command.target_x_m - hand.x_m, command.target_y_m - hand.y_m)
        least_s = MINIMUM_JERK_PEAK * distance_m / limits.max_passive_speed_m_s
        progress.move_s = max(command.move_s, least_s)


@jit
def advance(progress: Progress, command: Command, hand: Hand, t_s: float) -> None:
    if progress.phase == Phase.HOLD:
        if not _is_still_at_start(command, hand):
            progress.since_s = t_s
        elif t_s - progress.since_s >= command.hold_s:
            progress.phase, progress.from_x_m, progress.from_y_m = Phase.OUTWARD, hand.x_m, hand.y_m
    elif progress.phase == Phase.OUTWARD:
        if _has_turned_back(progress, command, hand):
            progress.phase = Phase.RETURN
    elif progress.phase == Phase.RETURN:
        if _is_still_at_start(command, hand):
            progress.phase = Phase.FREE
    elif progress.phase == Phase.PASSIVE and t_s - progress.since_s >= progress.move_s:
        progress.phase = Phase.HELD


@jit
def _is_still_at_start(command: Command, hand: Hand) -> bool:
    away_m = math.hypot(hand.x_m - command.line.start_x_m, hand.y_m - command.line.start_y_m)
    speed_m_s = math.hypot(hand.vx_m_s, hand.vy_m_s)
    return away_m <= command.hold_radius_m and speed_m_s <= command.hold_speed_m_s


@jit
def _has_turned_back(progress: Progress, command: Command, hand: Hand) -> bool:
    """A pause does not end the way out, and nor does a step back before any real travel."""
    line = command.line
    along_m = ahead(line, hand.x_m - line.start_x_m, hand.y_m - line.start_y_m)
    progress.furthest_m = max(progress.furthest_m, along_m)
    has_travelled = progress.furthest_m >= command.min_travel_m
    return has_travelled and progress.furthest_m - along_m >= command.turnaround_m
