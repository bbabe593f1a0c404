"""One file of a session."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import msgpack
import numpy as np

from ...config.errors import InputError
from ...config.struct import Bytes, Rows
from ..stream.messages import Message
from .container import MAGIC, Container
from .layout import FORMAT, planes_of, rows_of

BATCH_BYTES = 1_000_000  # of ticks, which then fit the processor's cache


def is_recording(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(len(MAGIC)) == MAGIC
    except OSError as error:
        raise InputError(f"{path}: cannot be read: {error.strerror}.") from error


class Recording:
    """`session` is its first message. Reading ends quietly at any damage; see `shortfall`."""

    def __init__(self, path: Path | str) -> None:
        self.path = Path(path)
        self._container = Container(self.path)
        self._last_s = 0.0
        self.lacks: list[str] = []  # earlier parts of its session
        if not is_recording(self.path):
            raise InputError(f"{path}: is not a reachloop recording, which is an MCAP file.")
        self.session = self._first_message()
        if self.session["format"] > FORMAT:
            raise InputError(
                f"{path}: has format {self.session['format']}, and this reachloop reads up to "
                f"{FORMAT}. Install reachloop {self.session.get('software')} or later."
            )
        self.columns: np.dtype[Any] = np.dtype(self.session["tick_columns"])

    def _first_message(self) -> Message:
        topic, packed = next(self._container.messages(), (None, b""))
        if topic is None and self._container.state != "whole":
            raise InputError(f"{self.path}: is {self._container.state} before its first message.")
        try:
            session: Message = msgpack.unpackb(packed) if topic == "session" else {}
            int(session["format"])
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(
                f"{self.path}: is an MCAP file, but not a reachloop recording."
            ) from error
        return session

    @property
    def state(self) -> str:
        """`whole`, `cut short` (as by a crash) or `damaged`, once it has been read to its end."""
        return self._container.state

    @property
    def whole(self) -> bool:
        return self.state == "whole"

    @property
    def shortfall(self) -> str | None:
        """How much of it could be read, if not all."""
        lacking = " ".join(
            f"{self.path}: continues {n}, which is missing or unreadable." for n in self.lacks
        )
        if self.state in ("whole", "unread"):
            return lacking or None
        good = self._container.good_bytes
        size = self.path.stat().st_size
        ticks = f", up to {self._last_s:.3f} s of the session" if self._last_s else ""
        return (
            f"{self.path}: is {self.state}. All before that point was read: {good:,} of its "
            f"{size:,} bytes ({good / size:.1%}){ticks}. {lacking}"
        ).strip()

    def messages(self, follow: bool = False) -> Iterator[tuple[str, Message]]:
        """As they were stored. With `follow`, wait at the end for the session to write more."""
        for topic, packed in self._container.messages(follow):
            message = msgpack.unpackb(packed)
            if topic == "kinematics":
                message["rows"] = rows_of(planes_of(message["rows"], self.columns), self.columns)
            yield topic, message

    def batched(self, *topics: str) -> Iterator[tuple[str, Message]]:
        """These topics, and between them all the ticks, many to a message. This is much quicker."""
        for topic, message in self._joined(topics):
            if topic == "kinematics":
                message["rows"] = rows_of(message["rows"], self.columns)
            yield topic, message

    def planes(self) -> Iterator[Bytes]:
        """The ticks in batches, still shuffled."""
        return (message["rows"] for _, message in self._joined(()))

    def ticks(self) -> Rows:
        """Every tick, as a NumPy record array. `session["words"]` explains its codes."""
        rows = bytearray()
        for _, message in self.batched():
            rows += message["rows"].tobytes()
        return np.frombuffer(rows, self.columns)

    def stream(self, name: str) -> Iterator[Message]:
        """The messages of any one topic but `kinematics`."""
        stored = self._container.messages(only_marked=name == "trial")
        return (msgpack.unpackb(packed) for topic, packed in stored if topic == name)

    def topic(self, name: str) -> list[Message]:
        return list(self.stream(name))

    def _joined(self, topics: Sequence[str]) -> Iterator[tuple[str, Message]]:
        run: list[Bytes] = []
        last: Message = {}
        size = 0
        for topic, packed in self._container.messages():
            if topic == "kinematics":
                last = msgpack.unpackb(packed)
                run.append(planes_of(last["rows"], self.columns))
                size += len(packed)
            if run and (size > BATCH_BYTES or topic in topics):
                yield self._join(run, last)
                run, size = [], 0
            if topic in topics:
                yield topic, msgpack.unpackb(packed)
        if run:
            yield self._join(run, last)

    def _join(self, run: list[Bytes], last: Message) -> tuple[str, Message]:
        planes = np.concatenate(run, axis=1)
        self._last_s = float(rows_of(planes[:, -1:], self.columns)["t_s"][0])
        return "kinematics", last | {"rows": planes}
