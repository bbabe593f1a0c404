"""Writes a session's messages to a new MCAP file, on a thread of its own."""

import itertools
import os
import pickle
import queue
import tempfile
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import msgpack
from mcap.writer import IndexType, Writer

from ..stream.messages import Message
from .layout import LIBRARY, PROFILE, shuffle

FLUSH_S = 0.05  # a killed session loses no more than about this
BACKLOG_MESSAGES = 2000  # past this the session waits, its ring fills, and the servo stops
LISTS = ("t_s", "x_m", "y_m")  # of a `fingertip` message


class _Spilled:
    """A list on disk. In memory, the MCAP writer's index would grow by 35 MB an hour."""

    def __init__(self, folder: Path) -> None:
        self.file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115
        self._count = 0

    def append(self, item: object) -> None:
        pickle.dump(item, self.file)
        self._count += 1

    def __iter__(self) -> Iterator[object]:
        self.file.seek(0)
        return (pickle.load(self.file) for _ in range(self._count))


class Recorder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.error: Exception | None = None  # after which nothing more is written
        self._file = path.open("xb")
        self._writer = Writer(self._file, index_types=IndexType.CHUNK | IndexType.METADATA)
        self._index = _Spilled(path.parent)
        self._writer._Writer__chunk_indices = self._index  # type: ignore[attr-defined]
        self._writer.start(PROFILE, LIBRARY)
        self._channels: dict[str, int] = {}
        self._batches: dict[str, Iterator[int]] = defaultdict(itertools.count)
        self._syncer = ThreadPoolExecutor(1, "syncer")
        self._queue: queue.Queue[tuple[str, Message]] = queue.Queue(BACKLOG_MESSAGES)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="recorder")
        self._thread.start()

    def write(self, topic: str, message: Message) -> None:
        self._queue.put((topic, message))

    def wait_until_written(self) -> None:
        self._queue.join()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._syncer.shutdown()
        try:
            with self._file, self._index.file:
                if not self.error:
                    self._writer.finish()
                    self._file.flush()
                    self._sync()
        except OSError as error:
            self.error = self.error or error

    def _run(self) -> None:
        closing = False
        due_s = time.monotonic() + FLUSH_S
        while not closing:
            closing = self._closing.wait(max(due_s - time.monotonic(), 0))
            due_s = time.monotonic() + FLUSH_S
            messages = [self._queue.get() for _ in range(self._queue.qsize())]
            try:
                if not self.error:
                    self._store(messages)
            except Exception as error:  # the session finds it, and stops
                self.error = error
            for _ in messages:
                self._queue.task_done()

    def _store(self, messages: list[tuple[str, Message]]) -> None:
        """Runs of ticks become one message, in their place among all but other samples."""
        run: list[Message] = []
        fingertip = [message for topic, message in messages if topic == "fingertip"]
        for topic, message in messages:
            if topic == "kinematics":
                run.append(message)
            elif topic != "fingertip":
                if topic not in ("mouse", "frames"):
                    self._add_ticks(run)
                self._add(topic, message)
        self._add_ticks(run)
        if fingertip:
            lists = {key: [v for message in fingertip for v in message[key]] for key in LISTS}
            self._add("fingertip", fingertip[-1] | lists)
        self._writer.flush()
        if any(topic in ("session", "trial") for topic, _ in messages):
            self._syncer.submit(self._sync_or_note)

    def _add_ticks(self, run: list[Message]) -> None:
        if run:
            rows = b"".join([message["rows"].tobytes() for message in run])
            self._add("kinematics", run[-1] | {"rows": shuffle(rows, run[-1]["rows"].itemsize)})
            run.clear()

    def _add(self, topic: str, message: Message) -> None:
        if topic == "trial":  # so that a reader can find the trials without unpacking all else
            self._writer.flush()
            self._writer.add_metadata("the next chunk starts with a trial", {})
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(topic, "msgpack", schema_id=0)
        if topic in ("kinematics", "fingertip"):
            message["seq"] = next(self._batches[topic])
        channel = self._channels[topic]
        t_ns = message["t_ns"]
        self._writer.add_message(channel, t_ns, msgpack.packb(message), t_ns, message["seq"])

    def _sync_or_note(self) -> None:
        """On yet another thread, since a disk may take longer than we may go without writing."""
        try:
            self._sync()
        except OSError as error:
            self.error = self.error or error

    def _sync(self) -> None:
        os.fsync(self._file.fileno())
        with suppress(PermissionError):  # Windows cannot open a folder, and has no need to
            folder = os.open(self.path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
