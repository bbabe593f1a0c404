"""What a session runs on: the servo, the tracker and the estimators, in real or in virtual time."""

from contextlib import ExitStack
from typing import Protocol

import zmq

from ...devices import fastrak, system
from ...devices.emulator.adapter import EmulatedLink
from ...devices.emulator.emulator import Emulator
from ...devices.interfaces import Link
from ...devices.moteus import driver
from ...devices.virtual_clock import VirtualClock
from ..live.fold import Fold, Results, load_compiled_code
from ..servo.servo import Servo, compile_loop
from ..stream.messages import Message
from ..stream.sockets import Publisher
from .children import Family
from .plan import Plan

WAIT_MS = 20


class Bench(Protocol):
    servo: Servo
    tracker: fastrak.Fastrak
    scheduling: system.Scheduling

    def now_ns(self) -> int: ...

    def start(self) -> None:
        """Enable the motors."""

    def wait(self) -> None:
        """Return when there may be new ticks or results."""

    def hear(self, topic: str, message: Message) -> None:
        """Pass a message to those parts that run in this process."""

    def results(self) -> Results:
        """What the estimators have concluded since the last call."""

    def tend(self) -> None:
        """Called once a second."""


class VirtualBench:
    """One thread in lockstep, still through the devices' bytes. A seed gives the same data."""

    def __init__(self, plan: Plan) -> None:
        clock, self._emulator = VirtualClock.new(), Emulator(plan.casting, 0.0)
        link = EmulatedLink(self._emulator.adapter, self._emulator.plant, clock)
        self.servo = Servo(plan.rig, clock, driver.Moteus.new(link, plan.rig), real_time=False)
        self.tracker = fastrak.Fastrak(self._emulator.fastrak, plan.rig.tracker)
        self.scheduling = system.Scheduling()
        self._fold, self._results = Fold(plan.describe()), Results()
        load_compiled_code()

    def now_ns(self) -> int:
        return 0

    def start(self) -> None:
        self.servo.take_turn()

    def wait(self) -> None:
        self.servo.take_turn()

    def hear(self, topic: str, message: Message) -> None:
        if topic == "scene":
            self._emulator.see(message)
        self._results += self._fold.feed(topic, message)

    def results(self) -> Results:
        results, self._results = self._results, []
        return results

    def tend(self) -> None:
        pass


class RealTimeBench:
    """The servo on its own thread; the estimators, and as a rule the emulator, as processes."""

    def __init__(self, plan: Plan, publisher: Publisher, stack: ExitStack) -> None:
        rig, self._plan, self._emulator = plan.rig, plan, None
        self._family = family = Family(publisher)
        stack.callback(family.close)
        family.start("estimators", plan.recording)
        clock = system.WallClock.new(system.NS_PER_S // rig.rate_hz)
        link: Link
        port: fastrak.Port
        if rig.emulator.link == "terminals":
            family.start("emulator", plan.casting)
            compile_loop(rig, clock, driver.Moteus.new(system.FileLink(-1), rig))
            family.wait_until_subscribed()
            robot_port, tracker_port = family.receive()
            link = system.FileLink(stack.enter_context(driver.open_port(robot_port)).fileno())
            port = stack.enter_context(fastrak.open_port(tracker_port))
        else:
            self._emulator = Emulator(plan.casting, self.now_ns() / system.NS_PER_S)
            link = EmulatedLink(self._emulator.adapter, self._emulator.plant, clock)
            port = self._emulator.fastrak
            family.wait_until_subscribed()
        self.servo = Servo(rig, clock, driver.Moteus.new(link, rig), real_time=True)
        stack.callback(self.servo.close)
        self.tracker = fastrak.Fastrak(port, rig.tracker)
        self.scheduling = system.Scheduling()
        self._poller = zmq.Poller()
        self._poller.register(self.servo.doorbell.link.fd, zmq.POLLIN)
        self._poller.register(family.inbox, zmq.POLLIN)

    def now_ns(self) -> int:
        return system.monotonic_ns()

    def start(self) -> None:
        self.scheduling = self.servo.start_thread()

    def wait(self) -> None:
        for source, _ in self._poller.poll(WAIT_MS):
            if source is not self._family.inbox:
                self.servo.doorbell.silence()

    def hear(self, topic: str, message: Message) -> None:
        if self._emulator and topic == "scene":
            self._emulator.see(message)

    def results(self) -> Results:
        return self._family.receive() if self._family.has_mail() else []

    def tend(self) -> None:
        if not self._family.is_alive("estimators"):
            self._family.start("estimators", self._plan.recording)
