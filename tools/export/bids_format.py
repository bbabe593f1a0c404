"""Motion-BIDS. Sessions that are exported to one folder make up one dataset."""

import re
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from ...devices.fastrak import RATE_HZ as FASTRAK_HZ
from ...rt.recording import tables
from ...rt.recording.reader import Recording
from ...rt.stream.messages import Message, has_fingertip
from .contents import write_json
from .csv_format import as_text, write_numbers

SHARED = ("dataset_description.json", "README")
README = """Reaches on a robotic manipulandum, recorded by reachloop.

x is to the participant's right, and y is away from the body. Each events file has a row for each
attempt at a trial. Files named acq-simulated, acq-mouse or acq-replayed come from an emulator, and
are not measurements of a person at a robot.
"""
CLOCK = {"t_s": ("n/a", "LATENCY", "s")}
POSITION = {"x_m": ("x", "POS", "m"), "y_m": ("y", "POS", "m")}
CHANNELS = {  # by tracked point: each column's component, type and units
    "handle": POSITION
    | {"vx_m_s": ("x", "VEL", "m/s"), "vy_m_s": ("y", "VEL", "m/s")}
    | {
        f"{force}{axis}_n": (axis, "MISC", "N")
        for force in ("field_", "f", "delivered_")
        for axis in "xy"
    }
    | CLOCK,
    "fingertip": POSITION | CLOCK,
}
FRAME = {"SpatialAxes": "RAS", "Description": "x to the right, and y away from the body"}


def names(parts: Sequence[Recording]) -> list[str]:
    session = parts[-1].session
    ends = ("motion.tsv", "motion.json", "channels.tsv", "channels.json")
    per_point = [f"{_stem(session, point)}_{end}" for point in _points(session) for end in ends]
    return per_point + [f"{_stem(session, 'handle')}_events.{end}" for end in ("tsv", "json")]


def write(parts: Sequence[Recording], folder: Path) -> None:
    session = parts[-1].session
    made_by = [{"Name": "reachloop", "Version": session["software"]}]
    about = {"Name": session["protocol"]["name"], "BIDSVersion": "1.10.0", "DatasetType": "raw"}
    write_json(folder / "dataset_description.json", about | {"GeneratedBy": made_by})
    (folder / "README").write_text(README, encoding="utf-8")
    (stem := folder / _stem(session, "handle")).parent.mkdir(parents=True)
    _write_events(parts, stem)
    for point in _points(session):
        batches = (tables.sample_batches if point == "handle" else tables.fingertip_batches)(parts)
        _write_motion(parts, point, batches, folder / _stem(session, point))


def _write_motion(
    parts: Sequence[Recording], point: str, batches: Iterator[pd.DataFrame], stem: Path
) -> None:
    session = parts[-1].session
    channels = CHANNELS[point]
    with Path(f"{stem}_motion.tsv").open("wb") as file:
        write_numbers(file, (batch[[*channels]] for batch in batches), "\t", False, "n/a")
    listed = pd.DataFrame(
        [(name, *about) for name, about in channels.items()],
        columns=["name", "component", "type", "units"],
    )
    listed.insert(3, "tracked_point", point)
    listed["reference_frame"] = np.where(listed["component"] == "n/a", "n/a", "workspace")
    listed.to_csv(f"{stem}_channels.tsv", sep="\t", index=False, lineterminator="\n")
    write_json(Path(f"{stem}_channels.json"), {"reference_frame": {"Levels": {"workspace": FRAME}}})
    sidecar = {
        "TaskName": session["protocol"]["name"],
        "TaskDescription": session["protocol"]["description"] or "n/a",
        "TrackingSystemName": f"{point} of rig {session['rig']['name']} ({session['source']})",
        "SamplingFrequency": session["rig"]["rate_hz"] if point == "handle" else FASTRAK_HZ,
        "SoftwareVersions": f"reachloop {session['software']}",
        "MissingValues": "n/a",
        "MotionChannelCount": len(channels),
        "TrackedPointsCount": 1,
        **{f"{kind}ChannelCount": int(n) for kind, n in listed["type"].value_counts().items()},
        "reachloop": tables.description(parts),
    }
    write_json(Path(f"{stem}_motion.json"), sidecar)


def _write_events(parts: Sequence[Recording], stem: Path) -> None:
    """A last trial that a crash left open has no row, here as in the trial table."""
    events, trials = tables.event_table(parts), tables.trial_table(parts)
    real = events[events["trial"] > 0]
    starts = real[real["kind"] == "trial_start"]
    starts_s = starts["t_s"].to_numpy()
    ends_s = np.union1d(real["t_s"][real["kind"] == "trial_end"], [*starts_s, events["t_s"].max()])
    ends_s = ends_s.take(ends_s.searchsorted(starts_s, "right"), mode="clip")
    rows = starts.assign(onset=starts_s, duration=ends_s - starts_s)
    rows = rows[["onset", "duration", "trial", "attempt"]].merge(
        as_text(trials).drop_duplicates(["trial", "attempt"])
    )
    rows = rows.replace(r"[\t\r\n]", " ", regex=True)
    rows.insert(2, "trial_type", rows["field"])
    rows.to_csv(f"{stem}_events.tsv", sep="\t", index=False, na_rep="n/a", lineterminator="\n")
    meanings = {name: {"Description": f"{name} of reachloop's trial table"} for name in trials}
    write_json(Path(f"{stem}_events.json"), meanings)


def _points(session: Message) -> list[str]:
    return (["fingertip"] if has_fingertip(session) else []) + ["handle"]


def _stem(session: Message, point: str) -> str:
    who = f"sub-{_label(session['participant'])}"
    when = f"ses-{session['session'][:6]}"
    what = f"task-{_label(session['protocol']['name'])}_tracksys-{point}"
    mark = "" if session["source"] == "measured" else f"_acq-{session['source']}"
    return f"{who}/{when}/motion/{who}_{when}_{what}{mark}"


def _label(name: str) -> str:
    """BIDS allows only letters and digits. Names that differ in anything else must stay apart."""
    label = re.sub("[^A-Za-z0-9]", "", name)[:40]
    return label if label == name else f"{label}{zlib.crc32(name.encode()):08x}"
