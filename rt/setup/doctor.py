"""How well this PC and these devices keep time."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np

from ...config.rig import Rig
from ...config.stability import is_stable
from ...config.struct import Floats
from ...devices.diagnosis import findings
from ...devices.fastrak import Fastrak
from ...devices.scheduling import SERVO_PRIORITY, become_real_time, cores_awake, spare_core
from ..servo import probe
from ..servo.pace import Pace
from ..servo.records import Tick
from ..servo.servo import look
from ..session import interrupts
from ..session.connection import Connection, connect_without_session, port_paths
from ..session.timing import PERCENTILES
from ..stream.messages import Message

RATES_HZ = (8000, 4000, 2000, 1000, 500)
ROUND_TRIPS = 500
MAX_MISSED_SHARE = 0.001


def examine(rig: Rig, seconds: float) -> Message:
    """The motors stay off throughout."""
    with ExitStack() as stack:
        connection = connect_without_session(rig, stack)
        switches = look(connection.robot)
        is_emulated = Fastrak(connection.tracker_port, rig.tracker_to_workspace).is_emulated
        pace = Pace.new(rate_hz=rig.rate_hz)
        interrupts.divert(lambda: setattr(pace, "halt", True))
        with ThreadPoolExecutor(1) as thread:
            report = thread.submit(_measure, connection, pace, seconds).result()
        interrupts.check()
        found = findings(port_paths(rig))
    if switches.emergency:
        found.append("The emergency stop reads as pressed. Release it, or check its contact.")
    recommended_hz = recommend_hz(report, rig)
    if (recommended_hz or 0) < rig.rate_hz:
        advice = f"Set rate_hz = {recommended_hz}." if recommended_hz else "No usual rate will do."
        found.append(f"This PC and these devices did not hold {rig.rate_hz} Hz. {advice}")
    return report | {
        "recommended_rate_hz": recommended_hz,
        "simulated": is_emulated,
        "findings": found,
    }


def recommend_hz(report: Message, rig: Rig) -> int | None:
    """The highest usual rate whose period holds a late wake-up and a slow round trip.

    The passive move must be stable at it, too.
    """
    needed_us = report["late_us"]["p999"] + report["round_trip_us"]["p99"]
    held = report["missed_ticks"] <= MAX_MISSED_SHARE * report["ticks"]
    fitting = (hz for hz in RATES_HZ if 1e6 / hz >= needed_us and (held or hz < report["rate_hz"]))
    spring = rig.control.passive_stiffness_n_m, rig.control.passive_damping_n_s_m
    best_hz = next(fitting, None)
    return (
        best_hz
        if best_hz and is_stable(rig.model_copy(update={"rate_hz": best_hz}), *spring)
        else None
    )


@cores_awake()
def _measure(connection: Connection, pace: Pace, seconds: float) -> Message:
    clock = connection.clock
    robot = connection.robot
    tick = Tick.new()
    late_us = np.zeros(max(1, round(seconds * pace.rate_hz)))
    trips_us = np.zeros(ROUND_TRIPS)
    probe.time_ticks(pace, clock, robot, tick, late_us[:0])  # compiled at an ordinary priority
    probe.time_round_trips(pace, clock, robot, tick, trips_us[:0])
    scheduling = become_real_time(SERVO_PRIORITY, spare_core())
    probe.time_round_trips(pace, clock, robot, tick, trips_us)
    missed = probe.time_ticks(pace, clock, robot, tick, late_us)
    return {
        "rate_hz": int(pace.rate_hz),
        "ticks": int(tick.tick),
        "missed_ticks": missed,
        "late_us": _percentiles(late_us[: max(1, tick.tick)]),
        "round_trip_us": _percentiles(trips_us),
        "scheduling": scheduling._asdict(),
    }


def _percentiles(values: Floats) -> dict[str, float]:
    shares = PERCENTILES | {"max": 1.0}
    return {name: round(float(np.quantile(values, share)), 2) for name, share in shares.items()}
