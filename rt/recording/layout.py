"""How messages are stored. All are msgpack maps; ticks are packed as bytes, not as lists."""

from typing import Any

import numpy as np

from ...config.struct import Bytes, Rows

FORMAT = 1
PROFILE = LIBRARY = "reachloop"


def describe(columns: np.dtype[Any]) -> dict[str, Any]:
    """A tick's layout, in the form that `numpy.dtype` takes."""
    fields: Any = columns.fields
    return {
        "names": list(fields),
        "formats": [field[0].str for field in fields.values()],
        "offsets": [field[1] for field in fields.values()],
        "itemsize": columns.itemsize,
    }


def shuffle(rows: bytes, row_bytes: int) -> bytes:
    """Every row's first byte, then every row's second, and so on, which compresses far better."""
    return np.frombuffer(rows, np.uint8).reshape(-1, row_bytes).T.tobytes()


def planes_of(shuffled: bytes, columns: np.dtype[Any]) -> Bytes:
    """A row for each byte of a tick, and a column for each tick."""
    return np.ndarray((columns.itemsize, len(shuffled) // columns.itemsize), np.uint8, shuffled)


def rows_of(planes: Bytes, columns: np.dtype[Any]) -> Rows:
    return planes.T.copy().view(columns).ravel()


def column_of(planes: Bytes, columns: np.dtype[Any], name: str, into: Rows) -> None:
    fields: Any = columns.fields
    kind, offset = fields[name]
    for byte in range(kind.itemsize):
        into.view(np.uint8)[byte :: kind.itemsize] = planes[offset + byte]
