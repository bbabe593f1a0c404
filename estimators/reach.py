"""The measures of one reach, gathered sample by sample so that batching cannot change them."""

import math

import numpy as np

from ..config.jit import entry, jit
from ..config.struct import Rows, Struct
from .line import Line

MIN_SPEED_M_S = 0.05  # a slower reach says too little about the gain that it met


class Sample(Struct):
    x_m: float
    y_m: float
    vx_m_s: float
    vy_m_s: float
    delivered_x_n: float
    delivered_y_n: float
    outward: bool
    returning: bool
    paused: bool


@jit
def ahead(line: Line, x: float, y: float) -> float:
    """The part of a vector that points along the line."""
    return x * line.ahead_x + y * line.ahead_y


@jit
def rightward(line: Line, x: float, y: float) -> float:
    return x * line.ahead_y - y * line.ahead_x


class Slope(Struct):
    push_by_speed: float
    speed_squared: float


class Measures(Struct):
    extent_m: float  # from the start to the turnaround, the point furthest from it
    error_m: float  # the turnaround's offset to the right of the line
    ahead_m: float  # and its distance along it
    peak_speed_m_s: float
    peak_forward_m_s: float
    going_out: bool  # a pause on the way out takes the load away, but the reach goes on
    turned_back: bool
    # Sums for the slope of the leftward force on the speed along the line.
    forward: Slope
    either_way: Slope


@entry
def add_samples(measures: Measures, line: Line, samples: Rows) -> None:
    for sample in samples:
        measures.going_out = sample.outward or (measures.going_out and sample.paused)
        measures.turned_back |= sample.returning
        if not (measures.going_out or sample.returning):
            continue
        x_m, y_m = sample.x_m - line.start_x_m, sample.y_m - line.start_y_m
        distance_m = math.hypot(x_m, y_m)
        if distance_m > measures.extent_m:
            measures.extent_m = distance_m
            measures.error_m = rightward(line, x_m, y_m)
            measures.ahead_m = ahead(line, x_m, y_m)
        speed_m_s = ahead(line, sample.vx_m_s, sample.vy_m_s)
        push_n = -rightward(line, sample.delivered_x_n, sample.delivered_y_n)
        if measures.going_out and np.isfinite(push_n + speed_m_s):
            whole_m_s = math.hypot(sample.vx_m_s, sample.vy_m_s)
            measures.peak_speed_m_s = max(measures.peak_speed_m_s, whole_m_s)
            measures.peak_forward_m_s = max(measures.peak_forward_m_s, speed_m_s)
            _add(measures.forward, push_n, max(speed_m_s, 0.0))
            _add(measures.either_way, push_n, speed_m_s)


@jit
def _add(slope: Slope, push_n: float, speed_m_s: float) -> None:
    slope.push_by_speed += push_n * speed_m_s
    slope.speed_squared += speed_m_s**2


def delivered_gain_n_s_m(measures: Measures) -> float | None:
    """The least-squares slope of the leftward force on the forward speed, on the way out."""
    if measures.peak_forward_m_s < MIN_SPEED_M_S:
        return None
    return float(measures.forward.push_by_speed / measures.forward.speed_squared)


def adaptation_index(measures: Measures, reference_gain_n_s_m: float) -> float | None:
    """In a channel: the push on the wall, as a share of what would cancel the reference field."""
    if measures.peak_forward_m_s < MIN_SPEED_M_S or not reference_gain_n_s_m:
        return None
    slope_n_s_m = measures.either_way.push_by_speed / measures.either_way.speed_squared
    return float(slope_n_s_m / reference_gain_n_s_m)
