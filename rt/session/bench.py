"""What a session runs on: the servo, the tracker and the estimators, in real or in virtual time."""

import math
import time
from contextlib import ExitStack, closing
from typing import Protocol

import zmq

from ...devices import fastrak, system
from ...devices.emulator.adapter import EmulatedLink
from ...devices.emulator.emulator import Emulator
from ...devices.moteus.driver import Moteus
from ...devices.virtual_clock import VirtualClock
from ..live.fold import Fold, Results, load_compiled_code
from ..servo.servo import Servo
from ..stream.messages import Message
from ..stream.sockets import Publisher
from .children import Family
from .connection import Connection, connect
from .display import Display
from .plan import Plan

WAIT_MS = 20
PACED_TURN_S = 0.01  # of the wall clock
FAULTY_TURN_S = 0.002  # with a fault to come, a virtual session reacts as quickly as a real one


class Bench(Protocol):
    servo: Servo
    tracker: fastrak.Fastrak
    display: Display | None

    def wait(self) -> None:
        """Return when there may be new ticks or results."""

    def hear(self, topic: str, message: Message) -> None:
        """Pass a message to those parts that run in this process."""

    def results(self) -> Results:
        """What the estimators and the display have said since the last call."""

    def tend(self) -> None:
        """Called once a second."""


class VirtualBench:
    """One thread in lockstep, still through the devices' bytes. A seed gives the same data."""

    def __init__(self, plan: Plan) -> None:
        clock = VirtualClock.new()
        self._emulator = Emulator(plan.casting, 0.0)
        link = EmulatedLink(self._emulator.adapter, self._emulator.plant, clock)
        self.servo = Servo(plan.rig, clock, Moteus.new(link, plan.rig), real_time=False)
        self._speed, self._began_s = plan.speed, math.nan
        self.servo.turn_s = min(self.servo.turn_s, max(PACED_TURN_S * plan.speed, FAULTY_TURN_S))
        if plan.fault.kind:
            self.servo.turn_s = FAULTY_TURN_S
        self.tracker = fastrak.Fastrak(self._emulator.fastrak, plan.rig.tracker_to_workspace)
        self._fold = Fold(plan.describe(is_emulated=True))
        self._results = Results()
        self.display: Display | None = None
        load_compiled_code(bool(plan.protocol.tasks))

    def wait(self) -> None:
        self.servo.take_turn()
        if self._speed < math.inf:
            self._began_s = time.monotonic() if math.isnan(self._began_s) else self._began_s
            due_s = self._began_s + self._emulator.now_s() / self._speed
            time.sleep(max(due_s - time.monotonic(), 0))

    def hear(self, topic: str, message: Message) -> None:
        self._emulator.hear(topic, message)
        self._results += self._fold.feed(topic, message)

    def results(self) -> Results:
        results, self._results = self._results, []
        return results + self._emulator.keys()

    def tend(self) -> None:
        pass


class RealTimeBench:
    """The servo on its own thread; the estimators, display and any emulator as processes."""

    def __init__(self, plan: Plan, publisher: Publisher, stack: ExitStack) -> None:
        rig, self._plan = plan.rig, plan
        self._emulator: Emulator | None = None
        self._estimating = plan.recording, bool(plan.protocol.tasks)
        self._family = stack.enter_context(closing(Family(publisher)))
        self._family.start("estimators", self._estimating)
        display = Display(plan, self._family) if plan.display else None
        in_process = rig.emulator.link == "in-process" and not rig.is_hardware
        clock, robot, port = (
            self._emulate_here() if in_process else connect(plan.casting, self._family, stack)
        )
        self.servo = stack.enter_context(closing(Servo(rig, clock, robot, real_time=True)))
        self.tracker = fastrak.Fastrak(port, rig.tracker_to_workspace)
        self.display = display if display and display.opens(self.tracker.is_emulated) else None
        self._poller = zmq.Poller()
        self._poller.register(self.servo.doorbell.link.fd, zmq.POLLIN)
        self._poller.register(self._family.inbox, zmq.POLLIN)

    def _emulate_here(self) -> Connection:
        rig = self._plan.rig
        clock = system.WallClock.new(system.NS_PER_S // rig.rate_hz)
        self._emulator = Emulator(self._plan.casting, time.monotonic())
        link = EmulatedLink(self._emulator.adapter, self._emulator.plant, clock)
        self._family.wait_until_subscribed()
        return Connection(clock, Moteus.new(link, rig), self._emulator.fastrak)

    def wait(self) -> None:
        for source, _ in self._poller.poll(WAIT_MS):
            if source is not self._family.inbox:
                self.servo.doorbell.silence()

    def hear(self, topic: str, message: Message) -> None:
        if self._emulator:
            self._emulator.hear(topic, message)

    def results(self) -> Results:
        return self._family.mail() + (self._emulator.keys() if self._emulator else [])

    def tend(self) -> None:
        if not self._family.is_alive("estimators"):
            self._family.start("estimators", self._estimating)
