"""The fault that the emulator has been told to have, and when."""

import math
from typing import Self

from ...config.faults import Injection, Kind
from ...config.jit import jit
from ...config.struct import Struct


class Mishap(Struct):
    kind: Kind
    after_s: float
    lasts_s: float
    first_tick_s: float  # when the drives were first asked for torque

    @classmethod
    def of(cls, fault: Injection) -> Self:
        return cls.new(**fault._asdict(), first_tick_s=math.inf)


@jit
def happening(mishap: Mishap, t_s: float) -> int:
    """The kind of fault at this time, which is mostly none."""
    since_s = t_s - mishap.first_tick_s - mishap.after_s
    return mishap.kind * (0 <= since_s < mishap.lasts_s)
