"""What stands between a real rig and its first tick."""

import math
from typing import NamedTuple

from ...config.errors import InputError
from ...config.rig import Rig
from ...config.schema import Point
from ...devices.fastrak import Fastrak
from ...devices.interfaces import Clock, Robot
from ..recording.parts import recordings_in
from ..servo.pace import time_ns
from ..servo.servo import look
from .operator import Operator, confirms
from .plan import Plan

POWER_LOST = "A drive has lost its power since the handle was docked, and with it its zero."
CLOCK_DRIFT, CLOCK_SLACK_MS = 0.02, 50  # by how much a drive's clock may differ from ours
MAX_WATCHDOG_S = 0.095
RESTING_LOOKS, RESTING_RAD = 20, 0.001


def require_new_participant(plan: Plan, operator: Operator) -> None:
    """A person is naive to a field only once, so a known ID is more likely a slip."""
    for earlier in recordings_in(plan.out):
        same = (
            earlier.session["participant"].strip().casefold() == plan.participant.strip().casefold()
        )
        if same and earlier.session["rig"]["drives"]["port"]:
            question = (
                f"Participant {plan.participant} has been run: {earlier.path}. Run them again?"
            )
            if not confirms(operator, question):
                raise InputError(f"--participant {plan.participant}: was run before. Check the ID.")
            return


def turns_now(robot: Robot) -> Point:
    tick = look(robot)
    return float(tick.shoulder.turns), float(tick.elbow.turns)


def resting_turns(rig: Rig, robot: Robot, operator: Operator, request: str) -> Point:
    """Have the handle put somewhere, and return what the motors read once it is still."""
    tolerance = max(RESTING_RAD * rig.drives.reduction / math.tau, 2 / rig.drives.counts_per_turn)
    while True:
        operator.ask(f"{request} Then press Enter.")
        first, *_, last = looks = [turns_now(robot) for _ in range(RESTING_LOOKS)]
        if all(math.dist(first, turns) <= tolerance for turns in looks):
            return last
        operator.tell("The handle moved meanwhile.")


class Clocks(NamedTuple):
    """The drives' clocks, read between two readings of ours."""

    asked_ms: float
    uptimes_ms: tuple[int, int]
    answered_ms: float


class Zeros:
    """What the motors read in the dock. It holds only until a drive next loses its power."""

    def __init__(self, rig: Rig, clock: Clock, robot: Robot, operator: Operator) -> None:
        self._clock, self._robot = clock, robot
        self._docked = self._look_at_clocks()
        self.turns = resting_turns(rig, robot, operator, "Put the handle in the dock.")

    def still_hold(self) -> bool:
        """The emergency stop cuts the drives' power, and they may be back before anyone looks."""
        asked_ms, uptimes_ms, answered_ms = self._docked
        now = self._look_at_clocks()
        least_ms = (now.asked_ms - answered_ms) * (1 - CLOCK_DRIFT) - CLOCK_SLACK_MS
        most_ms = (now.answered_ms - asked_ms) * (1 + CLOCK_DRIFT) + CLOCK_SLACK_MS
        pairs = zip(uptimes_ms, now.uptimes_ms, strict=True)
        return all(least_ms <= (later - earlier) % 2**32 <= most_ms for earlier, later in pairs)

    def _look_at_clocks(self) -> Clocks:
        asked_ms = self._now_ms()
        tick = look(self._robot)
        uptimes_ms = int(tick.shoulder.uptime_ms), int(tick.elbow.uptime_ms)
        return Clocks(asked_ms, uptimes_ms, self._now_ms())

    def _now_ms(self) -> float:
        return time_ns(self._clock) / 1e6


def dock_and_arm(rig: Rig, clock: Clock, robot: Robot, operator: Operator) -> Point:
    while True:
        zeros = Zeros(rig, clock, robot, operator)
        arm(robot, operator, "Take the handle out of the dock, and have the participant hold it.")
        if zeros.still_hold():
            return zeros.turns
        operator.tell(POWER_LOST)


def require_short_watchdog(rig: Rig, tracker: Fastrak) -> None:
    """Only an emulator may be given longer, so that it can be run on a slow machine."""
    if rig.drives.watchdog_s > MAX_WATCHDOG_S and not tracker.is_emulated:
        raise InputError(
            f"Rig '{rig.name}': drives.watchdog_s is how long the last force stays on if this "
            f"program dies. Give at most {MAX_WATCHDOG_S}."
        )


def arm(robot: Robot, operator: Operator, request: str) -> None:
    while True:
        operator.ask(f"{request} Press Enter to ARM the motors, or Ctrl-C to leave.")
        if not look(robot).emergency:
            return
        operator.tell("The emergency stop is pressed, or its contact is not wired. Release it.")
