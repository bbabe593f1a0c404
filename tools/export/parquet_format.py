"""Parquet. Each file's metadata holds the session's description, as JSON under `reachloop`."""

import itertools
import json
from collections.abc import Sequence
from pathlib import Path

import pyarrow as pa
from pyarrow.parquet import ParquetWriter

from ...rt.recording.reader import Recording
from ...rt.recording.tables import description
from .contents import TABLES, each_table


def names(_: Sequence[Recording]) -> list[str]:
    return [f"{table}.parquet" for table in TABLES]


def write(parts: Sequence[Recording], folder: Path) -> None:
    for name, batches in each_table(parts):
        about = {"reachloop": json.dumps(description(parts))}
        tables = (
            pa.Table.from_pandas(batch, preserve_index=False, nthreads=1) for batch in batches
        )
        first = next(tables)
        schema = first.schema.with_metadata(first.schema.metadata | about)
        words = [field.name for field in schema if not pa.types.is_floating(field.type)]
        with ParquetWriter(
            folder / f"{name}.parquet", schema, compression="zstd", use_dictionary=words
        ) as writer:
            for table in itertools.chain([first], tables):
                writer.write_table(table)
