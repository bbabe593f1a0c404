"""A Polhemus Fastrak that follows the fingertip with its first sensor."""

import math
import re
import struct
import time
from typing import Protocol

from ..config.calibration import Affine
from ..config.errors import DeviceError
from ..config.schema import Point
from ..config.screen import apply

RATE_HZ = 120
PATIENCE_S = 10.0
BINARY, CENTIMETRES, CONTINUOUS = 1, 2, 8  # the flags of a status record

# Saved settings replace the factory's, so all that we rely on is set: end any half-sent command,
# lift a pause, stop streaming, centimetres, binary, position only, the +x hemisphere, sensor 1
# alone. Then ask for the status.
SETUP = b"\r\x11cufO1,2,1\rH1,1,0,0\rl1,1\rl2,0\rl3,0\rl4,0\rS"
STATUS = re.compile(rb"21S([0-9A-F]{3})(.{47})\r\n", re.DOTALL)
# Binary data can hold CR LF, so a record is known by its header, length and trailer together.
RECORD = re.compile(rb"01([ a-zA-Z])(.{12})\r\n", re.DOTALL)
RECORD_BYTES, READ_BYTES = 17, 4096
EMULATOR_ID = b"reachloop emulator"


class Port(Protocol):
    def read(self, size: int, /) -> bytes: ...

    def write(self, data: bytes, /) -> object: ...


class Fastrak:
    """The fingertip must stay on the +x and the +z side of the transmitter.

    A sensor that crosses to −x is reported at its mirror image through the origin, with no error.
    That shows as a negative z.
    """

    def __init__(self, port: Port, to_workspace: Affine) -> None:
        self._port = port
        self._to_workspace = to_workspace
        self._unread = b""
        self.is_flipped = False
        try:
            port.write(SETUP)
            flags, text = self._status().groups()
            port.write(b"C")
        except OSError as error:
            raise DeviceError("The fingertip tracker's port has gone. Check its cable.") from error
        if int(flags, 16) & (BINARY | CENTIMETRES | CONTINUOUS) != BINARY | CENTIMETRES:
            raise DeviceError("The fingertip tracker did not take its settings. Restart it.")
        self.is_emulated = EMULATOR_ID in text

    def _status(self) -> re.Match[bytes]:
        reply = b""
        deadline_s = time.monotonic() + PATIENCE_S
        while not (status := STATUS.search(reply := reply + self._port.read(READ_BYTES))):
            if time.monotonic() > deadline_s:
                raise DeviceError(
                    "The fingertip tracker does not answer. Check its cable, and that its "
                    "switches are set to 115200 baud."
                )
            time.sleep(0.002)
        return status

    def read(self) -> list[Point]:
        """The good samples that have arrived, oldest first, in the workspace's coordinates."""
        try:
            data = self._unread + self._port.read(READ_BYTES)
        except OSError:  # unplugged, which is silence
            return []
        points, end = [], 0
        for record in RECORD.finditer(data):
            x_cm, y_cm, z_cm = struct.unpack("<3f", record[2])
            if record[1] == b" " and math.isfinite(x_cm + y_cm + z_cm):
                self.is_flipped = z_cm < 0
                if not self.is_flipped:
                    points.append(apply(self._to_workspace, (x_cm / 100, y_cm / 100)))
            end = record.end()
        self._unread = data[end:][1 - RECORD_BYTES :]
        return points

    def discard(self) -> None:
        """Drop what piled up while nobody was reading, which would pass for fresh."""
        while self._port.read(READ_BYTES):
            pass
