"""A row of the trial table, as the trackers take it."""

import cmath
import math

from ...config.scene import displaced_m
from ...estimators.adaptation.tracker import MEASURES, Observation
from ..stream.messages import Message

GAIN_TOLERANCE = 0.05
GAIN_TOLERANCE_N_S_M = 0.1


def observation(row: Message) -> Observation:
    return Observation.new(
        gain_n_s_m=_gain_felt_n_s_m(row),
        cursor_shift_m=added_by_cursor_m(row),
        **{name: math.nan if row[name] is None else row[name] for name in MEASURES},
        in_channel=row["field"] == "channel",
        clamped=row["feedback"] == "clamp",
        unseen=row["feedback"] == "none",
        too_slow=row["outcome"] == "too_slow",
    )


def added_by_cursor_m(row: Message) -> float:
    """How far to the right of the hand the cursor turned round; of the line, if it was clamped."""
    length_m = math.dist(
        (row["start_x_m"], row["start_y_m"]), (row["target_x_m"], row["target_y_m"])
    )
    hand_m = 1j * cmath.rect(row["reach_extent_m"] or length_m, math.radians(row["hand_deg"] or 0))
    clamp_deg = row["clamp_deg"] if row["feedback"] == "clamp" else None
    seen_m = displaced_m(
        hand_m, 1j * length_m, row["cursor_shift_m"], row["rotation_deg"], clamp_deg
    )
    return seen_m.real - (hand_m.real if clamp_deg is None else 0.0)


def _gain_felt_n_s_m(row: Message) -> float:
    """The planned gain, unless the motors report clearly another."""
    planned = row["gain_n_s_m"]
    delivered = row["delivered_gain_n_s_m"] or 0.0
    close = math.isclose(planned, delivered, rel_tol=GAIN_TOLERANCE, abs_tol=GAIN_TOLERANCE_N_S_M)
    return float(planned if close else delivered)
