"""A simulated participant, who sees the scene, feels their hand, and learns from each reach."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...config.faults import Lapse
from ...config.rig import Rig
from ...config.scene import Scene
from ...estimators.adaptation.kalman import MOTOR, PROPRIO, VISUAL
from ...estimators.adaptation.learner import disturbances_m, learn, new_learner
from . import motion
from .finger import REACTION_S, Finger
from .motion import Effort
from .plant import Plant
from .rehearsal import Rehearsal, direction, offset_m, out_and_back
from .truth import BELIEFS, Mind

SETTLE_S = 0.6
THERE_M, MOVED_M = 0.003, 0.01
# The sizes of lapses.
HASTE_S, HASTE_M, DAWDLING_M_S, ASTRAY_M = 0.25, 0.04, 0.1, 0.2
SPEED_SPREAD = 0.04  # from one reach to the next, as a share
EXTENT_SD_M = 0.004

Log = Callable[..., None]


class Participant:
    """`make_up` draws who they are, and `rng` their noise from trial to trial."""

    def __init__(
        self,
        rig: Rig,
        mind: Mind,
        plant: Plant,
        make_up: np.random.Generator,
        rng: np.random.Generator,
        log: Log,
    ) -> None:
        self._rig, self._plant, self._rng, self._log = rig, plant, rng, log
        self._traits = traits = rig.emulator.person
        (self._wobbling,) = rng.spawn(1)
        self._learner = new_learner(mind.learner, traits)
        self._belief_m = np.array(mind.belief_m)
        biases_m = make_up.normal(0, traits.pointing_bias_sd_m, 4).view(np.complex128)
        self._visual_bias_m, self._proprio_bias_m = biases_m.tolist()
        self._reach_bias_m = make_up.normal(0, traits.reach_bias_sd_m)
        self._rehearsal = Rehearsal(rig, plant)
        self._shift_m_per_gain: dict[tuple[complex, complex], float] = {}
        self._reach: Scene | None = None  # the one under way
        self._busy_until_s, self._rightward = 0.0, 1 + 0j  # beliefs lie across the reach
        self._home_m = complex(*rig.tracker.home_m)
        self._lapses = list(traits.lapses)
        self._finger = Finger(self._home_m)
        # The first call of compiled code is the slow one, and this one changes nothing.
        learn(new_learner("none", traits), self._belief_m, 0.0, 0.0, np.zeros(len(BELIEFS)))
        log(
            "participant",
            learner=mind.learner,
            **self._believed(),
            visual_bias_m=_pair(self._visual_bias_m),
            proprio_bias_m=_pair(self._proprio_bias_m),
            bias_reach_m=self._reach_bias_m,
        )

    def see(self, scene: Scene, t_s: float) -> None:
        if self._reach:
            self._learn_from(self._reach)
        self._reach = scene if scene.cue == "reach" else None
        hand_m, traits = self._plant.body.position_m, self._traits
        believed_m = disturbances_m(self._learner, self._belief_m) * self._rightward
        match scene.cue:
            case "hold":
                self._finger.move(self._home_m, t_s)
                self._hold(scene, hand_m, t_s)
            case "reach":
                progress = self._plant.progress
                progress.origin_m = progress.furthest_m = _vector(scene.start_m)
                if not self._lapses_by("no-movement", scene):
                    self._reach_out(scene, t_s + REACTION_S)
            case "done":
                self._return_to_dock(hand_m, t_s)
            case "relax" | "paused":
                self._finger.move(self._home_m, t_s)
                self._settle(hand_m, hand_m, Effort.RELAXED, t_s)
            case "point_to_target":
                seen_m = _vector(scene.target_m) + self._visual_bias_m - believed_m[VISUAL]
                self._point(scene, seen_m + self._scatter_m(traits.pointing_v_m), t_s)
            case "point_to_hand":
                felt_m = hand_m + self._proprio_bias_m - believed_m[PROPRIO]
                self._point(scene, felt_m + self._scatter_m(traits.pointing_p_m), t_s)
            case "finger_home":
                self._finger.move(self._home_m, t_s)

    def fingertip_m(self, t_s: float) -> complex:
        return self._finger.position_m(t_s)

    def _lapses_by(self, lapse: Lapse, scene: Scene) -> bool:
        """Each lapse that was asked for happens once, at the first chance on its trial."""
        if is_due := (lapse, scene.trial) in self._lapses:
            self._lapses.remove((lapse, scene.trial))
        return is_due

    def _point(self, scene: Scene, to_m: complex, t_s: float) -> None:
        if self._lapses_by("out-of-range", scene):
            self._finger.move(complex(*self._rig.tracker.origin_m) - ASTRAY_M, t_s)
        elif not self._lapses_by("no-answer", scene):
            self._finger.move(to_m, t_s, wavers=self._lapses_by("unsettled", scene))

    def _hold(self, scene: Scene, hand_m: complex, t_s: float) -> None:
        start_m = _vector(scene.start_m)
        if not self._lapses_by("false-start", scene):
            self._settle(hand_m, start_m, Effort.ACTIVE, t_s)
            return
        if abs(hand_m - start_m) > THERE_M:
            self._settle(hand_m, start_m, Effort.ACTIVE, t_s)
            t_s += SETTLE_S
        t_s = max(t_s, self._busy_until_s) + HASTE_S
        out_s = SETTLE_S / 2
        self._plant.plan.extend(out_and_back(t_s, out_s, start_m, start_m + 1j * HASTE_M, 1j, 0.0))
        self._busy_until_s = t_s + 2 * out_s

    def _settle(self, from_m: complex, to_m: complex, effort: Effort, t_s: float) -> None:
        if t_s < self._busy_until_s:  # the reach's own return is about to end at the start
            from_m, t_s = to_m, self._busy_until_s
        terms_m = motion.between(motion.MINIMUM_JERK, from_m, to_m)
        self._plant.plan.extend(motion.strokes(t_s, SETTLE_S, terms_m, effort))

    def _return_to_dock(self, from_m: complex, t_s: float) -> None:
        """So that `emulate` is ready for another session."""
        dock_m = complex(*self._rig.linkage.dock_m)
        t_s = max(t_s, self._busy_until_s)
        self._finger.move(self._home_m, t_s)
        self._settle(from_m, dock_m, Effort.ACTIVE, t_s)
        self._settle(dock_m, dock_m, Effort.CARRIED, t_s + 2 * SETTLE_S)

    def _reach_out(self, scene: Scene, t_s: float) -> None:
        """Aim off by what vision is believed to add, and push against the believed field."""
        start_m, target_m = _vector(scene.start_m), _vector(scene.target_m)
        rng = self._rng
        ahead = direction(start_m, target_m)
        believed_m = disturbances_m(self._learner, self._belief_m)
        aside_m = self._reach_bias_m - believed_m[VISUAL] + rng.normal(0, self._learner.sigma_y_m)
        aim_m = target_m + ahead * complex(rng.normal(0, EXTENT_SD_M), -aside_m)
        if (start_m, target_m) not in self._shift_m_per_gain:
            shift_m_per_gain = self._rehearsal.shift_m_per_gain(start_m, target_m)
            self._shift_m_per_gain[start_m, target_m] = shift_m_per_gain
            self._log("arm", shift_m_per_gain=shift_m_per_gain)
        gain_n_s_m = -believed_m[MOTOR] / self._shift_m_per_gain[start_m, target_m]
        out_s = self._rehearsal.out_s(start_m, target_m) * rng.lognormal(0, SPEED_SPREAD)
        strokes = out_and_back(t_s, out_s, start_m, aim_m, ahead, gain_n_s_m)
        if self._lapses_by("too-slow", scene):
            slow_s = out_s * self._traits.peak_speed_m_s / DAWDLING_M_S
            strokes["start_s"] = (t_s, t_s + slow_s)
            strokes["duration_s"] = (slow_s, out_s)
        if self._lapses_by("no-return", scene):
            strokes = strokes[:1]
            strokes["terms_m"] = motion.between(motion.MINIMUM_JERK, start_m, aim_m)
        self._plant.plan.extend(strokes)
        self._busy_until_s = strokes[-1].start_s + strokes[-1].duration_s
        self._rightward = -1j * ahead

    def _learn_from(self, reach: Scene) -> None:
        """They take their own constant bias for no error, but it is not in a clamped cursor."""
        start_m, target_m = _vector(reach.start_m), _vector(reach.target_m)
        furthest_m = complex(self._plant.progress.furthest_m)
        if abs(furthest_m - start_m) < MOVED_M:
            return
        error_m = offset_m(furthest_m, start_m, target_m)
        seen_m = math.nan
        if reach.cursor == "shown":
            seen_m = offset_m(reach.cursor_m(furthest_m) or 0j, start_m, target_m)
            seen_m -= self._reach_bias_m if reach.clamp_deg is None else 0.0
            seen_m += self._rng.normal(0, self._learner.sigma_v_m)
        felt_m = error_m - self._reach_bias_m + self._rng.normal(0, self._learner.sigma_p_m)
        wobbles = self._wobbling.standard_normal(len(BELIEFS))
        learn(self._learner, self._belief_m, seen_m, felt_m, wobbles)
        self._log("belief", trial=reach.trial, reach_error_m=error_m, **self._believed())

    def _believed(self) -> dict[str, float]:
        return dict(zip(BELIEFS, self._belief_m.tolist(), strict=True))

    def _scatter_m(self, sd_m: float) -> complex:
        return complex(*self._rng.normal(0, sd_m, 2))


def _vector(point: Any) -> complex:
    return complex(*point)


def _pair(vector: complex) -> list[float]:
    return [vector.real, vector.imag]
