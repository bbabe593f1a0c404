"""Messages in, trial measures and beliefs out. It knows nothing that the stream does not carry.

The live process, a restarted one, virtual time and `replay --verify` all run this one fold.
"""

import math
from typing import Any

import numpy as np

from ...config.adaptation import Assumptions
from ...config.struct import Rows
from ...estimators import reach
from ...estimators.adaptation import tracker
from ...estimators.adaptation.learner import LEARNERS, MOTOR, PROPRIO, VISUAL
from ...estimators.line import Line
from ..servo.records import Limit, Phase
from ..stream.messages import Message

MODELS = ("bayesian", "mle")  # the first is the one in the trial table
BELIEFS = {"r_v": VISUAL, "r_p": PROPRIO, "r_y": MOTOR}
SENSES = {"localise_target": ("visual", "target"), "localise_hand": ("proprio", "hand")}
GAIN_TOLERANCE, GAIN_TOLERANCE_N_S_M = 0.05, 0.1

STAGES = {"outward": Phase.OUTWARD, "returning": Phase.RETURN, "paused": Phase.PAUSED}

Results = list[tuple[str, Message]]


class GapError(Exception):
    """A message was lost, and nothing can be computed from here on."""


class Fold:
    def __init__(self, session: Message) -> None:
        assumed = Assumptions(**session["protocol"]["estimators"])
        self._participant = session["participant"]
        self._source = session["source"]
        self._models = {m: (tracker.new_tracker(assumed), LEARNERS[m](assumed)) for m in MODELS}
        self._next_tick = self._next_event = 0
        self._trial: Message = {}  # the `trial_start` of the one under way
        self._answers: dict[str, Message] = {}
        self._line, self._reach, self._limited = Line.new(), reach.Measures.new(), False
        for row in session["trials"]:  # of the earlier parts, if this one is resumed
            self._update(row)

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

    def _take_event(self, event: Message) -> Results:
        match event["kind"]:
            case "trial_start":
                self._trial, self._answers, self._limited = event, {}, False
                self._line = Line.between(event["start_m"], event["target_m"])
                self._reach = reach.Measures.new()
            case "answer":
                self._answers[event["step"]] = event
            case "trial_end":
                results, self._trial = self._conclude(event), {}
                return [(topic, {"t_ns": event["t_ns"]} | fields) for topic, fields in results]
        return []

    def _update(self, row: Message) -> None:
        if row["peak_speed_m_s"] >= reach.MIN_SPEED_M_S:  # else there was nothing to learn from
            names = "cursor_shift_m", "reach_error_m", "visual_bias_m", "proprio_bias_m"
            measures: Any = (math.nan if row[name] is None else row[name] for name in names)
            trial = tracker.Observation(_gain_felt_n_s_m(row), *measures)
            for state, learner in self._models.values():
                tracker.update(state, learner, trial._replace(in_channel=row["field"] == "channel"))

    def _conclude(self, end: Message) -> Results:
        row = self._measure(end)
        self._update(row)
        beliefs = {model: _belief(state) for model, (state, _) in self._models.items()}
        results = [("trial", row | beliefs[MODELS[0]])]
        for model, (state, _) in self._models.items():
            about = {"trial": row["trial"], "attempt": row["attempt"], "model": model}
            evidence = {"log_likelihood": float(state.log_likelihood)}
            results.append(("belief", about | beliefs[model] | evidence))
        return results

    def _measure(self, end: Message) -> Message:
        planned = ("block", "trial", "attempt", "field", "gain_n_s_m", "cursor_shift_m")
        row = {"participant": self._participant} | {name: self._trial[name] for name in planned}
        reached, in_channel = self._reach.turned_back, row["field"] == "channel"
        row |= {
            "delivered_gain_n_s_m": None if in_channel else reach.delivered_gain_n_s_m(self._reach),
            "outcome": end["outcome"],
            "pauses": " ".join(end["pauses"]) or None,
            "limited": self._limited,
            "reach_error_m": float(self._reach.error_m) if reached else None,
            "reach_extent_m": float(self._reach.extent_m) if reached else None,
            "peak_speed_m_s": float(self._reach.peak_speed_m_s),
        }
        for step, (sense, truth) in SENSES.items():
            answer = self._answers.get(step, {})
            true_x, true_y = answer.get("true_m", (None, None))
            finger_x, finger_y = answer.get("fingertip_m", (None, None))
            miss = (self._line, finger_x - true_x, finger_y - true_y) if answer else None
            row |= {
                f"{sense}_bias_m": float(reach.rightward(*miss)) if miss else None,
                f"{sense}_bias_y_m": float(reach.ahead(*miss)) if miss else None,
                f"{sense}_{truth}_x_m": true_x,
                f"{sense}_{truth}_y_m": true_y,
                f"{sense}_fingertip_x_m": finger_x,
                f"{sense}_fingertip_y_m": finger_y,
            }
        return row | {"source": self._source}


def load_compiled_code() -> None:
    """Do now what would otherwise hold up the first trial's belief."""
    reach.add_samples(reach.Measures.new(), Line.new(), np.empty(0, reach.Sample.dtype))
    assumed, nothing = Assumptions(), tracker.Observation(0.0, 0.0, math.nan, math.nan, math.nan)
    tracker.update(tracker.new_tracker(assumed), LEARNERS["none"](assumed), nothing)


def _gain_felt_n_s_m(row: Message) -> float:
    """The planned gain, unless the motors report clearly another."""
    planned, delivered = row["gain_n_s_m"], row["delivered_gain_n_s_m"] or 0.0
    close = math.isclose(planned, delivered, rel_tol=GAIN_TOLERANCE, abs_tol=GAIN_TOLERANCE_N_S_M)
    return float(planned if close else delivered)


def _belief(state: tracker.Tracker) -> Message:
    means_m, variances = state.estimate.tolist(), state.covariance.diagonal().tolist()
    return {f"{name}_m": means_m[part] for name, part in BELIEFS.items()} | {
        f"{name}_sd_m": math.sqrt(max(variances[part], 0)) for name, part in BELIEFS.items()
    }
