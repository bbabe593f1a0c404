"""`emulate`, `calibrate` and `doctor`."""

import json
import os
import sys
import tempfile
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from pathlib import Path

from ...config.calibration import calibration_path
from ...config.check import check_passive_move
from ...config.errors import InputError
from ...config.faults import parse_fault
from ...config.loader import load_rig
from ...config.rig import MAX_RATE_HZ, MIN_RATE_HZ, Rig
from .options import chosen_seed
from .terminal import Terminal


def at_rate(rig: Rig, rate_hz: int | None) -> Rig:
    if rate_hz is None:
        return rig
    if not MIN_RATE_HZ <= rate_hz <= MAX_RATE_HZ:
        raise InputError(f"--rate-hz {rate_hz}: give {MIN_RATE_HZ} to {MAX_RATE_HZ}.")
    return rig.model_copy(update={"rate_hz": rate_hz})


def require_linux() -> None:
    if sys.platform != "linux":
        raise InputError("Real time needs Linux. Elsewhere, `run` and `replay` work with --fast.")


def has_screen() -> bool:
    return any(os.environ.get(name) for name in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"))


def emulate(
    source: str, stream: str, learner: str, seed: int | None, fault: str | None, as_json: bool
) -> None:
    rig = load_rig(source).emulated()
    injection = parse_fault(fault)
    require_linux()
    import zmq

    from ...devices.emulator.emulator import Casting
    from ...devices.emulator.truth import Mind
    from ...rt.session.emulator_process import power_up, serve
    from ...rt.stream.sockets import subscribe

    try:
        scenes = subscribe(stream, ("scene", "session"))
    except zmq.ZMQError as error:
        raise InputError(
            f"--stream {stream}: is no endpoint, such as tcp://127.0.0.1:5556."
        ) from error
    seed = chosen_seed(seed)
    terminals = power_up(Casting(rig, seed, Mind(learner), fault=injection))
    ports = {"drives": terminals.robot_port, "tracker": terminals.tracker_port}
    as_toml = "\n".join(f'[{section}]\nport = "{port}"' for section, port in ports.items())
    print(json.dumps(ports) if as_json else as_toml)
    Terminal().tell(
        f"The handle is in the dock, and the participant watches {stream}. Ctrl-C ends."
    )
    serve(terminals, scenes)


def calibrate(source: str) -> None:
    rig, path = load_rig(source), Path(source)
    if not (rig.is_hardware and path.is_file()):
        raise InputError(f"--rig {source}: only a file of your own, with ports, can be calibrated.")
    check_passive_move(rig)
    require_linux()
    from ...rt.session.connection import connect_without_session
    from ...rt.setup.calibrate import Calibrator
    from ..display.marks import marks_shown

    saved = calibration_path(path)
    show = partial(marks_shown, rig)
    tempfile.TemporaryFile(dir=path.parent).close()  # a read-only folder shows now, not at the end
    with ExitStack() as stack:
        found = Calibrator(rig, *connect_without_session(rig, stack), Terminal(), show).run()
    if saved.exists():
        saved.rename(saved.with_suffix(f".before-{datetime.now():%Y%m%d-%H%M%S}.json"))
    saved.write_text(found.model_dump_json(indent=2), encoding="utf-8")
    print(saved)


def doctor(source: str, rate_hz: int | None, seconds: float, as_json: bool) -> None:
    rig = at_rate(load_rig(source), rate_hz)
    require_linux()
    Terminal().tell(f"Timing this PC and the drives for {seconds:g} s, with the motors off.")
    from ...rt.setup.doctor import examine

    report = examine(rig, seconds)
    if as_json:
        print(json.dumps(report))
        return
    spread = "{p50:.0f} µs (median), {p99:.0f} (p99), {p999:.0f} (p99.9), {max:.0f} at most"
    recommended_hz = report["recommended_rate_hz"]
    for label, text in (
        ("Rig", rig.name + (" (emulated)" if report["simulated"] else "")),
        ("Ticks", "{ticks:,} at {rate_hz} Hz, {missed_ticks} missed".format(**report)),
        ("Late by", spread.format(**report["late_us"])),
        ("Round trip", spread.format(**report["round_trip_us"])),
        ("Recommended", f"up to {recommended_hz} Hz" if recommended_hz else "no rate"),
    ):
        print(f"{label:<12} {text}")
    print("\n".join(f"- {finding}" for finding in report["findings"]) or "Nothing to mend.")
