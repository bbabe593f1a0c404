"""A Polhemus Fastrak that follows the fingertip with its first sensor."""

import math
import re
import struct
import time
from typing import Protocol

import serial

from ..config.errors import DeviceError
from ..config.rig import Tracker
from ..config.schema import Point

RATE_HZ = 120
BAUD = 115_200
PATIENCE_S = 10.0
BINARY, CENTIMETRES, CONTINUOUS = 1, 2, 8  # the flags of a status record

# Saved settings replace the factory's, so all that we rely on is set: stop streaming, centimetres,
# binary, position only, the +x hemisphere, sensor 1 alone. Then ask for the status.
SETUP = b"cufO1,2,1\rH1,1,0,0\rl1,1\rl2,0\rl3,0\rl4,0\rS"
STATUS = re.compile(rb"21S([0-9A-F]{3}).{47}\r\n", re.DOTALL)
# Binary data can hold CR LF, so a record is known by its header, length and trailer together.
RECORD = re.compile(rb"01([ a-zA-Z])(.{12})\r\n", re.DOTALL)
RECORD_BYTES = 17


class Port(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> object: ...


def open_port(path: str) -> serial.Serial:
    return serial.Serial(path, BAUD, timeout=0, write_timeout=PATIENCE_S, exclusive=True)


class Fastrak:
    def __init__(self, port: Port, tracker: Tracker) -> None:
        self._port, self._origin_m, self._unread = port, tracker.origin_m, b""
        port.write(SETUP)
        if self._status_flags() & (BINARY | CENTIMETRES | CONTINUOUS) != BINARY | CENTIMETRES:
            raise DeviceError("The fingertip tracker did not take its settings. Restart it.")
        port.write(b"C")

    def _status_flags(self) -> int:
        reply, deadline_s = b"", time.monotonic() + PATIENCE_S
        while not (status := STATUS.search(reply := reply + self._port.read(4096))):
            if time.monotonic() > deadline_s:
                raise DeviceError("The fingertip tracker does not answer. Check its cable.")
            time.sleep(0.002)
        return int(status[1], 16)

    def read(self) -> list[Point]:
        """The good samples that have arrived, oldest first, in the workspace's coordinates."""
        try:
            data = self._unread + self._port.read(4096)
        except OSError:  # unplugged, which is silence
            return []
        points, end = [], 0
        origin_x_m, origin_y_m = self._origin_m
        for record in RECORD.finditer(data):
            x_cm, y_cm, _ = struct.unpack("<3f", record[2])
            if record[1] == b" " and math.isfinite(x_cm + y_cm):
                points.append((origin_x_m + x_cm / 100, origin_y_m + y_cm / 100))
            end = record.end()
        self._unread = data[end:][1 - RECORD_BYTES :]
        return points
