"""What the participant is shown. A scene never tells the gain, or where the hand is put."""

from typing import Literal

from pydantic import ConfigDict

from .schema import Point, Section

Cue = Literal[
    "hold", "reach", "finger_home", "point_to_target", "relax", "point_to_hand", "paused", "done"
]


class Scene(Section):
    model_config = ConfigDict(defer_build=False)  # not in the middle of a session

    trial: int
    cue: Cue
    start_m: Point | None = None
    target_m: Point | None = None
    cursor: Literal["shown", "near_start", "hidden"] = "hidden"
    cursor_shift_m: float = 0.0  # to the right of the reach's direction
