"""What every export holds."""

import json
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ...rt.recording import tables
from ...rt.recording.reader import Recording

TABLES = ("samples", "trials", "events", "fingertip")


def each_table(parts: Sequence[Recording]) -> Iterator[tuple[str, Iterable[pd.DataFrame]]]:
    """In batches, so that memory does not grow. Reading the events finds any damage first."""
    yield "events", [tables.event_table(parts)]
    yield "trials", [tables.trial_table(parts)]
    yield "fingertip", tables.fingertip_batches(parts)
    yield "samples", tables.sample_batches(parts)


def write_json(path: Path, value: Any) -> None:
    path.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
