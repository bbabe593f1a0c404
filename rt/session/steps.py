"""A trial, step by step. Each step returns its outcome.

After a pause, what only prepares a measurement is done again, and a measurement is left missing.
"""

import math
from collections.abc import Callable
from typing import Any

from ...config.schedule import Trial
from ...config.schema import Point
from ...config.steps import Localisation, LocaliseHand, LocaliseTarget, Reach
from ...estimators.line import Line
from ..servo.forces import field_order
from ..servo.records import Order, Phase
from .session import Session, StopError, TroubleError

ARRIVED_SHARE = 0.75  # of home's radius, so that resting on its edge is not coming and going
MOVE_TRIES = 20
NOTICE_S = 1.5
EASED_N, EASE_S = 3.0, 1.0
LEFT_START_M = 0.01  # beyond the hold's radius
NO_REACH = ("false_start", "no_movement")


def run_steps(session: Session, trial: Trial) -> tuple[str, str | None]:
    """Returns the outcome, and what was said of the reach's speed."""
    (reach, target_m), *localisations = trial.steps
    assert isinstance(reach, Reach)
    first, speed = _reach(session, trial, reach, target_m)
    if first in NO_REACH:  # there is nothing to measure the effect of
        return first, None
    rest = [LOCALISATIONS[type(step)](session, trial, step, at_m) for step, at_m in localisations]
    failures = (outcome for outcome in (first, *rest) if outcome not in ("ok", "paused"))
    return next(failures, "paused" if session.pauses else "ok"), speed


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


def _reach(session: Session, trial: Trial, step: Reach, target_m: Point) -> tuple[str, str | None]:
    said: str | None = None

    def go_and_return() -> str:
        nonlocal said
        shown, end_s = _cursor(trial) | {"target_m": target_m}, session.t_s + step.timeout_s
        session.show("reach", **shown)
        left_m = 0.0

        def has_turned() -> bool:
            nonlocal left_m
            left_m = max(left_m, math.dist(session.hand_m, trial.start_m) - step.hold_radius_m)
            return Phase.RETURN in session.phases

        if not session.wait_until(has_turned, step.timeout_s):
            return "no_return" if left_m > LEFT_START_M else "no_movement"
        peak_m_s, (slowest_m_s, fastest_m_s) = session.peak_speed_m_s, step.good_speed_m_s
        said = "slow" if peak_m_s < slowest_m_s else "fast" if peak_m_s > fastest_m_s else "good"
        if not step.cursor_on_return or trial.perturbation.feedback != "cursor":
            shown["cursor"] = "near_start"
        session.show("return", **shown, speed=said, text=_words(session, said))
        if not session.wait_until(lambda: Phase.FREE in session.phases, end_s - session.t_s):
            return "no_return"
        return "too_slow" if peak_m_s < step.least_speed_m_s else "ok"

    insist(session, lambda: _hold(session, trial, step, target_m))
    end_s = session.t_s + trial.least_s
    outcome = attempt(session, go_and_return) if Phase.OUTWARD in session.phases else "false_start"
    if outcome in (*NO_REACH, "no_return"):
        # Somebody may be straining against a spring, and would lurch if it vanished.
        is_loaded = math.hypot(session.newest["fx_n"], session.newest["fy_n"]) > EASED_N
        session.command(Order.EASE if is_loaded else Order.FREE, move_s=EASE_S)
        session.show("notice", text=_words(session, outcome))
        end_s = max(end_s, session.t_s + NOTICE_S)
    insist(session, lambda: session.wait_until(lambda: session.t_s >= end_s))
    return outcome, said


def _hold(session: Session, trial: Trial, step: Reach, target_m: Point) -> None:
    """Until the go cue, or a false start."""
    session.show("hold", start_m=trial.start_m, cursor="near_start")
    session.command(
        Order.REACH,
        target_m,
        line=Line.between(trial.start_m, target_m),
        **field_order(trial.perturbation.field),
        hold_s=step.hold_s + trial.extra_hold_s,
        min_travel_m=min(step.min_travel_m, math.dist(trial.start_m, target_m) / 2),
        **step.model_dump(include={"hold_radius_m", "hold_speed_m_s", "turnaround_m"}),
    )
    session.wait_until(lambda: session.phases & {Phase.OUTWARD, Phase.FREE})


def _cursor(trial: Trial) -> dict[str, Any]:
    given = trial.perturbation
    return {
        "start_m": trial.start_m,
        "cursor": "hidden" if given.feedback == "none" else "shown",
        "cursor_shift_m": given.cursor_shift_m,
        "rotation_deg": given.rotation_deg,
        "clamp_deg": given.clamp_deg if given.feedback == "clamp" else None,
    }


def _words(session: Session, message: str) -> str:
    return str(getattr(session.plan.protocol.messages, message))


def _localise_target(session: Session, _: Trial, step: LocaliseTarget, target_m: Point) -> str:
    insist(session, lambda: _send_finger_home(session))
    session.show("point_to_target", target_m=target_m, text=_words(session, "point_to_target"))
    outcome = _take_answer(session, step, step.kind, lambda: target_m)
    insist(session, lambda: _send_finger_home(session))
    return outcome


def _localise_hand(session: Session, trial: Trial, step: LocaliseHand, position_m: Point) -> str:
    """The hand goes out and comes back unseen: a cursor would teach the bias being measured."""
    insist(session, lambda: _move_hand(session, position_m, step.move_s), MOVE_TRIES)
    session.show("point_to_hand", text=_words(session, "point_to_hand"))
    outcome = _take_answer(session, step, step.kind, lambda: session.hand_m)
    insist(session, lambda: _move_hand(session, trial.start_m, step.move_s), MOVE_TRIES)
    insist(session, lambda: _let_go(session))
    return outcome


LOCALISATIONS: dict[type, Callable[[Session, Trial, Any, Point], str]] = {
    LocaliseTarget: _localise_target,
    LocaliseHand: _localise_hand,
}


def _take_answer(
    session: Session, step: Localisation, kind: str, true_m: Callable[[], Point]
) -> str:
    has_pointed = False

    def resting_m() -> Point | None:
        nonlocal has_pointed
        has_pointed |= session.fingertip.is_away()
        return session.fingertip.resting_m(session.t_s, step.still_s, step.still_radius_m)

    try:
        if not session.wait_until(resting_m, step.timeout_s):
            return "unsettled" if has_pointed else "no_answer"
    except TroubleError as trouble:
        session.pause(str(trouble))
        return "out_of_range" if str(trouble).startswith("tracker") else "paused"
    session.note("answer", step=kind, fingertip_m=resting_m(), true_m=true_m())
    return "ok"


def _move_hand(session: Session, to_m: Point, move_s: float) -> None:
    """The robot moves only while the fingertip is known to be home, out of its way."""

    def has_arrived() -> bool:
        if not session.fingertip.is_home(session.t_s):
            raise TroubleError("fingertip_away")
        return Phase.HELD in session.phases

    _send_finger_home(session)
    session.show("relax", text=_words(session, "relax"))
    session.command(Order.MOVE, to_m, move_s=move_s)
    session.wait_until(has_arrived)


def _send_finger_home(session: Session) -> None:
    def has_arrived() -> bool:
        return session.fingertip.is_home(session.t_s, ARRIVED_SHARE)

    if not has_arrived():
        session.show("finger_home", text=_words(session, "finger_home"))
        session.wait_until(has_arrived)


def _let_go(session: Session) -> None:
    session.command(Order.FREE)
    session.wait_until(lambda: session.phases)
