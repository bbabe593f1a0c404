"""The loop, as Python sees it: zero it, start it, send it commands, take its ticks, stop it."""

import threading
import time
from concurrent.futures import Future

import numpy as np

from ...config.errors import DeviceError
from ...config.rig import Rig
from ...config.schema import Point
from ...config.struct import Rows
from ...devices import system
from ...devices.interfaces import Clock, Robot
from ...devices.linkage import Geometry
from ...devices.scheduling import (
    SERVO_PRIORITY,
    Scheduling,
    become_real_time,
    cores_awake,
    spare_core,
)
from .loop import Loop, idle, run
from .records import TICK_COLUMNS, Command, Tick

GREETING_S, GREETING_TRIES = 0.005, 1000
VIRTUAL_TURN_S = 0.1


def compile_loop(rig: Rig, clock: Clock, robot: Robot) -> None:
    """Compile or load the loop for this kind of clock and robot, touching neither."""
    run(Loop.new(rig, system.Doorbell.new(connected=False)), clock, robot, 0)


def look(robot: Robot) -> Tick:
    """A new reading, with the motors off and whatever the drives had latched cleared."""
    tick = Tick.new()
    idle(robot, tick, True)  # what this reads is old, or half a reply
    for _ in range(GREETING_TRIES):
        time.sleep(GREETING_S)
        idle(robot, tick, True)
        if tick.fresh:
            return tick
    raise DeviceError("The motor controllers do not answer. Check their power and CAN ids.")


class Servo:
    """Making one compiles or loads the loop. The motors stay off until `start`."""

    def __init__(self, rig: Rig, clock: Clock, robot: Robot, real_time: bool) -> None:
        self.doorbell = system.Doorbell.new(connected=real_time)
        self._loop = Loop.new(rig, self.doorbell)
        self.clock = clock
        self.robot = robot
        self._rig, self._real_time = rig, real_time
        self._thread: threading.Thread | None = None
        self.turn_s = VIRTUAL_TURN_S
        run(self._loop, clock, robot, 0)

    def start(self, docked_turns: Point) -> Scheduling:
        """Enable the motors. `docked_turns` is what they read with the handle in the dock."""
        self._loop.settings.geometry = Geometry.of(self._rig, docked_turns)
        last = look(self.robot)
        tick = self._loop.tick
        tick.shoulder, tick.elbow = last.shoulder, last.elbow  # in case the first reply is late
        if not self._real_time:
            self._loop.pace.start_ns = int(self.clock.now_ns())
            self.take_turn()
            return Scheduling()
        granted: Future[Scheduling] = Future()
        self._thread = threading.Thread(target=self._serve, args=(granted,), name="servo")
        self._thread.start()
        return granted.result()

    @cores_awake()
    def _serve(self, granted: Future[Scheduling]) -> None:
        try:
            scheduling = become_real_time(SERVO_PRIORITY, spare_core())
            idle(self.robot, self._loop.tick, True)  # so that the first tick has a new reading
            self._loop.tick.asked_s = -GREETING_S
            self._loop.pace.start_ns = time.monotonic_ns() + round(GREETING_S * system.NS_PER_S)
            granted.set_result(scheduling)
            run(self._loop, self.clock, self.robot, -1)
        except Exception as error:
            granted.set_exception(error)
        finally:
            idle(self.robot, self._loop.tick, False)

    def take_turn(self) -> None:
        """Let a moment pass. In virtual time the loop runs here, at most to a new phase."""
        if self._real_time:
            time.sleep(self.turn_s)
        else:
            run(self._loop, self.clock, self.robot, round(self.turn_s * self._rig.rate_hz))

    def send(self, command: Command) -> None:
        self._loop.commands.extend(np.array([command], Command.dtype))

    def drain(self) -> Rows:
        return np.frombuffer(self._loop.ticks.drain(), TICK_COLUMNS)

    def halt(self) -> None:
        """The next tick sends zero force and is the last. A signal handler may call this."""
        self._loop.pace.halt = True

    def close(self) -> None:
        self.halt()
        if self._thread:
            self._thread.join()
        if self._real_time:
            self.doorbell.close()
        else:
            idle(self.robot, self._loop.tick, False)
