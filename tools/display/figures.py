"""A scene as a list of figures in the workspace. Points are x + iy, in metres."""

import math
from typing import NamedTuple

from ...config.protocol import Look
from ...config.scene import POINTING, Scene

WHITE, GREY, DIM = "#ffffff", "#a0a0a0", "#686868"
TARGET = "#f0e442"
SPEEDS = {"slow": "#56b4e9", "good": "#2fc98f", "fast": "#ff7033"}  # apart for colour-blind eyes
INTERLUDES = ("instructions", "break")
CENTRED = (*INTERLUDES, "paused", "notice", "choose", "done")
POINTER_M, FELT_M = 0.003, 0.03


class Disc(NamedTuple):
    centre_m: complex
    radius_m: float
    colour: str
    is_hollow: bool = False


class Words(NamedTuple):
    text: str
    colour: str
    centre_m: complex | None  # in the middle of the screen if None
    at_top: bool = False


Figure = Disc | Words


def scenery(scene: Scene, look: Look, now_ns: int) -> list[Figure]:
    """All that does not depend on the hand."""
    figures: list[Figure] = []
    colour = SPEEDS.get(scene.speed or "")
    text = scene.text
    if scene.until_ns is not None:
        minutes, seconds = divmod(max(math.ceil((scene.until_ns - now_ns) / 1e9), 0), 60)
        text += f"\n\n{minutes}:{seconds:02}"
    if text:
        figures.append(Words(text, colour or GREY, None, at_top=scene.cue not in CENTRED))
    if scene.start_m:
        figures.append(Disc(complex(*scene.start_m), look.cursor_radius_m + 0.005, GREY, True))
    if scene.target_m:
        figures.append(Disc(complex(*scene.target_m), look.target_radius_m, colour or TARGET))
    figures += [Disc(complex(*dot_m), look.dot_radius_m, WHITE) for dot_m in scene.dots_m]
    return figures


def hand(scene: Scene, look: Look, hand_m: complex) -> list[Figure]:
    """Away from the start, an unseen hand gets a ring that tells how far, but not which way."""
    if (cursor_m := scene.cursor_m(hand_m)) is not None:
        return [Disc(cursor_m, look.cursor_radius_m, WHITE)]
    if scene.cursor == "near_start" and scene.start_m:
        start_m = complex(*scene.start_m)
        return [Disc(start_m, abs(hand_m - start_m), DIM, True)]
    return []


def pointer(scene: Scene, mouse_m: complex | None, hand_m: complex) -> list[Figure]:
    """The mouse rig's stand-in for feeling one's own limbs."""
    ring: list[Figure] = [] if mouse_m is None else [Disc(mouse_m, POINTER_M, GREY, True)]
    if scene.feels:
        return [Disc(hand_m, FELT_M, DIM, True)]
    if scene.cue in INTERLUDES:
        return [*ring, Words("Click to go on", DIM, None, at_top=True)]
    return ring if scene.cue in ("hold", *POINTING) else []
