"""A reach to play, and whether a rig can play it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ...config.rig import Limits
from ...config.schedule import Trial
from ...config.struct import Floats

Points = NDArray[np.complex128]  # x + iy

MIN_SAMPLES = 4
MAX_REACH_S = 600.0
MAX_ACCELERATION_M_S2, MAX_NOISE_M = 60.0, 0.002  # of a hand, and of a sensor
MAX_GAP_S, MAX_GAP_STEPS, MAX_UNSEEN_M = 0.1, 3, 0.01
# Of the rig's speed limit. Between samples, and on starting from rest, the spline is faster.
SPEED_SHARE, START_SPEED_SHARE = 0.9, 0.25
EDGE_M = 0.005


class Played(NamedTuple):
    place: str  # where in its file, for messages
    trial: Trial
    t_s: Floats
    points_m: Points
    answers_m: dict[str, complex]  # where the fingertip went, by the scene's cue


class Playlist(NamedTuple):
    reaches: list[Played]
    left_out: list[str]  # each with its place and its cause
    notes: list[str]  # of what was assumed or mended


def flaw(t_s: Floats, points_m: Points, limits: Limits) -> str | None:
    """What makes it no reach, or would end the replay with a safety stop."""
    if len(t_s) < MIN_SAMPLES:
        return f"has {len(t_s)} of the {MIN_SAMPLES} samples that it needs"
    t_s, steps_s, moves_m = t_s - t_s[0], np.diff(t_s), np.diff(points_m)
    if t_s[-1] > MAX_REACH_S:
        return f"lasts {t_s[-1]:g} s, past the limit of {MAX_REACH_S:g} s"
    if (jumps_m := jumpiness_m(t_s, points_m)).max() > MAX_NOISE_M:
        at = int(jumps_m.argmax())
        size_mm = 1000 * np.abs(moves_m[at : at + 2]).max()
        return f"has a jump of the sensor, of {size_mm:.0f} mm after {t_s[at + 1]:.3f} s"
    is_gap = steps_s > max(MAX_GAP_S, MAX_GAP_STEPS * float(np.median(steps_s)))
    for at in np.flatnonzero(is_gap & (np.abs(moves_m) > MAX_UNSEEN_M))[:1]:
        return f"has no samples for {steps_s[at]:.3g} s in mid-movement, after {t_s[at]:.3f} s"
    speeds_m_s = np.abs(moves_m) / steps_s
    if speeds_m_s[0] > START_SPEED_SHARE * limits.max_speed_m_s:
        return f"starts at {speeds_m_s[0]:.3g} m/s, and the handle has to start from rest"
    if speeds_m_s.max() > SPEED_SHARE * limits.max_speed_m_s:
        return f"moves at {speeds_m_s.max():.3g} m/s, near or past the rig's speed limit"
    if not fits(points_m, limits):
        return (
            f"spans {np.ptp(points_m.real):.3g} by {np.ptp(points_m.imag):.3g} m, and leaves the "
            f"rig's workspace ({limits.workspace()})"
        )
    return None


def jumpiness_m(
    t_s: Floats, points_m: Points, max_acceleration_m_s2: float = MAX_ACCELERATION_M_S2
) -> Floats:
    """How much further each sample is from the line between its neighbours than a hand can be."""
    before_s, after_s = t_s[1:-1] - t_s[:-2], t_s[2:] - t_s[1:-1]
    between_m = (after_s * points_m[:-2] + before_s * points_m[2:]) / (before_s + after_s)
    return np.abs(points_m[1:-1] - between_m) - max_acceleration_m_s2 * before_s * after_s / 2


def fits(points_m: Points, limits: Limits) -> bool:
    x_m, y_m = points_m.real, points_m.imag
    return all(
        limits.contain(at, EDGE_M) for at in ((x_m.min(), y_m.min()), (x_m.max(), y_m.max()))
    )
