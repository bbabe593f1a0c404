"""Records with named, typed fields, which Python and compiled code share without a copy."""

from collections.abc import Iterator
from enum import IntEnum
from typing import Annotated, Any, ClassVar, Self, cast, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Bytes = NDArray[np.uint8]
Floats = NDArray[np.float64]
Rows = NDArray[Any]  # an array of records
Float32 = Annotated[float, np.float32]
Int32 = Annotated[int, np.int32]
Byte = Annotated[int, np.uint8]

_PLAIN = {bool: np.bool_, int: np.int64, float: np.float64, complex: np.complex128}


class Struct:
    """Declare fields as annotations; `new()` gives a NumPy record of that layout, zeroed.

    A field is a number, an IntEnum, another Struct, or `Annotated[type, NumPy format]`.
    """

    dtype: ClassVar[np.dtype[Any]]
    _layout: ClassVar[np.dtype[Any]]  # the same, but keeps its alignment inside another record

    def __init_subclass__(cls) -> None:
        hints = get_type_hints(cls, include_extras=True)
        del hints["dtype"], hints["_layout"]
        if hidden := [name for name in hints if hasattr(np.record, name)]:
            raise TypeError(f"NumPy's own attributes would hide the fields {hidden}")
        fields = [(name, _format(hint)) for name, hint in hints.items()]
        cls._layout = np.dtype(fields, align=True)
        cls.dtype = np.dtype((np.record, cls._layout))

    @classmethod
    def new(cls, **values: Any) -> Self:
        record = np.zeros(1, cls.dtype)[0]
        for name, value in values.items():
            record[name] = value
        return cast(Self, record)


def _format(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        return hint.__metadata__[0]
    if issubclass(hint, Struct):
        return hint._layout
    return np.uint8 if issubclass(hint, IntEnum) else _PLAIN[hint]


def flatten(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The same bytes as plain columns: the field `shoulder.turns` becomes `shoulder_turns`."""
    names, formats, offsets = zip(*_leaves(dtype, "", 0), strict=True)
    return np.dtype(
        {"names": names, "formats": formats, "offsets": offsets, "itemsize": dtype.itemsize}
    )


def _leaves(dtype: np.dtype[Any], prefix: str, start: int) -> Iterator[tuple[str, Any, int]]:
    for name, (kind, offset, *_) in (dtype.fields or {}).items():
        if kind.fields:
            yield from _leaves(kind, f"{prefix}{name}_", start + offset)
        else:
            yield prefix + name, kind, start + offset
