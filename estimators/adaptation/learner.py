"""One linear learner; each adaptation model is a choice of its four matrices.

A participant holds a belief m about three lateral disturbances: visual, proprioceptive, motor.
They aim at u = aim·m, see their hand at v and feel it at p, and then believe

    retention * (m + gain @ ((v − u, p − u) − senses @ m))
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ...config.adaptation import Learning
from ...config.struct import Floats

VISUAL, PROPRIO, MOTOR = range(3)  # the parts of a belief
SEEN, FELT = range(2)  # the parts of a surprise
AIM = np.array([-1.0, 0.0, -1.0])
SENSES = np.array([[1.0, 0.0, 1.0], [0.0, 1.0, 1.0]])
DOUBLINGS = 40  # as good as 2**40 trials of experience


class Learner(NamedTuple):
    aim: Floats
    senses: Floats
    retention: Floats
    gain: Floats


def learn(learner: Learner, belief: Floats, seen_m: float, felt_m: float) -> Floats:
    surprise = np.array([seen_m, felt_m]) - learner.aim @ belief - learner.senses @ belief
    return np.asarray(learner.retention * (belief + learner.gain @ surprise))


def bayesian(given: Learning) -> Learner:
    """A Kalman filter on all three disturbances, at its steady state."""
    retention = np.array([given.a_v, given.a_p, given.a_y])
    drift = np.diag([given.drift_v_m, given.drift_p_m, given.drift_y_m]) ** 2
    noise = np.diag([given.sigma_v_m, given.sigma_p_m]) ** 2 + given.sigma_y_m**2
    spread = _steady_covariance(retention, drift, noise)
    gain = spread @ SENSES.T @ np.linalg.inv(SENSES @ spread @ SENSES.T + noise)
    return Learner(AIM, SENSES, retention, gain)


def mle(given: Learning) -> Learner:
    """The senses recalibrate only when they disagree; their fused error trains the movement."""
    w_v = given.sigma_p_m**2 / (given.sigma_v_m**2 + given.sigma_p_m**2)
    w_p, eta, xi = 1 - w_v, given.eta, given.xi
    gain = np.array([[eta * w_p, -eta * w_p], [-eta * w_v, eta * w_v], [xi * w_v, xi * w_p]])
    return Learner(AIM, SENSES, np.array([1.0, 1.0, given.a_y]), gain)


def none(_: Learning) -> Learner:
    return Learner(AIM, SENSES, np.ones(3), np.zeros((3, 2)))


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
