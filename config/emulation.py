"""The [emulator] of a rig file: its robot's physics, and its simulated participant."""

from typing import Annotated, Literal

from pydantic import Field

from .adaptation import Learning, Rates
from .calibration import Direction
from .faults import Lapse
from .perception import Senses
from .schema import NonNegative, Number, Point, Positive, Section

Scale = Annotated[Number, Field(ge=0.5, le=10)]


class EmulatedRobot(Section):
    shoulder_inertia_kg_m2: Positive = 0.12
    elbow_inertia_kg_m2: Positive = 0.10
    handle_kg: Positive = 0.35
    dry_friction_nm: NonNegative = 0.05
    viscous_friction_nm_s: NonNegative = 0.05
    directions: tuple[Direction, Direction] = (1, 1)
    force_scale: Positive = 1.0
    torque_bandwidth_hz: Positive = 200.0


class EmulatedPerson(Rates, Learning):
    shoulder_m: Point = (0.0, -0.35)
    impedance_scale: tuple[Scale, Scale] = (1.8, 4.2)
    tremor_n: NonNegative = 0.04
    peak_speed_m_s: Annotated[Number, Field(ge=0.1, le=3)] = 0.4
    pointing_bias_sd_m: NonNegative = 0.02
    reach_bias_sd_m: NonNegative = 0.003
    lapses: tuple[tuple[Lapse, int], ...] = ()  # each with its trial


class Emulator(Section):
    link: Literal["terminals", "in-process"] = "terminals"
    hand: Literal["simulated", "mouse"] = "simulated"
    robot: EmulatedRobot = Field(default_factory=EmulatedRobot)
    person: EmulatedPerson = Field(default_factory=EmulatedPerson)
    senses: Senses = Field(default_factory=Senses)
