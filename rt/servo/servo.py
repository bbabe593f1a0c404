"""The loop, as Python sees it: start it, send it commands, take its ticks, stop it."""

import threading
import time
from concurrent.futures import Future

import numpy as np

from ...config.errors import DeviceError
from ...config.rig import Rig
from ...config.struct import Rows
from ...devices import system
from ...devices.interfaces import Clock, Robot
from .loop import Loop, run, switch_off
from .records import TICK_COLUMNS, Command

PRIORITY = 80
GREETING_S, GREETING_TRIES = 0.005, 1000
VIRTUAL_TURN_S = 0.1


def compile_loop(rig: Rig, clock: Clock, robot: Robot) -> None:
    """Compile or load the loop for this kind of clock and robot, touching neither."""
    run(Loop.new(rig, system.Doorbell.new(connected=False)), clock, robot, 0)


class Servo:
    """Making one compiles or loads the loop and greets the robot, with the motors still off."""

    def __init__(self, rig: Rig, clock: Clock, robot: Robot, real_time: bool) -> None:
        self.doorbell = system.Doorbell.new(connected=real_time)
        self._loop, self._clock, self._robot = Loop.new(rig, self.doorbell), clock, robot
        self._turn_ticks = round(VIRTUAL_TURN_S * rig.rate_hz)
        self._thread: threading.Thread | None = None
        compile_loop(rig, clock, robot)
        self._greet()

    def _greet(self) -> None:
        for _ in range(GREETING_TRIES):
            switch_off(self._robot, self._loop.tick)
            if self._loop.tick.fresh:
                return
            time.sleep(GREETING_S)
        raise DeviceError("The motor controllers do not answer. Check their power and CAN ids.")

    def start_thread(self) -> system.Scheduling:
        """Run in real time from now on."""
        granted: Future[system.Scheduling] = Future()
        self._thread = threading.Thread(target=self._serve, args=(granted,), name="servo")
        self._thread.start()
        return granted.result()

    def _serve(self, granted: Future[system.Scheduling]) -> None:
        try:
            scheduling = system.become_real_time(PRIORITY, system.spare_core())
            switch_off(self._robot, self._loop.tick)  # so that the first tick has a new reading
            self._loop.tick.asked_s = -GREETING_S
            self._loop.pace.start_ns = system.monotonic_ns() + round(GREETING_S * system.NS_PER_S)
            granted.set_result(scheduling)
            run(self._loop, self._clock, self._robot, -1)
        except Exception as error:
            granted.set_exception(error)
        finally:
            switch_off(self._robot, self._loop.tick)

    def take_turn(self) -> None:
        """Run in this thread until the phase changes, or for a moment of virtual time."""
        run(self._loop, self._clock, self._robot, self._turn_ticks)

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
        if self.doorbell.link.fd >= 0:
            self.doorbell.close()
