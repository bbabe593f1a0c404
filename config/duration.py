"""How long a trial takes a practised participant."""

import math

from .check import MINIMUM_JERK_PEAK
from .schedule import Trial
from .steps import Localisation, LocaliseHand
from .tasks import Draw, Task

POINTING_S, CHOOSING_S, READING_S = 1.6, 0.6, 15.0  # the first is there and back


def duration_s(trial: Trial) -> float:
    seconds = trial.break_s + READING_S * bool(trial.instructions) + trial.extra_hold_s
    if trial.judging:
        return seconds + _judging_s(*trial.judging)
    return seconds + _reach_s(trial) + sum(_localisation_s(step) for step, _ in trial.probes)


def _reach_s(trial: Trial) -> float:
    mean_m_s = sum(trial.reach.good_speed_m_s) / 2 / MINIMUM_JERK_PEAK
    moving_s = 2 * math.dist(trial.start_m, trial.target_m) / mean_m_s
    return trial.reach.hold_s + max(moving_s, trial.least_s)


def _localisation_s(step: Localisation) -> float:
    return POINTING_S + step.still_s + (2 * step.move_s if isinstance(step, LocaliseHand) else 0.0)


def _judging_s(task: Task, draw: Draw) -> float:
    moves = draw.cues not in ("cloud", "target")
    interval_s = task.show_s + (2 * task.move_s if moves else CHOOSING_S)
    answer_s = POINTING_S + task.still_s if draw.report else CHOOSING_S
    return task.intervals(draw) * interval_s + answer_s
