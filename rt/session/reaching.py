"""The reach: hold, go out and come back, or fail to."""

import math
from typing import Any

from ...config.schedule import Trial
from ...estimators.line import Line
from ..servo.forces import field_order
from ..servo.records import Order, Phase
from .retrying import attempt, insist
from .session import Session

NOTICE_S = 1.5
EASED_N, EASE_S = 3.0, 1.0
LEFT_START_M = 0.01  # beyond the hold's radius
NO_REACH = ("false_start", "no_movement")


def reach(session: Session, trial: Trial) -> tuple[str, str | None]:
    """Returns the outcome, and what was said of its speed."""
    step = trial.reach
    said: str | None = None

    def go_and_return() -> str:
        nonlocal said
        shown = _cursor(trial)
        end_s = session.t_s + step.timeout_s
        session.show("reach", **shown)
        left_m = 0.0

        def has_turned() -> bool:
            nonlocal left_m
            left_m = max(
                left_m, math.dist(session.latest.hand_m, trial.start_m) - step.hold_radius_m
            )
            return Phase.RETURN in session.latest.phases

        if not session.wait_until(has_turned, step.timeout_s):
            return "no_return" if left_m > LEFT_START_M else "no_movement"
        peak_m_s = session.latest.peak_speed_m_s
        slowest_m_s, fastest_m_s = step.good_speed_m_s
        said = "slow" if peak_m_s < slowest_m_s else "fast" if peak_m_s > fastest_m_s else "good"
        if not step.cursor_on_return or trial.perturbation.feedback != "cursor":
            shown["cursor"] = "near_start"
        session.show("return", **shown, speed=said, text=session.words(said))
        if not session.wait_until(lambda: Phase.FREE in session.latest.phases, end_s - session.t_s):
            return "no_return"
        return "too_slow" if peak_m_s < step.least_speed_m_s else "ok"

    insist(session, lambda: _hold(session, trial))
    end_s = session.t_s + trial.least_s
    outcome = (
        attempt(session, go_and_return) if Phase.OUTWARD in session.latest.phases else "false_start"
    )
    if outcome in (*NO_REACH, "no_return"):
        # Somebody may be straining against a spring, and would lurch if it vanished.
        is_loaded = session.latest.force_n > EASED_N
        session.command(Order.EASE if is_loaded else Order.FREE, move_s=EASE_S)
        session.show("notice", text=session.words(outcome))
        end_s = max(end_s, session.t_s + NOTICE_S)
    insist(session, lambda: session.wait_until(lambda: session.t_s >= end_s))
    return outcome, said


def _hold(session: Session, trial: Trial) -> None:
    """Until the go cue, or a false start."""
    step, target_m = trial.reach, trial.target_m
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
    session.wait_until(lambda: session.latest.phases & {Phase.OUTWARD, Phase.FREE})


def _cursor(trial: Trial) -> dict[str, Any]:
    given = trial.perturbation
    return {
        "start_m": trial.start_m,
        "target_m": trial.target_m,
        "cursor": "hidden" if given.feedback == "none" else "shown",
        "cursor_shift_m": given.cursor_shift_m,
        "rotation_deg": given.rotation_deg,
        "clamp_deg": given.clamp_deg if given.feedback == "clamp" else None,
    }
