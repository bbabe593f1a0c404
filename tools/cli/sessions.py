"""`run` and `replay`: from options to a plan, and from its summary to an exit status."""

import json
import shlex
import sys
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any, Self

from ...config.check import check_protocol, check_screen
from ...config.errors import InputError
from ...config.faults import FINGER_LAPSES, parse_fault, parse_lapse
from ...config.learners import learner_for
from ...config.loader import load_calibrated_rig, load_protocol
from ...config.protocol import Protocol
from ...config.rig import Rig
from ...config.schedule import schedule
from .commands import STREAM
from .options import chosen_seed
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
    fault: str | None
    json: bool
    key: Path | None
    dashboard: bool
    port: int

    @classmethod
    def of(cls, arguments: dict[str, Any]) -> Self:
        """Those that `run` and `replay` share."""
        return cls(**{option.name: arguments[option.name] for option in fields(cls)})

    @property
    def has_window(self) -> bool:
        return has_screen() and not (self.fast or self.headless)


def run_protocol(source: str, learner: str | None, lapses: list[str], options: Options) -> Status:
    protocol, rig = load_protocol(source), load_calibrated_rig(options.rig or "emulator")
    if rig.is_hardware and options.participant is None:
        raise InputError("A real rig needs --participant ID.")
    learner = learner_for(protocol, learner)
    rig, seed = (
        fit(_with_lapses(rig, protocol, lapses), protocol, source, options),
        chosen_seed(options.seed),
    )
    from ...devices.emulator.truth import Mind

    planned = {"trials": schedule(protocol, seed), "mind": Mind(learner), "seed": seed}
    return run_plan(
        options,
        protocol=protocol,
        rig=rig,
        participant=participant_id(options, "pilot" if rig.has_mouse else "sim"),
        **planned,
    )


def resume_session(file: Path, source: str | None, options: Options) -> Status:
    from ...rt.recording.parts import open_parts

    last = open_parts(file)[-1]
    session, recorded_rig = last.session, Rig.model_validate(last.session["rig"])
    protocol = Protocol.model_validate(session["protocol"])
    for name, given, recorded in (
        ("--participant", options.participant, session["participant"]),
        ("--seed", options.seed, session["seed"]),
        ("the protocol", load_protocol(source) if source else None, protocol),
    ):
        if given not in (None, recorded):
            raise InputError(f"{file}: {name} is not this session's. Leave it out when you resume.")
    if recorded_rig.is_hardware and not options.rig:
        raise InputError(
            f"{file}: ran on a real rig. Add --rig, for today's limits and calibration."
        )
    rig = load_calibrated_rig(options.rig) if options.rig else recorded_rig
    if (rig.is_hardware, rig.has_mouse) != (recorded_rig.is_hardware, recorded_rig.has_mouse):
        raise InputError(f"{file}: one session cannot mix a real rig, the mouse and the emulator.")
    rig = fit(rig, protocol, str(file), options)
    from ...rt.session.resume import resumption

    out = options.out or file.parent
    return run_plan(replace(options, out=out), rig=rig, **resumption(last, out))


def _with_lapses(rig: Rig, protocol: Protocol, lapses: list[str]) -> Rig:
    if not lapses:
        return rig
    if rig.is_hardware or rig.has_mouse:
        raise InputError(f"--lapse is for the simulated participant, not for rig '{rig.name}'.")
    if protocol.tasks:
        raise InputError(
            "--lapse is for reaches. An observer's lapses are set in [emulator.senses]."
        )
    trials = sum(b.length * b.repeats for b in protocol.running_order if not b.practice)
    for text, (kind, trial) in zip(lapses, map(parse_lapse, lapses), strict=True):
        if trial > trials or (kind in FINGER_LAPSES and len(protocol.steps) == 1):
            raise InputError(
                f"--lapse {text}: this protocol has no such trial, or no localisation."
            )
    return rig.with_traits("person", lapses=tuple(map(parse_lapse, lapses)))


def fit(rig: Rig, protocol: Protocol, source: str, options: Options) -> Rig:
    """The rig at the rate asked for, if it can run this protocol with these options."""
    rig = at_rate(rig, options.rate_hz)
    if rig.is_hardware and (options.fast or options.headless or options.fault):
        raise InputError(
            f"--fast, --headless and --fault are for the emulator, not for '{rig.name}'."
        )
    if rig.has_mouse and (options.fast or options.headless):
        raise InputError(f"Rig '{rig.name}' needs its window: leave out --fast and --headless.")
    if rig.has_mouse and not has_screen():
        raise InputError(f"Rig '{rig.name}' needs a screen, and DISPLAY is not set.")
    if not options.fast:
        require_linux()
    parse_fault(options.fault)
    check_protocol(protocol, rig, source)
    if options.has_window:
        check_screen(protocol, rig, source)
    from ...devices.fitness import check_linkage

    check_linkage(protocol, rig, source)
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
        "fault": parse_fault(options.fault),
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
    words += ["--rig", options.rig] if options.rig else []
    words += ["--rate-hz", str(options.rate_hz)] if options.rate_hz else []
    words += ["--trials", str(trials_left)] if options.trials else []
    words += ["--stream", options.stream] if options.stream != STREAM else []
    words += ["--key", str(options.key)] if options.key else []
    words += ["--dashboard", "--port", str(options.port)] if options.dashboard else []
    return shlex.join(words + (["--fast"] if options.fast else []))


def participant_id(options: Options, default: str) -> str:
    participant = default if options.participant is None else options.participant
    if not (
        participant.strip() and participant.isprintable() and len(participant) <= MAX_ID_LENGTH
    ):
        raise InputError(f"--participant: an ID is one line of 1 to {MAX_ID_LENGTH} characters.")
    return participant
