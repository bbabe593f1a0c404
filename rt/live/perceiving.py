"""From the rows of perception trials to the live beliefs about the observer."""

from collections import defaultdict

import numpy as np

from ...config.tasks import ALIGNING_M
from ...estimators.perception.live import CommonCause, Estimate, Shift, Threshold
from ..stream.messages import Message
from .names import PERCEIVED, PERCEPTION

MAX_SLOPE = 0.3  # of the bias line, beyond 1


class Perceiving:
    def __init__(self) -> None:
        self._thresholds: dict[tuple[object, ...], Threshold] = defaultdict(Threshold)
        self._across: dict[float, Threshold] = defaultdict(Threshold)  # by the hand's position
        self._line = (0.0, 0.0)  # of the bias against the position
        self._priors: dict[tuple[object, ...], CommonCause] = defaultdict(CommonCause)
        self._shifts: dict[str | None, Shift] = defaultdict(Shift)

    def bias_m(self, hand_m: float) -> float:
        """How far to its right the hand is felt, by the line through each position's PSE."""
        slope, middle_m = self._line
        return min(max(middle_m + slope * hand_m, -ALIGNING_M), ALIGNING_M)

    def update(self, row: Message) -> tuple[Message, dict[str, Message]]:
        """More columns for the row, and the beliefs that it bears on. The others are None."""
        hand_m = row["stimulus_1_m"]
        cloud_m = row["stimulus_2_m"]
        found = dict[str, Estimate]()
        is_pair = row["task"] == "localise" and None not in (hand_m, cloud_m)
        felt_m = hand_m + self.bias_m(hand_m) if is_pair else 0.0
        if row["level_m"] is not None and row["response"] is not None:
            found["jnd"] = self._discriminate(row).jnd_m
        if row["same"] is not None:
            prior = self._priors[row["sitting"], row["phase"]]
            prior.add(felt_m, cloud_m, row["reliability"], row["same"])
            found["p_common"] = prior.p_common
        if row["phase"] and row["same"] is None:
            shift = self._shifts[row["sitting"]]
            if is_pair and row["phase"] == "exposure":
                shift.expose(cloud_m - felt_m)
            elif row["estimate_1_m"] is not None and not is_pair:
                shift.add(row["estimate_1_m"] - hand_m)
            found["shift"] = shift.shift_m
        belief = {
            key: value
            for name, unit in PERCEIVED.items()
            for key, value in zip(
                (name + unit, f"{name}_sd{unit}"), found.get(name, (None, None)), strict=True
            )
        }
        return {"adapted_share": None}, {PERCEPTION: belief}

    def _discriminate(self, row: Message) -> Threshold:
        if row["task"] != "across":
            conflict_m = (
                round(row["stimulus_2_m"] - row["stimulus_1_m"], 6) if row["task"] == "both" else 0
            )
            threshold = self._thresholds[row["task"], row["reliability"], conflict_m]
            threshold.add(row["level_m"], row["response"])
            return threshold
        (threshold := self._across[row["standard_m"]]).add(row["level_m"], row["response"])
        places_m = np.array([*self._across])
        pses_m, sds_m = np.array([each.pse_m for each in self._across.values()]).T
        weights = sds_m**-2 / (sds_m**-2).sum()
        away_m = places_m - (centre_m := (weights * places_m).sum())
        spread = (weights * away_m**2).sum()
        slope = (
            np.clip((weights * away_m * pses_m).sum() / spread, -MAX_SLOPE, MAX_SLOPE)
            if len(places_m) > 1
            else 0.0
        )
        self._line = float(slope), float((weights * pses_m).sum() - slope * centre_m)
        return threshold


def load_compiled_code() -> None:
    Threshold().add(0.0, True)
    CommonCause().add(0.0, 0.0, "high", True)
