"""A trial, step by step. Each step is a plain function that returns its outcome."""

from collections.abc import Callable
from typing import Any

from ...config.schedule import Trial
from ...config.schema import Point
from ...config.steps import LocaliseHand, LocaliseTarget, Reach
from ...config.tasks import Task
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
    (step, target_m), *localisations = trial.steps
    if isinstance(step, Task) and trial.draw:
        return judge(session, trial, step, trial.draw), None
    assert isinstance(step, Reach)
    first, speed = reach(session, trial, step, target_m)
    if first in NO_REACH:  # there is nothing to measure the effect of
        return first, None
    rest = [LOCALISATIONS[type(each)](session, trial, each, at_m) for each, at_m in localisations]
    failures = (outcome for outcome in (first, *rest) if outcome not in ("ok", "paused"))
    return next(failures, "paused" if session.pauses else "ok"), speed
