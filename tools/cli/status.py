"""Exit statuses."""

from enum import IntEnum


class Status(IntEnum):
    OK = 0
    NOT_VERIFIED = NOT_CONVERGED = 1
    BAD_INPUT = 2
    STOPPED = 3  # for safety, or by a device's fault
    INTERRUPTED = 130
