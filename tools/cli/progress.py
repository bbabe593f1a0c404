"""A running session on standard error: a live panel on a terminal, else a line for each trial."""

import queue
import threading
from contextlib import ExitStack, suppress

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from ...rt.servo.explain import PAUSES
from ...rt.session.plan import Plan
from ...rt.stream.messages import Message
from . import summary
from .terminal import Terminal

REFRESH_S = 0.25
SLOW_START_S = 4.0


class _Console(Console):
    def on_broken_pipe(self) -> None:
        raise BrokenPipeError  # instead of rich's own exit


class Progress(Terminal):
    """It writes from its own thread, so a terminal that is slow or paused holds up nothing."""

    def __init__(self, plan: Plan, live: bool) -> None:
        self._plan = plan
        self._console = _Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._is_live = live and self._console.is_terminal
        self.beliefs: dict[str, Message] = {}
        self._trial: Message = {}
        self._health: Message = {}
        self._phase, self._done, self._started = "", plan.trials[0].number - 1, False
        self._lines: queue.SimpleQueue[str] = queue.SimpleQueue()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._run, name="progress", daemon=True)
        self._thread.start()

    def hear(self, topic: str, message: Message) -> None:
        match topic:
            case "session":
                self._started = True
                self._lines.put(
                    f"{summary.title(self._plan, message['source'])}, on {message['stream']}"
                )
            case "event" if message["kind"] == "trial_start":
                self._trial = message
            case "event" if message["kind"] == "phase":
                self._phase = message["phase"]
            case "event" if message["kind"] == "pause":
                self._lines.put(f"Paused, because {PAUSES[message['cause']]}.")
            case "event" if message["kind"] == "resume":
                self._lines.put("Going on.")
            case "belief":
                self.beliefs = self.beliefs | {message["model"]: message}
            case "trial":
                self._done += 1
                if not self._is_live:
                    self._lines.put(self._trial_line(message))
            case "health":
                self._health = message

    def ask(self, question: str) -> str:
        self._started = True
        return super().ask(question)

    def is_present(self) -> bool:
        return self._thread.is_alive()  # it ends when it cannot write

    def close(self) -> None:
        self._closing.set()
        self._thread.join(timeout=2)

    def _run(self) -> None:
        live = Live(console=self._console, auto_refresh=False, transient=True)
        waited_s, closing = 0.0, False
        with suppress(OSError), ExitStack() as stack:
            while not closing:
                closing = self._closing.wait(REFRESH_S)
                waited_s += REFRESH_S
                if waited_s == SLOW_START_S and not self._started:
                    self._lines.put(
                        "Compiling. This takes up to half a minute, the first time only."
                    )
                while not self._lines.empty():
                    self._console.print(self._lines.get(), soft_wrap=True)
                if self._is_live and self._trial:
                    if not live.is_started:  # not before: it would hide the cursor at a question
                        stack.enter_context(live)
                    live.update(self._panel(), refresh=True)

    def _trial_line(self, trial: Message) -> str:
        line = f"trial {trial['trial']}/{self._plan.trials[-1].number} {trial['outcome']}, "
        line += f"gain {trial['gain_n_s_m']:.1f}: {summary.belief_line(trial)}"
        if self._health and not self._plan.fast:
            line += f"; {summary.timing_line(self._health, self._plan)}"
        return line

    def _panel(self) -> RenderableType:
        trial, total = self._trial, self._plan.trials[-1].number
        beliefs = Table("belief (mm, 95%)", box=None, pad_edge=False)
        for name in summary.BELIEFS.values():
            beliefs.add_column(name, justify="right", min_width=14)
        for model, belief in self.beliefs.items():
            beliefs.add_row(summary.MODEL_NAMES[model], *summary.belief_cells(belief))
        heading = f"Trial {trial['trial']} of {total}, {trial['block']}, "
        return Group(
            Text(f"\n{heading}gain {trial['gain_n_s_m']:.1f} N·s/m: {self._phase}"),
            Group(ProgressBar(total, self._done, width=64), Text()),
            beliefs,
            Text(f"\n{summary.timing_line(self._health, self._plan)}" if self._health else ""),
            Text("Ctrl-C stops the session.", style="dim"),
        )
