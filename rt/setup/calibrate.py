"""The guided calibration. Each step measures one thing, reports its residual, and may refuse."""

import itertools
import math
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from statistics import fmean
from typing import Any

from ...config.calibration import Affine, Calibration
from ...config.errors import DeviceError, InputError
from ...config.rig import Rig
from ...config.schema import Point
from ...devices.fastrak import Fastrak, Port
from ...devices.interfaces import Clock, Robot
from ...devices.linkage import Geometry, joint_rad, pose_at
from ...estimators.alignment import fit_affine, stretches
from ..servo.records import Order
from ..session import arming
from ..session.operator import Operator, confirms
from .handle import Handle, motors_on

NUDGE_N, NUDGE_S = 3.0, 2.0
PULL_N, PULL_S, BUILD_UP_S = 10.0, 6.0, 1.0
MOVE_S, SETTLE_S, SAMPLE_S = 1.5, 0.4, 0.3
MIN_LENGTH_M = 0.08
GRID_SHARES = (0.25, 0.5, 0.75)  # of the workspace
MARKS = ((0.5, 0.5), (0.3, 0.3), (0.7, 0.3), (0.7, 0.7), (0.3, 0.7))  # of the screen
IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))
# For each residual: what it is, the most that is accepted, and what to do about more.
RESIDUALS = {
    "direction_deg": (
        "The handle's direction is off by {:.0f}°",
        20,
        "Check [linkage] and the dock.",
    ),
    "length_mm": (
        "The length is off by {:.1f} mm",
        2,
        "Check the links, the reduction and the dock.",
    ),
    "force_percent": ("The force is off by {:.0f}%", 25, "Check the reduction and the motors' Kv."),
    "screen_mm": ("The screen's marks fit to {:.1f} mm (RMS)", 2, "Level the mirror and screen."),
    "tracker_mm": ("The tracker's grid fits to {:.1f} mm (RMS)", 3, "Move metal away from it."),
    "tracker_scale_percent": (
        "The tracker's scale is off by {:.0f}%",
        10,
        "Fix the sensor firmly.",
    ),
}


@dataclass
class Calibrator:
    rig: Rig
    clock: Clock
    robot: Robot
    tracker_port: Port
    operator: Operator
    show: Callable[[Sequence[Point]], AbstractContextManager[None]]  # marks on the screen
    real_time: bool = True
    _zeros: arming.Zeros = field(init=False)
    _residuals: dict[str, float] = field(default_factory=dict)

    def run(self) -> Calibration:
        """Later steps rest on earlier ones, so each result goes into `rig` at once."""
        tracker = Fastrak(self.tracker_port, IDENTITY)
        arming.require_short_watchdog(self.rig, tracker)
        if not tracker.is_emulated:
            with self.show(()):  # a display that cannot open shows now, and not halfway
                pass
        self._zeros = arming.Zeros(self.rig, self.clock, self.robot, self.operator)
        found = Calibration(
            date=datetime.now().astimezone().isoformat(timespec="seconds"),
            mechanics=self.rig.mechanics,
            directions=self._find_directions(),
            force_scale=1.0,
            screen_to_workspace=IDENTITY,
            tracker_to_workspace=IDENTITY,
            residuals={},
        )
        self.rig = self.rig.model_copy(update={"calibration": found})
        self._check_push()
        self._check_length()
        measured = {
            "force_scale": self._measure_force(),
            "screen_to_workspace": self._align_screen(),
            "tracker_to_workspace": self._align_tracker(tracker),
        }
        return found.model_copy(update=measured | {"residuals": self._residuals})

    def _find_directions(self) -> Any:
        """Of the four ways in which two motors can be mounted, one makes this move go forward."""
        request = "Move the handle about 15 cm from the dock, straight away from the participant."
        turns = self._resting_turns(request)
        dock_x_m, dock_y_m = self.rig.linkage.dock_m

        def error_deg(directions: Any) -> float:
            x_m, y_m = self._position_m(turns, directions)
            went = math.dist((x_m, y_m), (dock_x_m, dock_y_m)) > MIN_LENGTH_M
            return abs(math.degrees(math.atan2(x_m - dock_x_m, y_m - dock_y_m))) if went else 180.0

        directions = min(itertools.product((1, -1), repeat=2), key=error_deg)
        self._judge("direction_deg", error_deg(directions))
        return directions

    def _check_push(self) -> None:
        self._push(NUDGE_N, NUDGE_S, f"Hold the handle: it will push gently, with {NUDGE_N:g} N.")
        if not confirms(self.operator, "Did it push to the participant's left?"):
            raise InputError(
                "The robot's −x is not the participant's left. Check base_m and mirrored in "
                "[linkage], and which drive is which. Nothing was saved."
            )

    def _check_length(self) -> None:
        first_m = self._place_m("Lay a ruler from left to right. Put the handle at its left end.")
        second_m = self._place_m("Move the handle 20 to 30 cm along the ruler.")
        ruled_mm = self._number("How many millimetres was that?")
        if ruled_mm < 1000 * MIN_LENGTH_M:
            raise InputError(f"{ruled_mm:g} mm is too short to tell anything. Nothing was saved.")
        self._judge("length_mm", abs(1000 * math.dist(first_m, second_m) - ruled_mm))

    def _measure_force(self) -> float:
        pull_n = min(PULL_N, 2 / 3 * self.rig.limits.max_passive_force_n)
        request = (
            "Bring the handle to the middle. Hook a spring scale to it from the right, and keep "
            f"its switch closed: it will pull left with {pull_n:g} N for {PULL_S:g} s."
        )
        self._push(pull_n, PULL_S, request)
        scale = self._number("How many newtons did the scale show?") / pull_n
        self._judge("force_percent", 100 * abs(scale - 1))
        return scale

    def _align_screen(self) -> Affine:
        with self.show(MARKS):
            seen_m = [self._place_m(f"Put the handle where mark {n} is seen.") for n in range(1, 6)]
        affine, residual_m = fit_affine(MARKS, seen_m)
        if stretches(affine)[0] < MIN_LENGTH_M:
            raise InputError("The handle did not go to five separate marks. Nothing was saved.")
        self._judge("screen_mm", 1000 * residual_m)
        return affine

    def _align_tracker(self, tracker: Fastrak) -> Affine:
        """With the motors on, because they bend the tracker's field."""
        limits, sensed, held_m = self.rig.limits, [], []
        request = (
            "Fix the fingertip sensor on the handle, and hold it loosely: it will visit 9 points."
        )
        with self._motors_on(request) as handle:
            for across, along in itertools.product(GRID_SHARES, repeat=2):
                x_m = limits.min_x_m + across * (limits.max_x_m - limits.min_x_m)
                y_m = limits.min_y_m + along * (limits.max_y_m - limits.min_y_m)
                handle.command(Order.MOVE, target_x_m=x_m, target_y_m=y_m, move_s=MOVE_S)
                handle.wait(MOVE_S + SETTLE_S)
                tracker.discard()
                handle.wait(SAMPLE_S)
                if not (points := tracker.read()):
                    raise InputError(
                        "The tracker gave no good sample. The sensor must stay on the +x and +z "
                        "side of the transmitter. Nothing was saved."
                    )
                sensed.append((fmean(x for x, _ in points), fmean(y for _, y in points)))
                held_m.append(handle.position_m)
        affine, residual_m = fit_affine(sensed, held_m)
        self._judge("tracker_scale_percent", max(100 * abs(s - 1) for s in stretches(affine)))
        self._judge("tracker_mm", 1000 * residual_m)
        return affine

    def _push(self, force_n: float, seconds: float, request: str) -> None:
        with self._motors_on(request) as handle:
            handle.command(Order.PUSH, push_x_n=-force_n, move_s=BUILD_UP_S)
            handle.wait(seconds)

    def _motors_on(self, request: str) -> AbstractContextManager[Handle]:
        arming.arm(self.robot, self.operator, request)
        self._require_zeros()
        return motors_on(self.rig, self.clock, self.robot, self._zeros.turns, self.real_time)

    def _resting_turns(self, request: str) -> Point:
        turns = arming.resting_turns(self.rig, self.robot, self.operator, request)
        self._require_zeros()
        return turns

    def _require_zeros(self) -> None:
        if not self._zeros.still_hold():
            raise DeviceError(f"{arming.POWER_LOST} Start again. Nothing was saved.")

    def _place_m(self, request: str) -> Point:
        return self._position_m(self._resting_turns(request))

    def _position_m(self, turns: Point, directions: tuple[int, int] | None = None) -> Point:
        geometry = Geometry.of(self.rig, self._zeros.turns, directions)
        pose = pose_at(geometry, *map(joint_rad, (geometry.shoulder, geometry.elbow), turns))
        return float(pose.x_m), float(pose.y_m)

    def _number(self, question: str) -> float:
        while True:
            try:
                return float(self.operator.ask(question).replace(",", "."))
            except ValueError:
                self.operator.tell("Type a number alone.")

    def _judge(self, name: str, residual: float) -> None:
        words, limit, remedy = RESIDUALS[name]
        if not residual <= limit:
            raise InputError(
                f"{words.format(residual)}; {limit} is the most. {remedy} Nothing was saved."
            )
        self._residuals[name] = round(residual, 3)
        self.operator.tell(f"{words.format(residual)}, which is good enough.")
