"""The emulator on its terminals: as a session's own process, or alone for `emulate`."""

import gc
from typing import NoReturn

from ...devices import system
from ...devices.emulator.emulator import Casting, Emulator
from ...devices.emulator.terminals import Terminals
from ..stream.sockets import Socket, has_message, receive
from .children import Child

PRIORITY = 70  # on the servo's core, where it answers soonest, and below the servo
TOPICS = ("scene", "session")  # the second repeats the scene, for one who joins late


def power_up(casting: Casting) -> Terminals:
    terminals = Terminals(Emulator(casting, system.monotonic_ns() / system.NS_PER_S))
    terminals.serve_a_while()
    gc.freeze()
    return terminals


def serve(terminals: Terminals, stream: Socket) -> NoReturn:
    system.become_real_time(PRIORITY, system.spare_core())
    seen = None
    while True:
        terminals.serve_a_while()
        if has_message(stream):
            topic, message = receive(stream)
            if (scene := message["scene"] if topic == "session" else message) not in (None, seen):
                terminals.emulator.see(seen := scene)


def main() -> None:
    child = Child()
    terminals = power_up(child.task)
    child.answer([terminals.robot_port, terminals.tracker_port])
    serve(terminals, child.subscribe("emulator", "scene"))


if __name__ == "__main__":
    main()
