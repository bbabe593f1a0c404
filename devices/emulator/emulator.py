"""The emulator's parts, put together."""

import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...config.faults import Injection, Kind
from ...config.perception import OBSERVERS
from ...config.rig import Rig
from ...config.scene import Scene
from . import playback
from .adapter import Adapter
from .fastrak import EmulatedFastrak
from .mishap import happening
from .mouse import MouseHand
from .participant import Participant
from .perceiver import Perceiver
from .plant import NO_FAULT, Plant
from .truth import Mind, TruthLog

SPARE_STROKES = 256
NAIVE = Mind()
TOPICS = ("scene", "mouse")


@dataclass(frozen=True)
class Casting:
    """Who is emulated: a learner, the mouse's hand, or one that plays `scripts`."""

    rig: Rig
    seed: int
    mind: Mind = NAIVE
    scripts: Sequence[playback.Script] = ()
    fault: Injection = NO_FAULT
    recording: Path | None = None  # the truth is logged beside it
    part: int = 1  # of a resumed session: the same person, with new noise


class Emulator:
    """It powers up with the handle in the dock."""

    def __init__(self, casting: Casting, t_s: float) -> None:
        rig = casting.rig
        seed = casting.seed
        self._truth = TruthLog(casting.recording)
        body, make_up, *_, noise = np.random.default_rng(seed).spawn(2 + casting.part)
        strokes = SPARE_STROKES + max((len(s.spline.starts_s) for s in casting.scripts), default=0)
        self.plant = Plant.new(rig, complex(*rig.linkage.dock_m), t_s, body, strokes, casting.fault)
        self.adapter = Adapter.new()
        self._has_fault = bool(casting.fault.kind)
        self.person: playback.Playback | MouseHand | Perceiver | Participant
        if casting.scripts:
            home_m = complex(*rig.tracker.home_m)
            self.person = playback.Playback(casting.scripts, self.plant, home_m, self._truth.add)
        elif rig.has_mouse:
            self.person = MouseHand(rig, self.plant)
        elif casting.mind.learner in OBSERVERS:
            self.person = Perceiver(rig, casting.mind, self.plant, noise, self._truth.add)
        else:
            self.person = Participant(
                rig, casting.mind, self.plant, make_up, noise, self._truth.add
            )
        self.fastrak = EmulatedFastrak(
            rig.tracker, self._fingertip_m, self.now_s, random.Random(seed), self.fault_at
        )

    def hear(self, topic: str, message: dict[str, Any]) -> None:
        if topic == "scene":
            self.person.see(Scene.of(message), message["t_ns"] / 1e9)
            self._truth.save()
        elif topic == "mouse" and isinstance(self.person, MouseHand):
            self.person.point(complex(*message["at_m"]), message["clicked"])

    def keys(self) -> list[tuple[str, Any]]:
        return self.person.keys(self.now_s()) if isinstance(self.person, Perceiver) else []

    def now_s(self) -> float:
        return float(self.plant.progress.t_s)

    def fault_at(self, t_s: float) -> int:
        return happening(self.plant.mishap, t_s) if self._has_fault else Kind.NONE

    def _fingertip_m(self, t_s: float) -> complex:
        return self.person.fingertip_m(t_s)
