"""Trouble that the emulated robot, or its participant, can be told to have."""

import math
from enum import IntEnum
from typing import Literal, NamedTuple, get_args

from .errors import InputError


class Kind(IntEnum):
    NONE = 0
    UNPLUG = 1
    SILENCE = 2
    GARBAGE = 3
    ENCODER_JUMP = 4
    FROZEN_ENCODER = 5
    MOTOR_FAULT = 6
    EMERGENCY_STOP = 7
    RELEASE = 8
    TRACKER_SILENCE = 9
    TRACKER_FLIP = 10


KINDS = {kind.name.lower().replace("_", "-"): kind for kind in Kind if kind}
PASSING_S = {
    Kind.GARBAGE: 0.003,
    Kind.RELEASE: 2.0,
    Kind.TRACKER_SILENCE: 2.0,
    Kind.TRACKER_FLIP: 2.0,
}


Lapse = Literal[
    "false-start", "too-slow", "no-movement", "no-return", "no-answer", "unsettled", "out-of-range"
]
LAPSES: tuple[Lapse, ...] = get_args(Lapse)
FINGER_LAPSES = ("no-answer", "unsettled", "out-of-range")


class Injection(NamedTuple):
    kind: Kind = Kind.NONE
    after_s: float = math.inf  # from the first tick
    lasts_s: float = math.inf


def parse_fault(text: str | None) -> Injection:
    if text is None:
        return Injection()
    name, _, seconds = text.partition("@")
    try:
        kind = KINDS[name.strip().lower()]
        after_s = float(seconds)
    except (KeyError, ValueError):
        after_s = math.nan
    if not 0 <= after_s < math.inf:
        raise InputError(f"--fault {text}: write KIND@SECONDS; the kinds are {', '.join(KINDS)}.")
    return Injection(kind, after_s, PASSING_S.get(kind, math.inf))


def parse_lapse(text: str) -> tuple[Lapse, int]:
    name, _, trial = text.strip().lower().replace("_", "-").partition("@")
    if name not in LAPSES or not (trial.isdecimal() and len(trial) < 9 and int(trial)):
        raise InputError(f"--lapse {text}: write KIND@TRIAL; the kinds are {', '.join(LAPSES)}.")
    return LAPSES[LAPSES.index(name)], int(trial)
