import random
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st
from reachloop.devices.emulator.fastrak import EmulatedFastrak
from reachloop.devices.fastrak import Fastrak

WORKED = bytes.fromhex("303120 0000CC41 000024C1 00004040 0D0A")  # 25.5, −10.25, 3 cm
WORKED_M = pytest.approx((-0.6 + 0.255, -0.1025))


class Port:
    def __init__(self):
        self.incoming = b"21S3F3" + b" " * 47 + b"\r\n"

    def write(self, data):
        pass

    def read(self, size):
        data, self.incoming = self.incoming, b""
        return data


def read_pieces(rig, *pieces):
    port = Port()
    tracker, points = Fastrak(port, rig.tracker_to_workspace), []
    for port.incoming in pieces:
        points += tracker.read()
    return points


@given(st.binary(max_size=60), st.integers(0, 34))
def test_records_are_found_after_any_bytes_and_split_anywhere(rig, noise, at):
    data = 2 * WORKED
    assert read_pieces(rig, noise + data[:at], data[at:])[-1] == WORKED_M


def test_a_line_end_inside_a_number_does_not_end_the_record(rig):
    (x_cm,) = struct.unpack("<f", b"\r\n\xcc\x41")
    (point,) = read_pieces(rig, WORKED[:3] + b"\r\n" + WORKED[5:])
    assert point[0] == pytest.approx(-0.6 + x_cm / 100)


def test_a_record_with_an_error_byte_is_no_sample(rig):
    assert read_pieces(rig, b"01k" + WORKED[3:] + WORKED) == [WORKED_M]


def test_the_emulator_starts_as_from_the_factory_and_streams_once_set_up(rig):
    now_s = [0.0]
    port = EmulatedFastrak(
        rig.tracker, lambda _: -0.092 + 0.254j, lambda: now_s[0], random.Random(0)
    )
    port.write(b"P")
    record = port.read(100)
    assert len(record) == 47
    assert (float(record[3:10]), float(record[10:17])) == pytest.approx((20, 10), abs=0.04)
    tracker, now_s[0] = Fastrak(port, rig.tracker_to_workspace), 1.0
    assert tracker.read() == [pytest.approx((-0.092, 0.254), abs=0.001)] * 120


def test_a_sensor_in_the_other_hemisphere_gives_no_sample_and_settings_left_behind_no_harm(rig):
    now_s, at_m = [0.0], [-0.1 + 0.1j]
    port = EmulatedFastrak(rig.tracker, lambda _: at_m[0], lambda: now_s[0], random.Random(0))
    port.write(b"UFCO1,4,")  # inches, text, streaming, and half a command
    now_s[0] = 0.5
    tracker, now_s[0] = Fastrak(port, rig.tracker_to_workspace), 1.0
    assert tracker.read()[-1] == pytest.approx((-0.1, 0.1), abs=0.001) and not tracker.is_flipped
    now_s[0], at_m[0] = 2.0, -0.7 + 0.1j
    assert tracker.read() == [] and tracker.is_flipped
