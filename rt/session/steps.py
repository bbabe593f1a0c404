"""A trial, step by step. Each step returns its outcome."""

import math
from collections.abc import Callable
from typing import Any

from ...config.protocol import Localisation, LocaliseHand, LocaliseTarget, Reach
from ...config.schedule import Trial
from ...config.schema import Point
from ...estimators.line import Line
from ..servo.records import Order, Phase
from .session import Session, StopError

ARRIVED_SHARE = 0.75  # of home's radius, so that resting on its edge is not coming and going
PATIENCE_S = 120.0  # for a hand to come to the start, or a fingertip home


def run_trial(session: Session, trial: Trial) -> None:
    session.trial = trial.number
    (reach, target_m), *later_steps = trial.steps
    assert isinstance(reach, Reach)
    session.note(
        "trial_start",
        attempt=1,
        block=trial.block,
        gain_n_s_m=trial.gain_n_s_m,
        cursor_shift_m=trial.cursor_shift_m,
        start_m=trial.start_m,
        target_m=target_m,
    )
    outcomes, turned_back = [], False
    try:
        try:
            outcomes.append(_reach(session, trial, reach, target_m))
        finally:
            turned_back = Phase.RETURN in session.phases
        for step, position_m in later_steps:
            outcomes.append(STEPS[type(step)](session, trial, step, position_m))
    except StopError:
        outcomes.insert(0, "stopped")
        raise
    finally:
        outcome = next((outcome for outcome in outcomes if outcome != "ok"), "ok")
        session.note("trial_end", outcome=outcome, turned_back=turned_back)


def _reach(session: Session, trial: Trial, step: Reach, target_m: Point) -> str:
    session.show("hold", start_m=trial.start_m, cursor="near_start")
    session.command(
        Order.REACH,
        target_m,
        line=Line.between(trial.start_m, target_m),
        gain_n_s_m=trial.gain_n_s_m,
        min_travel_m=min(step.min_travel_m, math.dist(trial.start_m, target_m) / 2),
        **step.model_dump(include={"hold_s", "hold_radius_m", "hold_speed_m_s", "turnaround_m"}),
    )
    _require(session, lambda: Phase.OUTWARD in session.phases)
    cursor = {"cursor": "shown", "cursor_shift_m": trial.cursor_shift_m}
    session.show("reach", start_m=trial.start_m, target_m=target_m, **cursor)
    end_s = session.t_s + trial.least_s
    if session.wait_until(
        lambda: Phase.FREE in session.phases and session.t_s >= end_s, step.timeout_s
    ):
        return "ok"
    seen = session.phases
    _let_go(session)
    session.phases |= seen
    return "timeout"


def _localise_target(session: Session, _: Trial, step: LocaliseTarget, target_m: Point) -> str:
    _send_finger_home(session)
    session.show("point_to_target", target_m=target_m)
    outcome = _take_answer(session, step, step.kind, lambda: target_m)
    _send_finger_home(session)
    return outcome


def _localise_hand(session: Session, trial: Trial, step: LocaliseHand, position_m: Point) -> str:
    """The hand goes out and comes back unseen: a cursor would teach the bias being measured."""
    _move_hand(session, position_m, step.move_s)
    session.show("point_to_hand")
    outcome = _take_answer(session, step, step.kind, lambda: session.hand_m)
    _move_hand(session, trial.start_m, step.move_s)
    _let_go(session)
    return outcome


STEPS: dict[type, Callable[[Session, Trial, Any, Point], str]] = {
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
    deadline_s = session.t_s + PATIENCE_S
    while session.t_s < deadline_s:
        _send_finger_home(session)
        session.show("relax")
        session.command(Order.MOVE, to_m, move_s=move_s)
        session.wait_until(
            lambda: Phase.HELD in session.phases or not session.fingertip.is_home(session.t_s)
        )
        if Phase.HELD in session.phases:
            return
        _let_go(session)
    raise StopError("participant_absent")


def _send_finger_home(session: Session) -> None:
    def has_arrived() -> bool:
        return session.fingertip.is_home(session.t_s, ARRIVED_SHARE)

    if not has_arrived():
        session.show("finger_home")
        _require(session, has_arrived)


def _let_go(session: Session) -> None:
    session.command(Order.FREE)
    session.wait_until(lambda: session.phases)


def _require(session: Session, condition: Callable[[], bool]) -> None:
    if not session.wait_until(condition, PATIENCE_S):
        raise StopError("participant_absent")
