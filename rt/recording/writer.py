"""Writes a session's messages to a new MCAP file, on a thread of its own."""

import os
import queue
import threading
from contextlib import suppress
from pathlib import Path

import msgpack
from mcap.writer import IndexType, Writer

from ..stream.messages import Message
from .layout import PROFILE, shuffle

FLUSH_S = 0.05  # a killed session loses no more than about this
BACKLOG_MESSAGES = 2000  # past this the session waits, its ring fills, and the servo stops
SAMPLED = ("fingertip", "mouse", "frames")


class Recorder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.error: Exception | None = None  # after which nothing more is written
        self._file = path.open("xb")
        self._writer = Writer(self._file, index_types=IndexType.CHUNK)
        self._writer.start(profile=PROFILE)
        self._channels: dict[str, int] = {}
        self._batches = 0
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
        try:
            with self._file:
                if not self.error:
                    self._writer.finish()
                    self._sync()
        except OSError as error:
            self.error = self.error or error

    def _run(self) -> None:
        closing = False
        while not closing:
            closing = self._closing.wait(FLUSH_S)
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
        for topic, message in messages:
            if topic == "kinematics":
                run.append(message)
                continue
            if topic not in SAMPLED:
                self._add_ticks(run)
            self._add(topic, message)
        self._add_ticks(run)
        self._writer.flush()
        if any(topic == "trial" for topic, _ in messages):
            self._sync()

    def _add_ticks(self, run: list[Message]) -> None:
        if run:
            rows = b"".join([message["rows"].tobytes() for message in run])
            shuffled = shuffle(rows, run[-1]["rows"].itemsize)
            self._add("kinematics", run[-1] | {"seq": self._batches, "rows": shuffled})
            self._batches += 1
            run.clear()

    def _add(self, topic: str, message: Message) -> None:
        if topic not in self._channels:
            self._channels[topic] = self._writer.register_channel(topic, "msgpack", schema_id=0)
        channel, t_ns = self._channels[topic], message["t_ns"]
        self._writer.add_message(channel, t_ns, msgpack.packb(message), t_ns, message["seq"])

    def _sync(self) -> None:
        self._file.flush()
        os.fsync(self._file.fileno())
        with suppress(PermissionError):  # Windows cannot open a folder, and has no need to
            folder = os.open(self.path.parent, os.O_RDONLY)
            os.fsync(folder)
            os.close(folder)
