"""The experimenter's Kalman filter, whose state is the participant's belief.

The robot never sees what the participant senses. It measures a reach error and two pointing
biases, all linear in the belief and in four constants of the person. The state therefore carries
those constants too, and the filter stays exact.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np

from ...config.adaptation import Assumptions
from ...config.jit import entry, jit
from ...config.struct import Floats, Struct
from .learner import BELIEFS, FELT, MOTOR, PROPRIO, SEEN, VISUAL, Learner, attend

# The state starts with the belief, and goes on with:
BIAS_V, BIAS_P, BIAS_REACH, SHIFT_PER_GAIN, STATES = range(BELIEFS, BELIEFS + 5)


class Observation(NamedTuple):
    """One trial, all lateral. NaN is a missing value."""

    gain_n_s_m: float
    cursor_shift_m: float
    reach_error_m: float
    visual_bias_m: float
    proprio_bias_m: float
    in_channel: bool = False  # which holds the hand at no error, whatever the aim
    clamped: bool = False  # the cursor was at `cursor_shift_m`, wherever the hand went
    unseen: bool = False
    too_slow: bool = False  # to meet the field's usual force, so the error says little of the aim


class Tracker(Struct):
    estimate: Annotated[Floats, (np.float64, STATES)]
    covariance: Annotated[Floats, (np.float64, (STATES, STATES))]
    log_likelihood: float
    predicted_m: Annotated[Floats, (np.float64, BELIEFS)]  # each measure of the last trial, unseen
    sigma_v_m: float
    sigma_p_m: float
    sigma_y_m: float
    pointing_v_m: float
    pointing_p_m: float
    # Room to work in, since compiled code allocates nothing.
    row: Annotated[Floats, (np.float64, STATES)]
    column: Annotated[Floats, (np.float64, STATES)]
    transition: Annotated[Floats, (np.float64, (BELIEFS, STATES))]
    product: Annotated[Floats, (np.float64, (BELIEFS, STATES))]


def new_tracker(assumed: Assumptions) -> Tracker:
    noises = {"sigma_v_m", "sigma_p_m", "sigma_y_m", "pointing_v_m", "pointing_p_m"}
    tracker = Tracker.new(**assumed.model_dump(include=noises))
    for constant, mean, sd in (
        (BIAS_V, assumed.bias_v_m, assumed.bias_v_sd_m),
        (BIAS_P, assumed.bias_p_m, assumed.bias_p_sd_m),
        (BIAS_REACH, assumed.bias_reach_m, assumed.bias_reach_sd_m),
        (SHIFT_PER_GAIN, assumed.shift_m_per_gain, assumed.shift_sd_m_per_gain),
    ):
        tracker.estimate[constant], tracker.covariance[constant, constant] = mean, sd**2
    return tracker


@entry
def update(tracker: Tracker, learner: Learner, trial: Observation) -> None:
    tracker.predicted_m[MOTOR] = math.nan
    if not (trial.in_channel or trial.too_slow):
        _observe_reach(tracker, learner, trial)
    attend(learner, not trial.unseen)
    _learn(tracker, learner, trial)
    _observe_pointing(tracker, VISUAL, BIAS_V, trial.visual_bias_m, tracker.pointing_v_m)
    _observe_pointing(tracker, PROPRIO, BIAS_P, trial.proprio_bias_m, tracker.pointing_p_m)


@jit
def _observe_reach(tracker: Tracker, learner: Learner, trial: Observation) -> None:
    for i in range(STATES):
        tracker.row[i] = learner.aim[i] if i < BELIEFS else 0.0
    tracker.row[BIAS_REACH], tracker.row[SHIFT_PER_GAIN] = 1.0, -trial.gain_n_s_m
    tracker.predicted_m[MOTOR] = _dot(tracker.row, tracker.estimate)
    _observe(tracker, trial.reach_error_m, tracker.sigma_y_m)


@jit
def _observe_pointing(tracker: Tracker, sense: int, bias: int, value_m: float, sd_m: float) -> None:
    for i in range(STATES):
        tracker.row[i] = 0.0
    tracker.row[sense], tracker.row[bias] = -1.0, 1.0
    tracker.predicted_m[sense] = _dot(tracker.row, tracker.estimate)
    _observe(tracker, value_m, sd_m)


@jit
def _observe(tracker: Tracker, value_m: float, sd_m: float) -> None:
    """Condition on one measurement, `tracker.row` · state + noise."""
    if math.isnan(value_m):
        return
    for i in range(STATES):
        tracker.column[i] = _dot(tracker.covariance[i], tracker.row)
    variance = _dot(tracker.row, tracker.column) + sd_m**2
    surprise_m = value_m - _dot(tracker.row, tracker.estimate)
    tracker.log_likelihood -= (math.log(2 * math.pi * variance) + surprise_m**2 / variance) / 2
    for i in range(STATES):
        tracker.estimate[i] += tracker.column[i] * surprise_m / variance
        for j in range(STATES):
            tracker.covariance[i, j] -= tracker.column[i] * tracker.column[j] / variance


@jit
def _learn(tracker: Tracker, learner: Learner, trial: Observation) -> None:
    """Carry the state through the participant's own update.

    Where the reach was measured, the hand was at that error less the reach bias. Where it was
    not, the participant still felt the field, and the hand's motor noise is unknown too.
    """
    measured = trial.in_channel or not math.isnan(trial.reach_error_m)
    for i in range(BELIEFS):
        seen, felt = _weights(learner, i)
        by_hand = _hand_weight(learner, i, trial)
        row = tracker.transition[i]
        for j in range(BELIEFS):
            expected = seen * learner.senses[SEEN, j] + felt * learner.senses[FELT, j]
            aimed = (seen + felt - (0.0 if measured else by_hand)) * learner.aim[j]
            row[j] = (learner.retention[i] if i == j else 0.0) - expected - aimed
        row[BIAS_REACH] = -by_hand if measured else 0.0
        row[SHIFT_PER_GAIN] = 0.0 if measured else -by_hand * trial.gain_n_s_m
    _transform(tracker)
    error_m = trial.reach_error_m if measured and not trial.in_channel else 0.0
    motor_sd_m = 0.0 if measured else tracker.sigma_y_m
    for i in range(BELIEFS):
        seen, felt = _weights(learner, i)
        by_hand = _hand_weight(learner, i, trial)
        tracker.estimate[i] += seen * trial.cursor_shift_m + by_hand * error_m
        for j in range(BELIEFS):
            other_seen, other_felt = _weights(learner, j)
            tracker.covariance[i, j] += (
                seen * other_seen * tracker.sigma_v_m**2
                + felt * other_felt * tracker.sigma_p_m**2
                + by_hand * _hand_weight(learner, j, trial) * motor_sd_m**2
            )


@jit
def _weights(learner: Learner, belief: int) -> tuple[float, float]:
    """How much of the seen and of the felt surprise this belief keeps until the next trial."""
    kept = learner.retention[belief]
    return kept * learner.gain[belief, SEEN], kept * learner.gain[belief, FELT]


@jit
def _hand_weight(learner: Learner, belief: int, trial: Observation) -> float:
    """How much of the hand's own error it keeps. A clamped cursor shows none of that."""
    seen, felt = _weights(learner, belief)
    return felt if trial.clamped else seen + felt


@jit
def _transform(tracker: Tracker) -> None:
    """belief ← `tracker.transition` @ state. The constants stay as they are."""
    for i in range(BELIEFS):
        tracker.column[i] = _dot(tracker.transition[i], tracker.estimate)
        for j in range(STATES):
            tracker.product[i, j] = _dot(tracker.transition[i], tracker.covariance[j])
    for i in range(BELIEFS):
        tracker.estimate[i] = tracker.column[i]
        for j in range(i, STATES):
            value = tracker.product[i, j]
            if j < BELIEFS:
                value = _dot(tracker.product[i], tracker.transition[j])
            tracker.covariance[i, j] = tracker.covariance[j, i] = value


@jit
def _dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for i in range(STATES):
        total += first[i] * second[i]
    return total
