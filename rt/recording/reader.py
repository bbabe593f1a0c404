"""Reads a recording as a stream, since the file of a killed session has no index."""

import io
import struct
import time
from collections.abc import Iterator
from pathlib import Path

import msgpack
import numpy as np
from mcap import records
from mcap.exceptions import McapError
from mcap.stream_reader import CRCValidationError, StreamReader
from zstandard import ZstdError

from ...config.errors import InputError
from ...config.struct import Rows
from ..stream.messages import Message
from .layout import FORMAT, PROFILE, unshuffle

MAGIC = b"\x89MCAP"
MAX_RECORD_BYTES = 2**28
DAMAGE = (McapError, CRCValidationError, ZstdError, struct.error, ValueError, OverflowError)


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error


class Recording:
    """`session` is its first message. After a pass over it, `whole` says whether it ended well."""

    def __init__(self, path: Path | str) -> None:
        self.path, self.whole = Path(path), False
        first = next(self._stored(follow=False), None) if is_recording(self.path) else None
        if not first or first[0] != "session":
            raise InputError(
                f"{path}: is not a reachloop recording, or ends before its first tick."
            )
        self.session: Message = first[1]
        if self.session["format"] > FORMAT:
            raise InputError(
                f"{path}: has format {self.session['format']}, and this reachloop reads up to "
                f"{FORMAT}. Install reachloop {self.session['software']} or later."
            )
        self.columns = np.dtype(self.session["tick_columns"])

    def messages(self, follow: bool = False) -> Iterator[tuple[str, Message]]:
        """All up to any damage. With `follow`, wait at the end for the session to write more."""
        for topic, message in self._stored(follow):
            if topic == "kinematics":
                message["rows"] = unshuffle(message["rows"], self.columns)
            yield topic, message

    def topic(self, name: str) -> list[Message]:
        """The messages of any topic but `kinematics`."""
        return [message for topic, message in self._stored(follow=False) if topic == name]

    def ticks(self) -> Rows:
        """Every tick, as a NumPy record array. `session["words"]` explains its codes."""
        batches = [unshuffle(m["rows"], self.columns).tobytes() for m in self.topic("kinematics")]
        return np.frombuffer(bytearray().join(batches), self.columns)

    def _stored(self, follow: bool) -> Iterator[tuple[str, Message]]:
        topics: dict[int, str] = {}
        with (_Growing if follow else io.BufferedReader)(io.FileIO(self.path)) as file:
            reader = StreamReader(file, validate_crcs=True, record_size_limit=MAX_RECORD_BYTES)
            try:
                for record in reader.records:
                    if isinstance(record, records.Message):
                        yield topics[record.channel_id], msgpack.unpackb(record.data)
                    elif isinstance(record, records.Channel):
                        topics[record.id] = record.topic
                    elif isinstance(record, records.Header) and record.profile != PROFILE:
                        return
            except DAMAGE:
                return
        self.whole = True


class _Growing(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        while size and len(data) < size:
            time.sleep(0.01)
            data += super().read(size - len(data))
        return data
