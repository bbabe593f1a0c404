"""The session's own processes. They subscribe like anyone, and answer through a private inbox."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgpack
import zmq

from ...config.compiling import progress
from ...config.errors import DeviceError, InputError
from ...devices.scheduling import die_with_parent
from ..stream.sockets import Publisher, Socket, has_message, subscribe
from . import interrupts

STARTUP_S = 600.0  # a first run compiles, perhaps on a busy machine


class Brief(NamedTuple):
    parent_pid: int
    stream: str
    inbox: str
    task: Any
    shows_progress: bool


class Family:
    """The session's side. Its sockets are in a folder that only this user can enter."""

    def __init__(self, publisher: Publisher) -> None:
        self._publisher = publisher
        self._folder = tempfile.TemporaryDirectory(prefix="reachloop-")
        self._stream, self._inbox = (f"ipc://{self._folder.name}/{n}" for n in ("stream", "inbox"))
        if len(self._stream) > zmq.IPC_PATH_MAX_LEN:
            self._folder.cleanup()
            raise InputError("TMPDIR is too long a path for a socket. Set it to /tmp.")
        publisher.bind_also(self._stream)
        self.inbox = publisher.context.socket(zmq.PULL)
        self.inbox.bind(self._inbox)
        self._early: list[Any] = []  # answers that came while another was awaited
        self._children: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str, task: Any, module: str | None = None) -> None:
        module = module or f"{__package__}.{name}_process"
        brief = Path(self._folder.name, f"{name}.pickle")
        contents = Brief(os.getpid(), self._stream, self._inbox, task, progress.is_shown)
        brief.write_bytes(pickle.dumps(contents))
        self._children[name] = subprocess.Popen(
            [sys.executable, "-P", "-m", module, str(brief)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the session, which ends them in good order
        )

    def is_alive(self, name: str) -> bool:
        return self._children[name].poll() is None

    def wait_until_subscribed(self) -> None:
        deadline_s = time.monotonic() + STARTUP_S
        for name in self._children:
            while _ready(name).encode() not in self._publisher.prefixes:
                self._wait_on(name, deadline_s)
                self._publisher.newly_subscribed()

    def expect(self, topic: str, name: str) -> Any:
        """Wait for a child's first answer."""
        deadline_s = time.monotonic() + STARTUP_S
        while True:
            self._early = self.mail()
            for answer in [answer for answer in self._early if answer[0] == topic]:
                self._early.remove(answer)
                return answer[1]
            self._wait_on(name, deadline_s)

    def _wait_on(self, name: str, deadline_s: float) -> None:
        if not self.is_alive(name) or time.monotonic() > deadline_s:
            raise DeviceError(f"The {name} process did not start.")
        interrupts.check()
        time.sleep(0.005)

    def mail(self) -> list[Any]:
        """All the answers that have come, each a topic and a message."""
        answers, self._early = self._early, []
        while has_message(self.inbox):
            answers += msgpack.unpackb(self.inbox.recv())
        return answers

    def kill(self, name: str) -> None:
        self._children[name].kill()

    def close(self) -> None:
        for child in self._children.values():
            child.kill()
            child.wait()
        self._folder.cleanup()


class Child:
    """A child's side."""

    def __init__(self) -> None:
        self._brief: Brief = pickle.loads(Path(sys.argv[1]).read_bytes())
        die_with_parent(self._brief.parent_pid)
        progress.is_shown = self._brief.shows_progress
        self.task = self._brief.task
        self._inbox: Socket = zmq.Context.instance().socket(zmq.PUSH)
        self._inbox.connect(self._brief.inbox)

    def subscribe(self, name: str, *topics: str) -> Socket:
        """Subscriptions arrive in order, so the last tells the session that all have."""
        subscriber = subscribe(self._brief.stream, topics)
        subscriber.subscribe(_ready(name))
        return subscriber

    def answer(self, messages: Sequence[tuple[str, Any]]) -> None:
        self._inbox.send(msgpack.packb(messages))


def _ready(name: str) -> str:
    return f"~{name} is ready"  # it sorts after every topic, as ZeroMQ sends them on connecting
