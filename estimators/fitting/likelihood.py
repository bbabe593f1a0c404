"""The most probable parameters under weak priors, with intervals from the curvature there."""

from functools import partial

import numpy as np

from ...config.struct import Floats
from ..lattice import normal_points
from .climbing import FURTHEST, Cost, climb, settle
from .fit import Fit, Problem
from .parameters import Scale, Space

IMPOSSIBLE = 1e30
DRAWS = 128  # of the other parameters, over which the linear ones' variances are averaged
AT_FOLD = 1e-3  # nearer than this, a share is reported as 0
Z_95 = 1.959964


class UnconvergedError(Exception):
    pass


def most_probable(problem: Problem, space: Space, prior_weight: float = 1.0) -> Fit:
    """With next to no weight on the priors, this is the maximum of the likelihood."""
    try:
        is_marginal = problem.integrate and prior_weight == 1
        scores, sds = (
            _marginal(problem, space) if is_marginal else _joint(problem, space, prior_weight)
        )
    except UnconvergedError as error:
        return Fit(failure=str(error))
    is_folded = np.array([p.scale == Scale.FOLDED for p in space.free], bool)
    scores[is_folded & (abs(scores) < AT_FOLD)] = 0
    (log_likelihood,) = problem.evaluate(space.rows(scores[None])).tolist()
    if not np.isfinite(log_likelihood):
        return Fit(failure="the data are impossible with these parameters")
    lows, highs = (
        ends.tolist() for ends in space.interval(scores, np.minimum(Z_95 * sds, FURTHEST))
    )
    return Fit.at(
        space,
        space.values(scores),
        sds,
        intervals={p.name: ends for p, *ends in zip(space.free, lows, highs, strict=True)},
        log_likelihood=log_likelihood,
        measurements=problem.measurements,
    )


def _joint(problem: Problem, space: Space, prior_weight: float) -> tuple[Floats, Floats]:
    """The scores at the peak, and their SDs."""
    scores, covariance = _search(problem.evaluate, problem, space, prior_weight)
    return scores, np.sqrt(covariance.diagonal())


def _marginal(problem: Problem, space: Space) -> tuple[Floats, Floats]:
    """The same, with the linear parameters integrated out during the search.

    The joint peak would favour little noise, and give those parameters too narrow intervals.
    """
    integrate = problem.integrate
    is_linear = np.array([p.scale == Scale.LINEAR for p in space.free], bool)
    assert integrate
    linear = [p for p in problem.parameters if p.scale == Scale.LINEAR]
    is_free = np.array([p.name not in space.fixed for p in linear], bool)
    centres, spreads = np.array([(p.typical, p.spread) for p in linear]).reshape(-1, 2).T
    rest = Space(problem.parameters, {p.name: p.typical for p in linear} | space.fixed)
    priors = spreads * is_free
    peak, covariance = _search(lambda rows: integrate(rows, priors).log_likelihoods, problem, rest)
    around = peak + normal_points(DRAWS, len(peak)) @ np.linalg.cholesky(covariance).T
    _, means, variances = integrate(rest.rows(around.clip(-FURTHEST, FURTHEST)), priors)
    at_peak, *_ = means
    scores = np.empty(len(space.free))
    sds = np.empty(len(space.free))
    scores[~is_linear] = peak
    sds[~is_linear] = np.sqrt(covariance.diagonal())
    scores[is_linear] = ((at_peak - centres) / spreads)[is_free]
    all_told = np.nanmean(variances + (means - at_peak) ** 2, axis=0)
    sds[is_linear] = (np.sqrt(all_told) / spreads)[is_free]
    return scores, sds


def _search(
    log_likelihoods: Cost, problem: Problem, space: Space, prior_weight: float = 1.0
) -> tuple[Floats, Floats]:
    """The scores at the highest peak, and their covariance."""

    def cost(scores: Floats, evaluate: Cost = log_likelihoods) -> Floats:
        costs = prior_weight * (scores * scores).sum(axis=1) / 2 - evaluate(space.rows(scores))
        return np.where(np.isfinite(costs), costs, IMPOSSIBLE)

    if not space.free:
        return np.zeros(0), np.zeros((0, 0))
    rough = partial(cost, evaluate=problem.rough or log_likelihoods)
    peaks = [climb(rough, start) for start in problem.starting_scores(space)]
    scores = min(peaks, key=lambda peak: peak.cost).scores
    if (proper := problem.relabelled(space, space.values(scores))) is not None:
        scores = climb(cost, space.scores(proper).clip(-FURTHEST, FURTHEST)).scores
    if not (settled := settle(cost, rough, scores, prior_weight / 2)):
        raise UnconvergedError("the search ended short of a peak")
    for far in (p for p, z in zip(space.free, settled[0], strict=True) if abs(z) >= FURTHEST):
        raise UnconvergedError(f"{far.name} ran far beyond its prior; check the data's unit")
    return settled
