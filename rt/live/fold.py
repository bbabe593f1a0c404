"""Messages in, trial measures and beliefs out. It knows nothing that the stream does not carry.

The live process, a restarted one, virtual time and `replay --verify` all run this one fold.
"""

import math

import numpy as np

from ...config.adaptation import Assumptions
from ...config.struct import Rows
from ...estimators import reach
from ...estimators.line import Line
from ..servo.records import Limit, Phase
from ..stream.messages import Message, has_reaches
from . import adapting, perceiving
from .trial_row import trial_row

PATH_HZ, PATH_POINTS = 50, 40  # of the sketch of a reach that its `trial` message carries
STAGES = {"outward": Phase.OUTWARD, "returning": Phase.RETURN, "paused": Phase.PAUSED}

Results = list[tuple[str, Message]]


class GapError(Exception):
    """A message was lost, and nothing can be computed from here on."""


class Fold:
    def __init__(self, session: Message) -> None:
        # A recording that names no scatter was made with none.
        assumed = Assumptions(**{"scatter": 0.0} | session["protocol"]["estimators"])
        self._session = {name: session[name] for name in ("participant", "source")}
        self._estimators = (
            adapting.Adapting(assumed) if has_reaches(session) else perceiving.Perceiving()
        )
        self._judgement: Message = {}
        self._path_m: list[tuple[float, float]] = []
        self._ticks_a_point = session["rig"]["rate_hz"] // PATH_HZ
        self._next_tick = self._next_event = 0
        self._trial: Message = {}  # the `trial_start` of the one under way
        self._answers: dict[str, Message] = {}
        self._line = Line.new()
        self._reach = reach.Measures.new()
        self._limited = False
        for row in session.get("prior_trials", []) + session["trials"]:  # if it starts late
            self._estimators.update(row)

    def follows(self, topic: str, message: Message) -> bool:
        """Whether everything that comes before this message has been fed."""
        if topic == "kinematics":
            return bool(message["rows"]["tick"][0] <= self._next_tick)
        if topic == "event":
            return bool(message["seq"] <= self._next_event and message["tick"] < self._next_tick)
        return True

    def feed(self, topic: str, message: Message) -> Results:
        """Whatever was fed before is passed over."""
        if not self.follows(topic, message):
            raise GapError(f"A message is missing before {topic} {message['seq']}")
        if topic == "kinematics":
            self._take_ticks(message["rows"][self._next_tick - message["rows"]["tick"][0] :])
        elif topic == "event" and message["seq"] == self._next_event:
            self._next_event += 1
            return self._take_event(message)
        return []

    def look_ahead(self, event: Message) -> None:
        """After the trial's last measure, do the slow part of its beliefs. It changes no result."""
        is_measure = event["kind"] == "answer" or event.get("phase") == "return"
        if not (is_measure and self._trial and isinstance(self._estimators, adapting.Adapting)):
            return
        if self._answers.keys() >= self._trial["probes_m"].keys():
            end = {"outcome": "ok", "pauses": []}
            self._estimators.foresee(
                trial_row(self._session, self._trial, end, self._reach, self._answers)
            )

    def abandon(self, t_ns: int) -> Results:
        """The results of a trial that a killed session left open, if it did."""
        end = {"kind": "trial_end", "t_ns": t_ns, "outcome": "stopped", "pauses": []}
        return self._take_event(end) if self._trial else []

    def _take_ticks(self, ticks: Rows) -> None:
        self._next_tick += len(ticks)
        if not self._trial:
            return
        phases = ticks["phase"].tobytes()  # as bytes, these tests cost far less than as arrays
        self._limited |= ticks["limit"].tobytes().count(Limit.NONE) < len(ticks)
        if Phase.OUTWARD in phases or Phase.RETURN in phases or self._reach.going_out:
            samples = np.empty(len(ticks), reach.Sample.dtype)
            for name in reach.Sample.__annotations__:
                samples[name] = ticks["phase"] == STAGES[name] if name in STAGES else ticks[name]
            reach.add_samples(self._reach, self._line, samples)
            first = (len(ticks) - self._next_tick) % self._ticks_a_point
            sketched = samples[first :: self._ticks_a_point][["x_m", "y_m", "outward"]].tolist()
            self._path_m += [
                (x, y) for x, y, outward in sketched if outward and math.isfinite(x + y)
            ]

    def _take_event(self, event: Message) -> Results:
        match event["kind"]:
            case "trial_start":
                self._trial, self._answers, self._limited = event, {}, False
                self._line = Line.between(event["start_m"], event["target_m"])
                self._reach = reach.Measures.new()
                self._path_m = []
                self._judgement = event.get("judgement", {})
            case "judgement":
                self._judgement = self._judgement | event["columns"]
            case "answer":
                self._answers[event["step"]] = event
            case "trial_end":
                results = self._conclude(event)
                self._trial = {}
                return [(topic, {"t_ns": event["t_ns"]} | fields) for topic, fields in results]
        return []

    def _conclude(self, end: Message) -> Results:
        row = trial_row(self._session, self._trial, end, self._reach, self._answers)
        path_m = self._path_m[:: -(len(self._path_m) // PATH_POINTS + 1)][::-1]
        row |= {"path_x_m": [x_m for x_m, _ in path_m], "path_y_m": [y_m for _, y_m in path_m]}
        row |= self._judgement | {"limited": self._limited}
        columns, beliefs = self._estimators.update(row)
        about = {"trial": row["trial"], "attempt": row["attempt"]}
        return [
            ("trial", row | columns),
            *(("belief", about | {"model": m} | own) for m, own in beliefs.items()),
        ]


def load_compiled_code(has_tasks: bool) -> None:
    """Do now what would otherwise hold up the first trial's belief."""
    reach.add_samples(reach.Measures.new(), Line.new(), np.empty(0, reach.Sample.dtype))
    (perceiving if has_tasks else adapting).load_compiled_code()
