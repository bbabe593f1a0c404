"""One linear learner; each adaptation model is a choice of its matrices.

A participant holds a belief m about three lateral disturbances: visual, proprioceptive, motor.
They aim at u = aim·m, see their hand at v and feel it at p, and then believe

    retention * m + rates @ ((v − u, p − u) − senses @ m)
"""

from typing import Annotated, Any

import numpy as np

from ...config.adaptation import LEARNERS, Traits
from ...config.jit import entry, jit
from ...config.schema import Section
from ...config.struct import Floats, Struct
from .kalman import (
    BELIEFS,
    FELT,
    MOTOR,
    PROPRIO,
    SEEN,
    SURPRISES,
    VISUAL,
    Doubling,
    Gain,
    Kalman,
    Vector,
    find_gain,
    move_spread,
    settle,
)
from .traits import people

BAYESIAN, MLE, SINGLE_RATE, TWO_RATE, NONE = range(len(LEARNERS))
SLOW, FAST = MOTOR, PROPRIO  # a state-space model has no sensory beliefs, and borrows their room


class Learner(Struct):
    aim: Vector
    senses: Annotated[Floats, (np.float64, (SURPRISES, BELIEFS))]
    retention: Vector
    rates: Gain  # on this trial
    wobble: Vector  # the SD of the noise in each update
    sigma_v_m: float
    sigma_p_m: float
    sigma_y_m: float
    pointing_v_m: float
    pointing_p_m: float
    recalibrates: bool  # then what they believe of a sense shifts their pointing
    is_kalman: bool
    unsettled: bool  # a Kalman filter leaves its steady state on the first trial without a cursor
    seeing_rates: Gain
    blind_rates: Gain
    kalman: Kalman


def new_learner(name: str, given: Section | dict[str, Any]) -> Learner:
    learner = Learner.new()
    configure(learner, LEARNERS.index(name), people(given)[0], Doubling.new())
    return learner


def disturbances_m(learner: Learner, belief: Floats) -> Floats:
    """What is believed of vision, of proprioception, and of the motor system as a whole."""
    return belief if learner.recalibrates else np.array([0.0, 0.0, -learner.aim @ belief])


@entry
def learn(learner: Learner, belief: Floats, seen_m: float, felt_m: float, noise: Floats) -> None:
    """From one reach. `seen_m` is NaN without a cursor. `noise` is a draw for each belief."""
    sees = not np.isnan(seen_m)
    attend(learner, sees)
    seen_m = seen_m if sees else 0.0
    for i in range(BELIEFS):
        seen_m -= (learner.aim[i] + learner.senses[SEEN, i]) * belief[i]
        felt_m -= (learner.aim[i] + learner.senses[FELT, i]) * belief[i]
    for i in range(BELIEFS):
        learnt_m = learner.rates[i, SEEN] * seen_m + learner.rates[i, FELT] * felt_m
        belief[i] = learner.retention[i] * belief[i] + learnt_m + learner.wobble[i] * noise[i]


@jit
def attend(learner: Learner, sees: bool) -> None:
    """Set the rates for the next trial. Call it once for each."""
    learner.unsettled |= learner.is_kalman and not sees
    if learner.unsettled:
        find_gain(learner.kalman, sees)
        move_spread(learner.kalman, learner.retention)
        _keep(learner, learner.kalman.gain, learner.rates)
        return
    for i in range(BELIEFS):
        for k in range(SURPRISES):
            learner.rates[i, k] = learner.seeing_rates[i, k] if sees else learner.blind_rates[i, k]


@entry
def configure(learner: Learner, kind: int, traits: Traits, room: Doubling) -> None:
    _clear(learner)
    learner.pointing_v_m, learner.pointing_p_m = traits.pointing_v_m, traits.pointing_p_m
    if kind in (SINGLE_RATE, TWO_RATE):
        _state_space(learner, kind == TWO_RATE, traits)
        return
    learner.recalibrates = True
    learner.sigma_y_m = traits.sigma_y_m
    learner.sigma_v_m, learner.sigma_p_m = traits.sigma_v_m, traits.sigma_p_m
    learner.aim[VISUAL] = learner.aim[MOTOR] = -1.0
    learner.senses[SEEN, VISUAL] = learner.senses[SEEN, MOTOR] = 1.0
    learner.senses[FELT, PROPRIO] = learner.senses[FELT, MOTOR] = 1.0
    if kind == BAYESIAN:
        _bayesian(learner, traits, room)
    elif kind == MLE:
        _mle(learner, traits)


@jit
def _clear(learner: Learner) -> None:
    """To one that aims straight, senses nothing and keeps all that it believes."""
    learner.recalibrates = learner.is_kalman = learner.unsettled = False
    learner.sigma_v_m = learner.sigma_p_m = 0.0
    for i in range(BELIEFS):
        learner.aim[i], learner.retention[i], learner.wobble[i] = 0.0, 1.0, 0.0
        for k in range(SURPRISES):
            learner.senses[k, i] = learner.seeing_rates[i, k] = learner.blind_rates[i, k] = 0.0


@jit
def _bayesian(learner: Learner, traits: Traits, room: Doubling) -> None:
    """A Kalman filter on all three disturbances, which starts at its steady state."""
    kept = learner.retention
    kalman = learner.kalman
    learner.is_kalman = True
    kept[VISUAL] = traits.a_v
    kalman.drift[VISUAL] = traits.drift_v_m**2
    kept[PROPRIO] = traits.a_p
    kalman.drift[PROPRIO] = traits.drift_p_m**2
    kept[MOTOR] = traits.a_y
    kalman.drift[MOTOR] = traits.drift_y_m**2
    kalman.noise[SEEN, FELT] = kalman.noise[FELT, SEEN] = traits.sigma_y_m**2
    kalman.noise[SEEN, SEEN] = traits.sigma_v_m**2 + traits.sigma_y_m**2
    kalman.noise[FELT, FELT] = traits.sigma_p_m**2 + traits.sigma_y_m**2
    settle(kalman, kept, room)
    find_gain(kalman, True)
    _keep(learner, kalman.gain, learner.seeing_rates)


@jit
def _mle(learner: Learner, traits: Traits) -> None:
    """The senses recalibrate only when they disagree; their fused error trains the movement."""
    w_v = traits.sigma_p_m**2 / (traits.sigma_v_m**2 + traits.sigma_p_m**2)
    w_p = 1 - w_v
    rates = learner.seeing_rates
    motor_rate = traits.a_y * traits.xi
    rates[VISUAL, SEEN] = traits.eta * w_p
    rates[VISUAL, FELT] = -traits.eta * w_p
    rates[PROPRIO, SEEN] = -traits.eta * w_v
    rates[PROPRIO, FELT] = traits.eta * w_v
    rates[MOTOR, SEEN], rates[MOTOR, FELT] = motor_rate * w_v, motor_rate * w_p
    learner.retention[MOTOR] = traits.a_y
    learner.blind_rates[MOTOR, FELT] = motor_rate


@jit
def _state_space(learner: Learner, has_two: bool, traits: Traits) -> None:
    learner.sigma_y_m = traits.sigma_motor
    if has_two:
        _add_state(learner, SLOW, traits.retention_slow, traits.rate_slow, traits.sigma_state)
        _add_state(learner, FAST, traits.retention_fast, traits.rate_fast, traits.sigma_state)
    else:
        _add_state(learner, SLOW, traits.retention, traits.rate, traits.sigma_state)


@jit
def _add_state(learner: Learner, state: int, retention: float, rate: float, sd_m: float) -> None:
    """It learns from the cursor alone."""
    learner.aim[state], learner.senses[SEEN, state] = -1.0, 1.0
    learner.retention[state], learner.seeing_rates[state, SEEN] = retention, rate
    learner.wobble[state] = sd_m


@jit
def _keep(learner: Learner, gain: Floats, rates: Floats) -> None:
    """The rates are what is left of a gain by the next trial."""
    for i in range(BELIEFS):
        for k in range(SURPRISES):
            rates[i, k] = learner.retention[i] * gain[i, k]
