"""The affine map between two sets of points in a plane."""

from collections.abc import Sequence

import numpy as np

from ..config.calibration import Affine
from ..config.schema import Point


def fit_affine(sources: Sequence[Point], targets_m: Sequence[Point]) -> tuple[Affine, float]:
    """The least-squares map, and the RMS distance by which it misses the targets."""
    design = np.column_stack([sources, np.ones(len(sources))])
    solution = np.linalg.lstsq(design, targets_m)[0]
    misses_m = np.linalg.norm(design @ solution - targets_m, axis=1)
    (xx, xy, x_m), (yx, yy, y_m) = solution.T.tolist()
    return ((xx, xy, x_m), (yx, yy, y_m)), float(np.sqrt(np.mean(misses_m**2)))


def stretches(affine: Affine) -> tuple[float, float]:
    """The least and the greatest factor by which it changes a length."""
    greatest, least = np.linalg.svd(np.array(affine)[:, :2], compute_uv=False)
    return float(least), float(greatest)
