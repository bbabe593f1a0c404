"""What the person means their hand to do: a run of polynomial strokes."""

from enum import IntEnum
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ...config.jit import jit
from ...config.struct import Rows, Struct

TERMS = 6
# Shapes from 0 to 1, as coefficients of 1, s, s², … for s from 0 to 1.
MINIMUM_JERK = np.array([0, 0, 0, 10, -15, 6])
TO_TURNAROUND = np.array([0, 0, 0, 20, -25, 8]) / 3  # the halves of the smoothest out-and-back
FROM_TURNAROUND = np.array([0, 0, 10, 0, -15, 8]) / 3
TO_TURNAROUND_PEAK = 1.733  # peak speed over mean speed


class Effort(IntEnum):
    ACTIVE = 0  # the muscles try to follow the stroke
    RELAXED = 1  # the arm goes wherever it is taken
    CARRIED = 2  # the handle follows the stroke exactly, whatever the forces
    PULLED = 3  # by a spring towards the stroke, with no arm on the handle


class Stroke(Struct):
    """It lasts until the next one starts, resting at its end once its duration is over."""

    start_s: float
    duration_s: float
    terms_m: Annotated[NDArray[np.complex128], (np.complex128, TERMS)]
    effort: Effort
    # The person's guess at a field, which they push against on the way along `ahead`.
    expected_gain_n_s_m: float
    ahead: complex


class Motion(NamedTuple):
    position_m: complex
    velocity_m_s: complex
    acceleration_m_s2: complex


def strokes(start_s: ArrayLike, duration_s: ArrayLike, terms_m: ArrayLike, effort: Effort) -> Rows:
    rows = np.zeros(np.size(start_s), Stroke.dtype)
    rows["start_s"], rows["duration_s"], rows["effort"] = start_s, duration_s, effort
    rows["terms_m"] = terms_m
    return rows


def between(shape: ArrayLike, from_m: complex, to_m: complex) -> NDArray[np.complex128]:
    terms_m: NDArray[np.complex128] = np.multiply(shape, complex(to_m - from_m))
    terms_m[0] += from_m
    return terms_m


@jit
def motion_at(stroke: Stroke, t_s: float) -> Motion:
    share = min((t_s - stroke.start_s) / stroke.duration_s, 1.0)
    position = slope = curve = 0j
    for term in range(TERMS - 1, -1, -1):
        curve = curve * share + 2 * slope
        slope = slope * share + position
        position = position * share + stroke.terms_m[term]
    per_s = 1 / stroke.duration_s if share < 1 else 0.0
    return Motion(position, slope * per_s, curve * per_s**2)
