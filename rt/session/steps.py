"""A trial, step by step. Each step returns its outcome.

After a pause, what only prepares a measurement is done again, and a measurement is left missing.
"""

import math
from collections.abc import Callable
from typing import Any

from ...config.protocol import Localisation, LocaliseHand, LocaliseTarget, Reach
from ...config.schedule import Trial
from ...config.schema import Point
from ...estimators.line import Line
from ..servo.records import Order, Phase
from .session import Session, StopError, TroubleError

ARRIVED_SHARE = 0.75  # of home's radius, so that resting on its edge is not coming and going
MOVE_TRIES = 20


def run_trial(session: Session, trial: Trial) -> None:
    session.trial, session.pauses = trial.number, []
    (_, target_m), *_ = trial.steps
    session.note(
        "trial_start",
        attempt=trial.attempt,
        block=trial.block,
        field="channel" if trial.channel else "outward" if trial.gain_n_s_m else "none",
        gain_n_s_m=trial.gain_n_s_m,
        cursor_shift_m=trial.cursor_shift_m,
        start_m=trial.start_m,
        target_m=target_m,
    )
    outcome = "stopped"
    try:
        outcomes = [STEPS[type(step)](session, trial, step, at_m) for step, at_m in trial.steps]
        failures = (outcome for outcome in outcomes if outcome != "ok")
        outcome = "paused" if session.pauses else next(failures, "ok")
    finally:
        session.note("trial_end", outcome=outcome, pauses=session.pauses)


def attempt(session: Session, action: Callable[[], str]) -> str:
    try:
        return action()
    except TroubleError as trouble:
        session.pause(str(trouble))
        return "paused"


def insist(session: Session, action: Callable[[], object], tries: float = math.inf) -> None:
    while attempt(session, lambda: str(action())) == "paused":
        if (tries := tries - 1) == 0:
            raise StopError("move_failed")


def _reach(session: Session, trial: Trial, step: Reach, target_m: Point) -> str:
    def go_and_return() -> str:
        cursor = {"cursor": "shown", "cursor_shift_m": trial.cursor_shift_m}
        session.show("reach", start_m=trial.start_m, target_m=target_m, **cursor)
        if session.wait_until(lambda: Phase.FREE in session.phases, step.timeout_s):
            return "ok"
        _let_go(session)
        return "timeout"

    insist(session, lambda: _hold(session, trial, step, target_m))
    end_s = session.t_s + trial.least_s
    outcome = attempt(session, go_and_return)
    insist(session, lambda: session.wait_until(lambda: session.t_s >= end_s))
    return outcome


def _hold(session: Session, trial: Trial, step: Reach, target_m: Point) -> None:
    """Until the go cue."""
    session.show("hold", start_m=trial.start_m, cursor="near_start")
    session.command(
        Order.REACH,
        target_m,
        line=Line.between(trial.start_m, target_m),
        gain_n_s_m=trial.gain_n_s_m,
        wall_n_m=trial.channel.stiffness_n_m if trial.channel else 0,
        wall_n_s_m=trial.channel.damping_n_s_m if trial.channel else 0,
        min_travel_m=min(step.min_travel_m, math.dist(trial.start_m, target_m) / 2),
        **step.model_dump(include={"hold_s", "hold_radius_m", "hold_speed_m_s", "turnaround_m"}),
    )
    session.wait_until(lambda: Phase.OUTWARD in session.phases)


def _localise_target(session: Session, _: Trial, step: LocaliseTarget, target_m: Point) -> str:
    insist(session, lambda: _send_finger_home(session))
    session.show("point_to_target", target_m=target_m)
    outcome = attempt(session, lambda: _take_answer(session, step, step.kind, lambda: target_m))
    insist(session, lambda: _send_finger_home(session))
    return outcome


def _localise_hand(session: Session, trial: Trial, step: LocaliseHand, position_m: Point) -> str:
    """The hand goes out and comes back unseen: a cursor would teach the bias being measured."""
    insist(session, lambda: _move_hand(session, position_m, step.move_s), MOVE_TRIES)
    session.show("point_to_hand")
    outcome = attempt(
        session, lambda: _take_answer(session, step, step.kind, lambda: session.hand_m)
    )
    insist(session, lambda: _move_hand(session, trial.start_m, step.move_s), MOVE_TRIES)
    insist(session, lambda: _let_go(session))
    return outcome


STEPS: dict[type, Callable[[Session, Trial, Any, Point], str]] = {
    Reach: _reach,
    LocaliseTarget: _localise_target,
    LocaliseHand: _localise_hand,
}


def _take_answer(
    session: Session, step: Localisation, kind: str, true_m: Callable[[], Point]
) -> str:
    def resting_m() -> Point | None:
        return session.fingertip.resting_m(session.t_s, step.still_s, step.still_radius_m)

    if not session.wait_until(resting_m, step.timeout_s):
        return "no_answer"
    session.note("answer", step=kind, fingertip_m=resting_m(), true_m=true_m())
    return "ok"


def _move_hand(session: Session, to_m: Point, move_s: float) -> None:
    """The robot moves only while the fingertip is known to be home, out of its way."""

    def has_arrived() -> bool:
        if not session.fingertip.is_home(session.t_s):
            raise TroubleError("fingertip_away")
        return Phase.HELD in session.phases

    _send_finger_home(session)
    session.show("relax")
    session.command(Order.MOVE, to_m, move_s=move_s)
    session.wait_until(has_arrived)


def _send_finger_home(session: Session) -> None:
    def has_arrived() -> bool:
        return session.fingertip.is_home(session.t_s, ARRIVED_SHARE)

    if not has_arrived():
        session.show("finger_home")
        session.wait_until(has_arrived)


def _let_go(session: Session) -> None:
    session.command(Order.FREE)
    session.wait_until(lambda: session.phases)
