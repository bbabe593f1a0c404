"""The operator's console, on standard error: a live panel, or else a line for each trial."""

import queue
import threading
from contextlib import ExitStack, suppress

import rich.console
from rich.live import Live

from ...rt.session.operator import Request
from ...rt.session.plan import Plan
from ...rt.stream.messages import Message
from .keyboard import Keyboard, is_at_hand
from .panel import Panel
from .terminal import Terminal

REFRESH_S = 0.1


class _Output(rich.console.Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # instead of rich's own exit


class Console(Terminal):
    """It writes from its own thread, so a terminal that is slow or paused holds up nothing."""

    def __init__(self, plan: Plan, headless: bool) -> None:
        self._output = _Output(stderr=True, markup=False, highlight=False, emoji=False)
        self._is_live = self._output.is_terminal and not headless
        self.panel = Panel(plan)
        self.has_keys = not headless and is_at_hand()
        self._keyboard: Keyboard | None = None
        self._is_running = False
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="console", daemon=True)
        self._thread.start()

    def hear(self, topic: str, message: Message) -> None:
        if topic == "kinematics":
            return
        if topic == "session":  # not before: the questions need whole lines, and a cursor
            self._is_running = True
            self._keyboard = Keyboard() if self.has_keys else None
        elif topic == "scene" and message["cue"] == "done" and self._keyboard:
            self._keyboard.finish_note()
        if line := self.panel.hear(topic, message):
            self._lines.put(line)
        if topic == "trial" and not self._is_live:
            self._lines.put(self.panel.trial_line(message))

    def requests(self) -> list[Request]:
        waiting = self._keyboard.requests if self._keyboard else None
        return [waiting.popleft() for _ in range(len(waiting))] if waiting else []

    def is_present(self) -> bool:
        return self._thread.is_alive()  # it ends when it cannot write

    def close(self) -> None:
        if self._keyboard:
            self._keyboard.close()
        self._closing.set()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        live = Live(console=self._output, auto_refresh=False, transient=True)
        turns, closing = 0, False
        with suppress(OSError), ExitStack() as stack:
            while not closing:
                closing = self._closing.wait(REFRESH_S)
                turns = turns + 1
                while not self._lines.empty():
                    self._output.print(self._lines.get(), soft_wrap=True)
                note = self._keyboard.note if self._keyboard else None
                if self._is_live and self._is_running and (turns % 3 == 0 or note is not None):
                    if not live.is_started:
                        stack.enter_context(live)
                    live.update(self.panel.render(self.has_keys, note), refresh=True)
