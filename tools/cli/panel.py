"""What the operator is told: the state of the session, kept up from its messages."""

from collections import deque

from rich.console import Group, RenderableType
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ...config.conditions import Perturbation
from ...rt.live.names import PERCEPTION
from ...rt.servo.explain import PAUSES
from ...rt.session.plan import Plan
from ...rt.stream.messages import Message
from ..words import MODEL_NAMES, STATES
from . import summary
from .preview import perturbation_words

WARNINGS = 3
MISSED_SHARE, OLD_CURSOR_S = 0.01, 0.005  # of one second's ticks; and a trial's median
KEY_HELP = "space pause now · p pause after this trial · c resume · r repeat · n note · q stop"
ANSWERS = {
    "pause_after": "Pausing after this trial.",
    "repeat": "Trial {trial} will be repeated.",
    "note": "Note: {text}",
}


class Panel:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._total = plan.total_trials
        self._done = plan.agenda().done
        self.beliefs: dict[str, Message] = {}
        self._trial: Message = {}
        self._health: Message = {}
        self._state, self._waits = "starting", False
        self._warnings: deque[str] = deque(maxlen=WARNINGS)

    def hear(self, topic: str, message: Message) -> str | None:
        """Returns a line for the log, if the message is worth one."""
        match topic:
            case "session":
                return f"{summary.title(self._plan, message['source'])}, on {message['stream']}"
            case "scene":
                self._state = STATES[message["cue"]]
            case "event":
                return self._hear_event(message)
            case "belief":
                self.beliefs = self.beliefs | {message["model"]: message}
            case "trial":
                self._hear_trial(message)
            case "health":
                missed = message["missed_ticks"] - self._health.get("missed_ticks", 0)
                if missed > MISSED_SHARE * self._plan.rig.rate_hz:
                    self._warn(message, f"{missed} ticks missed in a second")
                self._health = message
        return None

    def _hear_event(self, event: Message) -> str | None:
        is_held = event.get("action") == "pause_now" and event["accepted"]  # even while paused
        self._waits = is_held or event.get("until_resumed", self._waits)
        match event["kind"]:
            case "trial_start":
                self._trial, self._waits = event, False
            case "pause":
                return f"Paused, because {PAUSES[event['cause']]}."
            case "resume":
                self._waits = False
                return "Going on."
            case "criterion" if event["met"]:
                return f"Block '{event['block']}' ends: adapted by {event['share']:.0%}."
            case "operator" if not event["accepted"]:
                return "There is no trial to repeat now."
            case "operator":
                return ANSWERS.get(event["action"], "").format_map(event)
        return None

    def _hear_trial(self, trial: Message) -> None:
        self._done = max(self._done, trial["trial"])
        if trial["outcome"] != "ok":
            self._warn(trial, f"{trial['outcome']} {trial['pauses'] or ''}".replace("_", " "))
        if trial["limited"]:
            self._warn(trial, "a safety limit changed the force")
        if (trial["cursor_age_s"] or 0) > OLD_CURSOR_S:
            self._warn(trial, f"the cursor was {1000 * trial['cursor_age_s']:.0f} ms old")

    def _warn(self, about: Message, warning: str) -> None:
        self._warnings.append(f"{self._name(about)}: {warning}")

    def _name(self, about: Message) -> str:
        number = about["trial"]
        attempt = about.get("attempt", 1)
        name = f"trial {number}/{self._total}" if number >= 0 else f"practice {-number}"
        return name + (f", attempt {attempt}" if attempt > 1 else "")

    def trial_line(self, trial: Message) -> str:
        line = f"{self._name(trial)} {trial['outcome']}, "
        line += trial.get("task") or f"{_given(trial)}: {summary.belief_line(trial)}"
        if self._health and not self._plan.fast:
            line += f"; {summary.timing_line(self._health, self._plan)}"
        return line

    def render(self, has_keys: bool, note: str | None) -> RenderableType:
        beliefs = Table("belief (mm, 95%)", box=None, pad_edge=False)
        for name in summary.BELIEFS.values():
            beliefs.add_column(name, justify="right", min_width=14)
        for model, belief in self.beliefs.items():
            if model == PERCEPTION:
                beliefs = Table(summary.belief_line(belief), box=None, pad_edge=False)
            else:
                beliefs.add_row(MODEL_NAMES[model], *summary.belief_cells(belief))
        heading = ""
        if trial := self._trial:
            given = trial["judgement"]["task"] if "judgement" in trial else _given(trial)
            heading = f"{self._name(trial).capitalize()}, block {trial['block']}: {given}"
        keys = KEY_HELP if has_keys else "Ctrl-C stops the session."
        return Group(
            Text(f"\n{heading}"),
            Text(self._state + (": press c to go on" if self._waits else ""), style="bold"),
            Group(ProgressBar(self._total, self._done, width=64), Text()),
            beliefs,
            Text(f"\n{summary.timing_line(self._health, self._plan)}" if self._health else ""),
            *(Text(f"! {warning}", style="yellow") for warning in list(self._warnings)),
            Text(keys, style="dim")
            if note is None
            else Text(f"Note (Enter saves, Esc drops): {note}▏"),
        )


def _given(trial: Message) -> str:
    return perturbation_words(Perturbation.described(trial))
