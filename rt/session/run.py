"""A session from its first check to its closed recording."""

import gc
import time
from collections.abc import Sequence
from contextlib import ExitStack, closing

from ...config.check import hand_positions
from ...devices.emulator.body import require_within_reach
from ..live.fold import Fold
from ..recording.reader import Recording
from ..recording.writer import Recorder
from ..stream.messages import Message
from ..stream.sockets import Publisher
from . import interrupts
from .bench import Bench, RealTimeBench, VirtualBench
from .outlet import Listener, Outlet
from .plan import Plan
from .session import Session, StopError
from .steps import run_trial

RESULTS_PATIENCE_S = 1.0


def run_session(plan: Plan, listeners: Sequence[Listener] = ()) -> Message:
    """Run it, and return a summary. Bad input raises InputError before a motor is enabled."""
    if not plan.paths:
        require_within_reach(plan.rig, hand_positions(plan.protocol))
    with ExitStack() as stack:
        publisher = stack.enter_context(closing(Publisher(plan.stream)))
        plan.require_writable_folder()
        bench: Bench = VirtualBench(plan) if plan.fast else RealTimeBench(plan, publisher, stack)
        interrupts.divert(bench.servo.halt)
        recorder = stack.enter_context(closing(Recorder(plan.recording)))
        stack.callback(bench.servo.halt)  # whatever goes wrong, this comes first
        outlet = Outlet(plan, recorder, publisher)
        outlet.listeners += [bench.hear, *listeners]
        session = Session(plan.rig, bench, outlet)
        outlet.open(bench.now_ns())
        stop_reason = "recording_failed"
        if not recorder.error:
            gc.freeze()  # a full collection of all that was imported would hold up the stream
            stack.callback(gc.unfreeze)
            bench.start()
            stop_reason = _run_trials(plan, session)
            _wind_down(session, bench, outlet, stop_reason)
    return {
        "recording": str(plan.recording),
        "stop_reason": "recording_failed" if recorder.error else stop_reason,
        "error": recorder.error and str(recorder.error),
        "trials": sum(trial["outcome"] != "stopped" for trial in outlet.trials),
        "seed": plan.seed,
        "duration_s": round(session.t_s, 3),
        **session.timing.report(),
        "scheduling": bench.scheduling._asdict(),
    }


def _run_trials(plan: Plan, session: Session) -> str:
    try:
        session.wait_until(lambda: session.t_s > 0)
        for trial in plan.trials:
            run_trial(session, trial)
    except StopError as stop:
        return str(stop)
    return "completed"


def _wind_down(session: Session, bench: Bench, outlet: Outlet, stop_reason: str) -> None:
    session.show("done")
    bench.servo.halt()
    while not session.stopped:
        session.pump()
    if session.fault:
        session.note("fault", fault=session.fault.name.lower())
    deadline_s = time.monotonic() + RESULTS_PATIENCE_S
    while len(outlet.trials) < session.trial and time.monotonic() < deadline_s:
        session.pump()
    if len(outlet.trials) < session.trial and not outlet.recorder.error:
        _estimate_from_recording(outlet)
    session.note("session_end", stop_reason=stop_reason)


def _estimate_from_recording(outlet: Outlet) -> None:
    """The estimators' process hangs or lags, and the recording must be whole all the same."""
    outlet.recorder.wait_until_written()
    recording = Recording(outlet.recorder.path)
    fold = Fold(recording.session)
    for result in [result for message in recording.messages() for result in fold.feed(*message)]:
        outlet.emit_result(*result)
