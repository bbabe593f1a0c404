"""An attempt at a trial as a row of the trial table."""

import math

from ...config.conditions import Perturbation
from ...config.schema import Point
from ...estimators import reach
from ...estimators.line import Line
from ..stream.messages import Message

SENSES = {"localise_target": ("visual", "target"), "localise_hand": ("proprio", "hand")}
PLANNED = ("block", "trial", "attempt", "planned_trial", "catch")


def trial_row(
    session: Message, start: Message, end: Message, out: reach.Measures, answers: dict[str, Message]
) -> Message:
    """`start` and `end` are the trial's events."""
    row = session | {name: start[name] for name in PLANNED}
    row |= planned_columns(Perturbation.described(start), start["start_m"], start["target_m"])
    row |= {
        "outcome": end["outcome"],
        "pauses": " ".join(end["pauses"]) or None,
        "speed": end.get("speed"),
        "cursor_age_s": end.get("cursor_age_s"),
    }
    line = Line.between(start["start_m"], start["target_m"])
    for step, names in SENSES.items():
        row |= _localisation(line, answers.get(step, {}), *names)
    return row | _reach(start, out)


def planned_columns(perturbation: Perturbation, start_m: Point, target_m: Point) -> Message:
    names = ("start_x_m", "start_y_m", "target_x_m", "target_y_m")
    return perturbation.describe() | dict(zip(names, (*start_m, *target_m), strict=True))


def _reach(start: Message, out: reach.Measures) -> Message:
    is_pushed_aside = start["field"] == "none" or start["gain_n_s_m"]
    reference_n_s_m = start["reference_gain_n_s_m"] if start["field"] == "channel" else 0.0
    turnaround = {
        "reach_error_m": float(out.error_m),
        "reach_extent_m": float(out.extent_m),
        "hand_deg": math.degrees(math.atan2(-out.error_m, out.ahead_m)),
    }
    return (turnaround if out.turned_back else dict.fromkeys(turnaround)) | {
        "peak_speed_m_s": float(out.peak_speed_m_s),
        "delivered_gain_n_s_m": reach.delivered_gain_n_s_m(out) if is_pushed_aside else None,
        "adaptation_index": reach.adaptation_index(out, reference_n_s_m),
        "reference_gain_n_s_m": reference_n_s_m or None,
    }


def _localisation(line: Line, answer: Message, sense: str, truth: str) -> Message:
    true_x, true_y = answer.get("true_m", (None, None))
    finger_x, finger_y = answer.get("fingertip_m", (None, None))
    miss = (line, finger_x - true_x, finger_y - true_y) if answer else None
    return {
        f"{sense}_bias_m": float(reach.rightward(*miss)) if miss else None,
        f"{sense}_bias_y_m": float(reach.ahead(*miss)) if miss else None,
        f"{sense}_{truth}_x_m": true_x,
        f"{sense}_{truth}_y_m": true_y,
        f"{sense}_fingertip_x_m": finger_x,
        f"{sense}_fingertip_y_m": finger_y,
    }
