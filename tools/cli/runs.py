"""`run`: from a protocol, or a session to resume, to a plan."""

from dataclasses import replace
from pathlib import Path

from ...config.errors import InputError
from ...config.faults import FINGER_LAPSES, parse_lapse
from ...config.learners import learner_for
from ...config.loader import load_calibrated_rig, load_protocol
from ...config.protocol import Protocol
from ...config.rig import Rig
from ...config.schedule import schedule
from .options import chosen_seed
from .sessions import Options, checked_rig, participant_id, run_plan
from .status import Status


def run_protocol(source: str, learner: str | None, lapses: list[str], options: Options) -> Status:
    protocol = load_protocol(source)
    rig = load_calibrated_rig(options.rig or "emulator")
    if rig.is_hardware and options.participant is None:
        raise InputError("A real rig needs --participant ID.")
    learner = learner_for(protocol, learner)
    rig = checked_rig(_with_lapses(rig, protocol, lapses), protocol, source, options)
    seed = chosen_seed(options.seed)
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
    session = last.session
    recorded_rig = Rig.model_validate(last.session["rig"])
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
    rig = checked_rig(rig, protocol, str(file), options)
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
