"""What in a hand's sampled path is the sensor's doing: its noise, and its jumps."""

import math

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from ..config.struct import Floats

Points = NDArray[np.complex128]  # x + iy

WINDOW = 5
MAX_SNAP_M_S4 = 20_000.0  # the fourth derivative; 15 cm in a quarter of a second takes 14,000
LEAST_JUMP_M, JUMP_NOISES = 0.001, 6
NOISY_M_S, SMOOTH_M_S, MAX_SMOOTHING_S = 0.008, 0.005, 0.015


def roughness_m(t_s: Floats, points_m: Points) -> tuple[Floats, Floats]:
    """What no cubic explains in each run of five samples, and how much of that a hand could.

    It is their fourth divided difference, scaled so that pure noise keeps its size.
    """
    times_s = sliding_window_view(t_s, WINDOW)
    weights = 1 / (times_s[:, :, None] - times_s[:, None, :] + np.eye(WINDOW)).prod(axis=2)
    scale = np.linalg.norm(weights, axis=1)
    difference = (weights * sliding_window_view(points_m - points_m[0], WINDOW)).sum(axis=1)
    return np.abs(difference) / scale, MAX_SNAP_M_S4 / math.factorial(WINDOW - 1) / scale


def noise_m(t_s: Floats, points_m: Points) -> float:
    """The RMS, less the few largest values, which a jump would make."""
    rough_m = np.sort(roughness_m(t_s, points_m)[0])
    return float(
        np.sqrt(np.mean(rough_m[: max(len(rough_m) - 2 * WINDOW, len(rough_m) // 2, 1)] ** 2))
    )


def jump_at(t_s: Floats, points_m: Points, noise_m: float) -> int | None:
    rough_m, natural_m = roughness_m(t_s, points_m)
    excess_m = rough_m - natural_m - LEAST_JUMP_M - JUMP_NOISES * noise_m
    return int(excess_m.argmax()) + WINDOW // 2 if excess_m.max() > 0 else None


def smoothing_s(noise_m: float, step_s: float) -> float:
    """The width of Gaussian that leaves little noise in the velocity; 0 if there is little now."""
    if noise_m / step_s < NOISY_M_S:
        return 0.0
    cubed_s3 = (noise_m / SMOOTH_M_S) ** 2 * step_s / (4 * math.sqrt(math.pi))
    return min(max(math.cbrt(cubed_s3), step_s), MAX_SMOOTHING_S)


def smoothed(t_s: Floats, points_m: Points, width_s: float) -> tuple[Floats, Points]:
    from scipy.ndimage import gaussian_filter1d

    step_s = min(float(np.median(np.diff(t_s))), (t_s[-1] - t_s[0]) / WINDOW)
    even_s = np.arange(t_s[0], t_s[-1] + step_s / 2, max(step_s, width_s / 100))
    even_m = np.interp(even_s, t_s, points_m)
    return even_s, gaussian_filter1d(even_m, width_s / (even_s[1] - even_s[0]), mode="reflect")
