"""The loop's timing and the devices' round trip, with the motors off."""

from ...config.jit import entry
from ...config.struct import Floats
from ...devices.interfaces import Clock, Robot
from .pace import LOOK_NS, Pace, next_reading
from .records import Tick

REST_NS, GIVE_UP_NS = 2_000_000, 100_000_000


@entry
def time_ticks(pace: Pace, clock: Clock, robot: Robot, tick: Tick, late_us: Floats) -> int:
    """Tick as the servo does for `len(late_us)` periods. Returns how many were missed."""
    missed = 0
    robot.reset()
    pace.start_ns = clock.now_ns() + REST_NS
    while pace.period < len(late_us) and not pace.halt:
        next_reading(pace, clock, robot, tick)
        sent = robot.reset()
        missed += tick.missed + (not (sent and tick.fresh))
        late_us[tick.tick] = tick.late_us
        tick.tick += 1
    return missed


@entry
def time_round_trips(pace: Pace, clock: Clock, robot: Robot, tick: Tick, trips_us: Floats) -> None:
    for trip in range(len(trips_us)):
        clock.sleep_until(clock.now_ns() + REST_NS)
        robot.read(tick)
        now_ns = asked_ns = clock.now_ns()
        robot.reset()
        tick.fresh = False
        while not (tick.fresh or pace.halt) and now_ns < asked_ns + GIVE_UP_NS:
            now_ns = clock.sleep_until(clock.now_ns() + LOOK_NS)
            robot.read(tick)
        trips_us[trip] = (now_ns - asked_ns) / 1000
