"""The dashboard as a process beside one session, for `run --dashboard`."""

import asyncio
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from ...devices.scheduling import give_way
from ...rt.stream.keys import load_keys
from ...rt.stream.messages import Message
from .access import Access

FAREWELL_S = 2.0


class Beside:
    """The port is taken here, so that one in use is known before the session starts."""

    def __init__(self, port: int, key_file: Path | None) -> None:
        access = Access.open("127.0.0.1", port)
        with access.sockets[0] as listener:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(listener.fileno()), str(key_file or "")],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                bufsize=0,
                pass_fds=[listener.fileno()],
                start_new_session=True,
            )
        self.url = access.url

    def hear(self, topic: str, message: Message) -> None:
        if topic == "session" and self._process.stdin:
            with suppress(OSError):  # a dashboard that has died is no reason to stop a session
                self._process.stdin.write(f"{message['stream']}\n".encode())

    def close(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.communicate(timeout=FAREWELL_S)
        self._process.kill()
        self._process.wait()


def main() -> None:
    """It ends when its input does, as when the session is killed."""
    give_way()
    from .live import Live
    from .server import serve

    _, descriptor, key_file = sys.argv
    listener = socket.socket(fileno=int(descriptor))
    listener.setblocking(False)
    if endpoint := sys.stdin.readline().strip().replace("//0.0.0.0:", "//127.0.0.1:"):
        feed = Live(endpoint, load_keys(Path(key_file)) if key_file else None)
        asyncio.run(serve(Access([listener], ""), feed, asyncio.to_thread(sys.stdin.read)))


if __name__ == "__main__":
    main()
