"""In place of a simulated participant: a hand that repeats somebody's reaches and answers."""

from collections import deque
from collections.abc import Callable, Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...config.check import MINIMUM_JERK_PEAK
from ...config.scene import Scene
from ...config.struct import Floats, Rows
from . import motion
from .finger import Finger
from .motion import MINIMUM_JERK, Effort
from .plant import Plant

REACTION_S = 0.1
STOP_S = 0.1
TRAVEL_S, TRAVEL_M_S = 0.4, 0.4  # moves that we add take at least this long, and are no faster


class Spline(NamedTuple):
    """A cubic spline from rest through every sample of a reach, and then a stop."""

    starts_s: Floats  # of each piece, from 0
    durations_s: Floats
    terms_m: NDArray[np.complex128]

    @classmethod
    def through(cls, t_s: Floats, points_m: NDArray[np.complex128]) -> Self:
        from scipy.interpolate import CubicSpline

        cubic = CubicSpline(t_s - t_s[0], points_m, bc_type=("clamped", "not-a-knot"))
        durations_s = np.append(np.diff(cubic.x), STOP_S)
        terms_m = np.zeros((len(durations_s), motion.TERMS), np.complex128)
        terms_m[:-1, :4] = cubic.c[::-1].T * durations_s[:-1, None] ** np.arange(4)
        coast_m = cubic(cubic.x[-1], 1) * STOP_S  # the speed falls evenly to zero
        terms_m[-1, :3] = points_m[-1], coast_m, -coast_m / 2
        return cls(cubic.x, durations_s, terms_m)

    @property
    def duration_s(self) -> float:
        return float(self.durations_s.sum())


class Script(NamedTuple):
    trial: int
    spline: Spline
    answers_m: dict[str, complex]  # by the scene's cue


class Playback:
    def __init__(
        self, scripts: Sequence[Script], plant: Plant, home_m: complex, log: Callable[..., None]
    ) -> None:
        self._scripts = deque(scripts)
        self._plant = plant
        self._log = log
        self._home_m = home_m
        self._finger = Finger(home_m)
        self._answers_m: dict[str, complex] = {}
        self._at_m: complex | None = None  # where the strokes so far end, if they carry the handle
        self._busy_until_s = 0.0

    def see(self, scene: Scene, t_s: float) -> None:
        self._finger.move(self._answers_m.get(scene.cue, self._home_m), t_s)
        if scene.cue == "hold" and scene.start_m:
            self._travel(complex(*scene.start_m), t_s)
        elif scene.cue == "reach" and scene.start_m:
            while (script := self._scripts.popleft()).trial != scene.trial:
                pass
            _, spline, self._answers_m = script
            start_s = max(t_s + REACTION_S, self._busy_until_s)
            starts_s = start_s + spline.starts_s
            self._follow(
                motion.strokes(starts_s, spline.durations_s, spline.terms_m, Effort.CARRIED)
            )
            self._travel(complex(*scene.start_m), t_s)
            self._log("playback", trial=scene.trial, start_ns=round(start_s * 1e9))
        elif scene.cue == "relax":
            here_m = motion.between(MINIMUM_JERK, *[self._plant.body.position_m] * 2)
            self._follow(
                motion.strokes(max(t_s, self._busy_until_s), STOP_S, here_m, Effort.RELAXED)
            )
            self._at_m = None

    def fingertip_m(self, t_s: float) -> complex:
        return self._finger.position_m(t_s)

    def _travel(self, to_m: complex, t_s: float) -> None:
        from_m = self._plant.body.position_m if self._at_m is None else self._at_m
        duration_s = max(TRAVEL_S, MINIMUM_JERK_PEAK * abs(to_m - from_m) / TRAVEL_M_S)
        terms_m = motion.between(MINIMUM_JERK, from_m, to_m)
        start_s = max(t_s, self._busy_until_s)
        self._follow(motion.strokes(start_s, duration_s, terms_m, Effort.CARRIED))

    def _follow(self, strokes: Rows) -> None:
        self._plant.plan.extend(strokes)
        last = strokes[-1]
        self._at_m = last.terms_m.sum()
        self._busy_until_s = last.start_s + last.duration_s
