"""A rig: the robot, the fingertip tracker, and the safety limits."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, Strict, model_validator

from .calibration import Affine, Calibration
from .emulation import Emulator
from .schema import Count, Flag, Name, NonNegative, Number, Point, Positive, Section
from .screen import Screen

MIN_RATE_HZ, MAX_RATE_HZ = 500, 20_000
DOCK_MARGIN_M = 0.005
MIN_BEND_RAD = math.radians(15)  # nearer to straight or folded, a two-link arm is near singular


def reach_range_m(first_m: float, second_m: float) -> tuple[float, float]:
    """How near to its base and how far from it a two-link arm works well."""
    squares = first_m**2 + second_m**2
    cross = 2 * first_m * second_m * math.cos(MIN_BEND_RAD)
    return math.sqrt(squares - cross), math.sqrt(squares + cross)


class Linkage(Section):
    kind: Literal["parallelogram", "serial", "five-bar"] = "parallelogram"
    base_m: Point = (0.0, 0.72)
    second_base_m: Point | None = None
    mirrored: Flag = False
    shoulder_link_m: Positive = 0.4064
    elbow_link_m: Positive = 0.51435
    dock_m: Point = (0.0, -0.05)

    @model_validator(mode="after")
    def _has_its_bases(self) -> Self:
        if (self.kind == "five-bar") != (self.second_base_m is not None):
            raise ValueError("a five-bar needs a second_base_m, and no other kind has one")
        if self.kind == "five-bar" and self.mirrored:
            raise ValueError("a five-bar is its own mirror image; remove mirrored")
        return self


class Drives(Section):
    port: Name | None = None
    shoulder_id: Annotated[Count, Field(le=126)] = 1
    elbow_id: Annotated[Count, Field(le=126)] = 2
    reduction: Positive = 8.0
    counts_per_turn: Count = 16384
    on_stop: Literal["brake", "coast"] = "brake"
    delay_s: Annotated[NonNegative, Field(le=0.005)] = 0.0008
    watchdog_s: Annotated[Number, Field(ge=0.005, le=5)] = 0.08

    @model_validator(mode="after")
    def _are_two(self) -> Self:
        if self.shoulder_id == self.elbow_id:
            raise ValueError("shoulder_id and elbow_id must differ")
        return self


class Switches(Section):
    """Pins of the shoulder drive's aux1, which read 1 while their contact is closed."""

    handle_pin: Annotated[int, Strict(), Field(ge=0, le=5)] = 1  # 0 if the handle has no switch
    emergency_pin: Annotated[Count, Field(le=5)] = 2

    @model_validator(mode="after")
    def _are_two(self) -> Self:
        if self.handle_pin == self.emergency_pin:
            raise ValueError("handle_pin and emergency_pin must differ")
        return self


class Control(Section):
    lightest_kg: Positive = 0.65
    velocity_bandwidth_hz: Annotated[Number, Field(ge=15, le=200)] = 30.0
    spring_bandwidth_hz: Annotated[Number, Field(ge=15, le=200)] = 55.0
    passive_stiffness_n_m: Annotated[Positive, Field(le=10_000)] = 4000.0
    passive_damping_n_s_m: Annotated[Positive, Field(le=100)] = 40.0


class Tracker(Section):
    port: Name | None = None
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
    max_jump_m: Positive = 0.002
    max_temperature_c: Positive = 70.0
    min_dexterity: Annotated[Positive, Field(lt=1)] = 0.2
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


class Rig(Section):
    name: Name
    rate_hz: Annotated[Count, Field(ge=MIN_RATE_HZ, le=MAX_RATE_HZ)] = 1000
    linkage: Linkage = Field(default_factory=Linkage)
    drives: Drives = Field(default_factory=Drives)
    switches: Switches = Field(default_factory=Switches)
    control: Control = Field(default_factory=Control)
    tracker: Tracker = Field(default_factory=Tracker)
    screen: Screen = Field(default_factory=Screen)
    limits: Limits = Field(default_factory=Limits)
    emulator: Emulator = Field(default_factory=Emulator)
    calibration: Calibration | None = None  # from the file beside the rig's

    @property
    def is_hardware(self) -> bool:
        return self.drives.port is not None

    @property
    def has_mouse(self) -> bool:
        return self.emulator.hand == "mouse" and not self.is_hardware

    @property
    def mechanics(self) -> dict[str, Any]:
        """What a calibration rests on."""
        drives = self.drives.model_dump(include={"shoulder_id", "elbow_id", "reduction"})
        return self.linkage.model_dump(mode="json") | drives

    @property
    def tracker_to_workspace(self) -> Affine:
        x_m, y_m = self.tracker.origin_m
        nominal = ((1.0, 0.0, x_m), (0.0, 1.0, y_m))
        return self.calibration.tracker_to_workspace if self.calibration else nominal

    def screen_to_workspace(self, aspect: float | None = None) -> Affine:
        if self.calibration:
            return self.calibration.screen_to_workspace
        edges = self.limits
        size_m = edges.max_x_m - edges.min_x_m, edges.max_y_m - edges.min_y_m
        centre_m = (edges.max_x_m + edges.min_x_m) / 2, (edges.max_y_m + edges.min_y_m) / 2
        return self.screen.to_workspace(size_m, centre_m, aspect)

    def with_traits(self, section: Literal["person", "senses"], **traits: Any) -> Self:
        changed: dict[str, Any] = {
            section: getattr(self.emulator, section).model_copy(update=traits)
        }
        return self.model_copy(update={"emulator": self.emulator.model_copy(update=changed)})

    def emulated(self) -> Self:
        """The same rig, with the emulator in place of its devices and of its person."""
        parts = {name: getattr(self, name) for name in ("drives", "tracker")}
        portless = {name: part.model_copy(update={"port": None}) for name, part in parts.items()}
        emulator = self.emulator.model_copy(update={"hand": "simulated"})
        return self.model_copy(update=portless | {"calibration": None, "emulator": emulator})

    @model_validator(mode="after")
    def _is_real_or_emulated(self) -> Self:
        if (self.drives.port is None) != (self.tracker.port is None):
            raise ValueError("a real rig needs both drives.port and tracker.port")
        if not self.is_hardware and "emulator" not in self.model_fields_set:
            raise ValueError("a rig needs drives.port and tracker.port, or an [emulator] section")
        return self

    @model_validator(mode="after")
    def _linkage_covers_the_workspace(self) -> Self:
        linkage, limits = self.linkage, self.limits
        if not (limits.min_x_m < limits.max_x_m and limits.min_y_m < limits.max_y_m):
            raise ValueError(f"the workspace in [limits] ({limits.workspace()}) is empty")
        if not limits.contain(linkage.dock_m, DOCK_MARGIN_M):
            raise ValueError(f"linkage.dock_m must lie inside the workspace ({limits.workspace()})")
        near, far = reach_range_m(linkage.shoulder_link_m, linkage.elbow_link_m)
        for x, y in (linkage.base_m, linkage.second_base_m or linkage.base_m):
            across = (limits.min_x_m - x, x - limits.max_x_m)
            along = (limits.min_y_m - y, y - limits.max_y_m)
            nearest = math.hypot(max(0, *across), max(0, *along))
            furthest = math.hypot(min(across), min(along))
            if not near <= nearest <= furthest <= far:
                raise ValueError(
                    f"the workspace in [limits] lies {nearest:.2f} to {furthest:.2f} m from the "
                    f"linkage's base, but its links work from {near:.2f} to {far:.2f} m; "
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
