"""The rig file, as compiled code reads it."""

import math
from typing import Self

from ...config.rig import Rig
from ...config.struct import Struct
from ...devices.linkage import Geometry


class Limits(Struct):
    max_force_n: float
    max_force_rate_n_s: float
    max_torque_nm: float
    max_speed_m_s: float
    max_passive_force_n: float
    max_passive_speed_m_s: float
    stale_after_s: float
    lost_after_s: float
    min_x_m: float
    max_x_m: float
    min_y_m: float
    max_y_m: float


class Settings(Struct):
    geometry: Geometry
    limits: Limits
    period_s: float
    lead_s: float  # from a tick to the middle of the time for which its force acts
    bandwidth_rad_s: float
    stiffness_n_m: float
    damping_n_s_m: float

    @classmethod
    def of(cls, rig: Rig) -> Self:
        return cls.new(
            geometry=Geometry.of(rig),
            limits=Limits.new(**rig.limits.model_dump(include=set(Limits.__annotations__))),
            period_s=1 / rig.rate_hz,
            lead_s=0.5 / rig.rate_hz + rig.drives.delay_s,
            bandwidth_rad_s=2 * math.pi * rig.control.velocity_bandwidth_hz,
            stiffness_n_m=rig.control.passive_stiffness_n_m,
            damping_n_s_m=rig.control.passive_damping_n_s_m,
        )
