"""The experimenter's Kalman filter, whose state is the participant's belief.

The robot never sees what the participant senses. It measures a reach error and two pointing
biases, all linear in the belief and in four constants of the person. The state therefore carries
those constants too, and the filter stays exact.
"""

import math
from typing import Annotated

import numpy as np

from ...config.adaptation import Assumptions, Constants
from ...config.jit import entry, inlined, jit
from ...config.struct import Floats, Struct
from .kalman import BELIEFS, FELT, MOTOR, PROPRIO, SEEN, VISUAL, Square, Vector
from .learner import Learner, attend

# The state starts with the belief, and goes on with:
BIAS_V, BIAS_P, BIAS_REACH, SHIFT_PER_GAIN, STATES = range(BELIEFS, BELIEFS + 5)
MEASURES = ("visual_bias_m", "proprio_bias_m", "reach_error_m")  # by the belief each tells most of


class Observation(Struct):
    """One trial, all lateral. NaN is a missing value."""

    gain_n_s_m: float
    cursor_shift_m: float
    reach_error_m: float
    visual_bias_m: float
    proprio_bias_m: float
    in_channel: bool  # which holds the hand at no error, whatever the aim
    clamped: bool  # the cursor was at `cursor_shift_m`, wherever the hand went
    unseen: bool
    too_slow: bool  # to meet the field's usual force, so the error says little of the aim


class Tracker(Struct):
    estimate: Annotated[Floats, (np.float64, STATES)]
    covariance: Annotated[Floats, (np.float64, (STATES, STATES))]
    log_likelihood: float
    predicted_m: Vector  # each measure of the last trial, before it was seen
    knows_constants: bool  # then most of the covariance is zero, and is passed over
    # Room to work in, since compiled code allocates nothing.
    column: Annotated[Floats, (np.float64, STATES)]
    transition: Square
    product: Annotated[Floats, (np.float64, (BELIEFS, STATES))]


def new_tracker(assumed: Assumptions) -> Tracker:
    tracker = Tracker.new()
    for constant, mean, sd in (
        (BIAS_V, assumed.bias_v_m, assumed.bias_v_sd_m),
        (BIAS_P, assumed.bias_p_m, assumed.bias_p_sd_m),
        (BIAS_REACH, assumed.bias_reach_m, assumed.bias_reach_sd_m),
        (SHIFT_PER_GAIN, assumed.shift_m_per_gain, assumed.shift_sd_m_per_gain),
    ):
        tracker.estimate[constant], tracker.covariance[constant, constant] = mean, sd**2
    return tracker


@jit
def restart(tracker: Tracker, known: Constants) -> None:
    tracker.log_likelihood, tracker.knows_constants = 0.0, True
    for i in range(STATES):
        tracker.estimate[i] = tracker.column[i] = 0.0
        for j in range(STATES):
            tracker.covariance[i, j] = 0.0
    tracker.estimate[BIAS_V], tracker.estimate[BIAS_P] = known.bias_v_m, known.bias_p_m
    tracker.estimate[BIAS_REACH] = known.bias_reach_m
    tracker.estimate[SHIFT_PER_GAIN] = known.shift_m_per_gain


@entry
def update(tracker: Tracker, learner: Learner, trial: Observation) -> None:
    attend(learner, not trial.unseen)
    if tracker.knows_constants:
        _update(tracker, learner, trial, BELIEFS)
    else:
        _update(tracker, learner, trial, STATES)


@inlined
def _update(tracker: Tracker, learner: Learner, trial: Observation, size: int) -> None:
    """Only the first `size` states are uncertain."""
    tracker.predicted_m[MOTOR], scale = math.nan, 1.0
    if not (trial.in_channel or trial.too_slow):
        scale *= _observe_reach(tracker, learner, trial, size)
    _learn(tracker, learner, trial, size)
    shift = -1.0 if learner.recalibrates else 0.0
    for sense, bias, value_m, sd_m in (
        (VISUAL, BIAS_V, trial.visual_bias_m, learner.pointing_v_m),
        (PROPRIO, BIAS_P, trial.proprio_bias_m, learner.pointing_p_m),
    ):
        predicted_m = tracker.estimate[bias] + shift * tracker.estimate[sense]
        tracker.predicted_m[sense] = predicted_m
        if not math.isnan(value_m):
            for i in range(size):
                tracker.column[i] = (
                    tracker.covariance[bias, i] + shift * tracker.covariance[sense, i]
                )
            variance = tracker.column[bias] + shift * tracker.column[sense] + sd_m**2
            scale *= _condition(tracker, value_m - predicted_m, variance, size)
    tracker.log_likelihood -= math.log(scale) / 2  # one logarithm for all three, for speed


@inlined
def _observe_reach(tracker: Tracker, learner: Learner, trial: Observation, size: int) -> float:
    tracker.predicted_m[MOTOR] = _error(tracker.estimate, learner, trial)
    if math.isnan(trial.reach_error_m):
        return 1.0
    for i in range(size):
        tracker.column[i] = _error(tracker.covariance[i], learner, trial)
    variance = _error(tracker.column, learner, trial) + learner.sigma_y_m**2
    return _condition(tracker, trial.reach_error_m - tracker.predicted_m[MOTOR], variance, size)


@inlined
def _error(state: Floats, learner: Learner, trial: Observation) -> float:
    """The reach error that a state gives."""
    total: float = state[BIAS_REACH] - trial.gain_n_s_m * state[SHIFT_PER_GAIN]
    for i in range(BELIEFS):
        total += learner.aim[i] * state[i]
    return total


@inlined
def _condition(tracker: Tracker, surprise_m: float, variance: float, size: int) -> float:
    """On a measure whose covariance with the state is `column`. Returns 2π times its variance."""
    precision = 1 / variance
    tracker.log_likelihood -= surprise_m**2 * precision / 2
    for i in range(size):
        gain = tracker.column[i] * precision
        tracker.estimate[i] += gain * surprise_m
        for j in range(i + 1):
            left = tracker.covariance[i, j] - gain * tracker.column[j]
            tracker.covariance[i, j] = tracker.covariance[j, i] = left
    return math.tau * variance


@inlined
def _learn(tracker: Tracker, learner: Learner, trial: Observation, size: int) -> None:
    """Carry the state through the participant's own update. The constants stay as they are.

    Where the reach was measured, the hand was at that error less the reach bias. Where it was
    not, the participant still felt the field, and the hand's motor noise is unknown too.
    """
    measured = trial.in_channel or not math.isnan(trial.reach_error_m)
    _find_transition(tracker, learner, trial, measured)
    error_m = trial.reach_error_m if measured and not trial.in_channel else 0.0
    for i in range(BELIEFS):
        given_m = learner.rates[i, SEEN] * trial.cursor_shift_m
        given_m += _hand_rate(learner, i, trial) * error_m
        tracker.column[i] = given_m + _next(tracker.estimate, i, tracker, learner, trial, measured)
        for j in range(size):
            tracker.product[i, j] = _next(
                tracker.covariance[j], i, tracker, learner, trial, measured
            )
    for i in range(BELIEFS):
        tracker.estimate[i] = tracker.column[i]
        for j in range(i, size):
            value = tracker.product[i, j]
            if j < BELIEFS:
                value = _next(tracker.product[i], j, tracker, learner, trial, measured)
                value += _noise(learner, i, j, trial, measured)
            tracker.covariance[i, j] = tracker.covariance[j, i] = value


@inlined
def _find_transition(
    tracker: Tracker, learner: Learner, trial: Observation, measured: bool
) -> None:
    for i in range(BELIEFS):
        seen, felt = learner.rates[i, SEEN], learner.rates[i, FELT]
        by_aim = seen + felt - (0.0 if measured else _hand_rate(learner, i, trial))
        for j in range(BELIEFS):
            expected = seen * learner.senses[SEEN, j] + felt * learner.senses[FELT, j]
            kept = learner.retention[i] if i == j else 0.0
            tracker.transition[i, j] = kept - expected - by_aim * learner.aim[j]


@inlined
def _next(
    state: Floats,
    belief: int,
    tracker: Tracker,
    learner: Learner,
    trial: Observation,
    measured: bool,
) -> float:
    """The part of the next belief that is linear in the state."""
    off_m = state[BIAS_REACH] if measured else trial.gain_n_s_m * state[SHIFT_PER_GAIN]
    total: float = -_hand_rate(learner, belief, trial) * off_m
    for j in range(BELIEFS):
        total += tracker.transition[belief, j] * state[j]
    return total


@inlined
def _noise(learner: Learner, i: int, j: int, trial: Observation, measured: bool) -> float:
    """The covariance that one update adds to two beliefs."""
    own: float = learner.wobble[i] ** 2 if i == j else 0.0
    seen: float = learner.rates[i, SEEN] * learner.rates[j, SEEN] * learner.sigma_v_m**2
    felt: float = learner.rates[i, FELT] * learner.rates[j, FELT] * learner.sigma_p_m**2
    moved = 0.0 if measured else _hand_rate(learner, i, trial) * _hand_rate(learner, j, trial)
    return own + seen + felt + moved * learner.sigma_y_m**2


@inlined
def _hand_rate(learner: Learner, belief: int, trial: Observation) -> float:
    """How much of the hand's own error it learns. A clamped cursor shows none of that."""
    seen: float = 0.0 if trial.clamped else learner.rates[belief, SEEN]
    felt: float = learner.rates[belief, FELT]
    return seen + felt
