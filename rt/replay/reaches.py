"""A reach to play, and whether a rig can play it."""

from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from ...config.rig import Limits
from ...config.schedule import Trial
from ...config.struct import Floats
from ...devices.emulator.playback import Spline
from ...estimators.sensor import Points, jump_at

MIN_SAMPLES = 5
MAX_REACH_S = 600.0
MAX_GAP_S, MAX_GAP_STEPS, MAX_UNSEEN_M = 0.1, 3, 0.01
SPEED_SHARE, START_SPEED_SHARE = 0.95, 0.25  # of the rig's limit, since its filter overshoots
EDGE_M = 0.005


class Played(NamedTuple):
    place: str  # where in its file, for messages
    trial: Trial
    spline: Spline
    answers_m: dict[str, complex]  # where the fingertip went, by the scene's cue


class Playlist(NamedTuple):
    reaches: list[Played]
    left_out: list[str]  # each with its place and its cause
    notes: list[str]  # of what was assumed or mended


def sampling_flaw(t_s: Floats, points_m: Points, noise_m: float) -> str | None:
    if len(t_s) < MIN_SAMPLES:
        return f"has {len(t_s)} of the {MIN_SAMPLES} samples that it needs"
    t_s, steps_s, moves_m = t_s - t_s[0], np.diff(t_s), np.abs(np.diff(points_m))
    if t_s[-1] > MAX_REACH_S:
        return f"lasts {t_s[-1]:g} s, past the limit of {MAX_REACH_S:g} s"
    is_gap = steps_s > max(MAX_GAP_S, MAX_GAP_STEPS * float(np.median(steps_s)))
    if (is_unseen := is_gap & (moves_m > MAX_UNSEEN_M)).any():
        at = is_unseen.argmax()
        return f"has no samples for {steps_s[at]:.3g} s in mid-movement, after {t_s[at]:.3f} s"
    if (jump := jump_at(t_s, points_m, noise_m)) is not None:
        return f"has a jump of the sensor, after about {t_s[jump]:.2f} s"
    return None


def motion_flaw(spline: Spline, limits: Limits) -> str | None:
    """What would end the replay with a safety stop, judged on the very path that is played."""
    shares = np.linspace(0, 1, 5)
    passed_m = np.ravel(polynomial.polyval(shares, spline.terms_m.T)).astype(np.complex128)
    slopes_m = polynomial.polyval(shares, polynomial.polyder(spline.terms_m.T))
    peak_m_s = np.abs(slopes_m / spline.durations_s[:, None]).max()
    first_m_s = abs(spline.terms_m[1, 0] - spline.terms_m[0, 0]) / spline.durations_s[0]
    if first_m_s > START_SPEED_SHARE * limits.max_speed_m_s:
        return f"starts at {first_m_s:.3g} m/s, and the handle has to start from rest"
    if peak_m_s > SPEED_SHARE * limits.max_speed_m_s:
        return f"moves at {peak_m_s:.3g} m/s, near or past the rig's speed limit"
    if not fits(passed_m, limits):
        return (
            f"spans {np.ptp(passed_m.real):.3g} by {np.ptp(passed_m.imag):.3g} m, and leaves the "
            f"rig's workspace ({limits.workspace()})"
        )
    return None


def fits(points_m: Points, limits: Limits) -> bool:
    x_m, y_m = points_m.real, points_m.imag
    return all(
        limits.contain(at, EDGE_M) for at in ((x_m.min(), y_m.min()), (x_m.max(), y_m.max()))
    )
