"""One trial after another, and all that comes between them."""

import math
from itertools import accumulate

from ...config.duration import duration_s
from ...config.schedule import Trial
from ...devices.system import NS_PER_S
from ..live.course import planned_judgement
from ..servo.records import Order
from .agenda import Agenda
from .retrying import insist
from .session import Session, StopError
from .steps import run_steps

SETTLING_S = 0.1  # for any trouble that is there already to show, before a trial bears it
READING_S = 3.0  # of instructions, where nobody is to end them
BELIEF_PATIENCE_S = 1.0


def run_trials(session: Session, agenda: Agenda) -> str:
    """Returns the stop reason."""
    coming = session.plan.trials_to_come[::-1]
    left_s = dict(zip((t.place for t in coming), accumulate(map(duration_s, coming)), strict=True))
    try:
        session.show("notice")
        _settle(session)
        while trial := agenda.trial:
            if session.plan.has_person and _sitting(trial) != _sitting(coming[-1]):
                break  # the rest is for another day
            if trial.attempt == 1:
                _break_and_instruct(session, trial)
            outcome = _run(session, trial, left_s.get(trial.place))
            if trial.exit and not session.wishes.repeat:
                _judge(session, agenda, trial, outcome)
            else:
                agenda.advance(trial, outcome)
            _hear_operator(session, agenda, trial, outcome)
    except StopError as stop:
        return str(stop)
    return "completed"


def _sitting(trial: Trial) -> str | None:
    return trial.judging.task.sitting if trial.judging else None


def _run(session: Session, trial: Trial, left_s: float | None) -> str:
    session.trial = trial.number
    session.pauses = []
    session.wishes.can_repeat = True
    session.rows_due += 1
    judged = {"judgement": planned_judgement(*trial.judging)} if trial.judging else {}
    session.note(
        "trial_start",
        attempt=trial.attempt,
        planned_trial=trial.place + 1,
        block=trial.block,
        catch=trial.is_catch,
        left_s=left_s,
        **trial.perturbation.describe(),
        reference_gain_n_s_m=trial.reference_gain_n_s_m,
        start_m=trial.start_m,
        target_m=trial.target_m,
        probes_m={step.kind: at_m for step, at_m in trial.probes},
        **judged,
    )
    outcome, speed = "stopped", None
    try:
        outcome, speed = run_steps(session, trial)
    finally:
        age_s = session.display and session.display.take_median_age_s()
        ending = {"pauses": list(session.pauses), "speed": speed, "cursor_age_s": age_s}
        session.note("trial_end", outcome=outcome, **ending)
    return outcome


def _judge(session: Session, agenda: Agenda, trial: Trial, outcome: str) -> None:
    """An estimate only ever ends a block. Without one in time, the block goes on."""
    rows, due = session.outlet.trials, session.rows_due
    try:
        insist(session, lambda: session.wait_until(lambda: len(rows) >= due, BELIEF_PATIENCE_S))
    finally:  # the trial is done, even if the session stops meanwhile
        share = rows[due - 1]["adapted_share"] if len(rows) >= due else None
        met = agenda.advance(trial, outcome, share)
    needed = trial.exit and trial.exit.share
    session.note("criterion", block=trial.block, share=share, needed=needed, met=met)


def _hear_operator(session: Session, agenda: Agenda, trial: Trial, outcome: str) -> None:
    """Somebody who has stopped trying must not use up the rest of the trials."""
    wishes = session.wishes
    is_stuck = session.is_attended and agenda.has_given_up(trial, outcome)
    if wishes.pause_after or is_stuck:
        wishes.held, wishes.pause_after = True, False
        session.pause("no_progress" if is_stuck else "operator")
    if wishes.repeat:
        agenda.repeat(trial)
    wishes.repeat = wishes.can_repeat = False


def _break_and_instruct(session: Session, trial: Trial) -> None:
    if trial.break_s:
        until_ns = session.t_ns + round(trial.break_s * NS_PER_S)
        text = session.words("rest")
        _interlude(session, "break", trial.break_s, text=text, until_ns=until_ns)
    if trial.instructions:
        seconds = math.inf if session.is_attended else READING_S
        _interlude(session, "instructions", seconds, text=trial.instructions)


def _interlude(session: Session, cue: str, seconds: float, **shown: object) -> None:
    """The motors are off, and the handle may be let go. The operator's `resume` ends it early."""
    end_s = session.t_s + seconds
    session.wishes.go_on = False
    session.command(Order.PAUSE)
    session.note(cue, until_resumed=math.isinf(seconds))
    session.show(cue, **shown)
    session.stand_by(lambda: session.wishes.go_on or session.t_s >= end_s, 0.0)
    _settle(session)


def _settle(session: Session) -> None:
    insist(session, lambda: session.wait_until(lambda: False, SETTLING_S))
