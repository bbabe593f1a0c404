"""Every call to Linux that the compiled loops make."""

import ctypes
import os
from collections.abc import Callable
from typing import NamedTuple, Self, cast

import numba
import numpy as np
from numba import types

from ..config.jit import jit, methods
from ..config.struct import Bytes, Int32, Rows, Struct

NS_PER_S = 1_000_000_000
MAX_SPIN_NS = 100_000
CLOCK_MONOTONIC = TIMER_ABSTIME = POLLIN = 1


def _libc(name: str, arguments: int) -> Callable[..., int]:
    """A C function of integers and addresses. Unlike a ctypes pointer, this can be cached.

    Only compiled code can call it, unless compiling is switched off.
    """
    if numba.config.DISABLE_JIT:
        return lambda *values: int(getattr(ctypes.CDLL(None), name)(*map(ctypes.c_long, values)))
    signature = types.int32(*[types.intp] * arguments)
    return cast(Callable[..., int], types.ExternalFunction(name, signature))


_clock_gettime = _libc("clock_gettime", 2)
_clock_nanosleep = _libc("clock_nanosleep", 4)
_read = _libc("read", 3)
_write = _libc("write", 3)
_poll = _libc("poll", 3)


class Timespec(Struct):
    seconds: int
    nanoseconds: int


class PollRequest(Struct):
    fd: Int32
    events: Int32  # two shorts in C: the events asked for, and those that came


@methods
class WallClock(NamedTuple):
    timespec: Rows
    spin_ns: int

    @classmethod
    def new(cls, period_ns: int = 0) -> Self:
        return cls(np.zeros(1, Timespec.dtype), min(MAX_SPIN_NS, period_ns // 4))

    def now_ns(self) -> int:
        _clock_gettime(CLOCK_MONOTONIC, self.timespec.ctypes.data)
        now: Timespec = self.timespec[0]
        return now.seconds * NS_PER_S + now.nanoseconds

    def sleep_until(self, deadline_ns: int) -> int:
        wake: Timespec = self.timespec[0]
        wake.seconds, wake.nanoseconds = divmod(deadline_ns, NS_PER_S)
        _clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, self.timespec.ctypes.data, 0)
        return self.now_ns()

    def wait_until(self, deadline_ns: int) -> int:
        now_ns = self.sleep_until(deadline_ns - self.spin_ns)
        while now_ns < deadline_ns:
            now_ns = self.now_ns()
        return now_ns


@methods
class FileLink(NamedTuple):
    """Bytes to and from a non-blocking file descriptor. An error counts as no bytes."""

    fd: int

    def send(self, data: Bytes) -> int:
        return max(0, _write(self.fd, data.ctypes.data, len(data)))

    def receive(self, buffer: Bytes) -> int:
        return max(0, _read(self.fd, buffer.ctypes.data, len(buffer)))


@jit
def wait_readable(link: FileLink, request: Rows, timeout_ms: int) -> None:
    request[0].fd, request[0].events = link.fd, POLLIN
    _poll(request.ctypes.data, 1, timeout_ms)


class Doorbell(NamedTuple):
    """Compiled code wakes a Python thread by sending `ring` over `link`, which never blocks."""

    link: FileLink
    ring: Bytes

    @classmethod
    def new(cls, connected: bool) -> Self:
        fd = os.eventfd(0, os.EFD_NONBLOCK | os.EFD_CLOEXEC) if connected else -1
        return cls(FileLink(fd), np.ones(1, np.uint64).view(np.uint8))

    def silence(self) -> None:
        os.eventfd_read(self.link.fd)

    def close(self) -> None:
        os.close(self.link.fd)
