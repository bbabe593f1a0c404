"""How the sessions went: hand paths, outcomes, timing, and the forces that were delivered."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from ...rt.recording.parts import open_parts
from ...rt.session.timing import Timing
from ...rt.stream.messages import Message
from ..analysis.reading import Session
from ..analysis.tables import Table
from ..analysis.workers import Workers
from ..plots.colours import BLUE, GREY
from .document import Part, Picture, Section

MAX_BLOCKS, MAX_PATHS = 6, 150  # the second in each block's panel
S_PER_BYTE = 1e-8


class Ticks(NamedTuple):
    timing: Message
    field_n: float  # RMS, over the ticks that had one
    error_n: float  # of the force that the drives reported
    shortfalls: list[str]


def section(sessions: Sequence[Session], workers: Workers, suffix: str) -> Section:
    parts: list[Part] = [*_paths(sessions, suffix), *_outcomes(sessions)]
    if recorded := [session for session in sessions if session.about]:
        paths = [session.path.absolute() for session in recorded]
        about_s = S_PER_BYTE * sum(path.stat().st_size for path in paths)
        ticks = workers.each(_read_ticks, paths, "Reading", about_s)
        parts += [
            _timing(recorded, ticks),
            *([_forces(recorded, ticks)] if any(each.field_n for each in ticks) else []),
        ]
        return Section("The sessions", parts, [line for each in ticks for line in each.shortfalls])
    return Section("The sessions", [*parts, "Hand paths, timing and forces need recordings."])


def _read_ticks(path: Path) -> Ticks:
    parts = open_parts(path)
    timing = Timing()
    totals = np.zeros(3)
    for ticks in (message["rows"] for part in parts for _, message in part.batched()):
        timing.add(ticks)
        timing.report()  # which lets go of them
        pushed = ticks[(ticks["field_x_n"] != 0) | (ticks["field_y_n"] != 0)]
        asked = pushed["field_x_n"] + 1j * pushed["field_y_n"]
        missed = pushed["delivered_x_n"] + 1j * pushed["delivered_y_n"] - asked
        totals += len(pushed), np.nansum(abs(asked) ** 2), np.nansum(abs(missed) ** 2)
    count, *squares = totals
    field_n, error_n = np.sqrt(np.array(squares) / max(count, 1))
    return Ticks(timing.report(), field_n, error_n, [p.shortfall for p in parts if p.shortfall])


def _paths(sessions: Sequence[Session], suffix: str) -> list[Picture]:
    blocks: dict[str, list[Message]] = {}
    for row in (row for session in sessions for row in session.rows):
        if len(row.get("path_x_m", ())) > 1 and row["trial"] > 0:
            blocks.setdefault(row["block"], []).append(row)
    if not (shown := [*blocks.items()][:MAX_BLOCKS]):
        return []
    figure = Figure(figsize=(min(0.8 + 2.6 * len(shown), 9.6), 4))
    panels = figure.subplots(1, len(shown), squeeze=False, sharex=True, sharey=True)[0]
    for axes, (block, rows) in zip(panels, shown, strict=True):
        some = rows[:: len(rows) // MAX_PATHS + 1]
        paths_cm = [100 * np.column_stack([row["path_x_m"], row["path_y_m"]]) for row in some]
        axes.add_collection(LineCollection(paths_cm, colors=GREY, linewidths=0.5, alpha=0.5))
        targets_cm = 100 * np.array([*{(row["target_x_m"], row["target_y_m"]) for row in some}])
        axes.plot(*targets_cm.T, "o", color=BLUE, markersize=4)
        axes.update_datalim([(x_cm + side, y_cm) for x_cm, y_cm in targets_cm for side in (-5, 5)])
        axes.set(title=block[:30], xlabel="x (cm)", aspect="equal")
    panels[0].set_ylabel("y (cm)")
    caption = f"Outward hand paths, up to {MAX_PATHS} of each block, and the targets."
    if len(blocks) > MAX_BLOCKS:
        caption += f" Only the first {MAX_BLOCKS} blocks are shown."
    return [Picture(f"paths{suffix}", figure, caption)]


def _outcomes(sessions: Sequence[Session]) -> list[Table]:
    counts = [
        Counter(row["outcome"] for row in session.rows if row.get("outcome") and row["trial"] > 0)
        for session in sessions
    ]
    words = [word for word, _ in sum(counts, Counter()).most_common()]
    rows = [
        [s.name, *(str(own[w]) for w in words)] for s, own in zip(sessions, counts, strict=True)
    ]
    return [Table("Outcomes of the attempts", ["participant", *words], rows)] if words else []


def _timing(sessions: Sequence[Session], ticks: Sequence[Ticks]) -> Table:
    rows = []
    for session, (timing, *_) in zip(sessions, ticks, strict=True):
        late_us = [f"{timing['late_us'][name]:.1f}" for name in ("p99", "p999", "max")]
        kept = (
            ["virtual time"]
            if session.about["virtual_time"]
            else [str(timing["missed_ticks"]), *late_us]
        )
        rows.append(
            [session.name, str(session.about["rig"]["rate_hz"]), f"{timing['ticks']:,}", *kept]
        )
    header = ("participant", "rate (Hz)", "ticks", "missed", "late, p99 (µs)", "p99.9", "at most")
    return Table("Timing", header, rows)


def _forces(sessions: Sequence[Session], ticks: Sequence[Ticks]) -> Table:
    rows = []
    for session, own in zip(sessions, ticks, strict=True):
        planned, delivered = map(session.column, ("gain_n_s_m", "delivered_gain_n_s_m"))
        has = np.isfinite(delivered) & (planned != 0)
        share = (
            f"{delivered[has] @ planned[has] / (planned[has] @ planned[has]):.1%}"
            if has.any()
            else ""
        )
        limited = sum(bool(row["limited"]) for row in session.rows)
        rows.append([session.name, share, f"{own.field_n:.2f}", f"{own.error_n:.2f}", str(limited)])
    header = ("participant", "gain delivered", "field, RMS (N)", "error, RMS (N)", "trials limited")
    note = "Delivered forces come from the torques that the drives report, not from a force sensor."
    return Table("Force fidelity", header, rows, note)
