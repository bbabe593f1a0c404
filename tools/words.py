"""How the commands, the dashboard and the report all put things."""

from collections.abc import Sequence
from itertools import zip_longest

BAND_SDS = 1.96  # for 95%
STATES = {
    "hold": "holding at the start",
    "reach": "reaching",
    "return": "returning",
    "notice": "reading a notice",
    "finger_home": "fingertip going home",
    "point_to_target": "pointing to the target",
    "relax": "being moved",
    "point_to_hand": "pointing to the hand",
    "ready": "starting a trial",
    "sense": "sensing",
    "choose": "choosing",
    "point_to_cloud": "pointing to the cloud",
    "instructions": "reading the instructions",
    "break": "having a break",
    "paused": "PAUSED",
    "done": "done",
}
MODEL_NAMES = {"bayesian": "Bayesian", "mle": "MLE", "perception": "So far"}
SOURCES = {
    "measured": "These data were measured on a real rig.",
    "unstated": "These data come from tables that do not state their source.",
    "simulated": "These data are SIMULATED: no person took part.",
    "replayed": "These data were REPLAYED through the emulator.",
    "mouse": "These data were made with a MOUSE on the emulator, not on a robot.",
}
UNITS = {"m": (1e3, " mm"), "deg": (1.0, "°")}  # how each is shown
UNIT_WORDS = {"m": "mm", "deg": "degrees"}


def sized(value: float, unit: str) -> str:
    factor, symbol = UNITS[unit]
    return f"{value * factor:+z.1f}{symbol}"


def in_words(measure: str) -> str:
    words = measure.removesuffix("_m").removesuffix("_y").replace("_", " ")
    return words.replace("proprio", "proprioceptive")


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A line for each row, with the cells in columns."""
    widths = [max(map(len, column)) for column in zip_longest(*rows, fillvalue="")]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
