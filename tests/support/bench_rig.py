"""The emulator, where a test can both talk to it and look inside it."""

import subprocess
import threading
import time
import uuid
from contextlib import contextmanager
from importlib.resources import files

from harness import ANY_PORT, REACHLOOP, wait_for
from reachloop.config.calibration import Calibration
from reachloop.config.loader import load_rig
from reachloop.devices.emulator import motion
from reachloop.devices.emulator.adapter import EmulatedLink
from reachloop.devices.emulator.emulator import Casting, Emulator
from reachloop.devices.emulator.plant import advance
from reachloop.devices.emulator.terminals import Terminals
from reachloop.devices.moteus import registers
from reachloop.devices.moteus.driver import Moteus
from reachloop.devices.virtual_clock import VirtualClock

EXAMPLE = (files("reachloop.config") / "rigs" / "example.toml").read_text()
PATIENT = EXAMPLE.replace("[drives]", "[drives]\nwatchdog_s = 2").replace(
    "[limits]", "[limits]\nstale_after_s = 0.05\nlost_after_s = 5\nmax_jump_m = 0.1"
)


class InVirtualTime:
    def __init__(self, rig, **casting):
        self.emulator, self.clock = Emulator(Casting(rig, 1, **casting), 0.0), VirtualClock.new()
        self.plant = self.emulator.plant
        self.robot = Moteus.new(EmulatedLink(self.emulator.adapter, self.plant, self.clock), rig)

    def move_hand(self, to_m, effort=motion.Effort.CARRIED):
        """Take a second over it, and go on with this effort."""
        now_s = self.clock.now_ns() / 1e9
        terms_m = motion.between(motion.MINIMUM_JERK, self.plant.body.position_m, to_m)
        self.plant.plan.extend(motion.strokes(now_s, 0.9, terms_m, motion.Effort.CARRIED))
        terms_m = motion.between(motion.MINIMUM_JERK, to_m, to_m)
        self.plant.plan.extend(motion.strokes(now_s + 0.95, 1, terms_m, effort))
        advance(self.plant, self.clock.wait_until(self.clock.now_ns() + 10**9) / 1e9)


@contextmanager
def serving(terminals):
    done = threading.Event()

    def serve():
        while not done.is_set():
            terminals.serve_a_while()

    terminals.serve_a_while()
    thread = threading.Thread(target=serve)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def write_rig(folder, drives, tracker, calibrated=True, directions=(1, 1), patient=True):
    """The example rig on these ports. A patient one has time limits that no machine will reach."""
    path = folder / "lab.toml"
    path.write_text(
        (PATIENT if patient else EXAMPLE)
        .replace("usb:FDCANUSB-SERIAL", drives)
        .replace("usb:FASTRAK-SERIAL", tracker)
    )
    if calibrated:
        rig = load_rig(str(path))
        affines = dict.fromkeys(
            ("screen_to_workspace", "tracker_to_workspace"), rig.tracker_to_workspace
        )
        found = Calibration(
            date="",
            mechanics=rig.mechanics,
            directions=directions,
            force_scale=1,
            residuals={},
            **affines,
        )
        (folder / "lab.calibration.json").write_text(found.model_dump_json())
    return path


@contextmanager
def armed_controller(folder, patient):
    """A `run` on a real rig's path, once it drives an emulator that runs in this process."""
    terminals = Terminals(Emulator(Casting(load_rig("emulator"), 1), time.monotonic()))
    drives = terminals.emulator.plant.shoulder, terminals.emulator.plant.elbow
    lab = write_rig(folder, terminals.robot_port, terminals.tracker_port, patient=patient)
    options = "--participant", uuid.uuid4().hex, "--out", folder, "--stream", ANY_PORT
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with (
        serving(terminals),
        subprocess.Popen([REACHLOOP, "run", "--rig", lab, *options], **pipes) as run,
    ):
        try:
            run.stdin.write(b"\n\n")
            run.stdin.flush()
            wait_for(lambda: all(drive.state[registers.MODE] == 10 for drive in drives))
            yield run, drives
        finally:
            run.kill()
