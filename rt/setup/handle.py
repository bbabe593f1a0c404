"""The handle during a calibration: it pushes and moves through the servo, and so through safety."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any

from ...config.errors import DeviceError
from ...config.rig import Rig
from ...config.schema import Point
from ...devices.interfaces import Clock, Robot
from ..servo.explain import PAUSES, STOPS
from ..servo.records import WORDS, Command, Order
from ..servo.servo import Servo


class Handle:
    def __init__(self, servo: Servo) -> None:
        self._servo, self._sent, self._t_s = servo, 0, 0.0
        self.position_m = (0.0, 0.0)

    def command(self, order: Order, **fields: Any) -> None:
        self._sent += 1
        self._servo.send(Command.new(number=self._sent, order=order, **fields))

    def wait(self, seconds: float) -> None:
        until_s = self._t_s + seconds
        while self._t_s < until_s:
            self._servo.take_turn()
            if not len(ticks := self._servo.drain()):
                continue
            if fault := ticks["fault"].max():
                raise DeviceError(
                    f"Stopped, because {STOPS[WORDS['fault'][fault]]}. Nothing was saved."
                )
            if trouble := ticks["trouble"].max():
                raise DeviceError(
                    f"Stopped, because {PAUSES[WORDS['trouble'][trouble]]}. Nothing was saved."
                )
            self._t_s = float(ticks["t_s"][-1])
            self.position_m = float(ticks["x_m"][-1]), float(ticks["y_m"][-1])


@contextmanager
def motors_on(
    rig: Rig, clock: Clock, robot: Robot, docked_turns: Point, real_time: bool
) -> Iterator[Handle]:
    with closing(Servo(rig, clock, robot, real_time)) as servo:
        servo.start(docked_turns)
        yield Handle(servo)
