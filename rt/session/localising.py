"""The localisations: the fingertip points to a target that is seen, or to the unseen hand."""

from collections.abc import Callable

from ...config.schedule import Trial
from ...config.schema import Point
from ...config.steps import Answering, LocaliseHand, LocaliseTarget
from ..servo.records import Order, Phase
from .retrying import insist
from .session import Session, TroubleError

ARRIVED_SHARE = 0.75  # of home's radius, so that resting on its edge is not coming and going
MOVE_TRIES = 20


def localise_target(session: Session, trial: Trial, step: LocaliseTarget, target_m: Point) -> str:
    insist(session, lambda: send_finger_home(session))
    session.show("point_to_target", target_m=target_m, text=session.words("point_to_target"))
    outcome, _ = take_answer(session, step, step.kind, lambda: target_m)
    insist(session, lambda: send_finger_home(session))
    return outcome


def localise_hand(session: Session, trial: Trial, step: LocaliseHand, position_m: Point) -> str:
    """The hand goes out and comes back unseen: a cursor would teach the bias being measured."""
    insist(session, lambda: move_hand(session, position_m, step.move_s), MOVE_TRIES)
    session.show("point_to_hand", text=session.words("point_to_hand"))
    outcome, _ = take_answer(session, step, step.kind, lambda: session.latest.hand_m)
    insist(session, lambda: move_hand(session, trial.start_m, step.move_s), MOVE_TRIES)
    insist(session, lambda: let_go(session))
    return outcome


def take_answer(
    session: Session, step: Answering, kind: str, true_m: Callable[[], Point]
) -> tuple[str, Point | None]:
    has_pointed = False

    def resting_m() -> Point | None:
        nonlocal has_pointed
        has_pointed |= session.fingertip.is_away()
        return session.fingertip.resting_m(session.t_s, step.still_s, step.still_radius_m)

    try:
        if not session.wait_until(resting_m, step.timeout_s):
            return "unsettled" if has_pointed else "no_answer", None
    except TroubleError as trouble:
        session.pause(str(trouble))
        return "out_of_range" if str(trouble).startswith("tracker") else "paused", None
    session.note("answer", step=kind, fingertip_m=resting_m(), true_m=true_m())
    return "ok", resting_m()


def move_hand(session: Session, to_m: Point, move_s: float) -> None:
    """The robot moves only while the fingertip is known to be home, out of its way."""

    def has_arrived() -> bool:
        if not session.fingertip.is_home(session.t_s):
            raise TroubleError("fingertip_away")
        return Phase.HELD in session.latest.phases

    send_finger_home(session)
    session.show("relax", text=session.words("relax"))
    session.command(Order.MOVE, to_m, move_s=move_s)
    session.wait_until(has_arrived)


def send_finger_home(session: Session) -> None:
    def has_arrived() -> bool:
        return session.fingertip.is_home(session.t_s, ARRIVED_SHARE)

    if not has_arrived():
        session.show("finger_home", text=session.words("finger_home"))
        session.wait_until(has_arrived)


def let_go(session: Session) -> None:
    session.command(Order.FREE)
    session.wait_until(lambda: session.latest.phases)
