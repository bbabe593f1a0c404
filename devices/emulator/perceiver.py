"""A simulated participant in the perception tasks, who relaxes their arm, senses and answers."""

from statistics import fmean
from typing import Any

import numpy as np

from ...config.rig import Rig
from ...config.scene import POINTING, Scene
from ...estimators.perception.observer import Observer, State
from . import motion
from .finger import Finger
from .motion import Effort
from .participant import Log
from .plant import Plant, advance
from .truth import Mind

DECIDING_S = 0.4


class Perceiver:
    def __init__(
        self, rig: Rig, mind: Mind, plant: Plant, rng: np.random.Generator, log: Log
    ) -> None:
        self._plant = plant
        self._log = log
        self._home_m = complex(*rig.tracker.home_m)
        self._observer = Observer(mind.learner, rig.emulator.senses, rng)
        if mind.sitting is not None:
            self._observer.state = State(*mind.belief_m)
            self._observer.sitting = mind.sitting
        self._finger = Finger(self._home_m)
        self._y_m = 0.0
        self._choice: tuple[float, dict[str, Any]] | None = None  # when it is due, and what it is
        advance(plant, plant.progress.t_s)  # the first call is the slow one
        _rehearse(Observer(mind.learner, rig.emulator.senses, np.random.default_rng(0)))
        log("participant", learner=mind.learner, **self._state())

    def see(self, scene: Scene, t_s: float) -> None:
        hand_m = self._plant.body.position_m
        observer = self._observer
        self._choice = None
        if scene.cue == "ready":
            observer.begin_trial(scene.sitting or "")
            still_m = motion.between(motion.MINIMUM_JERK, hand_m, hand_m)
            self._plant.plan.extend(motion.strokes(t_s, 1.0, still_m, Effort.RELAXED))
        elif scene.cue == "sense":
            cloud_m, self._y_m = (
                map(fmean, zip(*scene.dots_m, strict=True)) if scene.dots_m else (None, hand_m.imag)
            )
            observer.sense(hand_m.real if scene.feels else None, cloud_m, scene.reliability)
        elif scene.question:
            choice = {"trial": scene.trial, "choice": observer.choose(scene.question)}
            self._choice = t_s + DECIDING_S, choice
        if scene.cue in POINTING:
            x_m, y_m = scene.target_m or (0.0, self._y_m)
            self._finger.move(
                complex(observer.point(scene.cue.removeprefix("point_to_"), x_m), y_m), t_s
            )
            self._log("belief", trial=scene.trial, **self._state())
        elif scene.cue != "notice":
            self._finger.move(self._home_m, t_s)

    def fingertip_m(self, t_s: float) -> complex:
        return self._finger.position_m(t_s)

    def keys(self, t_s: float) -> list[tuple[str, Any]]:
        """As the display would report them."""
        if not self._choice or t_s < self._choice[0]:
            return []
        _, choice = self._choice
        self._choice = None
        return [("choice", choice)]

    def _state(self) -> dict[str, Any]:
        return {"state": [*map(float, self._observer.state)], "sitting": self._observer.sitting}


def _rehearse(observer: Observer) -> None:
    """The first call of compiled code is slow, and in real time the drives would go unanswered."""
    observer.sense(0.0, 0.0, "high")
    observer.point("hand")
    for _ in range(2):
        observer.sense(0.0, 0.0, "high")
    observer.choose("odd")
