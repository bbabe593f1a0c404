"""What `reachloop calibrate` finds out about a real rig."""

from pathlib import Path
from typing import Any, Literal

from pydantic import field_validator

from .schema import Number, Positive, Section

Direction = Literal[-1, 1]
Affine = tuple[tuple[Number, Number, Number], tuple[Number, Number, Number]]  # rows of (x, y, 1)


class Calibration(Section):
    format: Literal[1] = 1
    date: str
    mechanics: dict[str, Any]  # the rig file's values that it rests on
    directions: tuple[Direction, Direction]  # 1 where a motor's turns rise anticlockwise
    force_scale: Positive  # newtons on the scale, for each that the drives were asked for
    screen_to_workspace: Affine  # from shares of the screen's width and height, from its top left
    tracker_to_workspace: Affine
    residuals: dict[str, Number]

    @field_validator("screen_to_workspace")
    @classmethod
    def _is_a_plane(cls, affine: Affine) -> Affine:
        (xx, xy, _), (yx, yy, _) = affine
        if abs(xx * yy - xy * yx) < 1e-6:
            raise ValueError("gives the screen no area")
        return affine


def calibration_path(rig_path: Path) -> Path:
    return rig_path.with_suffix(".calibration.json")
