"""What the steps of a trial work with: show, command, and wait while the samples flow."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from ...config.rig import Rig
from ...config.scene import Scene
from ...config.schema import Point
from ...config.struct import Rows
from ...devices.system import Scheduling
from ..servo.records import COMMAND_COLUMNS, TICK_COLUMNS, WORDS, Command, Order, Phase
from . import interrupts
from .bench import Bench
from .fingertip import Fingertip
from .operator import Operator
from .outlet import Outlet
from .timing import Timing

HEALTH_S = 1.0
CALM_S = 1.0  # without trouble, before a pause ends
PATIENCE_S = 1800.0  # for anything to happen at all


class StopError(Exception):
    """The session cannot go on. The one argument is its `stop_reason`."""


class TroubleError(Exception):
    """The step under way must give way to a pause. The one argument is the cause."""


class Session:
    """Its time, `t_s`, is the newest tick's, so real and virtual time run the same code."""

    def __init__(self, rig: Rig, bench: Bench, outlet: Outlet, operator: Operator) -> None:
        self._bench, self._outlet, self._operator = bench, outlet, operator
        self.fingertip, self.timing = Fingertip(rig.tracker), Timing()
        self.trial, self.t_s = 0, 0.0
        self.pauses: list[str] = []  # their causes, on this trial
        self.newest: Any = np.zeros(1, TICK_COLUMNS)[0]
        self._tick, self._t_ns, self._phase = -1, 0, Phase.FREE
        self._sent = self._in_force = 0
        self._paused_by: str | None = None  # if the servo has paused by itself
        self.phases: set[Phase] = set()  # that the last command has been through
        self._next_health_s, self.scheduling = HEALTH_S, Scheduling()

    @property
    def hand_m(self) -> Point:
        return float(self.newest["x_m"]), float(self.newest["y_m"])

    @property
    def fault(self) -> str | None:
        return WORDS["fault"][code] if (code := self.newest["fault"]) else None

    @property
    def stopped(self) -> bool:
        return self._phase == Phase.STOPPED

    def show(self, cue: str, **shown: Any) -> None:
        scene = Scene.model_validate({"trial": self.trial, "cue": cue} | shown)
        self._outlet.emit("scene", self._t_ns, scene.model_dump())

    def note(self, kind: str, **fields: Any) -> None:
        about = {"kind": kind, "trial": self.trial, "tick": self._tick, "t_s": self.t_s}
        self._outlet.emit("event", self._t_ns, about | fields)

    def command(self, order: Order, target_m: Point = (0.0, 0.0), **fields: Any) -> None:
        self._sent += 1
        self.phases = set()
        fields |= {"target_x_m": target_m[0], "target_y_m": target_m[1]}
        command: Any = Command.new(number=self._sent, trial=self.trial, order=order, **fields)
        values = command.view(COMMAND_COLUMNS).item()
        recorded = dict(zip(COMMAND_COLUMNS.names or (), values, strict=True))
        self._outlet.emit("command", self._t_ns, recorded)
        self._bench.servo.send(command)

    def wait_until(self, condition: Callable[[], object], timeout_s: float = math.inf) -> bool:
        """False on a timeout. Raises TroubleError or StopError if either comes meanwhile."""
        began_s = self.t_s
        while not condition():
            if self.t_s >= began_s + timeout_s:
                return False
            self._go_on(began_s)
            if cause := self._paused_by or self._trouble():
                raise TroubleError(cause)
        return True

    def pause(self, cause: str) -> None:
        """Fade the force, and wait until all has been well for a while."""
        self.command(Order.PAUSE)
        self.pauses += [] if cause in self.pauses else [cause]
        self.note("pause", cause=cause)
        self.show("paused")
        began_s = troubled_s = self.t_s
        while self.t_s < troubled_s + CALM_S:
            self._go_on(began_s)
            troubled_s = self.t_s if self._trouble() else troubled_s
        self._paused_by = None
        self.command(Order.FREE)
        self.note("resume")

    def _trouble(self) -> str | None:
        if code := self.newest["trouble"]:
            return WORDS["trouble"][int(code)]
        if self._bench.tracker.is_flipped:
            return "tracker_flipped"
        return "tracker_silent" if self.fingertip.is_silent(self.t_s) else None

    def _go_on(self, waiting_since_s: float) -> None:
        self.pump()
        if self.stopped:
            raise StopError(self.fault or interrupts.reason())
        if self._outlet.recorder.error:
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
            self._outlet.emit("fingertip", self._t_ns, {"t_s": times_s, "x_m": x_m, "y_m": y_m})
        for topic, result in self._bench.results():
            self._outlet.emit_result(topic, result)
        self._outlet.welcome(self._t_ns)
        if self.t_s >= self._next_health_s:
            self._report_health()

    def _take_ticks(self, ticks: Rows) -> None:
        self._t_ns = int(ticks["t_ns"][-1])
        self._outlet.emit("kinematics", self._t_ns, {"rows": ticks})
        self.timing.add(ticks)
        self.newest = last = ticks[-1]
        self._tick, self.t_s = int(last["tick"]), float(last["t_s"])
        steady = ticks["phase"].tobytes().count(self._phase) == len(ticks)
        if not steady or last["command"] != self._in_force:
            self._follow_phases(ticks)

    def _follow_phases(self, ticks: Rows) -> None:
        columns = ticks[["tick", "t_s", "trial", "command", "phase", "trouble"]]
        for tick, t_s, trial, command, phase, trouble in columns.tolist():
            if phase != self._phase:
                self.note("phase", phase=WORDS["phase"][phase], trial=trial, tick=tick, t_s=t_s)
            if phase != self._phase or command != self._in_force:
                self.phases |= {Phase(phase)} if command == self._sent else set()
                self._paused_by = WORDS["trouble"][trouble] if trouble else self._paused_by
            self._phase, self._in_force = phase, command

    def _report_health(self) -> None:
        self._next_health_s = self.t_s + HEALTH_S
        self._bench.tend()
        state = {"state": WORDS["phase"][self._phase], "trial": self.trial, "t_s": self.t_s}
        scheduling = {"scheduling": self.scheduling._asdict()}
        self._outlet.emit("health", self._t_ns, state | self.timing.report() | scheduling)
