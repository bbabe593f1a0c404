"""Simulated observers, who do a protocol's tasks without the robot or the arm."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from ....config.loader import validate
from ....config.perception import Observers, Senses
from ....config.protocol import Protocol
from ....config.rig import Rig
from ....config.schedule import schedule
from ....config.tasks import Draw, Task
from ....estimators.fitting.fit import Fit
from ....estimators.fitting.parameters import Values
from ....estimators.perception.observer import Observer
from ....rt.live.course import Course, estimate_column
from ....rt.stream.messages import Message
from ..method import LIKELIHOOD
from ..reading import Session
from ..workers import Workers
from .fitting import fit_judges
from .judgements import judge_of

NOISES = ("sigma_1", "sigma_2_high", "sigma_2_medium", "sigma_2_low", "sigma_motor")
SHARES = ("p_common", "lapse", "alpha", "alpha_1", "alpha_2", "alpha_p")


@dataclass(frozen=True)
class Audience:
    learner: str
    population: Observers

    @classmethod
    def of(cls, learner: str, traits: Mapping[str, float] = {}) -> Self:
        return cls(learner, validate(Observers, dict(traits), "--set"))

    def table(self, protocol: Protocol, seed: int) -> tuple[pd.DataFrame, Values]:
        rows, senses = self._perform(protocol, seed)
        return pd.DataFrame(rows).astype(dict.fromkeys(("sitting", "staircase"), "string")), dict(
            senses
        )

    def embodied(self, rig: Rig, seed: int) -> Rig:
        return rig.with_traits("senses", **dict(self._draw(np.random.default_rng(seed))))

    def recover(
        self, protocol: Protocol, models: Sequence[str], seed: int
    ) -> tuple[Values, list[Fit]]:
        rows, senses = self._perform(protocol, seed)
        judge = judge_of([Session(str(seed), "", "simulated", Path(protocol.name), rows)])
        return dict(senses), fit_judges([judge], models, LIKELIHOOD, Workers(1))

    def _draw(self, rng: np.random.Generator) -> Senses:
        given = self.population
        own = {name: getattr(given, name) for name in Senses.model_fields}
        own |= {name: own[name] * rng.lognormal(0, given.scatter) for name in NOISES}
        own |= {
            name: float(expit(logit(own[name]) + rng.normal(0, given.scatter))) for name in SHARES
        }
        return Senses().model_copy(update=own | {"bias": rng.normal(given.bias, given.bias_sd)})

    def _perform(self, protocol: Protocol, seed: int) -> tuple[list[Message], Senses]:
        senses = self._draw(rng := np.random.default_rng(seed))
        observer = Observer(self.learner, senses, rng)
        course = Course()
        rows = []
        for trial in schedule(protocol, seed):
            assert trial.judging
            row = _judge(observer, course, trial.block, *trial.judging)
            course.record(row)
            if trial.number > 0:
                rows.append({"block": trial.block, "trial": trial.number} | row)
        return rows, senses


def _judge(observer: Observer, course: Course, block: str, task: Task, draw: Draw) -> Message:
    shown = course.present(block, task, draw)
    hands_m = [interval.hand_m for interval in shown.intervals]
    clouds_m = [interval.cloud_at_m(interval.hand_m) for interval in shown.intervals]
    observer.begin_trial(task.sitting or "")
    for hand_m, cloud_m in zip(hands_m, clouds_m, strict=True):
        observer.sense(hand_m, cloud_m, draw.reliability)
    row = shown.presented(hands_m, clouds_m)
    if shown.question:
        row |= shown.chosen(observer.choose(shown.question))
    if draw.report:
        row[estimate_column(draw)] = observer.point(draw.report, draw.position_m)
    return row
