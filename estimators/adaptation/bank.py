"""Trackers side by side, each for another kind of person, and weighed by their evidence."""

import math

import numpy as np

from ...config.adaptation import LEARNERS, Assumptions
from ...config.jit import entry, jit
from ...config.struct import Floats, Rows, Struct
from ..lattice import normal_points
from .kalman import BELIEFS, Doubling, Vector
from .learner import Learner, configure
from .tracker import Observation, Tracker, new_tracker, update
from .traits import VARYING, people, scatter

MEMBERS = 2048


class Member(Struct):
    tracker: Tracker
    learner: Learner


class Verdict(Struct):
    belief_m: Vector
    belief_sd_m: Vector
    predicted_m: Vector  # each measure of the last trial, by the weights before it
    log_likelihood: float


class Bank:
    def __init__(self, model: str, assumed: Assumptions, kinds: Rows | None = None) -> None:
        """By default, of people who are scattered evenly about what is assumed."""
        kinds = _spread_about(assumed) if kinds is None else kinds
        self.members: Rows = np.zeros(len(kinds), Member.dtype)
        self.members["tracker"] = new_tracker(assumed)
        self._weights = np.full(len(kinds), 1 / len(kinds))
        self._verdicts = np.zeros(1, Verdict.dtype)  # Numba takes an array quicker than a record
        self.verdict: Verdict = self._verdicts[0]
        _configure(self.members, LEARNERS.index(model), kinds, Doubling.new())

    def update(self, trial: Observation) -> None:
        _update(self.members, self._weights, trial, self._verdicts)


def _spread_about(assumed: Assumptions) -> Rows:
    kinds = people(assumed, MEMBERS if assumed.scatter else 1)
    scatter(kinds, assumed.scatter * normal_points(len(kinds), len(VARYING)))
    return kinds


@entry
def _configure(members: Rows, kind: int, kinds: Rows, room: Doubling) -> None:
    for at in range(len(members)):
        configure(members[at].learner, kind, kinds[at], room)


@entry
def _update(members: Rows, weights: Floats, trial: Observation, verdicts: Rows) -> None:
    verdict, best = verdicts[0], -math.inf
    for i in range(BELIEFS):
        verdict.predicted_m[i] = 0.0
    for at in range(len(members)):
        tracker = members[at].tracker
        update(tracker, members[at].learner, trial)
        best = max(best, tracker.log_likelihood)
        for i in range(BELIEFS):
            verdict.predicted_m[i] += weights[at] * tracker.predicted_m[i]
    total = 0.0
    for at in range(len(members)):
        weights[at] = math.exp(members[at].tracker.log_likelihood - best)
        total += weights[at]
    verdict.log_likelihood = best + math.log(total / len(members))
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
