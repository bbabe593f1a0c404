"""What the servo's loop needs of a clock, a link and a robot. Each is a `@methods` NamedTuple."""

from typing import Protocol

from ..config.struct import Bytes
from .reading import Reading


class Clock(Protocol):
    def now_ns(self) -> int: ...

    def sleep_until(self, deadline_ns: int) -> int:
        """Give up the core until about the deadline, and return the time."""

    def wait_until(self, deadline_ns: int) -> int:
        """Return the time as soon as it is the deadline, spinning for the last of the way."""


class Link(Protocol):
    """Neither call may block. Each returns how many bytes it moved."""

    def send(self, data: Bytes) -> int: ...

    def receive(self, buffer: Bytes) -> int: ...


class Robot(Protocol):
    """No call may block. Each that sends also asks for the next reading."""

    def read(self, reading: Reading) -> None:
        """Take what has arrived, and set `reading.fresh` if both joints are new."""

    def write(self, shoulder_nm: float, elbow_nm: float) -> bool:
        """Send the motors' torques, and return whether all of the command left."""

    def stop(self) -> bool:
        """Let the motors brake or coast, as the rig says. They must not hold a position."""

    def reset(self) -> bool:
        """Switch the motors off, and clear whatever the drives have latched."""
