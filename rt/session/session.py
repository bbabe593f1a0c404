"""What the steps of a trial work with: show, command, and wait while the samples flow."""

import math
from collections.abc import Callable
from typing import Any

from ...config.rig import Rig
from ...config.scene import Scene
from ...config.schema import Point
from ...config.struct import Rows, flatten
from ..servo.records import WORDS, Command, Fault, Order, Phase
from .bench import Bench
from .fingertip import Fingertip
from .outlet import Outlet
from .timing import Timing

HEALTH_S = 1.0
COMMAND_COLUMNS = flatten(Command.dtype)


class StopError(Exception):
    """The session cannot go on. The one argument is its `stop_reason`."""


class Session:
    """Its time, `t_s`, is the newest tick's, so real and virtual time run the same code."""

    def __init__(self, rig: Rig, bench: Bench, outlet: Outlet) -> None:
        self._bench, self._outlet = bench, outlet
        self.fingertip, self.timing = Fingertip(rig.tracker), Timing()
        self.trial, self.t_s, self.hand_m = 0, 0.0, (math.nan, math.nan)
        self.fault = Fault.NONE
        self._tick, self._t_ns, self._phase = -1, 0, Phase.FREE
        self._sent = self._in_force = 0
        self.phases: set[Phase] = set()  # that the last command has been through
        self._next_health_s = HEALTH_S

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
        """False on a timeout. Raises StopError if the session ends meanwhile."""
        deadline_s = self.t_s + timeout_s
        while not condition():
            if self.t_s >= deadline_s:
                return False
            self.pump()
            if self.stopped:
                raise StopError(self.fault.name.lower() if self.fault else "interrupted")
            if self._outlet.recorder.error:
                raise StopError("recording_failed")
        return True

    def pump(self) -> None:
        """Wait for whatever comes next, and take it in."""
        self._bench.wait()
        if len(ticks := self._bench.servo.drain()):
            self._take_ticks(ticks)
        if points_m := self._bench.tracker.read():
            x_m, y_m = zip(*points_m, strict=True)
            times_s = self.fingertip.add(points_m, self.t_s)
            self._outlet.emit("fingertip", self._t_ns, {"t_s": times_s, "x_m": x_m, "y_m": y_m})
        self.take_results()
        self._outlet.welcome(self._t_ns)
        if self.t_s >= self._next_health_s:
            self._report_health()

    def take_results(self) -> None:
        for topic, result in self._bench.results():
            self._outlet.emit_result(topic, result)

    def _take_ticks(self, ticks: Rows) -> None:
        self._t_ns = int(ticks["t_ns"][-1])
        self._outlet.emit("kinematics", self._t_ns, {"rows": ticks})
        self.timing.add(ticks)
        last = ticks[-1]
        self._tick, self.t_s = int(last["tick"]), float(last["t_s"])
        self.hand_m, self.fault = (float(last["x_m"]), float(last["y_m"])), Fault(last["fault"])
        steady = ticks["phase"].tobytes().count(self._phase) == len(ticks)
        if not steady or last["command"] != self._in_force:
            self._follow_phases(ticks)

    def _follow_phases(self, ticks: Rows) -> None:
        for tick, t_s, trial, command, phase in ticks[
            ["tick", "t_s", "trial", "command", "phase"]
        ].tolist():
            if phase != self._phase:
                self.note("phase", phase=WORDS["phase"][phase], trial=trial, tick=tick, t_s=t_s)
            if command == self._sent and (phase != self._phase or command != self._in_force):
                self.phases.add(Phase(phase))
            self._phase, self._in_force = phase, command

    def _report_health(self) -> None:
        self._next_health_s = self.t_s + HEALTH_S
        self._bench.tend()
        state = {"state": WORDS["phase"][self._phase], "trial": self.trial, "t_s": self.t_s}
        scheduling = {"scheduling": self._bench.scheduling._asdict()}
        self._outlet.emit("health", self._t_ns, state | self.timing.report() | scheduling)
