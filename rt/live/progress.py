"""How far the participant has adapted, which is what a criterion is judged by.

One tracker takes its learning rates as known, and would credit anybody with what its model
predicts. So this weighs several by their evidence, from one that learns nothing to a quick one.
"""

import math

from ...config.adaptation import Assumptions
from ...estimators.adaptation import tracker
from ...estimators.adaptation.learner import MOTOR, VISUAL, bayesian
from ...estimators.adaptation.tracker import Observation, Tracker

PACES = (0.0, 0.1, 0.25, 0.5, 1.0, 2.0)  # times the assumed drifts, and so about the assumed rates
DRIFTS = ("drift_v_m", "drift_p_m", "drift_y_m")


class Progress:
    def __init__(self, assumed: Assumptions) -> None:
        paced = [
            assumed.model_copy(update={key: pace * getattr(assumed, key) for key in DRIFTS})
            for pace in PACES
        ]
        self._bank = [(tracker.new_tracker(each), bayesian(each)) for each in paced]

    def update(self, trial: Observation) -> None:
        for state, learner in self._bank:
            tracker.update(state, learner, trial)

    def share(self, gain_n_s_m: float, cursor_offset_m: float) -> float | None:
        """Of a field, by the motor belief. Of a displaced cursor, by all that moves the aim."""
        if not (gain_n_s_m or cursor_offset_m):
            return None
        evidence = [float(state.log_likelihood) for state, _ in self._bank]
        weights = [math.exp(each - max(evidence)) for each in evidence]
        shares = (_share(state, gain_n_s_m, cursor_offset_m) for state, _ in self._bank)
        return sum(w * share for w, share in zip(weights, shares, strict=True)) / sum(weights)


def _share(state: Tracker, gain_n_s_m: float, cursor_offset_m: float) -> float:
    believed_m: list[float] = state.estimate.tolist()
    if not gain_n_s_m:
        return (believed_m[VISUAL] + believed_m[MOTOR]) / cursor_offset_m
    shift_m_per_gain = believed_m[tracker.SHIFT_PER_GAIN]
    return believed_m[MOTOR] / (-shift_m_per_gain * gain_n_s_m) if shift_m_per_gain > 0 else 0.0
