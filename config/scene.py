"""What the participant is shown. A scene never tells the gain, or where the hand is put."""

import cmath
import math
from typing import Any, Literal, Self

from pydantic import ConfigDict

from .perception import Reliability
from .schema import Point, Section

Cue = Literal[
    "hold",
    "reach",
    "return",
    "notice",
    "finger_home",
    "point_to_target",
    "relax",
    "point_to_hand",
    "ready",
    "sense",
    "choose",
    "point_to_cloud",
    "instructions",
    "break",
    "paused",
    "done",
]
POINTING = ("point_to_target", "point_to_hand", "point_to_cloud")
NEAR_START_M = 0.015


class Scene(Section):
    model_config = ConfigDict(defer_build=False)  # not in the middle of a session

    trial: int
    cue: Cue
    text: str = ""
    start_m: Point | None = None
    target_m: Point | None = None
    speed: Literal["slow", "good", "fast"] | None = None  # of the reach just made
    until_ns: int | None = None  # the end of a break
    cursor: Literal["shown", "near_start", "hidden"] = "hidden"
    cursor_shift_m: float = 0.0
    rotation_deg: float = 0.0
    clamp_deg: float | None = None
    dots_m: tuple[Point, ...] = ()
    reliability: Reliability | None = None  # which their spread shows
    feels: bool = False  # the hand is in place, to be attended to
    question: Literal["side", "same", "odd"] | None = None
    sitting: str | None = None

    @classmethod
    def of(cls, message: dict[str, Any]) -> Self:
        return cls(**{name: message[name] for name in cls.model_fields if name in message})

    def cursor_m(self, hand_m: complex) -> complex | None:
        """Where the cursor is for a hand at x + iy, if it is to be seen."""
        if self.cursor == "hidden" or not self.start_m:
            return None
        start_m = complex(*self.start_m)
        if self.cursor == "near_start" or not self.target_m:
            return hand_m if abs(hand_m - start_m) <= NEAR_START_M else None
        reach_m = complex(*self.target_m) - start_m
        rule = (self.rotation_deg, self.clamp_deg)
        return start_m + displaced_m(hand_m - start_m, reach_m, self.cursor_shift_m, *rule)


def displaced_m(
    hand_m: complex, target_m: complex, shift_m: float, rotation_deg: float, clamp_deg: float | None
) -> complex:
    """The cursor's rule. All points are from the start, and angles turn anticlockwise.

    A shift grows over the first half of the reach, so that the cursor is true at the start.
    """
    ahead = target_m / abs(target_m)
    if clamp_deg is not None:
        return ahead * cmath.rect(abs(hand_m), math.radians(clamp_deg))
    grown = min(2 * abs(hand_m) / abs(target_m), 1.0)
    return hand_m * cmath.rect(1, math.radians(rotation_deg)) - 1j * ahead * shift_m * grown
