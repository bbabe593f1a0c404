"""The emulator's parts, put together."""

import json
import random
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ...config.rig import Rig
from ...config.scene import Scene
from ...config.schema import Point
from . import playback
from .adapter import Adapter
from .fastrak import EmulatedFastrak
from .participant import Participant
from .plant import Plant

SPARE_STROKES = 256


@dataclass(frozen=True)
class Casting:
    """Who is emulated: a learner, or a hand that plays `paths`, one on each trial."""

    rig: Rig
    start_m: Point
    seed: int
    learner: str
    paths: Sequence[playback.Path]
    truth_path: Path  # what the emulator knows goes here, and no estimator reads it


class Emulator:
    def __init__(self, casting: Casting, t_s: float) -> None:
        rig, self._truth_path, self._unwritten = casting.rig, casting.truth_path, ""
        body_rng, mind_rng = np.random.default_rng(casting.seed).spawn(2)
        strokes = SPARE_STROKES + max((len(path.starts_s) for path in casting.paths), default=0)
        self.plant = Plant.new(rig, complex(*casting.start_m), t_s, body_rng, strokes)
        self.adapter = Adapter.new()
        self._person = (
            playback.Playback(casting.paths, self.plant, complex(*rig.tracker.home_m), self._log)
            if casting.paths
            else Participant(rig, casting.learner, self.plant, mind_rng, self._log)
        )
        self.fastrak = EmulatedFastrak(
            rig.tracker, self._person.fingertip_m, self._now_s, random.Random(casting.seed)
        )

    def see(self, message: dict[str, Any]) -> None:
        """Show the person a `scene` message."""
        scene = Scene(**{name: message[name] for name in Scene.model_fields})
        self._person.see(scene, message["t_ns"] / 1e9)
        if self._unwritten:
            # On a full disk it is the recording, beside this file, that stops the session.
            with suppress(OSError), self._truth_path.open("a", encoding="utf-8") as truth:
                truth.write(self._unwritten)
            self._unwritten = ""

    def _now_s(self) -> float:
        return float(self.plant.progress.t_s)

    def _log(self, kind: str, **fields: Any) -> None:
        self._unwritten += json.dumps({"kind": kind, **fields}) + "\n"
