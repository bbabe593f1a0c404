"""The most probable parameters under weak priors, with intervals from the curvature there."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize

from ...config.struct import Floats
from ..lattice import normal_points
from .fit import Fit, Problem
from .parameters import Scale, Space

Cost = Callable[[Floats], Floats]  # a number for each row
FURTHEST = 8.0  # SDs of the prior
IMPOSSIBLE = 1e30
SLOPE_STEP, CURVE_STEP = 1e-5, 0.01  # in units of about one posterior SD
MAX_STEPS, MAX_RESTARTS = 500, 3
STILL_TO_GAIN = 0.005  # of the log posterior, at most, by a fit that has converged
DRAWS = 128  # of the other parameters, over which the linear ones' variances are averaged
Z_95 = 1.959964


class Peak(NamedTuple):
    cost: float
    scores: Floats


class UnconvergedError(Exception):
    pass


def most_probable(problem: Problem, space: Space) -> Fit:
    try:
        scores, sds = (_marginal if problem.integrate else _joint)(problem, space)
    except UnconvergedError as error:
        return Fit(failure=str(error))
    (log_likelihood,) = problem.evaluate(space.rows(scores[None])).tolist()
    if not np.isfinite(log_likelihood):
        return Fit(failure="the data are impossible with these parameters")
    lows, highs = (space.values(scores + side * Z_95 * sds).tolist() for side in (-1, 1))
    return Fit.at(
        space,
        space.values(scores),
        sds,
        intervals={p.name: ends for p, *ends in zip(space.free, lows, highs, strict=True)},
        log_likelihood=log_likelihood,
        measurements=problem.measurements,
    )


def _joint(problem: Problem, space: Space) -> tuple[Floats, Floats]:
    """The scores at the peak, and their SDs."""
    scores, covariance = _search(problem.evaluate, problem, space)
    return scores, np.sqrt(covariance.diagonal())


def _marginal(problem: Problem, space: Space) -> tuple[Floats, Floats]:
    """The same, with the linear parameters integrated out during the search.

    The joint peak would favour little noise, and give those parameters too narrow intervals.
    """
    integrate, is_linear = (
        problem.integrate,
        np.array([p.scale == Scale.LINEAR for p in space.free], bool),
    )
    assert integrate
    linear = [p for p in problem.parameters if p.scale == Scale.LINEAR]
    is_free = np.array([p.name not in space.fixed for p in linear], bool)
    centres, spreads = np.array([(p.typical, p.spread) for p in linear]).reshape(-1, 2).T
    rest = Space(problem.parameters, {p.name: p.typical for p in linear} | space.fixed)
    priors = spreads * is_free
    peak, covariance = _search(lambda rows: integrate(rows, priors).log_likelihoods, problem, rest)
    around = peak + normal_points(DRAWS, len(peak)) @ np.linalg.cholesky(covariance).T
    _, means, variances = integrate(rest.rows(around.clip(-FURTHEST, FURTHEST)), priors)
    (at_peak, *_), scores, sds = means, np.empty(len(space.free)), np.empty(len(space.free))
    scores[~is_linear], sds[~is_linear] = peak, np.sqrt(covariance.diagonal())
    scores[is_linear] = ((at_peak - centres) / spreads)[is_free]
    sds[is_linear] = (np.sqrt(np.nanmean(variances + (means - at_peak) ** 2, axis=0)) / spreads)[
        is_free
    ]
    return scores, sds


def _search(log_likelihoods: Cost, problem: Problem, space: Space) -> tuple[Floats, Floats]:
    """The scores at the highest peak, and their covariance."""

    def cost(scores: Floats) -> Floats:
        costs = (scores * scores).sum(axis=1) / 2 - log_likelihoods(space.rows(scores))
        return np.where(np.isfinite(costs), costs, IMPOSSIBLE)

    if not space.free:
        return np.zeros(0), np.zeros((0, 0))
    peaks = [_climb(cost, start) for start in problem.starting_scores(space)]
    scores = min(peaks, key=lambda peak: peak.cost).scores
    if (proper := problem.relabelled(space, space.values(scores))) is not None:
        scores = _climb(cost, space.scores(proper).clip(-FURTHEST, FURTHEST)).scores
    for _ in range(MAX_RESTARTS):
        if far := [p.name for p, z in zip(space.free, scores, strict=True) if abs(z) >= FURTHEST]:
            raise UnconvergedError(f"{far[0]} ran far beyond its prior; check the data's unit")
        slope, curvature = _shape(cost, scores)
        if np.linalg.eigvalsh(curvature)[0] > 0:
            covariance = np.linalg.inv(curvature)
            if slope @ covariance @ slope / 2 < STILL_TO_GAIN:
                return scores, np.asarray(covariance, float)
        scores = _climb(cost, scores).scores
    raise UnconvergedError("the search ended short of a peak")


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
