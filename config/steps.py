"""The steps of a trial, as a protocol gives them."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from .schema import Flag, NonNegative, Number, Point, Positive, Section

Duration = Annotated[Positive, Field(le=60)]
Radius = Annotated[Positive, Field(le=0.05)]
Speed = Annotated[NonNegative, Field(le=3)]
Angle = Annotated[Number, Field(ge=-360, le=360)]
Points = Annotated[tuple[Point, ...], Field(min_length=1, max_length=1000)]
AIMS = ("target_m", "targets_m", "directions_deg")


class Targets(Section):
    """Where reaches go: to one target, to several, or in several directions."""

    target_m: Point | None = None
    targets_m: Points | None = None
    directions_deg: Annotated[tuple[Angle, ...], Field(min_length=1, max_length=1000)] | None = None
    distance_m: Annotated[Positive, Field(le=1)] | None = None

    @property
    def aim(self) -> str | None:
        """The key that gives the targets."""
        return next((key for key in AIMS if getattr(self, key)), None)

    def targets_from(self, start_m: Point, distance_m: float) -> tuple[Point, ...]:
        """Directions turn anticlockwise from the right, so 90° is straight ahead."""
        x_m, y_m = start_m
        angles = map(math.radians, self.directions_deg or ())
        around_m = (
            (x_m + distance_m * math.cos(a), y_m + distance_m * math.sin(a)) for a in angles
        )
        rounded_m = tuple((round(x, 9) + 0.0, round(y, 9) + 0.0) for x, y in around_m)
        return (self.target_m,) if self.target_m else self.targets_m or rounded_m

    @model_validator(mode="after")
    def _aims_in_one_way(self) -> Self:
        if len(given := [key for key in AIMS if getattr(self, key)]) > 1:
            raise ValueError(f"has both {given[0]} and {given[1]}; remove one")
        return self


class Reach(Targets):
    """Hold still at the start, then reach out to the target and back."""

    kind: Literal["reach"] = "reach"
    hold_s: Duration = 0.5
    extra_hold_s: Annotated[NonNegative, Field(le=60)] = 0.0
    hold_radius_m: Radius = 0.005
    hold_speed_m_s: Annotated[Positive, Field(le=0.5)] = 0.01
    min_travel_m: Annotated[Positive, Field(le=1)] = 0.05
    turnaround_m: Annotated[Positive, Field(le=0.02)] = 0.003
    timeout_s: Annotated[Positive, Field(le=600)] = 5.0
    good_speed_m_s: tuple[Speed, Speed] = (0.35, 0.45)
    least_speed_m_s: Speed = 0.15
    cursor_on_return: Flag = True

    @model_validator(mode="after")
    def _can_be_done_well(self) -> Self:
        slowest_m_s, fastest_m_s = self.good_speed_m_s
        if slowest_m_s >= fastest_m_s:
            raise ValueError("good_speed_m_s is [slowest, fastest]")
        if slowest_m_s < self.least_speed_m_s:
            raise ValueError("good_speed_m_s starts below least_speed_m_s; lower that too")
        return self


class Answering(Section):
    """The left fingertip's answer is where it comes to rest."""

    still_s: Duration = 0.3
    still_radius_m: Radius = 0.004
    timeout_s: Duration = 10.0


class Localisation(Answering):
    """The fingertip points at one of the positions."""

    kind: str
    positions_m: Points


class LocaliseTarget(Localisation):
    kind: Literal["localise_target"]


class LocaliseHand(Localisation):
    kind: Literal["localise_hand"]
    move_s: Duration = 1.2


Step = Annotated[Reach | LocaliseTarget | LocaliseHand, Field(discriminator="kind")]
