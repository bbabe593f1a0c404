"""The hand's velocity, from a Kalman filter on position, velocity and acceleration.

A low-pass filter lags, and the force lags further behind it. This one knows the acceleration, so
it can predict the velocity for the moment at which the force acts. Variances are in units of an
ordinary reading's, which leaves one setting: the bandwidth.
"""

import math
from typing import NamedTuple

from ...config.jit import jit
from ...config.struct import Struct

READING_SD_M = 10e-6  # of an ordinary reading; it only weighs the doubtful ones against those


class Axis(Struct):
    position_m: float
    velocity_m_s: float
    acceleration_m_s2: float


class Covariance(Struct):
    """Of position, velocity and acceleration. It is the same for both axes."""

    pp: float
    pv: float
    pa: float
    vv: float
    va: float
    aa: float


class Filter(Struct):
    x: Axis
    y: Axis
    covariance: Covariance
    sampled_s: float
    started: bool


class Hand(NamedTuple):
    x_m: float
    y_m: float
    vx_m_s: float
    vy_m_s: float


@jit
def observe(
    state: Filter, x_m: float, y_m: float, sampled_s: float, doubt_s: float, jerk: float
) -> None:
    """Take a position that was sampled at `sampled_s`, give or take `doubt_s`."""
    if not state.started:
        state.x.position_m, state.y.position_m = x_m, y_m
        state.sampled_s, state.started = sampled_s, True
    dt_s = sampled_s - state.sampled_s
    state.sampled_s = sampled_s
    p = state.covariance
    _spread(p, dt_s, jerk)
    doubt_m = doubt_s * math.hypot(state.x.velocity_m_s, state.y.velocity_m_s)
    variance = p.pp + 1 + (doubt_m / READING_SD_M) ** 2
    _correct(state.x, x_m, dt_s, p, variance)
    _correct(state.y, y_m, dt_s, p, variance)
    p.vv = p.vv - p.pv * p.pv / variance
    p.va = p.va - p.pv * p.pa / variance
    p.aa = p.aa - p.pa * p.pa / variance
    kept = 1 - p.pp / variance
    p.pp, p.pv, p.pa = kept * p.pp, kept * p.pv, kept * p.pa


@jit
def jerk_density(bandwidth_rad_s: float, period_s: float) -> float:
    """The process noise that puts the filter's three poles at this bandwidth."""
    return bandwidth_rad_s**6 * period_s


@jit
def predict(state: Filter, ahead_s: float) -> Hand:
    """The hand this long after the last sample."""
    x_m, vx_m_s = _coast(state.x, ahead_s)
    y_m, vy_m_s = _coast(state.y, ahead_s)
    return Hand(x_m, y_m, vx_m_s, vy_m_s)


@jit
def _coast(axis: Axis, dt_s: float) -> tuple[float, float]:
    gained_m_s = axis.acceleration_m_s2 * dt_s
    travelled_m = (axis.velocity_m_s + gained_m_s / 2) * dt_s
    return axis.position_m + travelled_m, axis.velocity_m_s + gained_m_s


@jit
def _correct(axis: Axis, measured_m: float, dt_s: float, p: Covariance, variance: float) -> None:
    position_m, velocity_m_s = _coast(axis, dt_s)
    surprise = (measured_m - position_m) / variance
    axis.position_m = position_m + p.pp * surprise
    axis.velocity_m_s = velocity_m_s + p.pv * surprise
    axis.acceleration_m_s2 += p.pa * surprise


@jit
def _spread(p: Covariance, dt: float, jerk: float) -> None:
    """P ← F P Fᵀ + Q, for constant acceleration and white jerk."""
    pa = p.pa + dt * p.va + dt**2 / 2 * p.aa
    pv = p.pv + dt * p.vv + dt**2 / 2 * p.va
    pp = p.pp + dt * p.pv + dt**2 / 2 * p.pa
    va = p.va + dt * p.aa
    p.pp = pp + dt * pv + dt**2 / 2 * pa + jerk * dt**5 / 20
    p.pv = pv + dt * pa + jerk * dt**4 / 8
    p.pa = pa + jerk * dt**3 / 6
    p.vv += dt * (p.va + va) + jerk * dt**3 / 3
    p.va = va + jerk * dt**2 / 2
    p.aa += jerk * dt
