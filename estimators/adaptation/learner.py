"""One linear learner; each adaptation model is a choice of its four matrices.

A participant holds a belief m about three lateral disturbances: visual, proprioceptive, motor.
They aim at u = aim·m, see their hand at v and feel it at p, and then believe

    retention * (m + gain @ ((v − u, p − u) − senses @ m))
"""

from collections.abc import Callable
from typing import Annotated

import numpy as np

from ...config.adaptation import Learning
from ...config.jit import entry, jit
from ...config.struct import Floats, Struct

VISUAL, PROPRIO, MOTOR, BELIEFS = range(4)  # the parts of a belief
SEEN, FELT, SURPRISES = range(3)  # the parts of a surprise
AIM = np.array([-1.0, 0.0, -1.0])
SENSES = np.array([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])
DOUBLINGS = 40  # as good as 2**40 trials of experience

Vector = Annotated[Floats, (np.float64, BELIEFS)]
Gain = Annotated[Floats, (np.float64, (BELIEFS, SURPRISES))]


class Learner(Struct):
    aim: Vector
    senses: Annotated[Floats, (np.float64, (SURPRISES, BELIEFS))]
    retention: Vector
    gain: Gain  # on this trial
    seeing_gain: Gain
    blind_gain: Gain
    # A Kalman filter leaves its steady state on the first trial without a cursor.
    is_kalman: bool
    unsettled: bool
    spread: Annotated[Floats, (np.float64, (BELIEFS, BELIEFS))]
    drift: Vector  # variances, like the noise
    noise: Annotated[Floats, (np.float64, (SURPRISES, SURPRISES))]
    cross: Gain  # room to work in


def learn(learner: Learner, belief: Floats, seen_m: float | None, felt_m: float) -> Floats:
    attend(learner, seen_m is not None)
    surprise = np.array([seen_m or 0.0, felt_m]) - learner.aim @ belief - learner.senses @ belief
    return np.asarray(learner.retention * (belief + learner.gain @ surprise))


@entry
def attend(learner: Learner, sees: bool) -> None:
    """Set the gain for the next trial. Call it once for each."""
    learner.unsettled |= learner.is_kalman and not sees
    if learner.unsettled:
        _kalman_gain(learner, sees)
        _kalman_spread(learner)
        return
    for i in range(BELIEFS):
        for k in range(SURPRISES):
            learner.gain[i, k] = learner.seeing_gain[i, k] if sees else learner.blind_gain[i, k]


@jit
def _kalman_gain(learner: Learner, sees: bool) -> None:
    cross, senses, noise = learner.cross, learner.senses, learner.noise
    seen, both, felt = noise[SEEN, SEEN], noise[SEEN, FELT], noise[FELT, FELT]
    for i in range(BELIEFS):
        cross[i, SEEN] = cross[i, FELT] = 0.0
        for j in range(BELIEFS):
            cross[i, SEEN] += learner.spread[i, j] * senses[SEEN, j]
            cross[i, FELT] += learner.spread[i, j] * senses[FELT, j]
        seen += senses[SEEN, i] * cross[i, SEEN]
        both += senses[SEEN, i] * cross[i, FELT]
        felt += senses[FELT, i] * cross[i, FELT]
    for i in range(BELIEFS):
        from_seen = (cross[i, SEEN] * felt - cross[i, FELT] * both) / (seen * felt - both**2)
        learner.gain[i, SEEN] = from_seen if sees else 0.0
        learner.gain[i, FELT] = (cross[i, FELT] - learner.gain[i, SEEN] * both) / felt


@jit
def _kalman_spread(learner: Learner) -> None:
    gain, cross, kept = learner.gain, learner.cross, learner.retention
    for i in range(BELIEFS):
        for j in range(i, BELIEFS):
            learnt = gain[i, SEEN] * cross[j, SEEN] + gain[i, FELT] * cross[j, FELT]
            left = kept[i] * (learner.spread[i, j] - learnt) * kept[j]
            learner.spread[i, j] = learner.spread[j, i] = left
        learner.spread[i, i] += learner.drift[i]


def bayesian(given: Learning) -> Learner:
    """A Kalman filter on all three disturbances, which starts at its steady state."""
    retention = np.array([given.a_v, given.a_p, given.a_y])
    drift = np.square([given.drift_v_m, given.drift_p_m, given.drift_y_m])
    noise = np.diag([given.sigma_v_m, given.sigma_p_m]) ** 2 + given.sigma_y_m**2
    spread = _steady_covariance(retention, np.diag(drift), noise)
    gain = spread @ SENSES.T @ np.linalg.inv(SENSES @ spread @ SENSES.T + noise)
    return _linear(retention, gain, is_kalman=True, spread=spread, drift=drift, noise=noise)


def mle(given: Learning) -> Learner:
    """The senses recalibrate only when they disagree; their fused error trains the movement."""
    w_v = given.sigma_p_m**2 / (given.sigma_v_m**2 + given.sigma_p_m**2)
    w_p, eta, xi = 1 - w_v, given.eta, given.xi
    gain = [[eta * w_p, -eta * w_p], [-eta * w_v, eta * w_v], [xi * w_v, xi * w_p]]
    return _linear([1.0, 1.0, given.a_y], gain, blind_gain=[[0, 0], [0, 0], [0, xi]])


def none(_: Learning) -> Learner:
    return _linear(1.0, 0.0)


def _linear(retention: object, gain: object, **more: object) -> Learner:
    given = {"retention": retention, "gain": gain, "seeing_gain": gain} | more
    return Learner.new(aim=AIM, senses=SENSES, **given)


LEARNERS: dict[str, Callable[[Learning], Learner]] = {
    "bayesian": bayesian,
    "mle": mle,
    "none": none,
}


def _steady_covariance(retention: Floats, drift: Floats, noise: Floats) -> Floats:
    """Solve the Riccati equation by doubling: each round covers twice the trials of the last."""
    step, information, spread = np.diag(retention), SENSES.T @ np.linalg.solve(noise, SENSES), drift
    for _ in range(DOUBLINGS):
        shrink = np.linalg.inv(np.eye(len(retention)) + information @ spread)
        step, information, spread = (
            step @ shrink @ step,
            information + step @ shrink @ information @ step.T,
            spread + step.T @ spread @ shrink @ step,
        )
    return spread
