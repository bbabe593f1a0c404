"""The emulator behind two pseudo-terminals, which open like the real devices' serial ports."""

import os
import time
import tty
from contextlib import suppress

import numpy as np

from ...config.faults import Kind
from ..system import FileLink, PollRequest, WallClock
from .adapter import serve
from .emulator import Emulator

TURN_NS = 4_000_000  # half of the tracker's cycle


class Terminals:
    def __init__(self, emulator: Emulator) -> None:
        self.emulator = emulator
        self._clock = WallClock.new()
        self._poll = np.zeros(1, PollRequest.dtype)
        self._robot, self.robot_port = _open_terminal()
        self._tracker, self.tracker_port = _open_terminal()

    def serve_a_while(self) -> None:
        """Answer the robot's port for a few milliseconds, and then see to the tracker's."""
        emulator = self.emulator
        if self._robot >= 0 and emulator.fault_at(emulator.now_s()) == Kind.UNPLUG:
            os.close(self._robot)
            self._robot = -1  # which `poll` passes over
        link = FileLink(self._robot)
        until_ns = time.monotonic_ns() + TURN_NS
        serve(emulator.adapter, emulator.plant, link, self._clock, self._poll, until_ns)
        with suppress(BlockingIOError):
            emulator.fastrak.write(os.read(self._tracker, 4096))
        with suppress(BlockingIOError):  # nobody is reading, and a serial line drops the bytes
            if records := emulator.fastrak.read(4096):
                os.write(self._tracker, records)


def _open_terminal() -> tuple[int, str]:
    """The other end stays open here too, or reading would fail until a client has opened it."""
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    os.set_blocking(ours, False)
    return ours, os.ttyname(theirs)
