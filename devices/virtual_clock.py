"""A clock that jumps to each deadline, for running as fast as the CPU allows."""

from typing import NamedTuple, Self

from ..config.jit import methods
from ..config.struct import Struct


class Instant(Struct):
    t_ns: int


@methods
class VirtualClock(NamedTuple):
    instant: Instant

    @classmethod
    def new(cls) -> Self:
        return cls(Instant.new())

    def now_ns(self) -> int:
        return self.instant.t_ns

    def sleep_until(self, deadline_ns: int) -> int:
        self.instant.t_ns = max(self.instant.t_ns, deadline_ns)
        return self.instant.t_ns

    def wait_until(self, deadline_ns: int) -> int:
        return self.sleep_until(deadline_ns)
