"""A Polhemus Fastrak with one sensor, as a serial port."""

import math
import random
import re
import struct
from collections.abc import Callable

from ...config.faults import Kind
from ...config.rig import Tracker
from ..fastrak import BINARY, CENTIMETRES, CONTINUOUS, EMULATOR_ID, RATE_HZ

NOISE_M = 0.0002
HEIGHT_M = 0.05  # of the fingertip, in the transmitter's frame
COMMAND = re.compile(rb"([OHlo][^\r]*)\r|([^OHlo])", re.DOTALL)
SWITCHES = {
    b"f": (BINARY, True),
    b"F": (BINARY, False),
    b"u": (CENTIMETRES, True),
    b"U": (CENTIMETRES, False),
    b"C": (CONTINUOUS, True),
    b"c": (CONTINUOUS, False),
}
SPACE_ITEM, NEWLINE_ITEM, POSITION_ITEM, ANGLES_ITEM = b"0", b"1", b"2", b"4"


class EmulatedFastrak:
    """It powers up as the real one leaves the factory: inches, ASCII, angles too, not streaming."""

    def __init__(
        self,
        tracker: Tracker,
        fingertip_m: Callable[[float], complex],
        now_s: Callable[[], float],
        rng: random.Random,
        fault: Callable[[float], int] = lambda _: Kind.NONE,
    ) -> None:
        self._origin_m = complex(*tracker.origin_m)
        self._fingertip_m = fingertip_m
        self._now_s, self._rng, self._fault = now_s, rng, fault
        self._flags = 0
        self._items = [POSITION_ITEM, ANGLES_ITEM, NEWLINE_ITEM]
        self._input, self._output, self._next_cycle = b"", b"", 0

    def write(self, data: bytes) -> None:
        self._catch_up()
        self._input += data
        while command := COMMAND.match(self._input):
            self._input = self._input[command.end() :]
            self._obey(command[1] or command[2])

    def read(self, size: int) -> bytes:
        self._catch_up()
        data, self._output = self._output[:size], self._output[size:]
        return data

    def _catch_up(self) -> None:
        cycles = range(self._next_cycle, math.floor(self._now_s() * RATE_HZ) + 1)
        if self._flags & CONTINUOUS:
            self._output += b"".join([self._record(cycle / RATE_HZ) for cycle in cycles])
        self._next_cycle = cycles.stop

    def _obey(self, command: bytes) -> None:
        if command in SWITCHES:
            flag, on = SWITCHES[command]
            self._flags = self._flags | flag if on else self._flags & ~flag
        elif command == b"P":
            self._output += self._record(self._now_s())
        elif command == b"S":
            status = b"21S%03X    F31  103.00" % (0x3F0 + self._flags)
            self._output += (status + EMULATOR_ID).ljust(53) + b"\r\n"
        elif command.startswith(b"O1,"):
            self._items = command.split(b",")[1:]
        elif command[:1] not in b"OHlo\r\n\x11":
            self._output += b"2 E*ERROR*%b*ERROR* EC-99*PS0*FL0*ST0\r\n" % command

    def _record(self, t_s: float) -> bytes:
        if (fault := self._fault(t_s)) == Kind.TRACKER_SILENCE:
            return b""
        per_m = 100 if self._flags & CENTIMETRES else 100 / 2.54
        noise_m = complex(self._rng.gauss(0, NOISE_M), self._rng.gauss(0, NOISE_M))
        point = (self._fingertip_m(t_s) + noise_m - self._origin_m) * per_m
        side = -1 if fault == Kind.TRACKER_FLIP or point.real < 0 else 1
        record = b"01 "
        for item in self._items:
            if item == POSITION_ITEM:
                record += self._numbers(abs(point.real), side * point.imag, side * HEIGHT_M * per_m)
            elif item == ANGLES_ITEM:
                record += self._numbers(0, 0, 0)
            else:
                record += b" " if item == SPACE_ITEM else b"\r\n"
        return record

    def _numbers(self, *three: float) -> bytes:
        return struct.pack("<3f", *three) if self._flags & BINARY else b"%7.2f%7.2f%7.2f" % three
