"""A rig: the robot, the fingertip tracker, the safety limits, and the emulator's physics."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .adaptation import Learning
from .schema import Count, Name, NonNegative, Number, Point, Positive, Section

MIN_RATE_HZ, MAX_RATE_HZ = 500, 20_000
Scale = Annotated[Number, Field(ge=0.5, le=10)]
MIN_BEND_RAD = math.radians(15)  # nearer to straight or folded, a two-link arm is near singular


def reach_range_m(first_m: float, second_m: float) -> tuple[float, float]:
    """How near to its base and how far from it a two-link arm works well."""
    squares, cross = first_m**2 + second_m**2, 2 * first_m * second_m * math.cos(MIN_BEND_RAD)
    return math.sqrt(squares - cross), math.sqrt(squares + cross)


class Linkage(Section):
    kind: Literal["parallelogram"] = "parallelogram"
    base_m: Point = (0.0, 0.72)
    shoulder_link_m: Positive = 0.4064
    elbow_link_m: Positive = 0.51435


class Drives(Section):
    shoulder_id: Annotated[Count, Field(le=126)] = 1
    elbow_id: Annotated[Count, Field(le=126)] = 2
    reduction: Positive = 8.0
    delay_s: Annotated[NonNegative, Field(le=0.005)] = 0.0008
    watchdog_s: Annotated[Number, Field(ge=0.005, le=5)] = 0.08

    @model_validator(mode="after")
    def _are_two(self) -> Self:
        if self.shoulder_id == self.elbow_id:
            raise ValueError("shoulder_id and elbow_id must differ")
        return self


class Control(Section):
    velocity_bandwidth_hz: Annotated[Number, Field(ge=15, le=200)] = 30.0
    passive_stiffness_n_m: Annotated[Positive, Field(le=10_000)] = 4000.0
    passive_damping_n_s_m: Annotated[Positive, Field(le=100)] = 40.0


class Tracker(Section):
    origin_m: Point = (-0.6, 0.0)
    home_m: Point = (-0.35, 0.0)
    home_radius_m: Positive = 0.03


class Limits(Section):
    max_force_n: Positive = 40.0
    max_force_rate_n_s: Positive = 1000.0
    max_torque_nm: Positive = 22.0
    max_speed_m_s: Positive = 2.0
    max_gain_n_s_m: Positive = 60.0
    max_passive_force_n: Positive = 15.0
    max_passive_speed_m_s: Positive = 0.5
    stale_after_s: Annotated[Number, Field(ge=0.003, le=0.05)] = 0.01
    lost_after_s: Annotated[Positive, Field(le=5)] = 0.25
    min_x_m: Number = -0.25
    max_x_m: Number = 0.25
    min_y_m: Number = -0.10
    max_y_m: Number = 0.30

    def contain(self, point: Point, margin_m: float = 0.0) -> bool:
        x, y = point
        return (
            self.min_x_m + margin_m <= x <= self.max_x_m - margin_m
            and self.min_y_m + margin_m <= y <= self.max_y_m - margin_m
        )

    def workspace(self) -> str:
        return f"x {self.min_x_m} to {self.max_x_m} m, y {self.min_y_m} to {self.max_y_m} m"


class EmulatedRobot(Section):
    shoulder_inertia_kg_m2: Positive = 0.12
    elbow_inertia_kg_m2: Positive = 0.10
    handle_kg: Positive = 0.35
    dry_friction_nm: NonNegative = 0.05
    viscous_friction_nm_s: NonNegative = 0.05
    encoder_counts_per_turn: Count = 16384
    torque_bandwidth_hz: Positive = 200.0


class EmulatedPerson(Learning):
    shoulder_m: Point = (0.0, -0.35)
    impedance_scale: tuple[Scale, Scale] = (1.8, 4.2)
    tremor_n: NonNegative = 0.04
    peak_speed_m_s: Annotated[Number, Field(ge=0.1, le=3)] = 0.4
    pointing_bias_sd_m: NonNegative = 0.02
    reach_bias_sd_m: NonNegative = 0.003


class Emulator(Section):
    link: Literal["terminals", "in-process"] = "terminals"
    robot: EmulatedRobot = Field(default_factory=EmulatedRobot)
    person: EmulatedPerson = Field(default_factory=EmulatedPerson)


class Rig(Section):
    name: Name
    rate_hz: Annotated[Count, Field(ge=MIN_RATE_HZ, le=MAX_RATE_HZ)] = 1000
    linkage: Linkage = Field(default_factory=Linkage)
    drives: Drives = Field(default_factory=Drives)
    control: Control = Field(default_factory=Control)
    tracker: Tracker = Field(default_factory=Tracker)
    limits: Limits = Field(default_factory=Limits)
    emulator: Emulator

    @model_validator(mode="after")
    def _linkage_covers_the_workspace(self) -> Self:
        (x, y), limits = self.linkage.base_m, self.limits
        if not (limits.min_x_m < limits.max_x_m and limits.min_y_m < limits.max_y_m):
            raise ValueError(f"the workspace in [limits] ({limits.workspace()}) is empty")
        across = (limits.min_x_m - x, x - limits.max_x_m)
        along = (limits.min_y_m - y, y - limits.max_y_m)
        nearest = math.hypot(max(0, *across), max(0, *along))
        furthest = math.hypot(min(across), min(along))
        near, far = reach_range_m(self.linkage.shoulder_link_m, self.linkage.elbow_link_m)
        if not near <= nearest <= furthest <= far:
            raise ValueError(
                f"the workspace in [limits] lies {nearest:.2f} to {furthest:.2f} m from the "
                f"linkage's base_m, but its links work from {near:.2f} to {far:.2f} m; "
                "shrink the workspace or correct [linkage]"
            )
        return self

    @model_validator(mode="after")
    def _passive_move_cannot_run_away(self) -> Self:
        least = self.limits.max_passive_force_n / self.limits.max_passive_speed_m_s
        if self.control.passive_damping_n_s_m < least:
            raise ValueError(
                f"control.passive_damping_n_s_m must be at least {least:g}, or a handle that is "
                "pulled away and let go comes back faster than limits.max_passive_speed_m_s"
            )
        return self

    @model_validator(mode="after")
    def _fingertip_rests_out_of_the_way(self) -> Self:
        if self.limits.contain(self.tracker.home_m, -self.tracker.home_radius_m):
            raise ValueError(
                "tracker.home_m, with its radius, must lie outside the workspace "
                f"({self.limits.workspace()}), where the robot cannot hit the fingertip"
            )
        return self
