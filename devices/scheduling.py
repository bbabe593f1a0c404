"""What threads and processes ask of Linux from Python. Importing this loads no compiler."""

import ctypes
import os
import signal
import struct
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

SERVO_PRIORITY, NICENESS = 80, 10
MCL_CURRENT, MCL_ONFAULT = 1, 4
PR_SET_PDEATHSIG, PR_SET_TIMERSLACK = 1, 29
WAKE_LIMIT = Path("/dev/cpu_dma_latency")  # takes microseconds, which hold while it is open


class Scheduling(NamedTuple):
    """What a real-time thread was given."""

    fifo: bool = False
    locked_memory: bool = False
    core: int | None = None


def spare_core() -> int | None:
    """The core for the servo: the last one, unless it is the only one."""
    cores = os.sched_getaffinity(0)
    return max(cores) if len(cores) > 1 else None


def become_real_time(priority: int, core: int | None) -> Scheduling:
    """Take for this thread what we may: SCHED_FIFO and a core, and locked memory."""
    libc = ctypes.CDLL(None)
    libc.prctl(PR_SET_TIMERSLACK, ctypes.c_ulong(1))
    # Only pages in use, and no future mappings: under a memlock limit those would fail to allocate.
    locked = libc.mlockall(MCL_CURRENT | MCL_ONFAULT) == 0
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, os.sched_param(priority))
    except PermissionError:
        return Scheduling(locked_memory=locked)  # and unpinned, free to run wherever there is room
    if core is not None:
        os.sched_setaffinity(0, {core})
    return Scheduling(True, locked, core)


@contextmanager
def cores_awake() -> Iterator[None]:
    """Keep idle cores from sleeping, if we may. Waking one can take longer than the servo spins."""
    with ExitStack() as stack:
        with suppress(OSError):
            request = stack.enter_context(WAKE_LIMIT.open("r+b", buffering=0))
            request.write(struct.pack("i", 0))
        yield


def give_way() -> None:
    """For a process that may share a PC with a session, and must not compete with it."""
    if sys.platform == "linux":
        os.nice(NICENESS)


def die_with_parent(parent_pid: int) -> None:
    ctypes.CDLL(None).prctl(PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent_pid:
        raise SystemExit
