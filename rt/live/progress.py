"""How far the participant has adapted, which is what a criterion is judged by.

The live beliefs take everybody for a learner of some pace, and would credit one who learns
nothing. So this weighs a few paces by their evidence, from none at all to a quick one.
"""

import math

import numpy as np

from ...config.adaptation import Assumptions
from ...estimators.adaptation.bank import Bank
from ...estimators.adaptation.kalman import MOTOR, VISUAL
from ...estimators.adaptation.tracker import SHIFT_PER_GAIN
from ...estimators.adaptation.traits import people

PACES = (0.0, 0.1, 0.25, 0.5, 1.0, 2.0)  # times the assumed drifts, and so about the assumed rates
DRIFTS = ("drift_v_m", "drift_p_m", "drift_y_m")


class Progress:
    def __init__(self, assumed: Assumptions) -> None:
        paced = people(assumed, len(PACES))
        for name in DRIFTS:
            paced[name] *= np.array(PACES)
        self.bank = Bank("bayesian", assumed, paced)
        trackers = self.bank.members["tracker"]
        self._evidence, self._estimates = trackers["log_likelihood"], trackers["estimate"]

    def share(self, gain_n_s_m: float, cursor_offset_m: float) -> float | None:
        """Of a field, by the motor belief. Of a displaced cursor, by all that moves the aim."""
        if not (gain_n_s_m or cursor_offset_m):
            return None
        evidence = self._evidence.tolist()
        weights = [math.exp(each - max(evidence)) for each in evidence]
        shares = (_share(state, gain_n_s_m, cursor_offset_m) for state in self._estimates.tolist())
        return sum(w * share for w, share in zip(weights, shares, strict=True)) / sum(weights)


def _share(believed_m: list[float], gain_n_s_m: float, cursor_offset_m: float) -> float:
    if not gain_n_s_m:
        return (believed_m[VISUAL] + believed_m[MOTOR]) / cursor_offset_m
    shift_m_per_gain = believed_m[SHIFT_PER_GAIN]
    return believed_m[MOTOR] / (-shift_m_per_gain * gain_n_s_m) if shift_m_per_gain > 0 else 0.0
