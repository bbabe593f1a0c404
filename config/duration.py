"""How long a trial takes a practised participant."""

import math

from .check import MINIMUM_JERK_PEAK
from .schedule import Trial
from .steps import LocaliseHand, Reach
from .tasks import Task

POINTING_S, CHOOSING_S, READING_S = 1.6, 0.6, 15.0  # the first is there and back


def duration_s(trial: Trial) -> float:
    seconds = trial.break_s + READING_S * bool(trial.instructions) + trial.extra_hold_s
    for step, at_m in trial.steps:
        if isinstance(step, Reach):
            mean_m_s = sum(step.good_speed_m_s) / 2 / MINIMUM_JERK_PEAK
            seconds += step.hold_s + max(
                2 * math.dist(trial.start_m, at_m) / mean_m_s, trial.least_s
            )
        elif isinstance(step, Task) and trial.draw:
            moves = trial.draw.cues not in ("cloud", "target")
            seconds += step.intervals(trial.draw) * (
                step.show_s + (2 * step.move_s if moves else CHOOSING_S)
            )
            seconds += POINTING_S + step.still_s if trial.draw.report else CHOOSING_S
        else:
            seconds += POINTING_S + step.still_s
            seconds += 2 * step.move_s if isinstance(step, LocaliseHand) else 0.0
    return seconds
