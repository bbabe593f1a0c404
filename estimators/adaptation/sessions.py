"""Whole sessions at once, for many people: what they would do, and how likely what they did is.

`trials` has a row for each person, or one for all.
"""

import math
from typing import Annotated

import numpy as np

from ...config.adaptation import LEARNERS, Traits
from ...config.jit import entry, jit
from ...config.struct import Floats, Rows, Struct
from .kalman import BELIEFS, MOTOR, PROPRIO, VISUAL, Doubling, Vector
from .learner import Learner, configure, learn
from .tracker import CONSTANTS, Observation, Tracker, restart, update

# A trial's standard normal draws: one for each measure, then these, then one for each belief.
SEEING, FEELING, UPDATING = range(BELIEFS, BELIEFS + 3)
DRAWS = UPDATING + BELIEFS
NO_NOISE = np.zeros(DRAWS)
KNOWN = np.zeros(len(CONSTANTS))
ABREAST = 4  # people scored in turns, so that the processor need not wait for the last result


class Score(Struct):
    log_likelihood: float
    constants: Annotated[Floats, (np.float64, len(CONSTANTS))]
    variances: Annotated[Floats, (np.float64, len(CONSTANTS))]


class Room(Struct):
    learner: Learner
    tracker: Tracker
    doubling: Doubling
    belief: Vector


def log_likelihoods(model: str, people: Rows, trials: Rows) -> Floats:
    return integrated(model, people, trials, KNOWN)["log_likelihood"]


def integrated(model: str, people: Rows, trials: Rows, sds: Floats) -> Rows:
    """A Score for each. The CONSTANTS have normal priors of these SDs about each one's own."""
    out = np.empty(len(people), Score.dtype)
    each = trials if trials.ndim > 1 else trials[None]
    _score(LEARNERS.index(model), people, each, sds, _rooms(min(len(people), ABREAST)), out)
    return out


def predictions(model: str, person: Traits, trials: Rows) -> Floats:
    """Of each trial's MEASURES, from all that was measured before it."""
    out = np.empty((len(trials), BELIEFS))
    _predict(LEARNERS.index(model), person, trials, _rooms(1), out)
    return out


def perform(
    model: str, people: Rows, trials: Rows, rng: np.random.Generator | None = None
) -> tuple[Floats, Floats]:
    """Each person's MEASURES and beliefs on each trial. With no `rng` there is no noise."""
    trials = np.atleast_2d(trials)
    shape = len(people), trials.shape[1]
    draws = rng.standard_normal((*shape, DRAWS)) if rng else np.zeros((1, shape[1], DRAWS))
    measures, beliefs = np.empty((*shape, BELIEFS)), np.empty((*shape, BELIEFS))
    _perform(LEARNERS.index(model), people, trials, draws, _rooms(1), measures, beliefs)
    return measures, beliefs


def expectations(model: str, people: Rows, trials: Rows, starts: Rows) -> Floats:
    """Each person's MEASURES without noise, in sessions that begin at these places in `trials`."""
    out = np.empty((len(people), len(trials), BELIEFS))
    _expect(LEARNERS.index(model), people, trials, np.append(starts, len(trials)), _rooms(2), out)
    return out


def _rooms(count: int) -> Rows:
    return np.zeros(count, Room.dtype)


@entry
def _score(kind: int, people: Rows, trials: Rows, sds: Floats, rooms: Rows, out: Rows) -> None:
    for first in range(0, len(people), ABREAST):
        count = min(ABREAST, len(people) - first)
        for at in range(count):
            configure(rooms[at].learner, kind, people[first + at], rooms[at].doubling)
            restart(rooms[at].tracker, people[first + at], sds)
        for t in range(trials.shape[1]):
            for at in range(count):
                trial = trials[first + at if len(trials) > 1 else 0, t]
                update(rooms[at].tracker, rooms[at].learner, trial)
        for at in range(count):
            _read_off(rooms[at].tracker, out[first + at])


@jit
def _read_off(tracker: Tracker, score: Score) -> None:
    score.log_likelihood = tracker.log_likelihood
    for i in range(len(CONSTANTS)):
        score.constants[i] = tracker.estimate[BELIEFS + i]
        score.variances[i] = tracker.covariance[BELIEFS + i, BELIEFS + i]


@entry
def _predict(kind: int, person: Traits, trials: Rows, rooms: Rows, out: Floats) -> None:
    room = rooms[0]
    configure(room.learner, kind, person, room.doubling)
    restart(room.tracker, person, KNOWN)
    for t in range(len(trials)):
        update(room.tracker, room.learner, trials[t])
        for i in range(BELIEFS):
            out[t, i] = room.tracker.predicted_m[i]


@entry
def _perform(
    kind: int, people: Rows, trials: Rows, draws: Floats, rooms: Rows, out: Floats, beliefs: Floats
) -> None:
    room = rooms[0]
    for who in range(len(people)):
        configure(room.learner, kind, people[who], room.doubling)
        for i in range(BELIEFS):
            room.belief[i] = 0.0
        own_trials, own_draws = trials[who % len(trials)], draws[who % len(draws)]
        for t in range(len(own_trials)):
            _do_trial(
                room.learner, room.belief, people[who], own_trials[t], own_draws[t], out[who, t]
            )
            for i in range(BELIEFS):
                beliefs[who, t, i] = room.belief[i]


@entry
def _expect(kind: int, people: Rows, trials: Rows, starts: Rows, rooms: Rows, out: Floats) -> None:
    naive, room = rooms[0], rooms[1]
    for who in range(len(people)):
        configure(naive.learner, kind, people[who], naive.doubling)
        for session in range(len(starts) - 1):
            rooms[1] = naive
            for t in range(starts[session], starts[session + 1]):
                _do_trial(room.learner, room.belief, people[who], trials[t], NO_NOISE, out[who, t])


@jit
def _do_trial(
    learner: Learner, belief: Floats, person: Traits, trial: Observation, draws: Floats, out: Floats
) -> None:
    hand_m = learner.sigma_y_m * draws[MOTOR] - person.shift_m_per_gain * trial.gain_n_s_m
    for i in range(BELIEFS):
        hand_m += learner.aim[i] * belief[i]
    hand_m = -person.bias_reach_m if trial.in_channel else hand_m
    seen_m = trial.cursor_shift_m + (0.0 if trial.clamped else hand_m)
    seen_m = math.nan if trial.unseen else seen_m + learner.sigma_v_m * draws[SEEING]
    learn(learner, belief, seen_m, hand_m + learner.sigma_p_m * draws[FEELING], draws[UPDATING:])
    shift = -1.0 if learner.recalibrates else 0.0
    out[MOTOR] = hand_m + person.bias_reach_m
    out[VISUAL] = person.bias_v_m + shift * belief[VISUAL] + learner.pointing_v_m * draws[VISUAL]
    out[PROPRIO] = person.bias_p_m + shift * belief[PROPRIO] + learner.pointing_p_m * draws[PROPRIO]
