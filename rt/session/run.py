"""A session from its first check to its closed recording."""

import gc
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing

from ...config.check import hand_positions
from ...config.errors import InputError
from ...config.schema import Point
from ...config.sense import doubts
from ...devices.diagnosis import findings
from ...devices.emulator.body import require_within_reach
from ..live import perceiving
from ..live.fold import Fold
from ..recording.reader import Recording
from ..recording.writer import Recorder
from ..servo.explain import STOPS, drive_faults
from ..servo.pace import time_ns
from ..stream.messages import Message
from ..stream.sockets import Publisher
from . import arming, interrupts
from .bench import Bench, RealTimeBench, VirtualBench
from .connection import port_paths
from .operator import Operator, Unattended
from .outlet import Listener, Outlet
from .plan import Plan
from .room import require_room
from .session import Session
from .trials import run_trials

RESULTS_PATIENCE_S = 1.0
FAREWELL_S = 2.0
NOBODY = Unattended()


def run_session(
    plan: Plan, listeners: Sequence[Listener] = (), operator: Operator = NOBODY
) -> Message:
    """Run it, and return a summary. Bad input raises InputError before a motor is enabled."""
    with ExitStack() as stack:
        publisher = stack.enter_context(closing(Publisher(plan.stream, plan.keys)))
        _check(plan, operator)
        bench: Bench = VirtualBench(plan) if plan.fast else RealTimeBench(plan, publisher, stack)
        docked_turns = _dock_and_arm(plan, bench, operator)
        interrupts.divert(bench.servo.halt)
        recorder = stack.enter_context(closing(Recorder(plan.recording)))
        stack.callback(bench.servo.halt)  # whatever goes wrong, this comes first
        found = {"docked_turns": docked_turns, "display": bench.display and bench.display.window}
        description = plan.describe(bench.tracker.is_emulated) | found
        outlet = Outlet(plan.session_id, description, recorder, publisher)
        outlet.listeners += [bench.hear, *listeners]
        session = Session(plan, bench, outlet, operator)
        outlet.open(int(time_ns(bench.servo.clock)))
        stop_reason = "recording_failed"
        agenda = plan.agenda()
        if not recorder.error:
            gc.freeze()  # a full collection of all that was imported would hold up the stream
            stack.callback(gc.unfreeze)
            bench.tracker.discard()
            session.scheduling = bench.servo.start(docked_turns)
            stop_reason = _wind_down(session, bench, outlet, run_trials(session, agenda))
        if stop_reason == "completed" and plan.has_person and bench.display:
            recorder.wait_until_written()
            time.sleep(FAREWELL_S)
    stop_reason = "recording_failed" if recorder.error else stop_reason
    return {
        "recording": str(plan.recording),
        "source": description["source"],
        "stop_reason": stop_reason,
        "explanation": _explain(stop_reason, session, recorder),
        "trials": agenda.done,
        "trials_left": len({trial.number for trial in agenda.to_come() if trial.number > 0}),
        "outcomes": Counter(trial["outcome"] for trial in outlet.trials if trial["trial"] > 0),
        "paused_trials": sum(bool(trial["pauses"]) for trial in outlet.trials),
        "garbled_lines": int(session.latest.tick["garbled_lines"]),
        "left_out": list(plan.left_out),
        "seed": plan.seed,
        "duration_s": round(session.t_s, 3),
        **session.timing.report(),
        "scheduling": session.scheduling._asdict(),
    }


def _check(plan: Plan, operator: Operator) -> None:
    if not (plan.scripts or plan.has_person):
        require_within_reach(plan.rig, hand_positions(plan.protocol))
    require_room(plan)
    if plan.protocol.tasks:
        perceiving.load_compiled_code()
    for doubt in doubts(plan.protocol):
        operator.tell(f"Check the unit: {doubt}")
    for note in (*plan.notes, *(f"{reach}: left out." for reach in plan.left_out)):
        operator.tell(note)
    if not plan.fast:
        for finding in findings(port_paths(plan.rig)):
            operator.tell(finding)
    if plan.rig.is_hardware and not plan.earlier.parts:
        arming.require_new_participant(plan, operator)


def _dock_and_arm(plan: Plan, bench: Bench, operator: Operator) -> Point:
    robot = bench.servo.robot
    if not plan.rig.is_hardware:
        return arming.turns_now(robot)
    if not (bench.display or bench.tracker.is_emulated):
        raise InputError("A real rig needs the participant's display, and DISPLAY is not set.")
    arming.require_short_watchdog(plan.rig, bench.tracker)
    return arming.dock_and_arm(plan.rig, bench.servo.clock, robot, operator)


def _wind_down(session: Session, bench: Bench, outlet: Outlet, stop_reason: str) -> str:
    """Returns the reason, which a fault on the very last ticks may yet change."""
    bench.servo.halt()
    session.show("done", text=session.words("done"))
    while not session.latest.stopped:
        session.pump()
    if session.latest.fault:
        stop_reason = session.latest.fault
        session.note("fault", fault=session.latest.fault)
    due = session.rows_due
    deadline_s = time.monotonic() + RESULTS_PATIENCE_S
    while len(outlet.trials) < due and time.monotonic() < deadline_s:
        session.pump()
    if len(outlet.trials) < due and not outlet.recorder.error:
        _estimate_from_recording(outlet)
    explanation = _explain(stop_reason, session, outlet.recorder)
    session.note("session_end", stop_reason=stop_reason, explanation=explanation)
    return stop_reason


def _explain(stop_reason: str, session: Session, recorder: Recorder) -> str | None:
    detail = recorder.error or drive_faults(session.latest.tick)
    return STOPS[stop_reason] + (f" ({detail})" if detail else "") if stop_reason in STOPS else None


def _estimate_from_recording(outlet: Outlet) -> None:
    """The estimators' process hangs or lags, and the recording must be whole all the same."""
    outlet.recorder.wait_until_written()
    recording = Recording(outlet.recorder.path)
    fold = Fold(recording.session)
    for result in [
        result for message in recording.batched("event") for result in fold.feed(*message)
    ]:
        outlet.emit_result(*result)
