"""In place of a simulated participant: a real one, with a mouse."""

from ...config.rig import Rig
from ...config.scene import POINTING, Scene
from . import motion
from .motion import Effort
from .plant import Plant

PULLING = ("hold", "reach", "return", "notice")


class MouseHand:
    """It pulls the handle during a reach. In a localisation, a click puts the fingertip down."""

    def __init__(self, rig: Rig, plant: Plant) -> None:
        self._plant = plant
        self._finger_m = self._home_m = complex(*rig.tracker.home_m)
        self._mouse_m: complex | None = None
        self._cue = "done"

    def see(self, scene: Scene, t_s: float) -> None:
        self._cue, self._finger_m = scene.cue, self._home_m
        self._pull()

    def point(self, at_m: complex, clicked: bool) -> None:
        self._mouse_m = at_m
        if clicked and self._cue in POINTING:
            self._finger_m = at_m
        self._pull()

    def fingertip_m(self, t_s: float) -> complex:
        return self._finger_m

    def _pull(self) -> None:
        to_m, effort = self._plant.body.position_m, Effort.RELAXED
        if self._cue in PULLING and self._mouse_m is not None:
            to_m, effort = self._mouse_m, Effort.PULLED
        terms_m = motion.between(motion.MINIMUM_JERK, to_m, to_m)
        self._plant.plan.extend(motion.strokes(self._plant.progress.t_s, 1.0, terms_m, effort))
