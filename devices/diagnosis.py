"""What about this PC stands in the way of steady timing, each with its fix."""

import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .scheduling import SERVO_PRIORITY, WAKE_LIMIT, Scheduling, become_real_time

LIMITS = "in a file in /etc/security/limits.d, and log in again."
WAKE_RULE = f'KERNEL=="{WAKE_LIMIT.name}", GROUP="dialout", MODE="0660"'


def findings(ports: Sequence[str] = ()) -> list[str]:
    with ThreadPoolExecutor(1) as trial:  # a thread to throw away, with whatever it is granted
        granted = trial.submit(become_real_time, SERVO_PRIORITY, None).result()
    sysfs = Path("/sys")
    return [*_of_scheduling(granted), *_of_sleep(), *_of_governors(sysfs), *_of_ports(sysfs, ports)]


def _of_scheduling(granted: Scheduling) -> Iterator[str]:
    if not granted.fifo:
        yield (
            "The servo has no real-time priority, so other programs can delay a tick by "
            f"milliseconds. Put 'YOUR_USER - rtprio {SERVO_PRIORITY}' {LIMITS}"
        )
    if not granted.locked_memory:
        yield (
            "The servo's memory is not locked, so a shortage of memory can stall it. "
            f"Put 'YOUR_USER - memlock unlimited' {LIMITS}"
        )


def _of_sleep() -> Iterator[str]:
    if WAKE_LIMIT.exists() and not os.access(WAKE_LIMIT, os.R_OK | os.W_OK):
        yield (
            f"Idle cores may sleep, and then wake the servo late. Put '{WAKE_RULE}' in a .rules "
            "file in /etc/udev/rules.d, join that group, and restart."
        )


def _of_governors(sysfs: Path) -> Iterator[str]:
    files = sysfs.glob("devices/system/cpu/cpu*/cpufreq/scaling_governor")
    if slow := {file.read_text().strip() for file in files} - {"performance"}:
        yield (
            f"The CPU governor is {min(slow)}, so a core wakes slowly. "
            "Run: sudo cpupower frequency-set -g performance"
        )


def _of_ports(sysfs: Path, ports: Sequence[str]) -> Iterator[str]:
    for port in (Path(port).resolve() for port in ports):
        if port.exists() and not os.access(port, os.R_OK | os.W_OK):
            yield (
                f"You may not open {port}. Run: sudo usermod -aG dialout $USER, and log in again."
            )
        timer = sysfs / "bus/usb-serial/devices" / port.name / "latency_timer"
        if timer.exists() and (held_ms := int(timer.read_text())) > 1:
            yield (
                f"The FTDI latency timer of {port} holds its data for up to {held_ms} ms. "
                f"Run: echo 1 | sudo tee {timer}"
            )
