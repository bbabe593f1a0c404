"""The phases that gate a force. All other sequencing is the session's."""

import math

from ...config.check import MINIMUM_JERK_PEAK
from ...config.jit import jit
from ...config.struct import Struct
from ...estimators.reach import ahead
from .records import Command, Order, Phase
from .settings import Limits
from .velocity import Hand

SETTLED_S, FALSE_START_M = 0.1, 0.02  # a hand that has rested for so long, and then goes so far


class Progress(Struct):
    """How far the command in force has got."""

    command: int
    phase: Phase
    since_s: float  # when a passive move began, or a holding hand last stirred
    has_settled: bool
    furthest_m: float  # along the line
    widest_m: float  # in any direction
    from_x_m: float  # where a passive move began, or the hand was at the go cue
    from_y_m: float
    move_s: float


@jit
def begin(progress: Progress, command: Command, hand: Hand, t_s: float, limits: Limits) -> None:
    progress.command = command.number
    progress.since_s = t_s
    progress.furthest_m = 0.0
    progress.phase = Phase.FREE
    progress.has_settled = False
    progress.widest_m = 0.0
    if command.order == Order.REACH:
        progress.phase = Phase.HOLD
    elif command.order == Order.PAUSE:
        progress.phase = Phase.PAUSED
    elif command.order == Order.PUSH:
        progress.phase = Phase.PUSH
    elif command.order == Order.EASE:
        progress.phase, progress.move_s = Phase.EASING, command.move_s
    elif command.order == Order.MOVE:
        # From wherever the hand really is, and for longer if that is further than was planned.
        progress.phase, progress.from_x_m, progress.from_y_m = Phase.PASSIVE, hand.x_m, hand.y_m
        distance_m = math.hypot(command.target_x_m - hand.x_m, command.target_y_m - hand.y_m)
        least_s = MINIMUM_JERK_PEAK * distance_m / limits.max_passive_speed_m_s
        progress.move_s = max(command.move_s, least_s)


@jit
def advance(progress: Progress, command: Command, hand: Hand, t_s: float) -> None:
    if progress.phase == Phase.HOLD:
        _hold(progress, command, hand, t_s)
    elif progress.phase == Phase.OUTWARD:
        if _has_turned_back(progress, command, hand):
            progress.phase = Phase.RETURN
    elif progress.phase == Phase.RETURN:
        if _is_still_at_start(command, hand):
            progress.phase = Phase.FREE
    elif progress.phase == Phase.PASSIVE and t_s - progress.since_s >= progress.move_s:
        progress.phase = Phase.HELD
    elif progress.phase == Phase.EASING and t_s - progress.since_s >= progress.move_s:
        progress.phase = Phase.FREE


@jit
def _hold(progress: Progress, command: Command, hand: Hand, t_s: float) -> None:
    if not _is_still_at_start(command, hand):
        progress.since_s = t_s
    progress.has_settled |= t_s - progress.since_s >= SETTLED_S
    if t_s - progress.since_s >= command.hold_s:
        progress.phase, progress.from_x_m, progress.from_y_m = Phase.OUTWARD, hand.x_m, hand.y_m
    elif progress.has_settled and _away_m(command, hand) > command.hold_radius_m + FALSE_START_M:
        progress.phase = Phase.FREE


@jit
def _away_m(command: Command, hand: Hand) -> float:
    return math.hypot(hand.x_m - command.line.start_x_m, hand.y_m - command.line.start_y_m)


@jit
def _is_still_at_start(command: Command, hand: Hand) -> bool:
    speed_m_s = math.hypot(hand.vx_m_s, hand.vy_m_s)
    return _away_m(command, hand) <= command.hold_radius_m and speed_m_s <= command.hold_speed_m_s


@jit
def _has_turned_back(progress: Progress, command: Command, hand: Hand) -> bool:
    """A pause does not end the way out, and nor does a step back before any real travel.

    Under a rotated cursor the hand may go far from the line, so with no field any direction counts.
    """
    line = command.line
    away_m = _away_m(command, hand)
    along_m = ahead(line, hand.x_m - line.start_x_m, hand.y_m - line.start_y_m)
    progress.furthest_m = max(progress.furthest_m, along_m)
    progress.widest_m = max(progress.widest_m, away_m)
    if progress.furthest_m >= command.min_travel_m:
        return progress.furthest_m - along_m >= command.turnaround_m
    has_travelled = command.law == 0 and progress.widest_m >= command.min_travel_m
    return has_travelled and progress.widest_m - away_m >= command.turnaround_m
