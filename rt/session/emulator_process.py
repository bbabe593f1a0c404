"""The emulator on its terminals: as a session's own process, or alone for `emulate`."""

import gc
import time
from typing import NoReturn

from ...devices.emulator.emulator import TOPICS, Casting, Emulator
from ...devices.emulator.terminals import Terminals
from ...devices.scheduling import become_real_time, spare_core
from ..stream.sockets import Socket, has_message, receive
from .children import Child

PRIORITY = 70  # on the servo's core, where it answers soonest, and below the servo


def power_up(casting: Casting) -> Terminals:
    terminals = Terminals(Emulator(casting, time.monotonic()))
    terminals.serve_a_while()
    gc.freeze()
    return terminals


def serve(terminals: Terminals, stream: Socket, child: Child | None = None) -> NoReturn:
    become_real_time(PRIORITY, spare_core())
    seen = None
    while True:
        terminals.serve_a_while()
        if child and (keys := terminals.emulator.keys()):
            child.answer(keys)
        if has_message(stream):
            topic, message = receive(stream)
            if topic == "session":  # it repeats the scene, for one who joins late
                topic, message = "scene", message["scene"]
            if message not in (None, seen):
                terminals.emulator.hear(topic, seen := message)


def main() -> None:
    child = Child()
    terminals = power_up(child.task)
    child.answer([("ports", [terminals.robot_port, terminals.tracker_port])])
    serve(terminals, child.subscribe("emulator", *TOPICS), child)


if __name__ == "__main__":
    main()
