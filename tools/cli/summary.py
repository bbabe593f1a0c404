"""A session's state and its end, in words."""

from ...rt.session.plan import Plan
from ...rt.stream.messages import Message
from .status import Status

BELIEFS = {"r_v": "visual", "r_p": "proprioceptive", "r_y": "motor"}
BAND_SDS = 1.96
MODEL_NAMES = {"bayesian": "Bayesian", "mle": "MLE"}

_SAFETY = "Safety stop, and the motors are off: "
_STOPS = {
    "not_finite": _SAFETY + "a reading or a force was not a finite number.",
    "speed": _SAFETY + "the handle moved faster than the rig's limits.max_speed_m_s.",
    "workspace": _SAFETY + "the handle left the workspace in the rig's [limits].",
    "readings_lost": _SAFETY + "the drives did not answer for limits.lost_after_s.",
    "drive": _SAFETY + "a drive reported a fault, or had no command for drives.watchdog_s.",
    "unrecorded": _SAFETY + "the session fell seconds behind the servo, and could not record.",
    "recording_failed": "Stopped, because the recording could not be written: {error}. "
    "It may lack the last trial.",
    "participant_absent": "Stopped: for two minutes the hand did not settle at the start, or the "
    "fingertip was not seen at its home.",
}
STOP_REASONS = {reason: (Status.STOPPED, words) for reason, words in _STOPS.items()} | {
    "completed": (Status.OK, ""),
    "interrupted": (Status.INTERRUPTED, "Interrupted. The motors are off."),
}


def belief_cells(belief: Message) -> list[str]:
    """Each disturbance in millimetres, with its 95% band."""
    return [
        f"{1e3 * belief[f'{name}_m']:+.1f} ± {1e3 * BAND_SDS * belief[f'{name}_sd_m']:.1f}"
        for name in BELIEFS
    ]


def belief_line(belief: Message) -> str:
    cells = zip(BELIEFS.values(), belief_cells(belief), strict=True)
    return ", ".join(f"{name} {cell}" for name, cell in cells) + " mm"


def timing_line(timing: Message, plan: Plan) -> str:
    ticks = f"{timing['ticks']:,} ticks at {plan.rig.rate_hz} Hz"
    if plan.fast:
        return f"{ticks}, in virtual time"
    late_us = timing["late_us"]
    return (
        f"{ticks}, {timing['missed_ticks']} missed; "
        f"late by {late_us['p99']:.1f} µs (p99), {late_us['max']:.0f} µs at most"
    )


def scheduling_costs(scheduling: Message) -> list[str]:
    costs = []
    if not scheduling["fifo"]:
        costs.append(
            "The servo has no real-time priority, so other programs can delay a tick by "
            "milliseconds. To grant it, set an rtprio limit of 80 in /etc/security/limits.d."
        )
    if not scheduling["locked_memory"]:
        costs.append(
            "The servo's memory is not locked, so a shortage of memory can stall it. "
            "To allow it, set memlock to unlimited in /etc/security/limits.d."
        )
    return costs


def title(plan: Plan) -> str:
    who = f"replay of {plan.replay_of}" if plan.paths else f"simulated, {plan.learner} learner"
    return f"{plan.protocol.name}: participant {plan.participant} ({who}), seed {plan.seed}"


def describe(plan: Plan, summary: Message, beliefs: dict[str, Message]) -> str:
    minutes, seconds = divmod(round(summary["duration_s"]), 60)
    rows = [
        ("Session", title(plan)),
        ("Trials", f"{summary['trials']} of {len(plan.trials)}, in {minutes} min {seconds} s"),
        ("Timing", timing_line(summary, plan)),
        *((MODEL_NAMES[model], belief_line(belief)) for model, belief in beliefs.items()),
        ("Recording", summary["recording"]),
    ]
    return "\n".join(f"{label:<10} {text}" for label, text in rows)
