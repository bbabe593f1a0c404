import os
from types import SimpleNamespace

import pytest
from reachloop.config.errors import InputError
from reachloop.devices import diagnosis, ports


def test_a_port_is_found_by_its_usb_serial_number(monkeypatch):
    plugged_in = {"/dev/ttyS0": None, "/dev/ttyACM0": "A1", "/dev/ttyACM1": "B2"}
    listed = [SimpleNamespace(device=d, serial_number=n) for d, n in plugged_in.items()]
    monkeypatch.setattr(ports, "comports", lambda: listed)
    assert ports.find_port("usb:b2") == "/dev/ttyACM1"
    with pytest.raises(InputError, match=r"Plugged in now: usb:A1 \(/dev/ttyACM0\), usb:B2"):
        ports.find_port("usb:C3")


def test_a_port_opens_only_once():
    ours, theirs = os.openpty()
    with ports.open_port(os.ttyname(theirs)), pytest.raises(InputError, match="Another program"):
        ports.open_port(os.ttyname(theirs))
    os.close(ours)
    os.close(theirs)


def test_each_finding_names_its_fix(tmp_path, monkeypatch):
    governor = tmp_path / "devices/system/cpu/cpu0/cpufreq/scaling_governor"
    timer, port = tmp_path / "bus/usb-serial/devices/ttyUSB0/latency_timer", tmp_path / "ttyUSB0"

    def found(governor_text, timer_text):
        for file, text in ((governor, governor_text), (timer, timer_text), (port, "")):
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(text)
        return [*diagnosis._of_governors(tmp_path), *diagnosis._of_ports(tmp_path, [port])]

    assert found("performance\n", "1\n") == []
    monkeypatch.setattr(os, "access", lambda *_: False)
    slow, closed, held = found("powersave\n", "16\n")
    assert "-g performance" in slow and "dialout" in closed and f"echo 1 | sudo tee {timer}" in held
