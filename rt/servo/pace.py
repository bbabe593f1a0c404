"""When a tick happens: waiting for its period, and then for its reading."""

from ...config.jit import entry, jit
from ...config.struct import Struct
from ...devices.interfaces import Clock, Robot
from ...devices.system import NS_PER_S
from .records import Tick

GRACE_PERIODS = 0.8  # for how long to look for a late reply
LOOK_NS = 40_000  # between looks; a much shorter sleep is over before anything else gets the core


class Pace(Struct):
    rate_hz: int
    start_ns: int
    period: int  # the next one, counted from the start
    halt: bool  # set from Python


@entry
def time_ns(clock: Clock) -> int:
    """For Python, which cannot call a wall clock's C functions itself."""
    return clock.now_ns()


@jit
def next_reading(pace: Pace, clock: Clock, robot: Robot, tick: Tick) -> None:
    _read(pace, clock, robot, tick, _wait(pace, clock, tick))


@jit
def _wait(pace: Pace, clock: Clock, tick: Tick) -> int:
    """Wait for the next period, and return when it began.

    Periods that have gone by are counted as missed, never made up in a burst.
    """
    deadline_ns = _begins_ns(pace, pace.period)
    tick.t_ns = clock.wait_until(deadline_ns)
    tick.late_us = (tick.t_ns - deadline_ns) / 1000
    tick.missed = (tick.t_ns - deadline_ns) * pace.rate_hz // NS_PER_S
    pace.period += tick.missed + 1
    return _begins_ns(pace, pace.period - 1)


@jit
def _begins_ns(pace: Pace, period: int) -> int:
    return pace.start_ns + period * NS_PER_S // pace.rate_hz


@jit
def _read(pace: Pace, clock: Clock, robot: Robot, tick: Tick, began_ns: int) -> None:
    """A reply that is only a little late is worth waiting for: a guess would be worse."""
    last_look_ns = began_ns + int(GRACE_PERIODS * NS_PER_S / pace.rate_hz) - LOOK_NS
    robot.read(tick)
    tick.overdue = not tick.fresh
    while not tick.fresh and tick.t_ns < last_look_ns:
        tick.t_ns = clock.sleep_until(clock.now_ns() + LOOK_NS)
        robot.read(tick)
    tick.t_s = (tick.t_ns - pace.start_ns) / NS_PER_S
