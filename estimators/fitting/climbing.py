"""The lowest point of a cost, and its shape there, from the cost's values alone."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ...config.struct import Floats

Cost = Callable[[Floats], Floats]  # a number for each row
FURTHEST = 8.0  # from 0, along any axis
SLOPE_STEP, CURVE_STEP = 1e-5, 0.05  # in units of about one posterior SD
MAX_STEPS, MAX_ROUNDS = 500, 12
STILL_TO_GAIN = 0.002  # at most, by a search that has converged
CEILING = 1000.0  # above the start; a cliff would end a line search
SHARES = np.array([[1.0], [0.5], [0.2], [0.05]])  # of a step, to try


class Peak(NamedTuple):
    cost: float
    scores: Floats


def climb(cost: Cost, start: Floats) -> Peak:
    """Given bounds, L-BFGS-B would leap to them at once. So the cost itself rises beyond them."""
    units = _widths(cost, start)
    steps = SLOPE_STEP * np.eye(len(start) + 1, len(start), -1)
    worst = cost(start[None]) + CEILING

    def with_slope(at: Floats) -> tuple[float, Floats]:
        inside = (rows := (at + steps) * units).clip(-FURTHEST, FURTHEST)
        costs = np.minimum(cost(inside), worst) + ((rows - inside) ** 2).sum(axis=1)
        return costs[0], (costs[1:] - costs[0]) / SLOPE_STEP

    options = {"maxcor": 25, "maxiter": MAX_STEPS, "ftol": 1e-12, "gtol": 1e-2}
    found = minimize(with_slope, start / units, jac=True, method="L-BFGS-B", options=options)
    return Peak(found.fun, (found.x * units).clip(-FURTHEST, FURTHEST))


def _widths(cost: Cost, at: Floats) -> Floats:
    """Roughly how far each score can move by itself, which evens out the search."""
    size = CURVE_STEP / 5
    steps = size * np.eye(len(at))
    curvatures = (cost(at + steps) + cost(at - steps) - 2 * cost(at[None])) / size**2
    return np.asarray(np.abs(curvatures).clip(1, 1e8) ** -0.5)


def settle(cost: Cost, rough: Cost, at: Floats, least_bend: float) -> tuple[Floats, Floats] | None:
    """Newton's steps to the very peak. Returns it and its covariance, unless it is not reached.

    On a kink or a flat ridge they fail. Then it is a peak if no other search gains anything.
    """
    (here,) = cost(at[None])
    for _ in range(MAX_ROUNDS):
        sizes = CURVE_STEP * _widths(rough, at)
        slope = (cost(at + np.diag(sizes)) - cost(at - np.diag(sizes))) / (2 * sizes)
        bends, axes = np.linalg.eigh(_curvature(rough, at, sizes))
        covariance = axes / np.maximum(bends, least_bend) @ axes.T
        step = -covariance @ slope
        if bends[0] > 0 and -slope @ step / 2 < STILL_TO_GAIN:
            return at, covariance
        aside = SHARES * axes[:, 0] if bends[0] <= 0 else np.zeros((0, len(at)))
        tries = (at + np.vstack([SHARES * step, aside, -aside])).clip(-FURTHEST, FURTHEST)
        best = min(map(Peak, cost(tries), tries), key=lambda peak: peak.cost)
        if here - best.cost < STILL_TO_GAIN:
            best = climb(cost, best.scores if best.cost < here else at)
        if here - best.cost < STILL_TO_GAIN / 4:
            return at, covariance
        here, at = best
    return None


def _curvature(cost: Cost, at: Floats, sizes: Floats) -> Floats:
    """By central differences."""
    steps = np.diag(sizes)
    here = cost(at[None])
    rows, columns = np.triu_indices(len(at), 1)
    alone = cost(at + steps) + cost(at - steps) - 2 * here
    both = steps[rows] + steps[columns]
    bends = np.diag(alone)
    if len(both):
        together = cost(at + both) + cost(at - both) - 2 * here
        bends[rows, columns] = bends[columns, rows] = (together - alone[rows] - alone[columns]) / 2
    return np.asarray(bends / np.outer(sizes, sizes))
