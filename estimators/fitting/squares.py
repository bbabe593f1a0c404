"""Least squares, as the literature fits a learner: without noise, and without priors."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import least_squares

from ...config.struct import Floats
from .fit import Fit, Problem
from .parameters import Scale, Space

STEP = 1e-7  # of a parameter's typical range
LOG_RANGE = 1000.0  # times the typical value, either way
MAX_STEPS = 1000
FIRST_STEPS, FINALISTS = 20, 8  # all starts take so many steps, and then only the best go on
GAIN_TO_GO_ON = 1e-8  # of the squared error, in one step


def fewest_squares(problem: Problem, space: Space) -> Fit:
    """The log-likelihood is that of independent residuals with one variance, which AIC counts."""

    def residuals(values: Floats) -> Floats:
        misses: Floats = problem.evaluate(space.completed(values[None]))[0]
        return misses

    values = left = np.zeros(0)
    if space.free:
        values, left, converged = _search(problem, space, residuals)
        if not converged:
            return Fit(failure="the search ended short of a minimum")
    with np.errstate(over="ignore"):
        mse = float(np.mean(residuals(values) ** 2))
    if not math.isfinite(mse):
        return Fit(failure="the learner is unstable with these parameters")
    log_likelihood = -problem.measurements * (math.log(math.tau * max(mse, 1e-300)) + 1) / 2
    return Fit.at(
        space,
        values,
        left,
        log_likelihood=log_likelihood,
        free_parameters=len(values) + 1,
        measurements=problem.measurements,
        details={"mse": mse},
    )


def _search(
    problem: Problem, space: Space, residuals: Callable[[Floats], Floats]
) -> tuple[Floats, Floats, bool]:
    ranges = (space.values(np.ones(len(space.free))) - space.values(-np.ones(len(space.free)))) / 2
    lows, highs = np.array([_bounds(p.scale, p.typical, p.below) for p in space.free]).T

    def slopes(values: Floats) -> Floats:
        steps = STEP * np.where(values + STEP * ranges > highs, -ranges, ranges)
        moved = problem.evaluate(space.completed(np.vstack([values, values + np.diag(steps)])))
        return np.asarray((moved[1:] - moved[0]).T / steps)

    def descend(start: Floats, steps: int) -> Any:
        return least_squares(residuals, start, slopes, (lows, highs), max_nfev=steps, **options)

    starts = space.values(problem.starting_scores(space)).clip(lows, highs)
    options = {"x_scale": ranges, "ftol": GAIN_TO_GO_ON, "gtol": None}
    with np.errstate(all="ignore"):  # some starts are unstable learners
        stable = [start for start in starts if np.isfinite(np.sum(residuals(start) ** 2))]
        begun = sorted((descend(start, FIRST_STEPS) for start in stable), key=lambda at: at.cost)
        found = [at if at.success else descend(at.x, MAX_STEPS) for at in begun[:FINALISTS]]
    if not found:
        return ranges, ranges, False
    best = min(found, key=lambda each: each.cost)
    values = best.x if (proper := problem.relabelled(space, best.x)) is None else proper
    effects = slopes(values) * ranges / math.sqrt(max(2 * best.cost / len(best.fun), 1e-24))
    _, strengths, directions = np.linalg.svd(effects, full_matrices=False)
    return values, np.sqrt(1 / (1 + strengths**2) @ directions**2), best.success


def _bounds(scale: Scale, typical: float, below: float) -> tuple[float, float]:
    if scale == Scale.LOG:
        return typical / LOG_RANGE, typical * LOG_RANGE
    return (0.0, min(1.0, below - 1e-6)) if scale == Scale.LOGIT else (-np.inf, np.inf)
