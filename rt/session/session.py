"""What the steps of a trial work with: show, command, and wait while the samples flow."""

import math
from collections.abc import Callable
from typing import Any

from ...config.scene import Scene
from ...config.schema import Point
from ...config.struct import Rows
from ...devices.scheduling import Scheduling
from ..live.course import Course
from ..servo.records import COMMAND_COLUMNS, WORDS, Command, Order
from ..stream.messages import Message
from . import interrupts
from .bench import Bench
from .fingertip import Fingertip
from .latest import Latest
from .operator import Operator, Request, Wishes
from .outlet import Outlet
from .plan import Plan
from .timing import Timing

HEALTH_S = 1.0
CALM_S = 1.0  # without trouble, before a pause ends
PATIENCE_S = 1800.0  # for anything to happen at all
ADVICE = {  # the message that tells the participant how to end a pause
    "released": "hold_handle",
    "resisted": "relax",
    **dict.fromkeys(("fingertip_away", "tracker_silent", "tracker_flipped"), "finger_home"),
}


class StopError(Exception):
    """The session cannot go on. The one argument is its `stop_reason`."""


class TroubleError(Exception):
    """The step under way must give way to a pause. The one argument is the cause."""


class Session:
    """Its time, `t_s`, is the newest tick's, so real and virtual time run the same code."""

    def __init__(self, plan: Plan, bench: Bench, outlet: Outlet, operator: Operator) -> None:
        self.plan, self.outlet, self._bench, self._operator = plan, outlet, bench, operator
        self.display = bench.display
        self.wishes = Wishes()
        self.fingertip = Fingertip(plan.rig.tracker)
        self.timing = Timing()
        self._needs_fingertip = any(trial.probes or trial.judging for trial in plan.trials)
        self.course = Course(plan.earlier.trials if plan.protocol.tasks else ())
        self.choice: int | None = None  # the participant's key, for the question on the screen
        self.trial, self.t_s, self.t_ns = 0, 0.0, 0
        self.rows_due = len(plan.earlier.trials)  # of the trial table: one for each attempt begun
        self.pauses: list[str] = []  # their causes, on this trial
        self.latest = Latest()
        self._next_health_s = HEALTH_S
        self.scheduling = Scheduling()

    @property
    def is_attended(self) -> bool:
        """Whether a real person takes part, and somebody can press a key."""
        return self.plan.has_person and (self._operator.has_keys or self.plan.rig.has_mouse)

    def words(self, message: str) -> str:
        return str(getattr(self.plan.protocol.messages, message))

    def show(self, cue: str, **shown: Any) -> None:
        scene = Scene.model_validate({"trial": self.trial, "cue": cue} | shown)
        self.outlet.emit("scene", self.t_ns, scene.model_dump())

    def note(self, kind: str, **fields: Any) -> None:
        about = {"kind": kind, "trial": self.trial, "tick": self.latest.number, "t_s": self.t_s}
        self.outlet.emit("event", self.t_ns, about | fields)

    def command(self, order: Order, target_m: Point = (0.0, 0.0), **fields: Any) -> None:
        number = self.latest.next_command()
        fields |= {"target_x_m": target_m[0], "target_y_m": target_m[1]}
        command: Any = Command.new(number=number, trial=self.trial, order=order, **fields)
        values = command.view(COMMAND_COLUMNS).item()
        recorded = dict(zip(COMMAND_COLUMNS.names or (), values, strict=True))
        self.outlet.emit("command", self.t_ns, recorded)
        self._bench.servo.send(command)

    def wait_until(self, condition: Callable[[], object], timeout_s: float = math.inf) -> bool:
        """False on a timeout. Raises TroubleError or StopError if either comes meanwhile."""
        began_s = self.t_s
        while not condition():
            if self.t_s >= began_s + timeout_s:
                return False
            self._go_on(began_s)
            if cause := self.latest.paused_by or self._trouble():
                raise TroubleError(cause)
        return True

    def pause(self, cause: str) -> None:
        """Fade the force, and wait until all has been well for a while."""
        self.command(Order.PAUSE)
        self.pauses += [] if cause in self.pauses else [cause]
        self.note("pause", cause=cause, until_resumed=self.wishes.held)
        self.show("paused", text=self.words(ADVICE.get(cause, "paused")))
        self.stand_by(lambda: True, CALM_S)
        self.note("resume")

    def stand_by(self, is_over: Callable[[], bool], calm_s: float) -> None:
        """Go on from a PAUSE command, which trouble does not interrupt but only prolongs."""
        began_s = troubled_s = self.t_s
        while self.t_s < troubled_s + calm_s or not is_over():
            self._go_on(began_s)
            troubled_s = self.t_s if self._trouble() else troubled_s
        self.latest.paused_by = None
        self.command(Order.FREE)

    def _trouble(self) -> str | None:
        if cause := self.latest.trouble:
            return cause
        if self.wishes.held:
            return "operator"
        if self._needs_fingertip and self._bench.tracker.is_flipped:
            return "tracker_flipped"
        if self._needs_fingertip and self.fingertip.is_silent(self.t_s):
            return "tracker_silent"
        return self.display.trouble(self.t_s) if self.display else None

    def _go_on(self, waiting_since_s: float) -> None:
        self.pump()
        if self.latest.stopped:
            raise StopError(self.latest.fault or interrupts.reason())
        if self.wishes.stop:
            raise StopError("operator")
        if self.outlet.recorder.error:
            raise StopError("recording_failed")
        if not self._operator.is_present():
            raise StopError("terminal_lost")
        if self.t_s > waiting_since_s + PATIENCE_S:
            raise StopError("participant_absent")

    def pump(self) -> None:
        """Wait for whatever comes next, and take it in."""
        self._bench.wait()
        if len(ticks := self._bench.servo.drain()):
            self._take_ticks(ticks)
        if points_m := self._bench.tracker.read():
            x_m, y_m = zip(*points_m, strict=True)
            times_s = self.fingertip.add(points_m, self.t_s)
            self.outlet.emit("fingertip", self.t_ns, {"t_s": times_s, "x_m": x_m, "y_m": y_m})
        for topic, message in self._bench.results():
            self._take_answer(topic, message)
        for request in self._operator.requests():
            self._take_request(request)
        self.outlet.welcome(self.t_ns)
        if self.t_s >= self._next_health_s:
            self._report_health()

    def _take_answer(self, topic: str, message: Message) -> None:
        if topic in ("trial", "belief"):
            self.outlet.emit_result(topic, message)
        elif topic == "key":
            self._take_request(Request(**message))
        elif topic == "choice" and message["trial"] == self.trial and self.choice is None:
            self.choice = message["choice"]
            self.note("choice", choice=self.choice)
        elif topic == "shown":
            self.note("shown", **message)
        elif topic == "mouse":
            self.outlet.emit(topic, self.t_ns, message)
        elif topic == "frames" and self.display:
            self.display.take_frames(message, self.t_s)
            if message["age_us"]:
                self.outlet.emit(topic, self.t_ns, message)

    def _take_request(self, request: Request) -> None:
        self.note("operator", **request._asdict(), accepted=self.wishes.take(request.action))

    def _take_ticks(self, ticks: Rows) -> None:
        self.t_ns = int(ticks["t_ns"][-1])
        self.outlet.emit("kinematics", self.t_ns, {"rows": ticks})
        self.timing.add(ticks)
        changes = self.latest.take(ticks)
        self.t_s = float(self.latest.tick["t_s"])
        for change in changes:
            self.note("phase", **change)

    def _report_health(self) -> None:
        self._next_health_s = self.t_s + HEALTH_S
        self._bench.tend()
        state = {"state": WORDS["phase"][self.latest.phase], "trial": self.trial, "t_s": self.t_s}
        scheduling = {"scheduling": self.scheduling._asdict()}
        self.outlet.emit("health", self.t_ns, state | self.timing.report() | scheduling)
