"""What `run` and `replay` share: their options, and from a plan to an exit status."""

import json
import shlex
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Self

from ...config.errors import InputError
from ...config.faults import Injection, parse_fault
from ...config.protocol import Protocol
from ...config.rig import Rig
from .commands import STREAM
from .rigs import at_rate, has_screen, require_linux
from .status import Status

MAX_ID_LENGTH = 100
DISPLAY = "reachloop.tools.display.process"


@dataclass(frozen=True)
class Options:
    rig: str | None
    participant: str | None
    out: Path | None
    seed: int | None
    trials: int | None
    rate_hz: int | None
    fast: bool
    headless: bool
    stream: str
    fault: Injection
    json: bool
    key: Path | None
    dashboard: bool
    port: int

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> Self:
        """Those that `run` and `replay` share."""
        given = {option.name: arguments[option.name] for option in fields(cls)}
        given["fault"] = parse_fault(given["fault"])
        return cls(**given)

    @property
    def has_window(self) -> bool:
        return has_screen() and not (self.fast or self.headless)


def checked_rig(rig: Rig, protocol: Protocol, source: str, options: Options) -> Rig:
    """The rig at the rate asked for, if it can run this protocol with these options."""
    rig = at_rate(rig, options.rate_hz)
    if rig.is_hardware and (options.fast or options.headless or options.fault.kind):
        raise InputError(
            f"--fast, --headless and --fault are for the emulator, not for '{rig.name}'."
        )
    if rig.has_mouse and (options.fast or options.headless):
        raise InputError(f"Rig '{rig.name}' needs its window: leave out --fast and --headless.")
    if rig.has_mouse and not has_screen():
        raise InputError(f"Rig '{rig.name}' needs a screen, and DISPLAY is not set.")
    if not options.fast:
        require_linux()
    from ...devices.fitness import check_fitness

    check_fitness(protocol, rig, source, options.has_window)
    return rig


def run_plan(options: Options, **planned: Any) -> Status:
    from ...rt.session.plan import Plan
    from ...rt.session.run import run_session
    from ...rt.stream.keys import load_keys
    from .console import Console
    from .summary import describe, why_it_ended

    how: dict[str, Any] = {
        "stream": options.stream,
        "keys": load_keys(options.key) if options.key else None,
        "fast": options.fast,
        "max_trials": options.trials,
        "display": DISPLAY if options.has_window else None,
        "fault": options.fault,
    }
    plan = Plan(**planned, **how, out=options.out or Path("recordings"))
    with ExitStack() as stack:
        console = stack.enter_context(closing(Console(plan, options.headless)))
        listeners = [console.hear]
        if options.dashboard:
            from ..dashboard.beside import Beside

            beside = stack.enter_context(closing(Beside(options.port, options.key)))
            listeners.append(beside.hear)
            console.tell(f"Dashboard: {beside.url}")
        summary = run_session(plan, listeners, console)
    statuses = {
        "completed": Status.OK,
        "interrupted": Status.INTERRUPTED,
        "operator": Status.INTERRUPTED,
    }
    status = statuses.get(summary["stop_reason"], Status.STOPPED)
    left = summary["trials_left"]
    summary["resume"] = (
        _resume_command(plan.recording, left, options) if left and not plan.scripts else None
    )
    # A lost terminal may be the cause of a stop, whose status then matters more than its words.
    tolerated = () if status == Status.OK else (OSError,)
    with suppress(*tolerated):
        print(why_it_ended(summary), end="", file=sys.stderr)
    with suppress(*tolerated):
        print(
            json.dumps(summary) if options.json else describe(plan, summary, console.panel.beliefs)
        )
    return status


def _resume_command(recording: Path, trials_left: int, options: Options) -> str:
    words = ["reachloop", "run", "--resume", str(recording)]
    if options.rig:
        words += ["--rig", options.rig]
    if options.rate_hz:
        words += ["--rate-hz", str(options.rate_hz)]
    if options.trials:
        words += ["--trials", str(trials_left)]
    if options.stream != STREAM:
        words += ["--stream", options.stream]
    if options.key:
        words += ["--key", str(options.key)]
    if options.dashboard:
        words += ["--dashboard", "--port", str(options.port)]
    return shlex.join(words + (["--fast"] if options.fast else []))


def participant_id(options: Options, default: str) -> str:
    participant = default if options.participant is None else options.participant
    if not (
        participant.strip() and participant.isprintable() and len(participant) <= MAX_ID_LENGTH
    ):
        raise InputError(f"--participant: an ID is one line of 1 to {MAX_ID_LENGTH} characters.")
    return participant
