"""Serial ports, by path or by USB serial number."""

import errno
from contextlib import suppress

import serial
from serial.tools.list_ports import comports

from ..config.errors import InputError

BAUD = 115_200  # the Fastrak's; an fdcanusb ignores it
WRITE_TIMEOUT_S = 10.0
REMEDIES = {
    errno.EACCES: "Join its group (sudo usermod -aG dialout $USER), and log in again.",
    errno.EAGAIN: "Another program has it open. Close that first.",
    errno.EBUSY: "Another program has it open. Close that first.",
}


def find_port(name: str) -> str:
    """`usb:SERIAL` stays the same from one boot to the next, and /dev/ttyACM0 does not."""
    if not name.lower().startswith("usb:"):
        return name
    present = [port for port in comports() if port.serial_number]
    matches = [
        port.device for port in present if f"usb:{port.serial_number}".lower() == name.lower()
    ]
    if len(matches) != 1:
        listed = ", ".join(f"usb:{port.serial_number} ({port.device})" for port in present)
        raise InputError(
            f"Port {name}: {len(matches)} serial devices have that number. "
            f"Plugged in now: {listed or 'none'}."
        )
    return str(matches[0])


def open_port(name: str) -> serial.Serial:
    """Locked against other sessions, with reads that never wait."""
    path = find_port(name)
    try:
        port = serial.Serial(path, BAUD, timeout=0, write_timeout=WRITE_TIMEOUT_S, exclusive=True)
    except serial.SerialException as error:
        remedy = REMEDIES.get(error.errno, "Check its cable, and the port in the rig file.")
        raise InputError(f"Port {path}: cannot be opened. {remedy}") from error
    with suppress(ValueError):  # only an FTDI adapter has this to set
        port.set_low_latency_mode(True)
    return port
