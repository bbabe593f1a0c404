"""The messages of an MCAP file, read from its start, since a killed session leaves no index.

The `mcap` package writes our files. Its reader takes ten seconds for an hour's, and cannot say
where one breaks off.
"""

import io
import math
import struct
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import zstandard

from .layout import LIBRARY

MAGIC = b"\x89MCAP0\r\n"
HEADER, CHANNEL, MESSAGE, CHUNK, METADATA, DATA_END = 0x01, 0x04, 0x05, 0x06, 0x0C, 0x0F
RECORD = struct.Struct("<BQ")  # its kind, and the length of the rest
CHUNK_HEAD = struct.Struct("<16xQII")  # size and CRC when unpacked; length of the method's name
CHANNEL_HEAD = struct.Struct("<H2xI")  # its ID, and the length of its topic
MESSAGE_HEAD = struct.Struct("<H20x")  # its channel
LENGTH_BYTES = 8
MAX_RECORD_BYTES = 2**28
BUFFER_BYTES = 2**18


class DamageError(Exception):
    pass


class Container:
    """After a pass, `good_bytes` says how far it got, and `state` why."""

    def __init__(self, path: Path) -> None:
        self.path, self.good_bytes = path, 0
        self.state = "unread"  # then "whole", "cut short" or "damaged"
        self._damage_at = math.inf  # which a later pass that skips chunks might miss
        self._zstd = zstandard.ZstdDecompressor()

    def messages(
        self, follow: bool = False, only_marked: bool = False
    ) -> Iterator[tuple[str, memoryview]]:
        """With `follow`, wait at the end for more. Marked chunks follow a metadata record."""
        topics: dict[int, str] = {}
        with (_Growing if follow else io.BufferedReader)(
            io.FileIO(self.path), BUFFER_BYTES
        ) as file:
            try:
                for records in self._chunks(file, only_marked):
                    yield from _messages_in(memoryview(records), topics)
                state = "whole" if self._ends_with_magic() else "cut short"
            except (DamageError, zstandard.ZstdError, struct.error, UnicodeDecodeError):
                state = "damaged" if self._ends_with_magic() or _has_more(file) else "cut short"
        self.state = "damaged" if self.good_bytes >= self._damage_at else state
        self._damage_at = self.good_bytes if self.state == "damaged" else math.inf

    def _chunks(self, file: BinaryIO, only_marked: bool) -> Iterator[bytes]:
        is_wanted = True
        self.good_bytes = len(file.read(len(MAGIC)))
        while True:
            kind, length = RECORD.unpack(head := file.read(RECORD.size))
            if (
                not HEADER <= kind <= DATA_END
                or length > MAX_RECORD_BYTES
                or self.good_bytes >= self._damage_at
            ):
                raise DamageError
            if len(body := file.read(length)) < length:
                if not _has_true_length(kind, length, body):
                    file.seek(self.good_bytes)  # all that it swallowed is still there
                raise DamageError
            if kind == CHUNK:
                if is_wanted:
                    yield self._unpacked(body)
                is_wanted = not only_marked
            elif kind == METADATA:
                is_wanted = True
            elif kind == DATA_END:
                return
            elif kind == HEADER:
                only_marked &= body.endswith(LIBRARY.encode())  # other tools move the marks
            else:
                yield head + body
            self.good_bytes += RECORD.size + length

    def _unpacked(self, chunk: bytes) -> bytes:
        size, crc, name_length = CHUNK_HEAD.unpack_from(chunk)
        records = chunk[CHUNK_HEAD.size + name_length + LENGTH_BYTES :]
        if name_length:
            if max(size, zstandard.frame_content_size(records)) > MAX_RECORD_BYTES:
                raise DamageError
            records = self._zstd.decompress(records, size)
        if len(records) != size or crc not in (0, zlib.crc32(records)):
            raise DamageError
        return records

    def _ends_with_magic(self) -> bool:
        with self.path.open("rb") as file:
            size = file.seek(0, io.SEEK_END)
            file.seek(max(size - len(MAGIC), len(MAGIC)))
            return file.read() == MAGIC


def _messages_in(records: memoryview, topics: dict[int, str]) -> Iterator[tuple[str, memoryview]]:
    end = 0
    while end < len(records):
        kind, length = RECORD.unpack_from(records, end)
        start = end + RECORD.size
        end = end + RECORD.size + length
        if kind == MESSAGE:
            (channel,) = MESSAGE_HEAD.unpack_from(records, start)
            yield topics.get(channel, ""), records[start + MESSAGE_HEAD.size : end]
        elif kind == CHANNEL:
            channel, name_length = CHANNEL_HEAD.unpack_from(records, start)
            topics[channel] = str(records[start + CHANNEL_HEAD.size :][:name_length], "utf-8")


def _has_true_length(kind: int, length: int, start: bytes) -> bool:
    """Whether a record that runs past the file's end was cut. A chunk states its length twice."""
    if kind != CHUNK or len(start := start.rstrip(b"\0")) < CHUNK_HEAD.size + 2 * LENGTH_BYTES:
        return len(start) < BUFFER_BYTES
    records_at = CHUNK_HEAD.size + int(CHUNK_HEAD.unpack_from(start)[-1]) + LENGTH_BYTES
    return (
        records_at + int.from_bytes(start[records_at - LENGTH_BYTES : records_at], "little")
        == length
    )


def _has_more(file: BinaryIO) -> bool:
    """After a power cut a file may end in zeros, which is no more than a cut."""
    return any(file.read(BUFFER_BYTES))


class _Growing(io.BufferedReader):
    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        while size and len(data) < size:
            time.sleep(0.01)
            data += super().read(size - len(data))
        return data
