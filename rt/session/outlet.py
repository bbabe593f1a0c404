"""Where every message of a session goes: to the recording first, and then to everyone else."""

import time
from collections import Counter
from collections.abc import Callable

from ..recording.writer import Recorder
from ..stream.messages import VERSION, Message, ResultKey, is_notable, result_key
from ..stream.sockets import Publisher

Listener = Callable[[str, Message], None]
WELCOME_S = 0.1  # between repeats of `session`, however many subscribe


class Outlet:
    def __init__(
        self, session_id: str, description: Message, recorder: Recorder, publisher: Publisher
    ) -> None:
        self.recorder, self._publisher, self._session_id = recorder, publisher, session_id
        self.listeners: list[Listener] = []  # in this process
        newest = dict.fromkeys(("scene", "health", "trial_start"))
        self._description = description | {"stream": publisher.endpoint, "counts": {}} | newest
        self._notable: list[Message] = list(description["notable_events"])
        self.trials: list[Message] = list(description["trials"])
        self.beliefs: list[Message] = list(description["beliefs"])
        self._counts: Counter[str] = Counter()
        self._known: set[ResultKey] = set()
        self._next_welcome_s = 0.0

    def open(self, t_ns: int) -> None:
        self._publisher.newly_subscribed()
        self.emit("session", t_ns, self._description)
        self.recorder.wait_until_written()
        so_far = {"trials": self.trials, "beliefs": self.beliefs, "notable_events": self._notable}
        self._description |= so_far | {"counts": self._counts}

    def emit(self, topic: str, t_ns: int, fields: Message) -> None:
        message = self._stamp(topic, t_ns, fields)
        self.recorder.write(topic, message)
        self._publisher.send(topic, message)
        if (kind := message.get("kind", topic)) in ("scene", "health", "trial_start"):
            self._description[kind] = message
        elif topic == "event" and is_notable(message):
            self._notable.append(message)
        for listener in self.listeners:
            listener(topic, message)

    def emit_result(self, topic: str, result: Message) -> None:
        """Emit a `trial` or a `belief`, unless it has come before."""
        if (key := result_key(result)) not in self._known:
            self._known.add(key)
            (self.trials if topic == "trial" else self.beliefs).append(result)
            self.emit(topic, result["t_ns"], result)

    def welcome(self, t_ns: int) -> None:
        """Tell anyone who has just subscribed about the session so far."""
        if (now_s := time.monotonic()) >= self._next_welcome_s:
            self._next_welcome_s = now_s + WELCOME_S
            if any(b"session".startswith(prefix) for prefix in self._publisher.newly_subscribed()):
                self._publisher.send("session", self._stamp("session", t_ns, self._description))

    def _stamp(self, topic: str, t_ns: int, fields: Message) -> Message:
        seq = self._counts[topic]
        self._counts[topic] = self._counts[topic] + 1
        return {"version": VERSION, "session": self._session_id, "seq": seq, "t_ns": t_ns} | fields
