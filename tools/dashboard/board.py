"""What the page shows of a session, kept up from its messages. Lengths here are in millimetres."""

from typing import Any

from ...config.conditions import settings
from ...config.protocol import Protocol
from ...rt.live.names import BELIEFS, MODELS, PERCEIVED, PERCEPTION, PREDICTED
from ...rt.servo.explain import PAUSES
from ...rt.stream.messages import Message, has_reaches, is_notable
from ..words import BAND_SDS, STATES

HISTORY = ("trial", "belief", "event")  # of which none may be missed
SIZES = {  # what paths may be coloured by, with its label and scale; the first that is used wins
    "gain_n_s_m": ("gain (N·s/m)", 1),
    "rotation_deg": ("rotation (°)", 1),
    "cursor_shift_m": ("cursor shift (mm)", 1000),
}
PLAIN = {  # measures that no model predicts, with their units
    "adaptation_index": "share of the field",
    "hand_deg": "degrees",
    "peak_speed_m_s": "m/s",
}
JUDGED = ("level", "discrepancy", "pointing_error")  # of the perception tasks
SOURCES = {
    "simulated": "Simulated data",
    "mouse": "Simulated robot, moved by a mouse",
    "replayed": "Replayed through the emulator",
}
ENDINGS = {
    "completed": "ended as planned",
    "operator": "stopped by the operator",
    "interrupted": "stopped by the operator",
}
MAX_LOG_LINES = 200


class Board:
    def __init__(self, session: Message) -> None:
        self._session = session
        self._schedule = session.get("schedule", {"planned_trial": []})
        known = [*session.get("prior_trials", []), *session["trials"]]
        used = (k for k in SIZES if any(self._schedule.get(k, ())) or any(row[k] for row in known))
        self._size = next(used, "gain_n_s_m")
        self._models = MODELS if has_reaches(session) else (PERCEPTION,)
        self.points: list[Message] = []  # one for each attempt, once all its results are in
        self._log: list[Message] = []
        self._results: dict[tuple[int, int], dict[str, Message]] = {}
        self._trial, self._health = session.get("trial_start") or {}, session.get("health") or {}
        self._cue = (session.get("scene") or {}).get("cue")
        self._ending: str | None = None
        for topic, key in (("trial", "trials"), ("belief", "beliefs"), ("event", "notable_events")):
            for message in session.get(key, ()):
                self.hear(topic, message)
        self._ending = self._ending if self._cue == "done" else None  # else an earlier part's

    def hear(self, topic: str, message: Message) -> None:
        if topic in ("trial", "belief"):
            results = self._results.setdefault(key := (message["trial"], message["attempt"]), {})
            results[message.get("model", "row")] = message
            if results.keys() >= {"row", *self._models}:
                self.points.append(self._point(self._results.pop(key)))
        elif topic == "health":
            self._health = message
        elif topic == "scene":
            self._cue = message["cue"]
        elif topic == "event" and message["kind"] == "trial_start":
            self._trial = message
        elif topic == "event" and is_notable(message):
            self._log = [*self._log[1 - MAX_LOG_LINES :], _log_line(message)]
            self._ending = message.get("stop_reason", self._ending)

    def whole(self) -> Message:
        """For a page that has just connected."""
        return {
            "about": self.about(),
            "rig": self.rig(),
            "points": self.points,
            "future": self.future(),
        }

    def about(self) -> Message:
        session = self._session
        return {
            "protocol": session["protocol"]["name"],
            "participant": session["participant"],
            "started": session["started"][:16].replace("T", " "),
            "source": SOURCES.get(session["source"]),
            "size_label": SIZES[self._size][0],
            "measures": self._measures(),
            "part": session["part"],
        }

    def _measures(self) -> list[str]:
        """The three that say most about this protocol, and its beliefs."""
        if PERCEPTION in self._models:
            return [*JUDGED, *PERCEIVED]
        protocol = Protocol.model_validate(self._session["protocol"])
        steps = {step.kind for step in protocol.steps}
        fields = {each.perturbation.field.kind for each in settings(protocol)}
        lacks = {
            "visual_bias": "localise_target" not in steps,
            "proprio_bias": "localise_hand" not in steps,
            "adaptation_index": "channel" not in fields,
        }
        shown = [measure for measure in (*PREDICTED, *PLAIN) if not lacks.get(measure)]
        return [*shown[:3], *BELIEFS]

    def rig(self) -> Message:
        """The part of the page that is not plots. It changes a few times a second at most."""
        trial, health = self._trial, self._health
        state = STATES.get(self._cue or "", "starting")
        return {
            "state": ENDINGS.get(self._ending, "stopped by a fault") if self._ending else state,
            "has_ended_well": self._ending in ENDINGS,
            "is_troubled": self._ending not in ENDINGS if self._ending else self._cue == "paused",
            "trial": trial.get("trial"),
            "attempt": trial.get("attempt"),
            "block": trial.get("block"),
            "left_s": None if self._ending else trial.get("left_s"),
            "marks": [_mm(trial[key]) for key in ("start_m", "target_m")] if trial else [],
            "rate_hz": self._session["rig"]["rate_hz"],
            "late_us": None if self._session["virtual_time"] else health.get("late_us"),
            "ticks": health.get("ticks"),
            "missed": health.get("missed_ticks"),
            "log": self._log,
        }

    def future(self) -> list[float]:
        """The sizes of the trials still to come."""
        done = self.points[-1]["planned_trial"] if self.points else 0
        places = self._schedule["planned_trial"]
        scale = SIZES[self._size][1]
        sizes = zip(places, self._schedule.get(self._size, ()), strict=True)
        return [scale * size for place, size in sizes if place > done]

    def _point(self, results: dict[str, Message]) -> Message:
        row = results["row"]
        named = ("trial", "attempt", "block", "planned_trial", "outcome", "limited", *PLAIN)
        point = {key: row[key] for key in named} | {
            "size": row[self._size] * SIZES[self._size][1],
            "marks": [_mm([row[f"{at}_x_m"], row[f"{at}_y_m"]]) for at in ("start", "target")],
            "path_x": _mm(row.get("path_x_m", [])),
            "path_y": _mm(row.get("path_y_m", [])),
        }
        if PERCEPTION in results:
            return point | _perceived(row, results[PERCEPTION])
        point["evidence"] = results["bayesian"]["log_likelihood"] - results["mle"]["log_likelihood"]
        for measure in PREDICTED:
            point[measure] = _mm(row[f"{measure}_m"])
            for model in MODELS:
                point[f"{model}_{measure}"] = _mm(results[model].get(f"predicted_{measure}_m"))
        for model in MODELS:
            for name in BELIEFS:
                mean, sd = (_mm(results[model][key]) for key in (f"{name}_m", f"{name}_sd_m"))
                point[f"{model}_{name}"] = mean
                point[f"{model}_{name}_low"] = mean - BAND_SDS * sd
                point[f"{model}_{name}_high"] = mean + BAND_SDS * sd
        return point


def _perceived(row: Message, belief: Message) -> Message:
    first, second = row["stimulus_1_m"], row["stimulus_2_m"]
    pointed = [
        row[f"estimate_{n}_m"] - row[f"stimulus_{n}_m"]
        for n in "12"
        if row[f"estimate_{n}_m"] is not None
    ]
    point = {
        "shade": row["reliability"] or "hand",
        "level": _mm(row["level_m"]),
        "discrepancy": _mm(second - first)
        if None not in (first, second) and not row["staircase"]
        else None,
        "pointing_error": _mm(pointed[0]) if pointed else None,
    }
    for name, unit in PERCEIVED.items():
        mean, sd = (
            belief[key] and belief[key] * (1000 if unit else 1)
            for key in (name + unit, f"{name}_sd{unit}")
        )
        if mean is not None:
            low, high = mean - BAND_SDS * sd, mean + BAND_SDS * sd
            point |= {
                name: mean,
                f"{name}_low": low if name == "shift" else max(low, 0),
                f"{name}_high": high if unit else min(high, 1),
            }
    return point


def _mm(metres: Any) -> Any:
    if isinstance(metres, list | tuple):
        return [round(1000 * each, 1) for each in metres]
    return None if metres is None else 1000 * metres


def _log_line(event: Message) -> Message:
    match event["kind"]:
        case "operator":
            level, text = "note", event["text"]
        case "pause":
            level = "pause"
            text = f"Paused, because {PAUSES.get(event['cause'], event['cause'])}."
        case "criterion":
            level = "info"
            text = f"Block {event['block']} ends: adapted by {event['share']:.0%}."
        case _ if event["stop_reason"] in ENDINGS:
            level = "info"
            text = f"{ENDINGS[event['stop_reason']].capitalize()}."
        case _:
            level = "fault"
            text = f"Stopped, because {event['explanation']}."
    return {"trial": event["trial"], "level": level, "text": text}
