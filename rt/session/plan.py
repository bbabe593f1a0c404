"""All that is settled before a session starts."""

import re
import tempfile
import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from platform import platform
from typing import NamedTuple

from ...config.errors import InputError
from ...config.faults import Injection
from ...config.protocol import Protocol, Retries
from ...config.rig import Rig
from ...config.schedule import Trial
from ...devices.emulator import playback
from ...devices.emulator.emulator import Casting
from ...devices.emulator.truth import Mind
from ..recording.layout import FORMAT, describe
from ..servo.records import TICK_COLUMNS, WORDS
from ..stream.messages import Message
from .agenda import Agenda

PROBE_BYTES = 100_000


class Earlier(NamedTuple):
    """What a resumed session has behind it."""

    parts: Sequence[Message] = ()
    trials: Sequence[Message] = ()
    beliefs: Sequence[Message] = ()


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
    stream: str = "tcp://127.0.0.1:5556"
    fast: bool = False
    max_trials: int | None = None  # in this part
    display: str | None = None  # the module that is its process
    paths: Sequence[playback.Path] = ()  # real reaches to play, one for each trial
    replay_of: str | None = None  # the name of their file
    session_id: str = field(default_factory=lambda: uuid.uuid4().hex)
    started: datetime = field(default_factory=lambda: datetime.now().astimezone())

    @property
    def part(self) -> int:
        return len(self.earlier.parts) + 1

    @property
    def total_trials(self) -> int:
        """At most: a block may end at its criterion."""
        agenda = self.agenda()
        return agenda.done + agenda.trials_left

    @property
    def has_person(self) -> bool:
        return self.rig.is_hardware or self.rig.has_mouse

    def agenda(self) -> Agenda:
        """A replayed hand would only do the same again."""
        retries = Retries(outcomes=()) if self.paths else self.protocol.retries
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
            self.rig, self.seed, self.mind, self.paths, self.fault, self.recording, self.part
        )

    def require_writable_folder(self) -> None:
        try:
            self.out.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=self.out) as probe:
                probe.write(bytes(PROBE_BYTES))
        except OSError as error:
            cause = "It is a file" if isinstance(error, FileExistsError) else error.strerror
            raise InputError(
                f"--out {self.out}: cannot write there. {cause}. Choose another folder."
            ) from error

    def describe(self, is_emulated: bool) -> Message:
        """The `session` message, as far as it is known before the handle is docked."""
        emulated = "mouse" if self.rig.has_mouse else "simulated"
        return {
            "format": FORMAT,
            "software": version("reachloop"),
            "platform": platform(),
            "started": self.started.isoformat(timespec="seconds"),
            "participant": self.participant,
            "simulated": is_emulated,
            "source": "replayed" if self.paths else emulated if is_emulated else "measured",
            "replay_of": self.replay_of,
            "virtual_time": self.fast,
            "seed": self.seed,
            "planned_trials": self.total_trials,
            "protocol": self.protocol.model_dump(mode="json", exclude_none=True),
            "rig": self.rig.model_dump(mode="json"),
            "tick_columns": describe(TICK_COLUMNS),
            "words": WORDS,
            "part": self.part,
            "file": self.recording.name,
            "earlier_parts": list(self.earlier.parts),
            "trials": list(self.earlier.trials),
            "beliefs": list(self.earlier.beliefs),
        }
