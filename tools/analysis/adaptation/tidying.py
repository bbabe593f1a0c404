"""Somebody's table of reaches, checked for what would be misread, and put in order."""

import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import get_args

import numpy as np

from ....config.blocks import Feedback
from ....config.conditions import SIZES
from ....config.errors import suggestion
from ....config.fields import FIELD_KINDS, ramp
from ....config.protocol import MAX_TRIALS
from ....estimators.adaptation.series import PROPRIO, REACH, VISUAL
from ....estimators.adaptation.tracker import MEASURES
from ....rt.stream.messages import Message
from ..reading import Session

AHEAD = {VISUAL: "visual_bias_y_m", PROPRIO: "proprio_bias_y_m"}
IN_DEGREES = {REACH: "hand_deg", PROPRIO: "localisation_deg"}
WORDS = {
    "feedback": get_args(Feedback),
    "field": tuple(FIELD_KINDS),
}
MAX_GAP = 20  # trials in a row that a table may lack
MAX_LENGTH_M, MAX_ANGLE_DEG = 0.5, 360.0
ANGLES = (*IN_DEGREES.values(), "rotation_deg", "clamp_deg")
MAX_BASELINE_DEG, MAX_FOLLOWING = 30.0, 0.25  # the second as a share of the rotation


def tidied(session: Session) -> Session:
    """A table's rows, in order and without gaps."""
    if not any(name in session.rows[0] for name in (*SIZES, "clamp_deg")):
        raise session.error(
            f"has none of the columns {', '.join(SIZES)}, so the perturbation is unknown. Add one "
            "(0 where there was none), or name yours with --column OURS=THEIRS."
        )
    only_angles = [m for m, name in IN_DEGREES.items() if session.has(name) and not session.has(m)]
    if only_angles and any(map(session.has, MEASURES)):
        raise session.error("has some measures in metres and others in degrees. Give all in one.")
    is_numbered = "trial" in session.rows[0]
    sizes = [*filter(session.has, SIZES)]
    rows = [row if is_numbered else row | {"trial": n} for n, row in enumerate(session.rows, 1)]
    for row in rows:
        if problem := next(_problems(row, sizes), None):
            raise session.error(problem, row)
        row |= {name: math.remainder(row[name], 360) for name in ANGLES if row.get(name)}
    rows.sort(key=lambda row: (row["trial"] >= 0, abs(row["trial"]), row.get("attempt") or 1))
    if rows[0]["trial"] == 0:
        rows = [row | {"trial": row["trial"] + 1} for row in rows]
    _doubt_angles(replace(session, rows=rows))
    whole = [rows[0], *(row for pair in itertools.pairwise(rows) for row in _up_to(session, *pair))]
    notes = list(session.notes)
    if lacking := len(whole) - len(rows):
        notes.append(
            f"{session.path}: '{session.name}' lacks {lacking} trials. They count as unmeasured "
            "reaches, perturbed as their neighbours were."
        )
    return replace(session, rows=whole, notes=notes)


def _problems(row: Message, sizes: Sequence[str]) -> Iterator[str]:
    if row["trial"] is None or row["trial"] % 1 or abs(row["trial"]) > 10 * MAX_TRIALS:
        yield "'trial' must be a whole number, of at most a million."
    for name, words in WORDS.items():
        if row.get(name) not in (None, *words):
            yield f"'{name}' is {row[name]!r}. {suggestion(row[name], words, 'words')}"
    if row.get("clamp_deg") and "feedback" not in row:
        yield "'clamp_deg' needs a column named feedback, with 'clamp' on the clamped trials."
    is_plain = row.get("feedback") in (None, "cursor") and row.get("field") != "channel"
    for name in sizes:
        if row[name] is None and is_plain:
            yield (
                f"'{name}' is empty. Write 0 for none. A clamp or a trial without a cursor needs "
                "'clamp' or 'none' in a column named feedback."
            )
    for name in (*MEASURES, *AHEAD.values(), "cursor_shift_m"):
        if abs(row.get(name) or 0) > MAX_LENGTH_M:
            yield f"'{name}' is {row[name]:g} m. For cm or mm, use --length-unit."
    for name in ANGLES:
        if abs(row.get(name) or 0) > MAX_ANGLE_DEG:
            yield f"'{name}' is {row[name]:g}, which is no angle. Leave a missing value empty."
    start, target = ([row.get(f"{at}_{axis}_m") for axis in "xy"] for at in ("start", "target"))
    if start == target and None not in start:
        yield "the target is at the start."


def _up_to(session: Session, last: Message, row: Message) -> Iterator[Message]:
    """The row, after any that were left out before it: the person still made those reaches."""
    gap = int(row["trial"] - last["trial"]) if last["trial"] > 0 else 1
    if (row["trial"], row.get("attempt")) == (last["trial"], last.get("attempt")):
        raise session.error(
            f"trial {row['trial']:g} is on line {last['line']} too. Number a session's trials "
            "throughout, and tell people apart in a column named participant.",
            row,
        )
    if gap > MAX_GAP + 1:
        raise session.error(
            f"trial {row['trial']:g} follows trial {last['trial']:g}. Add the rows between, with "
            "their perturbations, or number the trials without gaps.",
            row,
        )
    for step in range(1, gap):
        ends = {size: (last.get(size) or 0.0, row.get(size) or 0.0) for size in SIZES}
        sizes = {size: ramp(*ends[size], step, gap) for size in SIZES}
        kept = ("block", "feedback", "field", "clamp_deg")
        shared = {key: row.get(key) for key in kept if row.get(key) == last.get(key)}
        yield shared | sizes | {"trial": last["trial"] + step, "outcome": "absent"}
    yield row


def _doubt_angles(session: Session) -> None:
    hand = session.column("hand_deg")
    rotation = np.nan_to_num(session.column("rotation_deg"))
    hand, rotation = hand[np.isfinite(hand)], rotation[np.isfinite(hand)]
    first = hand[:5][~rotation[:5].astype(bool)]
    if len(first) > 2 and abs(start := np.median(first)) > MAX_BASELINE_DEG:
        raise session.error(f"'hand_deg' starts at {start:.0f}°. Give it relative to the target.")
    if np.count_nonzero(rotation) >= 20 and hand @ rotation > MAX_FOLLOWING * rotation @ rotation:
        raise session.error(
            "the hand turns with the rotation, not against it. The cursor is at hand_deg + "
            "rotation_deg, so change the sign of one of them."
        )
