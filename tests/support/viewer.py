"""A dashboard, and a real browser to look at it."""

import shutil
import subprocess
from contextlib import closing, contextmanager

from harness import HANG_S, REACHLOOP
from playwright.sync_api import sync_playwright
from reachloop.devices.scheduling import NICENESS

# A dashboard gives way to other processes, and beside busy tests it would hardly run at all.
# One of these makes up for that where Linux shares time out by session, the other where we may.
FAIR_SHARE = ["setsid", "nice", f"--adjustment={-NICENESS}"]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        with closing(
            playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        ) as browser:
            yield browser


@contextmanager
def dashboard(*arguments, wrapper=()):
    """Gives its process, with the `url` that it printed."""
    command = [*wrapper, REACHLOOP, "dashboard", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.url = process.stdout.readline().strip()
            yield process
        finally:
            process.kill()


class Viewer:
    def __init__(self, browser, url, size=(1280, 760)):
        self.requests, self.errors = [], []
        viewport = dict(zip(("width", "height"), size, strict=True))
        self.page = browser.new_page(viewport=viewport, ignore_https_errors=True)
        self.page.set_default_timeout(1000 * HANG_S)
        for event in ("request", "websocket"):
            self.page.on(event, lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on(
            "console", lambda line: self.errors.extend([line.text] * (line.type == "error"))
        )
        self.page.goto(url)

    def until(self, selector, text=""):
        self.page.locator(selector, has_text=text).first.wait_for(state="attached")

    def text(self, selector):
        return self.page.text_content(selector)

    def plotted(self, name):
        return self.page.evaluate("name => Bokeh.documents[0].get_model_by_name(name).data", name)
