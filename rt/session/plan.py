"""All that is settled before a session starts."""

import math
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from ...config.conditions import SIZES
from ...config.faults import Injection
from ...config.protocol import Protocol, Retries
from ...config.rig import Rig
from ...config.schedule import Trial
from ...devices.emulator import playback
from ...devices.emulator.emulator import Casting
from ...devices.emulator.truth import Mind
from ..recording.layout import FORMAT, describe
from ..recording.provenance import provenance
from ..servo.records import TICK_COLUMNS, WORDS
from ..stream.keys import Keys
from ..stream.messages import Message
from .agenda import Agenda

PLOTTED_TRIALS = 5000


class Earlier(NamedTuple):
    """What a resumed session has behind it."""

    parts: Sequence[Message] = ()
    trials: Sequence[Message] = ()
    beliefs: Sequence[Message] = ()
    notable_events: Sequence[Message] = ()


@dataclass(frozen=True)
class Plan:
    protocol: Protocol
    rig: Rig
    trials: Sequence[Trial]
    seed: int
    out: Path
    participant: str = "sim"
    mind: Mind = field(default_factory=Mind)  # the simulated participant's
    fault: Injection = field(default_factory=Injection)
    earlier: Earlier = field(default_factory=Earlier)
    stream: str | None = "tcp://127.0.0.1:5556"
    keys: Keys | None = field(default=None, repr=False)
    fast: bool = False
    max_trials: int | None = None  # in this part
    display: str | None = None  # the module that is its process
    speed: float = math.inf  # of virtual time, against the wall clock
    scripts: Sequence[playback.Script] = ()  # real reaches to play, one for each trial
    replay_of: str | None = None  # the name of their file
    prior_trials: Sequence[Message] = ()  # of that file, before the first that is played
    left_out: Sequence[str] = ()  # reaches of that file, and why
    notes: Sequence[str] = ()
    session_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: datetime = field(default_factory=lambda: datetime.now().astimezone())

    @property
    def part(self) -> int:
        return len(self.earlier.parts) + 1

    @cached_property
    def trials_to_come(self) -> list[Trial]:
        """At the start, if there are no repeats and no early endings."""
        return self.agenda().to_come()

    @cached_property
    def total_trials(self) -> int:
        """The number of the last, unless a block ends at its criterion."""
        return max(self.agenda().done, *(trial.number for trial in self.trials_to_come))

    @property
    def has_person(self) -> bool:
        return self.rig.is_hardware or self.rig.has_mouse

    def agenda(self) -> Agenda:
        """A replayed hand would only do the same again."""
        retries = Retries(outcomes=()) if self.scripts else self.protocol.retries
        return Agenda(self.trials, retries, self.earlier.trials, self.max_trials)

    @property
    def recording(self) -> Path:
        """Named for the participant as far as is safe: an ID is never a path."""
        who = re.sub(r"[^A-Za-z0-9]+", "-", self.participant).strip("-")[:40] or "participant"
        part = f"_part{self.part}" if self.earlier.parts else ""
        return self.out / f"{who}_{self.started:%Y%m%d-%H%M%S}_{self.session_id[:6]}{part}.mcap"

    @property
    def casting(self) -> Casting:
        return Casting(
            self.rig, self.seed, self.mind, self.scripts, self.fault, self.recording, self.part
        )

    def _schedule(self) -> Message:
        """The sizes of the trials to come, for a plot."""
        trials = [trial for trial in self.trials_to_come if trial.number > 0][:PLOTTED_TRIALS]
        sizes = {key: [getattr(trial.perturbation, key) for trial in trials] for key in SIZES}
        return sizes | {"planned_trial": [trial.place + 1 for trial in trials]}

    def describe(self, is_emulated: bool) -> Message:
        """The `session` message, as far as it is known before the handle is docked."""
        emulated = "mouse" if self.rig.has_mouse else "simulated"
        return {
            "format": FORMAT,
            **provenance(),
            "started": self.started.isoformat(timespec="milliseconds"),
            "participant": self.participant,
            "simulated": is_emulated,
            "source": "replayed" if self.scripts else emulated if is_emulated else "measured",
            "replay_of": self.replay_of,
            "left_out": list(self.left_out),
            "prior_trials": list(self.prior_trials),
            "virtual_time": self.fast,
            "seed": self.seed,
            "planned_trials": self.total_trials,
            "schedule": self._schedule(),
            "protocol": self.protocol.model_dump(mode="json", exclude_none=True),
            "rig": self.rig.model_dump(mode="json"),
            "tick_columns": describe(TICK_COLUMNS),
            "words": WORDS,
            "part": self.part,
            "file": self.recording.name,
            "earlier_parts": list(self.earlier.parts),
            "trials": list(self.earlier.trials),
            "beliefs": list(self.earlier.beliefs),
            "notable_events": list(self.earlier.notable_events),
        }
