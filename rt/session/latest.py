"""What the ticks so far say of the hand and of the servo's command."""

import math
from typing import Any

import numpy as np

from ...config.schema import Point
from ...config.struct import Rows
from ..servo.records import TICK_COLUMNS, WORDS, Phase
from ..stream.messages import Message


class Latest:
    def __init__(self) -> None:
        self.tick: Any = np.zeros(1, TICK_COLUMNS)[0]
        self.number = -1  # of that tick
        self.phase = Phase.FREE
        self.paused_by: str | None = None  # if the servo has paused by itself
        self.phases: set[Phase] = set()  # that the last command has been through
        self.peak_speed_m_s = 0.0  # on the way out, under that command
        self._sent = self._in_force = 0

    @property
    def hand_m(self) -> Point:
        return float(self.tick["x_m"]), float(self.tick["y_m"])

    @property
    def force_n(self) -> float:
        return math.hypot(self.tick["fx_n"], self.tick["fy_n"])

    @property
    def trouble(self) -> str | None:
        return WORDS["trouble"][code] if (code := self.tick["trouble"]) else None

    @property
    def fault(self) -> str | None:
        return WORDS["fault"][code] if (code := self.tick["fault"]) else None

    @property
    def stopped(self) -> bool:
        return self.phase == Phase.STOPPED

    def next_command(self) -> int:
        """Returns its number."""
        self._sent += 1
        self.phases = set()
        self.peak_speed_m_s = 0.0
        return self._sent

    def take(self, ticks: Rows) -> list[Message]:
        """Returns each change of phase among them."""
        self.tick = ticks[-1]
        self.number = int(self.tick["tick"])
        phases = ticks["phase"].tobytes()  # as bytes, these tests cost far less than as an array
        if Phase.OUTWARD in phases:
            out = ticks[phases.index(Phase.OUTWARD) : phases.rindex(Phase.OUTWARD) + 1]
            speeds_m_s = map(math.hypot, out["vx_m_s"].tolist(), out["vy_m_s"].tolist())
            self.peak_speed_m_s = max(self.peak_speed_m_s, *speeds_m_s)
        is_steady = phases.count(self.phase) == len(ticks)
        return [] if is_steady and self.tick["command"] == self._in_force else self._follow(ticks)

    def _follow(self, ticks: Rows) -> list[Message]:
        changes = []
        columns = ticks[["tick", "t_s", "trial", "command", "phase", "trouble"]]
        for tick, t_s, trial, command, phase, trouble in columns.tolist():
            if (phase, command) == (self.phase, self._in_force):
                continue
            if phase != self.phase:
                word = WORDS["phase"][phase]
                changes.append({"phase": word, "trial": trial, "tick": tick, "t_s": t_s})
            if command == self._sent:
                self.phases.add(Phase(phase))
            if trouble:
                self.paused_by = WORDS["trouble"][trouble]
            self.phase, self._in_force = phase, command
        return changes
