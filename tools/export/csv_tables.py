"""A recording as `samples.csv` and `trials.csv`."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, BinaryIO, TextIO

import numpy as np
import pyarrow as pa
import pyarrow.csv

from ...config.errors import InputError
from ...config.struct import Rows
from ...rt.recording.reader import Recording
from ...rt.stream.messages import SAMPLE_COLUMNS, TRIAL_COLUMNS, Message

BATCH_BYTES = 4_000_000
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def export_csv(parts: Sequence[Recording], folder: Path) -> list[Path]:
    """Write both tables, or neither. Nothing is overwritten."""
    paths = samples_path, trials_path = [folder / "samples.csv", folder / "trials.csv"]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as undo:
            with samples_path.open("xb") as samples:
                undo.callback(samples_path.unlink)
                with trials_path.open("x", encoding="utf-8", newline="") as trials:
                    undo.callback(trials_path.unlink)
                    _write(parts, samples, trials)
            undo.pop_all()
    except FileExistsError as error:
        raise InputError(f"{error.filename}: exists already. Choose another --out.") from error
    except OSError as error:
        raise InputError(f"--out {folder}: cannot write there. {error.strerror}.") from error
    return paths


def _write(parts: Sequence[Recording], samples: BinaryIO, trials: TextIO) -> None:
    samples.write(",".join([*SAMPLE_COLUMNS, "part", "source"]).encode() + b"\n")
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    for part in parts:
        rows = list(part.session["trials"])  # each part starts with those of the earlier ones
        for ticks in _tick_batches(part, rows):
            pyarrow.csv.write_csv(_samples(ticks, part.session), samples, options)
    writer = csv.writer(trials, lineterminator="\n")
    writer.writerow(TRIAL_COLUMNS)
    writer.writerows(
        [_cell(row.get(name)) for name in TRIAL_COLUMNS] for row in rows if row["trial"] > 0
    )


def _tick_batches(recording: Recording, trials: list[Message]) -> Iterator[Rows]:
    """The ticks, a few thousand at a time. The trials met on the way are added to `trials`."""
    batch = bytearray()
    for topic, message in recording.messages():
        if topic == "trial":
            trials.append(message)
        elif topic == "kinematics":
            batch += message["rows"].tobytes()
            if len(batch) >= BATCH_BYTES:
                yield np.frombuffer(batch, recording.columns)
                batch = bytearray()
    yield np.frombuffer(batch, recording.columns)


def _samples(ticks: Rows, session: Message) -> pa.Table:
    """Ticks and time run on from one part of a resumed session to the next."""
    ticks["tick"] += sum(earlier["ticks"] for earlier in session["earlier_parts"])
    ticks["t_s"] += sum(earlier["s"] for earlier in session["earlier_parts"])
    columns = {name: pa.array(ticks[name], mask=np.isnan(ticks[name])) for name in SAMPLE_COLUMNS}
    for name in columns.keys() & session["words"].keys():
        columns[name] = pa.array(session["words"][name]).take(columns[name])
    return pa.table(
        columns | {name: pa.repeat(session[name], len(ticks)) for name in ("part", "source")}
    )


def _cell(value: Any) -> Any:
    """An apostrophe keeps a spreadsheet from running a user's text as a formula."""
    if isinstance(value, str) and value.lstrip(" ").startswith(FORMULA_STARTS):
        return "'" + value
    return int(value) if isinstance(value, bool) else value
