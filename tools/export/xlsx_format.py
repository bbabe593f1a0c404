"""The trials and events as a workbook, in which an ID such as 007 or 1-2 stays as it was typed."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from ...rt.recording import tables
from ...rt.recording.reader import Recording


def names(_: Sequence[Recording]) -> list[str]:
    return ["trials.xlsx"]


def write(parts: Sequence[Recording], folder: Path) -> None:
    with pd.ExcelWriter(folder / "trials.xlsx", engine="openpyxl") as book:
        events = tables.event_table(parts)  # which finds any damage
        tables.trial_table(parts).to_excel(book, sheet_name="trials", index=False)
        events.to_excel(book, sheet_name="events", index=False)
        for cell in (cell for sheet in book.sheets.values() for row in sheet for cell in row):
            if cell.value and isinstance(cell.value, str):
                cell.data_type = "s"  # and not a formula or an error, whatever it starts with
