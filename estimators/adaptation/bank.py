"""Trackers side by side, each for another kind of person, and weighed by their evidence."""

import math

import numpy as np

from ...config.adaptation import LEARNERS, Assumptions
from ...config.jit import entry, jit
from ...config.struct import Floats, Rows, Struct
from ..lattice import normal_points
from .kalman import BELIEFS, Doubling, Vector
from .learner import Learner, configure
from .tracker import Observation, Tracker, restart, update
from .traits import VARYING, people, scatter

MEMBERS = 1024
# So few cannot fill a dozen dimensions, and the best would get too much of the weight. Taking the
# evidence to this power keeps others in play.
TEMPER = 0.6
# The prior chance that the assumed constants are right. Without it, the bands of somebody who has
# them stay too wide.
AS_ASSUMED = 1 / 3


class Member(Struct):
    tracker: Tracker
    learner: Learner
    prior: float


class Verdict(Struct):
    belief_m: Vector
    belief_sd_m: Vector
    predicted_m: Vector  # each measure of the last trial, by the weights before it
    log_likelihood: float


class Bank:
    def __init__(self, model: str, assumed: Assumptions, kinds: Rows | None = None) -> None:
        """By default, of people who are scattered about what is assumed."""
        kinds, priors = _spread_about(assumed) if kinds is None else (kinds, 1 / len(kinds))
        self.members: Rows = np.zeros(len(kinds), Member.dtype)
        self.members["prior"] = priors
        self._weights = self.members["prior"].copy()
        self._verdicts = np.zeros(1, Verdict.dtype)  # Numba takes an array quicker than a record
        sds = [assumed.bias_v_sd_m, assumed.bias_p_sd_m, assumed.bias_reach_sd_m]
        sds.append(assumed.shift_sd_m_per_gain)
        _configure(self.members, LEARNERS.index(model), kinds, np.array(sds), Doubling.new())

    @property
    def verdict(self) -> Verdict:
        verdict: Verdict = self._verdicts[0]
        return verdict

    def update(self, trials: Rows) -> None:
        """With an array of Observations, usually of one."""
        _follow(self.members, self._weights, trials, self._verdicts)


def _spread_about(assumed: Assumptions) -> tuple[Rows, Floats | float]:
    """With their priors. The first is as assumed, and all together have an SD of `scatter`."""
    if not assumed.scatter:
        return people(assumed), 1.0
    kinds = people(assumed, MEMBERS)
    spread = assumed.scatter / math.sqrt(1 - AS_ASSUMED)
    scatter(kinds, spread * normal_points(MEMBERS, len(VARYING)))
    return kinds, np.append(AS_ASSUMED, np.full(MEMBERS - 1, (1 - AS_ASSUMED) / (MEMBERS - 1)))


@entry
def _configure(members: Rows, kind: int, kinds: Rows, sds: Floats, room: Doubling) -> None:
    for at in range(len(members)):
        configure(members[at].learner, kind, kinds[at], room)
        restart(members[at].tracker, kinds[at], sds)


@entry
def _follow(members: Rows, weights: Floats, trials: Rows, verdicts: Rows) -> None:
    for trial in trials:
        _update(members, weights, trial, verdicts[0])


@jit
def _update(members: Rows, weights: Floats, trial: Observation, verdict: Verdict) -> None:
    best = -math.inf
    for i in range(BELIEFS):
        verdict.predicted_m[i] = 0.0
    for at in range(len(members)):
        tracker = members[at].tracker
        update(tracker, members[at].learner, trial)
        best = max(best, tracker.log_likelihood)
        for i in range(BELIEFS):
            verdict.predicted_m[i] += weights[at] * tracker.predicted_m[i]
    evidence = total = 0.0
    for at in range(len(members)):
        behind = members[at].tracker.log_likelihood - best
        weights[at] = members[at].prior * math.exp(TEMPER * behind)
        evidence += members[at].prior * math.exp(behind)
        total += weights[at]
    verdict.log_likelihood = best + math.log(evidence)
    for at in range(len(members)):
        weights[at] /= total
    _mix(members, weights, verdict)


@jit
def _mix(members: Rows, weights: Floats, verdict: Verdict) -> None:
    means, squares = verdict.belief_m, verdict.belief_sd_m
    for i in range(BELIEFS):
        means[i] = squares[i] = 0.0
    for at in range(len(members)):
        tracker = members[at].tracker
        for i in range(BELIEFS):
            means[i] += weights[at] * tracker.estimate[i]
            squares[i] += weights[at] * (tracker.estimate[i] ** 2 + tracker.covariance[i, i])
    for i in range(BELIEFS):
        verdict.belief_sd_m[i] = math.sqrt(max(squares[i] - means[i] ** 2, 0.0))
