"""A rig's two serial ports, opened: the real ones, or those of an emulator's process."""

from contextlib import ExitStack, closing
from typing import NamedTuple

from ...config.rig import Rig
from ...devices import fastrak, system
from ...devices.emulator.emulator import Casting
from ...devices.moteus.driver import Moteus
from ...devices.ports import find_port, open_port
from ..servo.servo import compile_loop
from ..stream.sockets import Publisher
from .children import Family


class Connection(NamedTuple):
    clock: system.WallClock
    robot: Moteus
    tracker_port: fastrak.Port


def port_paths(rig: Rig) -> list[str]:
    return [find_port(name) for name in (rig.drives.port, rig.tracker.port) if name]


def connect(casting: Casting, family: Family, stack: ExitStack) -> Connection:
    """Real ports are opened first, so that one in use is known before anything is compiled."""
    rig = casting.rig
    clock = system.WallClock.new(system.NS_PER_S // rig.rate_hz)
    ports = [stack.enter_context(open_port(path)) for path in port_paths(rig)]
    if not rig.is_hardware:
        family.start("emulator", casting)
    compile_loop(rig, clock, Moteus.new(system.FileLink(-1), rig))
    family.wait_until_subscribed()
    robot, tracker = ports or [
        stack.enter_context(open_port(path)) for path in family.expect("ports", "emulator")
    ]
    return Connection(clock, Moteus.new(system.FileLink(robot.fileno()), rig), tracker)


def connect_without_session(rig: Rig, stack: ExitStack) -> Connection:
    """Nothing is published, and an emulated participant is shown nothing."""
    publisher = stack.enter_context(closing(Publisher(None)))
    return connect(Casting(rig, seed=0), stack.enter_context(closing(Family(publisher))), stack)
