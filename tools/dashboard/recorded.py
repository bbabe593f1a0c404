"""All that the page shows of a recording."""

from collections.abc import Sequence

import numpy as np

from ...rt.recording.reader import Recording
from ...rt.stream.messages import Message
from .board import HISTORY, Board
from .trace import COLUMNS, trace


class Recorded:
    def __init__(self, parts: Sequence[Recording]) -> None:
        self._traces: dict[tuple[int, int], np.ndarray] = {}
        self._board = Board(parts[-1].session)
        for part in parts:
            self._read(part, is_last=part is parts[-1])
        self.shortfalls = [part.shortfall for part in parts if part.shortfall]

    def everything(self) -> Message:
        return {
            "restart": "recording",
            "trace": [],
            "shortfalls": self.shortfalls,
        } | self._board.whole()

    def news(self) -> Message:
        return {}

    def attempt(self, place: int) -> list[list[float]]:
        keys = [
            (point["trial"], point["attempt"]) for point in self._board.points[place : place + 1]
        ]
        return [row for key in keys if key in self._traces for row in self._traces[key].tolist()]

    def _read(self, part: Recording, is_last: bool) -> None:
        """The last part carries the results and notes of the others."""
        words = np.array(part.session["words"]["phase"])
        key = None
        for topic, message in part.batched(*HISTORY, "health"):
            if topic == "kinematics" and key:
                ticks = message["rows"]
                samples = {name: ticks[name] for name in COLUMNS} | {"phase": words[ticks["phase"]]}
                rows = trace(samples, part.session["rig"]["rate_hz"])
                self._traces[key] = np.concatenate([self._traces.get(key, rows[:0]), rows])
            elif topic == "event" and message["kind"] in ("trial_start", "trial_end"):
                key = (message["trial"], message["attempt"]) if "attempt" in message else None
            if is_last:
                self._board.hear(topic, message)
