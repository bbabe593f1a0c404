"""The dashboard, with its session and its viewers all on this machine."""

import asyncio
import multiprocessing
import socket
import time
from contextlib import closing, contextmanager
from subprocess import DEVNULL
from urllib.parse import urlsplit

import numpy as np
import psutil
from harness import REACHLOOP
from recordings import an_hour
from running import Running
from tornado.websocket import websocket_connect
from viewer import Viewer, chromium, dashboard

VIEWERS, SPEED = 10, 40
# When the frame after each repaint of the hand began, with the time of the newest sample in it.
WATCH = """() => {
  let heard_ns = 0, sampled_ns = 0;
  const taken = take, drawn = drawHand, view = Bokeh.index.find_one(model("path"));
  window.frames_ms = [];
  take = (news) => { if (news.trace.length) heard_ns = news.t_ns; taken(news); };
  drawHand = (...given) => { sampled_ns = heard_ns; drawn(...given); };
  view.repainted.connect(() => {
    const own_ns = sampled_ns;
    requestAnimationFrame(() => own_ns && frames_ms.push([own_ns / 1e6, Date.now()]));
  });
}"""


def watched(options):
    """During {seconds} s of `haith2008`. The ten viewers are websockets that are read, as viewers
    elsewhere would be. A local browser, drawing without a GPU, costs more ticks, and far more while
    it starts. The likely cause is that Linux hands serial bytes over in a worker of ordinary
    priority. The server and the page both keep a summary of every trial.
    """
    with dashboard(f"ipc://@{options.out}") as server, viewers(server.url, VIEWERS):
        with _stalled_viewer(server.url):
            missed, lost = _session(options)
        what = f"missed ticks with {VIEWERS} viewers, a stalled one and a stalled subscriber"
        yield (
            what,
            f"{missed:.3%}; {lost} samples lost",
            "< 0.1%; none",
            missed < 0.001 and not lost,
        )
        with chromium() as browser:
            viewer = Viewer(browser, server.url, (1440, 860))
            viewer.until("body.stale")
            viewer.page.evaluate(WATCH)
            missed, lost = _session(options)
            sampled_ms, shown_ms = np.array(viewer.page.evaluate("frames_ms")).T
    yield (
        "… and Chromium drawing on these same cores",
        f"{missed:.3%}; {lost} samples lost",
        "",
        not lost,
    )
    ages_ms = shown_ms - 1000 * (time.time() - time.monotonic()) - sampled_ms
    median_ms, p99_ms = np.percentile(ages_ms, [50, 99])
    measured = f"{median_ms:.0f} / {p99_ms:.0f} ms, of {len(ages_ms)} frames"
    yield "sample to its frame (median / p99)", measured, "≤ 100 ms", median_ms <= 100
    with chromium() as browser:
        yield from _an_hour(options, browser)


def _session(options):
    with closing(Running(options.out, ["haith2008"])) as running:
        running.subscriber.rcvhwm = 1  # it takes everything, and never reads
        running.subscriber.disconnect(running.endpoint)
        running.subscriber.connect(running.endpoint)
        with running.subscribe("health") as health:
            for _ in range(options.seconds):
                health.recv_multipart()
        running.process.terminate()
        result = running.finish(130)
    ticks = result.recording.ticks()
    return ticks["missed"].sum() / len(ticks), result.summary["ticks"] - len(ticks)


@contextmanager
def viewers(url, count):
    """Websockets that are read, in a process of their own."""
    readers = multiprocessing.get_context("spawn").Process(target=_read, args=[url, count])
    readers.start()
    try:
        yield
        assert readers.is_alive()
    finally:
        readers.kill()


def _read(url, count):
    async def read():
        connection = await websocket_connect(f"{url}news".replace("http", "ws"))
        while await connection.read_message():
            pass

    async def all_read():
        await asyncio.wait(
            [asyncio.create_task(read()) for _ in range(count)], return_when="FIRST_COMPLETED"
        )

    asyncio.run(all_read())


def _stalled_viewer(url):
    address = urlsplit(url)
    connection = socket.create_connection((address.hostname, address.port))
    connection.sendall(
        f"GET /news HTTP/1.1\r\nHost: {address.netloc}\r\nConnection: Upgrade\r\n"
        "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n".encode()
    )
    return connection


def _an_hour(options, browser):
    hour = an_hour(options.out)
    endpoint, sizes_mb = f"ipc://@{options.out}-hour", []
    command = [
        REACHLOOP,
        "replay",
        hour.path,
        "--speed",
        SPEED,
        "--stream",
        endpoint,
        "--out",
        options.out,
    ]
    with dashboard(endpoint) as server, _stalled_viewer(server.url):
        viewer = Viewer(browser, server.url, (1440, 860))
        tools = viewer.page.context.new_cdp_session(viewer.page)
        with psutil.Popen([*map(str, command)], stdout=DEVNULL, stderr=DEVNULL):
            for trial in (75, 450):
                while viewer.page.evaluate("shown.points.length") < trial:
                    time.sleep(0.5)
                tools.send("HeapProfiler.collectGarbage")
                heap_mb = tools.send("Runtime.getHeapUsage")["usedSize"] / 1e6
                sizes_mb.append((psutil.Process(server.pid).memory_info().rss / 1e6, heap_mb))
    for whose, (early_mb, last_mb) in zip(
        ("server", "page's heap"), zip(*sizes_mb, strict=True), strict=True
    ):
        what = f"memory of the {whose} after 10 / 60 minutes' data, played {SPEED} times as fast"
        yield (
            what,
            f"{early_mb:.0f} / {last_mb:.0f} MB",
            "flat: under 10 MB more",
            last_mb < early_mb + 10,
        )
