"""The page, its files, and a websocket that only sends."""

import asyncio
import json
import logging
import time
from collections.abc import Awaitable
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol

from bokeh.util.paths import static_path
from tornado import httpserver, web, websocket

from ...rt.stream.messages import Message
from .access import Access
from .plots import plots

PAGE = Path(__file__).with_name("page")
TURN_S, QUIET_S = 0.04, 0.5
MAX_UNSENT = 250  # messages to one viewer, who is then dropped and starts afresh
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


class Feed(Protocol):
    """Where the page's news come from: a live stream, or a recording."""

    def everything(self) -> Message:
        """For a page that has just connected."""

    def news(self) -> Message:
        """What has changed since the last call."""

    def attempt(self, place: int) -> list[list[float]]:
        """The trace of one of a recording's attempts."""


class Guarded(web.RequestHandler):
    def prepare(self) -> None:
        for name, value in HEADERS.items():
            self.set_header(name, value)
        if not self.settings["access"].admits(
            self.request.host_name, self.get_argument("token", "")
        ):
            self.set_status(403)
            self.finish("Open the address that `reachloop dashboard` printed, with its token.")

    def log_exception(self, kind: Any, error: Any, traceback: Any) -> None:
        if not isinstance(error, web.HTTPError):
            super().log_exception(kind, error, traceback)


class Page(Guarded):
    def get(self) -> None:
        token = self.settings["access"].token
        self.render(
            "index.html", plots=self.settings["places"], key=f"?token={token}" if token else ""
        )


class File(Guarded):
    def get(self, name: str) -> None:
        if name not in self.settings["files"]:
            raise web.HTTPError(404)
        self.set_header(
            "Content-Type", f"text/{'css' if 'css' in name else 'javascript'}; charset=utf-8"
        )
        self.write(self.settings["files"][name])


class Attempt(Guarded):
    def get(self, place: str) -> None:
        self.write({"trace": self.settings["feed"].attempt(int(place))})


class Viewer(Guarded, websocket.WebSocketHandler):
    """Tornado refuses one that another site's page opens."""

    _unsent = 0

    def open(self, *_: str, **__: str) -> None:
        self.set_nodelay(True)
        self.settings["viewers"].add(self)
        self.send(_packed(self.settings["feed"].everything()))

    def on_message(self, message: str | bytes) -> None:
        self.close()

    def on_close(self) -> None:
        self.settings["viewers"].discard(self)

    def send(self, text: bytes) -> None:
        self._unsent += 1
        if self._unsent > MAX_UNSENT:
            self.close()
        with suppress(websocket.WebSocketClosedError):
            self.write_message(text).add_done_callback(self._sent)

    def _sent(self, writing: asyncio.Future[None]) -> None:
        self._unsent -= 1
        writing.exception()  # of a viewer who has left, which is no news


async def serve(access: Access, feed: Feed, until: Awaitable[object]) -> None:
    logging.getLogger("tornado.general").setLevel(logging.ERROR)  # such as a browser's TLS doubts
    script, places = plots()
    files = {path.name: path.read_bytes() for path in PAGE.glob("page.*")}
    files |= {
        "plots.js": script.encode(),
        "bokeh.js": (static_path() / "js/bokeh.min.js").read_bytes(),
    }
    viewers: set[Viewer] = set()
    app = web.Application(
        [("/", Page), ("/news", Viewer), (r"/attempts/(\d{1,9})", Attempt), ("/(.*)", File)],
        template_path=str(PAGE),
        log_function=lambda _: None,  # an address holds the token
        websocket_max_message_size=1024,
        access=access,
        feed=feed,
        files=files,
        places=places,
        viewers=viewers,
    )
    httpserver.HTTPServer(app, ssl_options=access.tls, max_body_size=1024).add_sockets(
        access.sockets
    )
    telling = asyncio.create_task(_tell(feed, viewers))
    done, _ = await asyncio.wait(
        [telling, asyncio.ensure_future(until)], return_when="FIRST_COMPLETED"
    )
    done.pop().result()
    await asyncio.sleep(5 * TURN_S)  # for the last news to go out


async def _tell(feed: Feed, viewers: set[Viewer]) -> None:
    told_s = 0.0
    while True:
        news, now_s = feed.news(), time.monotonic()
        if news.get("trace") or news.keys() & {"rig", "points"} or now_s > told_s + QUIET_S:
            text, told_s = _packed(news), now_s
            for viewer in list(viewers):
                viewer.send(text)
        await asyncio.sleep(TURN_S - time.monotonic() % TURN_S)


def _packed(news: Message) -> bytes:
    return json.dumps(news | {"sent_s": time.monotonic()}, separators=(",", ":")).encode()
