"""How messages are stored. All are msgpack maps; ticks are packed as bytes, not as lists."""

from typing import Any

import numpy as np

from ...config.struct import Rows

FORMAT = 1
PROFILE = "reachloop"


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


def unshuffle(shuffled: bytes, columns: np.dtype[Any]) -> Rows:
    by_place = np.frombuffer(shuffled, np.uint8).reshape(columns.itemsize, -1)
    return by_place.T.copy().view(columns).ravel()
