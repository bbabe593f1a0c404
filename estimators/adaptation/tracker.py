"""The experimenter's Kalman filter, whose state is the participant's belief.

The robot never sees what the participant senses. It measures a reach error and two pointing
biases, all linear in the belief and in four constants of the person. The state therefore carries
those constants too, and the filter stays exact.
"""

import math
from typing import Annotated

import numpy as np

from ...config.adaptation import Constants
from ...config.jit import inlined, jit
from ...config.struct import Floats, Struct
from .kalman import BELIEFS, FELT, MOTOR, PROPRIO, SEEN, VISUAL, Square, Vector
from .learner import Learner, attend

# The state starts with the belief, and goes on with:
BIAS_V, BIAS_P, BIAS_REACH, SHIFT_PER_GAIN, STATES = range(BELIEFS, BELIEFS + 5)
CONSTANTS = tuple(Constants.model_fields)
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


class Step(Struct):
    """How one kind of trial moves the belief. It is kept while the trials are alike."""

    is_ready: bool
    measured: bool
    clamped: bool
    unseen: bool
    transition: Square
    from_hand: Vector  # how much of the hand's own error is learnt
    noise: Square


class Tracker(Struct):
    estimate: Annotated[Floats, (np.float64, STATES)]
    covariance: Annotated[Floats, (np.float64, (STATES, STATES))]
    log_likelihood: float
    predicted_m: Vector  # each measure of the last trial, before it was seen
    knows_constants: bool  # then most of the covariance is zero, and is passed over
    step: Step
    # Room to work in, since compiled code allocates nothing.
    column: Annotated[Floats, (np.float64, STATES)]
    product: Annotated[Floats, (np.float64, (BELIEFS, STATES))]


@jit
def restart(tracker: Tracker, means: Constants, sds: Floats) -> None:
    """With nothing believed. `sds` are in the order of CONSTANTS."""
    tracker.log_likelihood, tracker.knows_constants, tracker.step.is_ready = 0.0, True, False
    for i in range(STATES):
        tracker.estimate[i] = tracker.column[i] = 0.0
        for j in range(STATES):
            tracker.covariance[i, j] = 0.0
    tracker.estimate[BIAS_V], tracker.estimate[BIAS_P] = means.bias_v_m, means.bias_p_m
    tracker.estimate[BIAS_REACH] = means.bias_reach_m
    tracker.estimate[SHIFT_PER_GAIN] = means.shift_m_per_gain
    for i in range(BELIEFS, STATES):
        tracker.covariance[i, i] = sds[i - BELIEFS] ** 2
        tracker.knows_constants &= sds[i - BELIEFS] == 0


@jit
def update(tracker: Tracker, learner: Learner, trial: Observation) -> None:
    step = tracker.step
    measured = trial.in_channel or not math.isnan(trial.reach_error_m)
    is_alike = (step.measured, step.clamped, step.unseen) == (measured, trial.clamped, trial.unseen)
    if learner.unsettled or not (step.is_ready and is_alike):
        step.measured = measured
        step.clamped = trial.clamped
        step.unseen = trial.unseen
        _prepare(step, learner)
    if tracker.knows_constants:
        _update(tracker, learner, trial, BELIEFS)
    else:
        _update(tracker, learner, trial, STATES)


@jit
def _prepare(step: Step, learner: Learner) -> None:
    """Where the reach was not measured, the hand's aim and its motor noise are unknown too."""
    attend(learner, not step.unseen)
    step.is_ready = True
    rates = learner.rates
    senses = learner.senses
    for i in range(BELIEFS):
        step.from_hand[i] = rates[i, FELT] + (0.0 if step.clamped else rates[i, SEEN])
    for i in range(BELIEFS):
        seen = rates[i, SEEN]
        felt = rates[i, FELT]
        unknown = step.from_hand[i] * (not step.measured)
        for j in range(BELIEFS):
            expected = seen * senses[SEEN, j] + felt * senses[FELT, j]
            step.transition[i, j] = -expected - (seen + felt - unknown) * learner.aim[j]
            step.noise[i, j] = (
                seen * rates[j, SEEN] * learner.sigma_v_m**2
                + felt * rates[j, FELT] * learner.sigma_p_m**2
                + unknown * step.from_hand[j] * learner.sigma_y_m**2
            )
        step.transition[i, i] += learner.retention[i]
        step.noise[i, i] += learner.wobble[i] ** 2


@inlined
def _update(tracker: Tracker, learner: Learner, trial: Observation, size: int) -> None:
    """Only the first `size` states are uncertain."""
    tracker.predicted_m[MOTOR], scale = math.nan, 1.0
    if not (trial.in_channel or trial.too_slow):
        scale = _observe_reach(tracker, learner, trial, size)
    _learn(tracker, learner, trial, size)
    scale *= _observe_pointing(tracker, learner, VISUAL, trial.visual_bias_m, size)
    scale *= _observe_pointing(tracker, learner, PROPRIO, trial.proprio_bias_m, size)
    tracker.log_likelihood -= math.log(scale) / 2  # one logarithm for all three, for speed


@inlined
def _observe_reach(tracker: Tracker, learner: Learner, trial: Observation, size: int) -> float:
    tracker.predicted_m[MOTOR] = _error(tracker.estimate, learner, trial, STATES)
    if math.isnan(trial.reach_error_m):
        return 1.0
    for i in range(size):
        tracker.column[i] = _error(tracker.covariance[i], learner, trial, size)
    variance = _error(tracker.column, learner, trial, size) + learner.sigma_y_m**2
    return _condition(tracker, trial.reach_error_m - tracker.predicted_m[MOTOR], variance, size)


@inlined
def _error(state: Floats, learner: Learner, trial: Observation, size: int) -> float:
    """The reach error that a state gives."""
    if size == BELIEFS:
        return _dot(learner.aim, state)
    off_m: float = state[BIAS_REACH] - trial.gain_n_s_m * state[SHIFT_PER_GAIN]
    return _dot(learner.aim, state) + off_m


@inlined
def _observe_pointing(
    tracker: Tracker, learner: Learner, sense: int, value_m: float, size: int
) -> float:
    bias, sd_m = (
        (BIAS_V, learner.pointing_v_m) if sense == VISUAL else (BIAS_P, learner.pointing_p_m)
    )
    shift = -1.0 if learner.recalibrates else 0.0
    covariance = tracker.covariance
    tracker.predicted_m[sense] = tracker.estimate[bias] + shift * tracker.estimate[sense]
    if math.isnan(value_m):
        return 1.0
    for i in range(size):
        tracker.column[i] = shift * covariance[sense, i]
        if size > BELIEFS:
            tracker.column[i] += covariance[bias, i]
    variance = tracker.column[bias] + sd_m**2 + shift * tracker.column[sense]
    return _condition(tracker, value_m - tracker.predicted_m[sense], variance, size)


@inlined
def _condition(tracker: Tracker, surprise_m: float, variance: float, size: int) -> float:
    """On a measure whose covariance with the state is `column`. Returns 2π times its variance."""
    precision = 1 / variance
    column = tracker.column
    tracker.log_likelihood -= surprise_m**2 * precision / 2
    for i in range(size):
        tracker.estimate[i] += column[i] * surprise_m * precision
        for j in range(i + 1):
            left = tracker.covariance[i, j] - column[i] * column[j] * precision
            tracker.covariance[i, j] = tracker.covariance[j, i] = left
    return math.tau * variance


@inlined
def _learn(tracker: Tracker, learner: Learner, trial: Observation, size: int) -> None:
    """Carry the state through the participant's own update. The constants stay as they are.

    Where the reach was measured, the hand was at that error less the reach bias. Where it was
    not, the participant still felt the field.
    """
    step = tracker.step
    error_m = trial.reach_error_m if step.measured and not trial.in_channel else 0.0
    for i in range(BELIEFS):
        given_m = learner.rates[i, SEEN] * trial.cursor_shift_m + step.from_hand[i] * error_m
        tracker.column[i] = given_m + _next(tracker.estimate, i, step, trial, STATES)
        for j in range(size):
            tracker.product[i, j] = _next(tracker.covariance[j], i, step, trial, size)
    for i in range(BELIEFS):
        tracker.estimate[i] = tracker.column[i]
        for j in range(i, size):
            value = tracker.product[i, j]
            if j < BELIEFS:
                value = step.noise[i, j] + _next(tracker.product[i], j, step, trial, size)
            tracker.covariance[i, j] = tracker.covariance[j, i] = value


@inlined
def _next(state: Floats, belief: int, step: Step, trial: Observation, size: int) -> float:
    """The part of the next belief that is linear in the state."""
    if size == BELIEFS:
        return _dot(step.transition[belief], state)
    off_m = state[BIAS_REACH] if step.measured else trial.gain_n_s_m * state[SHIFT_PER_GAIN]
    unlearnt_m: float = step.from_hand[belief] * off_m
    return _dot(step.transition[belief], state) - unlearnt_m


@inlined
def _dot(row: Floats, state: Floats) -> float:
    """Over the belief alone."""
    total: float = (
        row[VISUAL] * state[VISUAL] + row[PROPRIO] * state[PROPRIO] + row[MOTOR] * state[MOTOR]
    )
    return total
