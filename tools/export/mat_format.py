"""MATLAB's version 5 files, with a variable for each column: `samples = load("samples.mat")`."""

import json
import shutil
import struct
import tempfile
from collections.abc import Iterable, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

import numpy as np
import pandas as pd
from scipy.io import savemat

from ...config.errors import InputError
from ...rt.recording.reader import Recording
from ...rt.recording.tables import description
from .contents import TABLES, each_table

INT8, INT32, UINT32, DOUBLE, MATRIX, DOUBLE_CLASS = 1, 5, 6, 9, 14, 6
MAX_COLUMN_BYTES = 2**31 - 1000


def names(_: Sequence[Recording]) -> list[str]:
    return [f"{table}.mat" for table in TABLES]


def write(parts: Sequence[Recording], folder: Path) -> None:
    for name, batches in each_table(parts):
        about = {"session": json.dumps(description(parts)), "source": parts[-1].session["source"]}
        with (folder / f"{name}.mat").open("wb") as file, ExitStack() as stack:
            words, spools = _spool(batches, folder, stack)
            savemat(file, words | about, oned_as="column")
            for column, spool in spools.items():
                _append_doubles(file, column, spool)


def _spool(
    batches: Iterable[pd.DataFrame], folder: Path, stack: ExitStack
) -> tuple[dict[str, Any], dict[str, IO[bytes]]]:
    """Text as cell arrays, and numbers in temporary files. A word becomes its place in a list."""
    words: dict[str, Any] = {}
    spools: dict[str, IO[bytes]] = {}
    for batch in batches:
        for name in batch.columns.drop("source"):
            column = batch[name]
            if column.dtype == "string":
                words[name] = column.fillna("").to_numpy(object).reshape(-1, 1)
                continue
            if column.dtype == "category":
                words[f"{name}_words"] = column.cat.categories.to_numpy(object)
                column = column.cat.codes + 1
            if name not in spools:
                spools[name] = stack.enter_context(tempfile.TemporaryFile(dir=folder))  # noqa: SIM115
            spools[name].write(column.to_numpy("<f8", na_value=np.nan).tobytes())
    return words, spools


def _append_doubles(file: IO[bytes], name: str, spool: IO[bytes]) -> None:
    """SciPy would need the whole column in memory."""
    if (size := spool.tell()) > MAX_COLUMN_BYTES:
        raise InputError("This session is too long for a MATLAB file. Export it as Parquet.")
    head = struct.pack("<4I", UINT32, 8, DOUBLE_CLASS, 0) + struct.pack(
        "<4I", INT32, 8, size // 8, 1
    )
    head += struct.pack("<2I", INT8, len(name)) + name.encode() + bytes(-len(name) % 8)
    head += struct.pack("<2I", DOUBLE, size)
    file.write(struct.pack("<2I", MATRIX, len(head) + size) + head)
    spool.seek(0)
    shutil.copyfileobj(spool, file)
    spool.close()
