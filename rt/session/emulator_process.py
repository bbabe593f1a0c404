"""The emulator's process."""

import gc

from ...devices import system
from ...devices.emulator.emulator import Emulator
from ...devices.emulator.terminals import Terminals
from ..stream.sockets import has_message, receive
from .children import Child

PRIORITY = 70  # on the servo's core, where it answers soonest, and below the servo


def main() -> None:
    child = Child()
    emulator = Emulator(child.task, system.monotonic_ns() / system.NS_PER_S)
    terminals = Terminals(emulator)
    terminals.serve_a_while()
    gc.freeze()
    child.answer([terminals.robot_port, terminals.tracker_port])
    stream = child.subscribe("emulator", "scene")
    system.become_real_time(PRIORITY, system.spare_core())
    while True:
        terminals.serve_a_while()
        if has_message(stream):
            _, scene = receive(stream)
            emulator.see(scene)


if __name__ == "__main__":
    main()
