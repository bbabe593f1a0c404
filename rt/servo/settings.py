"""The rig file, as compiled code reads it."""

import math
from typing import Self

from ...config.rig import Rig
from ...config.schema import Point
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
    max_jump_m: float
    max_temperature_c: float
    min_dexterity: float
    min_x_m: float
    max_x_m: float
    min_y_m: float
    max_y_m: float


class Settings(Struct):
    geometry: Geometry
    limits: Limits
    count_rad: float  # one step of an encoder, at its joint
    hunting_nm: float  # by how much a stiff spring's torque swings over one such step
    period_s: float
    lead_s: float  # from a tick to the middle of the time for which its force acts
    bandwidth_rad_s: float
    spring_bandwidth_rad_s: float
    stiffness_n_m: float
    damping_n_s_m: float

    @classmethod
    def of(cls, rig: Rig, docked_turns: Point = (0.0, 0.0)) -> Self:
        control = rig.control
        links_m = rig.linkage.shoulder_link_m + rig.linkage.elbow_link_m
        count_rad = 2 * math.pi / rig.drives.reduction / rig.drives.counts_per_turn
        spring_rad_s = 2 * math.pi * control.spring_bandwidth_hz
        impedance_n_m = control.passive_stiffness_n_m + control.passive_damping_n_s_m * spring_rad_s
        return cls.new(
            hunting_nm=impedance_n_m * links_m**2 * count_rad,
            geometry=Geometry.of(rig, docked_turns),
            count_rad=count_rad,
            limits=Limits.new(**rig.limits.model_dump(include=set(Limits.__annotations__))),
            period_s=1 / rig.rate_hz,
            lead_s=0.5 / rig.rate_hz + rig.drives.delay_s,
            bandwidth_rad_s=2 * math.pi * rig.control.velocity_bandwidth_hz,
            spring_bandwidth_rad_s=spring_rad_s,
            stiffness_n_m=rig.control.passive_stiffness_n_m,
            damping_n_s_m=rig.control.passive_damping_n_s_m,
        )
