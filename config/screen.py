"""The participant's screen, and where its picture lies in the workspace."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field, Strict

from .calibration import Affine
from .schema import Flag, Name, Number, Point, Positive, Section


class Screen(Section):
    monitor: Annotated[int, Strict(), Field(ge=1)] = 1
    font: Name | None = None
    frame_hz: Annotated[Number, Field(ge=30, le=1000)] = 250.0
    frozen_after_s: Annotated[Number, Field(ge=0.1, le=60)] = 0.25
    # A real rig is always full screen, and its calibration takes the place of the rest.
    full_screen: Flag = False
    size_m: tuple[Positive, Positive] | None = None  # by default the picture is the workspace
    centre_m: Point | None = None
    mirror: Literal["none", "left-right", "top-bottom"] = "none"

    def to_workspace(self, size_m: Point, centre_m: Point, aspect: float | None) -> Affine:
        """On a picture of another shape, width over height, all of `size_m` still shows."""
        width_m, height_m = self.size_m or size_m
        x_m, y_m = self.centre_m or centre_m
        if aspect:
            width_m, height_m = max(width_m, height_m * aspect), max(height_m, width_m / aspect)
        across_m = -width_m if self.mirror == "left-right" else width_m
        down_m = height_m if self.mirror == "top-bottom" else -height_m
        return (across_m, 0.0, x_m - across_m / 2), (0.0, down_m, y_m - down_m / 2)


def inverse(affine: Affine) -> Affine:
    (xx, xy, x), (yx, yy, y), _ = np.linalg.inv([*affine, (0, 0, 1)]).tolist()
    return (xx, xy, x), (yx, yy, y)


def apply(affine: Affine, point: Point) -> Point:
    (xx, xy, x), (yx, yy, y) = affine
    across, along = point
    return xx * across + xy * along + x, yx * across + yy * along + y
