"""A perception trial: its intervals, and then its questions.

The hand comes back to the start after each interval, so that its path tells nothing of the next,
and the robot is still by the time that the fingertip points.
"""

import random
from statistics import fmean

from ...config.schedule import Trial
from ...config.schema import Point
from ...config.tasks import Draw, Task
from ..live.course import Interval, Presentation, estimate_column
from ..stream.messages import Message
from .localising import MOVE_TRIES, let_go, move_hand, send_finger_home, take_answer
from .retrying import attempt, insist
from .session import Session

GAP_S, FEEDBACK_S = 0.5, 0.6


def judge(session: Session, trial: Trial, task: Task, draw: Draw) -> str:
    shown = session.course.present(trial.block, task, draw)
    row: Message = {}

    def record(columns: Message) -> None:
        row.update(columns)
        session.note("judgement", columns=columns)

    insist(session, lambda: send_finger_home(session))
    session.show("ready", sitting=task.sitting)
    dots = random.Random(f"{session.plan.seed} cloud {trial.place} {trial.attempt}")
    places: list[tuple[float | None, float | None]] = []
    for interval in shown.intervals:
        if session.pauses:
            return "paused"
        places.append(_present(session, trial, task, draw, interval, dots))
    record(shown.presented([hand_m for hand_m, _ in places], [cloud_m for _, cloud_m in places]))
    if session.pauses:  # it was still exposure, but the memory of it has faded
        return "paused"
    outcome = "ok"
    if shown.question:
        outcome = attempt(session, lambda: _choose(session, task, shown))
        if outcome == "ok" and session.choice is not None:
            record(shown.chosen(session.choice))
    if draw.report and outcome == "ok":
        outcome, answer_m = _point(session, task, draw)
        if answer_m:
            record({estimate_column(draw): answer_m[0]})
    session.course.record(row)
    return "paused" if outcome == "ok" and session.pauses else outcome


def _present(
    session: Session, trial: Trial, task: Task, draw: Draw, interval: Interval, dots: random.Random
) -> tuple[float | None, float | None]:
    """Returns where the hand and the cloud were."""
    has_hand = interval.hand_m is not None
    if interval.hand_m is not None:
        to_m = interval.hand_m, task.y_m
        insist(session, lambda: move_hand(session, to_m, task.move_s), MOVE_TRIES)
    else:
        insist(session, lambda: session.wait_until(lambda: False, GAP_S))
    hand_m = session.latest.hand_m[0] if has_hand else None
    cloud_m = interval.cloud_at_m(hand_m)
    cloud = () if cloud_m is None else _cloud(session, draw, (cloud_m, task.y_m), dots)
    text = "" if cloud else session.words("sense")  # words would draw the eye from a cloud
    session.show("sense", feels=has_hand, dots_m=cloud, reliability=draw.reliability, text=text)
    attempt(session, lambda: str(session.wait_until(lambda: False, task.show_s)))
    session.show("relax")
    if has_hand:
        insist(session, lambda: move_hand(session, trial.start_m, task.move_s), MOVE_TRIES)
        insist(session, lambda: let_go(session))
    return hand_m, cloud_m


def _cloud(session: Session, draw: Draw, centre_m: Point, rng: random.Random) -> tuple[Point, ...]:
    """Their mean is exactly the centre."""
    look = session.plan.protocol.display
    axes = []
    for middle_m in centre_m:
        half_m = look.cloud_half_width_m(draw.reliability or "high")
        offsets_m = [half_m * (rng.random() + rng.random() - 1) for _ in range(look.cloud_dots)]
        axes.append([middle_m + each - fmean(offsets_m) for each in offsets_m])
    return tuple(zip(*axes, strict=True))


def _choose(session: Session, task: Task, shown: Presentation) -> str:
    session.choice = None
    session.show("choose", question=shown.question, text=session.words(f"choose_{shown.question}"))
    return (
        "ok"
        if session.wait_until(lambda: session.choice is not None, task.timeout_s)
        else "no_answer"
    )


def _point(session: Session, task: Task, draw: Draw) -> tuple[str, Point | None]:
    at_m = (draw.position_m, task.y_m)
    cue = f"point_to_{draw.report}"
    target = {"target_m": at_m} if draw.report == "target" else {}
    words = "point_where_hand_was" if draw.report == "hand" else cue
    session.show(cue, text=session.words(words), **target)
    outcome, answer_m = take_answer(session, task, task.kind, lambda: at_m)
    if target and answer_m:
        session.show("notice", dots_m=(answer_m,), **target)
        insist(session, lambda: session.wait_until(lambda: False, FEEDBACK_S))
    insist(session, lambda: send_finger_home(session))
    return outcome, answer_m
