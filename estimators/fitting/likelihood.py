"""The most probable parameters under weak priors, with intervals from the curvature there."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ...config.struct import Floats
from .fit import Fit, Problem
from .parameters import Space

Cost = Callable[[Floats], Floats]  # of each row of scores
FURTHEST = 8.0  # SDs of the prior
IMPOSSIBLE = 1e30
SLOPE_STEP, CURVE_STEP = 1e-5, 0.01  # in units of about one posterior SD
MAX_STEPS, MAX_RESTARTS = 500, 3
STILL_TO_GAIN = 0.005  # of the log posterior, at most, by a fit that has converged
Z_95 = 1.959964


class Peak(NamedTuple):
    cost: float
    scores: Floats


def most_probable(problem: Problem, space: Space) -> Fit:
    def log_likelihoods(scores: Floats) -> Floats:
        return problem.evaluate(space.completed(space.values(scores)))

    def cost(scores: Floats) -> Floats:
        costs = (scores * scores).sum(axis=1) / 2 - log_likelihoods(scores)
        return np.where(np.isfinite(costs), costs, IMPOSSIBLE)

    scores = sds = np.zeros(0)
    failure = None
    if space.free:
        scores, sds, failure = _search(cost, problem, space)
    log_likelihood = float(log_likelihoods(scores[None])[0])
    if failure or not np.isfinite(log_likelihood):
        return Fit(failure=failure or "the data are impossible with these parameters")
    lows, highs = (space.values(scores + side * Z_95 * sds).tolist() for side in (-1, 1))
    return Fit.at(
        space,
        space.values(scores),
        sds,
        intervals={p.name: ends for p, *ends in zip(space.free, lows, highs, strict=True)},
        log_likelihood=log_likelihood,
        measurements=problem.measurements,
    )


def _search(cost: Cost, problem: Problem, space: Space) -> tuple[Floats, Floats, str | None]:
    peaks = [_climb(cost, start) for start in problem.starting_scores(space)]
    scores = min(peaks, key=lambda peak: peak.cost).scores
    if (proper := problem.relabelled(space, space.values(scores))) is not None:
        scores = _climb(cost, space.scores(proper).clip(-FURTHEST, FURTHEST)).scores
    for _ in range(MAX_RESTARTS):
        if far := [p.name for p, z in zip(space.free, scores, strict=True) if abs(z) >= FURTHEST]:
            return scores, scores, f"{far[0]} ran far beyond its prior; check the data's unit"
        slope, curvature = _shape(cost, scores)
        if np.linalg.eigvalsh(curvature)[0] > 0:
            covariance = np.linalg.inv(curvature)
            if slope @ covariance @ slope / 2 < STILL_TO_GAIN:
                return scores, np.sqrt(covariance.diagonal()), None
        scores = _climb(cost, scores).scores
    return scores, scores, "the search ended short of a peak"


def _climb(cost: Cost, start: Floats) -> Peak:
    units = _widths(cost, start)
    steps = SLOPE_STEP * np.eye(len(start) + 1, len(start), -1)

    def with_slope(at: Floats) -> tuple[float, Floats]:
        costs = cost((at + steps) * units)
        return costs[0], (costs[1:] - costs[0]) / SLOPE_STEP

    found = minimize(
        with_slope,
        start / units,
        jac=True,
        method="L-BFGS-B",
        bounds=np.outer(FURTHEST / units, [-1.001, 1.001]),
        options={"maxcor": 25, "maxiter": MAX_STEPS, "ftol": 1e-12, "gtol": 1e-3},
    )
    return Peak(found.fun, found.x * units)


def _widths(cost: Cost, at: Floats) -> Floats:
    """Roughly how far each score can move by itself, which evens out the search."""
    steps = CURVE_STEP * np.eye(len(at))
    curvatures = (cost(at + steps) + cost(at - steps) - 2 * cost(at[None])) / CURVE_STEP**2
    return np.asarray(np.abs(curvatures).clip(1, 1e8) ** -0.5)


def _shape(cost: Cost, at: Floats) -> tuple[Floats, Floats]:
    """The slope and the curvature, by central differences."""
    sizes, (rows, columns) = CURVE_STEP * _widths(cost, at), np.triu_indices(len(at), 1)
    steps, here = np.diag(sizes), cost(at[None])
    up, down, both = cost(at + steps), cost(at - steps), steps[rows] + steps[columns]
    alone = up + down - 2 * here
    bends = np.diag(alone)
    if len(both):
        together = cost(at + both) + cost(at - both) - 2 * here
        bends[rows, columns] = bends[columns, rows] = (together - alone[rows] - alone[columns]) / 2
    return (up - down) / (2 * sizes), bends / np.outer(sizes, sizes)
