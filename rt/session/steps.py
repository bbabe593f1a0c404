"""A trial, step by step. Each step is a plain function that returns its outcome."""

from collections.abc import Callable
from typing import Any

from ...config.schedule import Trial
from ...config.schema import Point
from ...config.steps import LocaliseHand, LocaliseTarget
from .judging import judge
from .localising import localise_hand, localise_target
from .reaching import NO_REACH, reach
from .session import Session

LOCALISATIONS: dict[type, Callable[[Session, Trial, Any, Point], str]] = {
    LocaliseTarget: localise_target,
    LocaliseHand: localise_hand,
}


def run_steps(session: Session, trial: Trial) -> tuple[str, str | None]:
    """Returns the outcome, and what was said of the reach's speed."""
    if trial.judging:
        return judge(session, trial, *trial.judging), None
    first, speed = reach(session, trial)
    if first in NO_REACH:  # there is nothing to measure the effect of
        return first, None
    rest = [LOCALISATIONS[type(step)](session, trial, step, at_m) for step, at_m in trial.probes]
    failures = (outcome for outcome in (first, *rest) if outcome not in ("ok", "paused"))
    return next(failures, "paused" if session.pauses else "ok"), speed
