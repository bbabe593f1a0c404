"""Comma-separated text."""

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import BinaryIO

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from ...rt.recording.reader import Recording
from ...rt.recording.tables import description
from .contents import TABLES, each_table, write_json

FORMULA = r"^(\s*[=+\-@]|[\t\r])"


def names(_: Sequence[Recording]) -> list[str]:
    return [*(f"{table}.csv" for table in TABLES), "session.json"]


def write(parts: Sequence[Recording], folder: Path) -> None:
    for table, batches in each_table(parts):
        with (folder / f"{table}.csv").open("wb") as file:
            if table in ("trials", "events"):
                for batch in batches:
                    as_text(batch).to_csv(file, index=False, lineterminator="\n")
            else:
                write_numbers(file, batches, ",", with_header=True)
    write_json(folder / "session.json", description(parts))


def as_text(table: pd.DataFrame) -> pd.DataFrame:
    """An apostrophe keeps a spreadsheet from running a user's text as a formula."""
    texts = (name for name in table.columns if table[name].dtype == "string")
    return table.assign(**{n: table[n].str.replace(FORMULA, r"'\1", regex=True) for n in texts})


def write_numbers(
    file: BinaryIO,
    batches: Iterable[pd.DataFrame],
    separator: str,
    with_header: bool,
    missing: str = "",
) -> None:
    """Numbers and words of ours, many times quicker than pandas writes them."""
    options = pyarrow.csv.WriteOptions(
        include_header=False, delimiter=separator, quoting_style="none"
    )
    for number, batch in enumerate(batches):
        if with_header and not number:
            file.write(separator.join(batch.columns).encode() + b"\n")
        columns = pa.Table.from_pandas(batch, preserve_index=False, nthreads=1).columns
        cells = [c.cast(pa.string()).fill_null(missing) if c.null_count else c for c in columns]
        pyarrow.csv.write_csv(pa.table(cells, list(batch.columns)), file, options)
