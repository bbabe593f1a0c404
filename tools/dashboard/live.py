"""The page's news, from a session's stream."""

import math
import time
import warnings

import msgpack

from ...rt.stream.keys import Keys
from ...rt.stream.messages import VERSION, Message
from ...rt.stream.sockets import has_message, subscribe
from .board import HISTORY, Board
from .trace import COLUMNS, TRACE_HZ, trace

TOPICS = ("session", "kinematics", "trial", "belief", "event", "scene", "health")
RECENT_S = 10
DRAIN_S, ASK_AGAIN_S = 0.03, 1.0
FOREIGN = "The stream has messages that this version of reachloop cannot read"
CLOCK_DRIFT = 1e-4  # between the session's machine and this one


class Live:
    def __init__(self, endpoint: str, keys: Keys | None) -> None:
        self._stream = subscribe(endpoint, TOPICS, keys)
        self._board: Board | None = None
        self._session: Message = {}
        self._next_seq: dict[str, int] = {}
        self._needs_history = True
        self._asked_s = time.monotonic()
        self._caught_up_s = self._asked_s
        self._recent: list[list[float]] = []
        self._rig: Message = {}
        self._sent_points = self._sampled_ns = 0
        self._arrived_s = self._least_lag_s = self._lag_s = math.inf

    def everything(self) -> Message:
        known = self._board.whole() if self._board else {"about": None, "points": [], "future": []}
        return {"restart": "live", "trace": self._recent} | known | self._age()

    def news(self) -> Message:
        board, samples = self._board, self._drain()
        rows = trace(samples, self._session["rig"]["rate_hz"]).tolist() if samples["tick"] else []
        rows = rows[-RECENT_S * TRACE_HZ :]
        self._recent = (self._recent + rows)[-RECENT_S * TRACE_HZ :]
        news = self._age() | {"trace": rows}
        if not self._board:
            return news
        if (rig := self._board.rig()) != self._rig:
            news["rig"] = self._rig = rig
        if points := self._board.points[self._sent_points :]:
            news |= {"points": points, "future": self._board.future()}
        self._sent_points = len(self._board.points)
        return news if self._board is board else self.everything()

    def attempt(self, place: int) -> list[list[float]]:
        return []

    def _age(self) -> Message:
        age_s = time.monotonic() - self._arrived_s + self._lag_s
        return {"age_s": age_s if math.isfinite(age_s) else None, "t_ns": self._sampled_ns}

    def _drain(self) -> dict[str, list[object]]:
        samples: dict[str, list[object]] = {name: [] for name in COLUMNS}
        until_s = time.thread_time() + DRAIN_S  # by the wall clock, a busy PC would use it all up
        while has_message(self._stream) and time.thread_time() < until_s:
            try:
                self._take(self._stream.recv_multipart(), samples)
            except (LookupError, TypeError, ValueError) as error:
                warnings.warn(f"{FOREIGN} ({type(error).__name__})", stacklevel=1)  # only once
        if not has_message(self._stream):
            self._caught_up_s = time.monotonic()
        if self._needs_history and time.monotonic() > self._asked_s + ASK_AGAIN_S:
            self._asked_s = time.monotonic()
            self._stream.unsubscribe("session")
            self._stream.subscribe("session")  # which makes the session tell its story again
        return samples

    def _take(self, frames: list[bytes], samples: dict[str, list[object]]) -> None:
        name, packed = frames
        topic = name.decode()
        message = msgpack.unpackb(packed)
        if message["version"] != VERSION:
            raise ValueError(message["version"])
        if topic == "session":
            if self._take_session(message):
                samples |= {name: [] for name in COLUMNS}
        elif not self._board or message["session"] != self._session["session"]:
            self._needs_history = True
        elif topic == "kinematics":
            for column, values in [(column, message[column]) for column in COLUMNS]:
                samples[column] += values
            self._note_age(message["t_ns"])
        else:
            self._follow(topic, message["seq"])
            self._board.hear(topic, message)

    def _take_session(self, session: Message) -> bool:
        """Returns whether it is another one, or another part of this one."""
        is_new = any(session[key] != self._session.get(key) for key in ("session", "part"))
        has_missed = any(self._next_seq.get(t, 0) != session["counts"].get(t, 0) for t in HISTORY)
        if is_new or has_missed or self._needs_history:
            self._board = Board(session)
            self._needs_history = False
            self._session = {
                key: session[key] for key in ("session", "part", "rig", "virtual_time")
            }
            self._next_seq = dict(session["counts"])
        if is_new:
            self._recent, self._least_lag_s = [], math.inf
        return is_new

    def _follow(self, topic: str, seq: int) -> None:
        self._needs_history |= topic in HISTORY and seq != self._next_seq.get(topic, 0)
        self._next_seq[topic] = seq + 1

    def _note_age(self, sampled_ns: int) -> None:
        """The two clocks differ by the least lag yet seen. Any more is time spent in a queue."""
        self._arrived_s = time.monotonic()
        step_s = abs(sampled_ns - self._sampled_ns) / 1e9
        self._sampled_ns = sampled_ns
        lag_s = self._arrived_s - sampled_ns / 1e9
        self._least_lag_s = min(self._least_lag_s + CLOCK_DRIFT * step_s, lag_s)
        self._lag_s = lag_s - self._least_lag_s
        if self._session["virtual_time"]:  # its clock tells nothing, and ours how long we dozed
            self._lag_s = self._arrived_s - self._caught_up_s
