"""A session's state and its end, in words."""

from ...rt.session.plan import Plan
from ...rt.stream.messages import Message
from ..words import BAND_SDS, MODEL_NAMES

PERCEIVED = (
    ("JND (mm)", "jnd_m", "jnd_sd_m", 1e3, 1),
    ("common cause", "p_common", "p_common_sd", 1, 2),
    ("shift (mm)", "shift_m", "shift_sd_m", 1e3, 1),
)
BELIEFS = {"r_v": "visual", "r_p": "proprioceptive", "r_y": "motor"}


def belief_cells(belief: Message) -> list[str]:
    """Each disturbance in millimetres, with its 95% band."""
    return [
        f"{1e3 * belief[f'{name}_m']:+.1f} ± {1e3 * BAND_SDS * belief[f'{name}_sd_m']:.1f}"
        for name in BELIEFS
    ]


def belief_line(belief: Message) -> str:
    if "r_v_m" not in belief:
        return ", ".join(
            f"{words} {size * belief[key]:z.{digits}f} ± {size * BAND_SDS * belief[sd]:.{digits}f}"
            for words, key, sd, size, digits in PERCEIVED
            if belief.get(key) is not None
        )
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


def title(plan: Plan, source: str) -> str:
    who = f"replay of {plan.replay_of}" if plan.scripts else source
    who += "" if plan.scripts or plan.has_person else f", {plan.mind.learner} learner"
    part = f", part {plan.part}" if plan.earlier.parts else ""
    return f"{plan.protocol.name}: participant {plan.participant} ({who}), seed {plan.seed}{part}"


def describe(plan: Plan, summary: Message, beliefs: dict[str, Message]) -> str:
    left = f", with {summary['trials_left']} left" if summary["trials_left"] else ""
    garbled = f"; {summary['garbled_lines']} garbled lines" if summary["garbled_lines"] else ""
    minutes, seconds = divmod(round(summary["duration_s"]), 60)
    lasted = f"{minutes} min {seconds} s"
    rows = [
        ("Session", title(plan, summary["source"])),
        (
            "Trials",
            f"{summary['trials']}{left}, in {lasted}",
        ),
        ("Attempts", ", ".join(f"{n} {word}" for word, n in summary["outcomes"].items()) or "none"),
        ("Timing", timing_line(summary, plan) + garbled),
        *(
            (MODEL_NAMES[model], belief_line(belief))
            for model, belief in beliefs.items()
            if belief_line(belief)
        ),
        ("Recording", summary["recording"]),
    ]
    return "\n".join(f"{label:<10} {text}" for label, text in rows)


def why_it_ended(summary: Message) -> str:
    """Nothing if it simply finished."""
    if summary["stop_reason"] == "completed":
        return ""
    why = f"Stopped, because {summary['explanation']}" if summary["explanation"] else "Interrupted"
    go_on = f"To go on: {summary['resume']}\n" if summary["resume"] else ""
    return f"reachloop: {why}. The motors are off.\n{go_on}"
