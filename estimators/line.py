"""The line along which a reach should go."""

import math
from typing import Self

from ..config.schema import Point
from ..config.struct import Struct


class Line(Struct):
    """From the start towards the target."""

    start_x_m: float
    start_y_m: float
    ahead_x: float  # a unit vector
    ahead_y: float

    @classmethod
    def between(cls, start_m: Point, target_m: Point) -> Self:
        x, y = start_m
        to_x, to_y = target_m
        length_m = math.dist(start_m, target_m)
        ahead_x, ahead_y = (to_x - x) / length_m, (to_y - y) / length_m
        return cls.new(start_x_m=x, start_y_m=y, ahead_x=ahead_x, ahead_y=ahead_y)
