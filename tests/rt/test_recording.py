import gc
import io
import os
import re
import shutil
import struct
import threading
from contextlib import suppress
from types import SimpleNamespace

import msgpack
import numpy as np
import pytest
from harness import here, reaches, simulate, wait_for
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader, make_reader
from mcap.records import ChunkIndex
from mcap.stream_reader import StreamReader
from mcap.writer import CompressionType, Writer
from reachloop.config.errors import InputError
from reachloop.rt.recording.container import MAGIC
from reachloop.rt.recording.reader import Recording
from reachloop.rt.recording.tables import load
from reachloop.rt.recording.writer import Recorder
from reachloop.rt.replay.verify import verify
from reachloop.rt.session.resume import resumption
from zstandard import ZstdError


def rewritten(demo, path, change):
    recorder = Recorder(path)
    for topic, message in demo.recording.messages():
        if change(topic, message) != "drop":
            recorder.write(topic, message)
    recorder.close()
    return path


def test_the_reference_reader_finds_every_tick_as_the_docs_describe(demo):
    with demo.path.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        stored = [(c.topic, msgpack.unpackb(m.data)) for _, c, m in reader.iter_messages()]
    columns = np.dtype(stored[0][1]["tick_columns"])
    batches = [message["rows"] for topic, message in stored if topic == "kinematics"]
    ticks = [
        np.frombuffer(b, "u1").reshape(columns.itemsize, -1).T.copy().view(columns) for b in batches
    ]
    assert np.concatenate(ticks)["tick"].ravel().tolist() == list(range(demo.summary["ticks"]))
    for topic in {topic for topic, _ in stored}:
        numbers = [message["seq"] for name, message in stored if name == topic]
        assert numbers == list(range(len(numbers)))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Three trials in many chunks, with the offset and kind of each record, by the MCAP package."""
    folder = tmp_path_factory.mktemp("small")
    result = simulate(folder, reaches({"trials": 3}, reach={"hold_s": 0.1}))
    data = result.path.read_bytes()
    file, starts = io.BytesIO(data), [(len(MAGIC), None)]
    for record in StreamReader(file, emit_chunks=True).records:
        starts[-1:] = [(starts[-1][0], type(record).__name__), (file.tell(), None)]
    return result, data, starts[:-1]


def by_the_reference_reader(data):
    """The tick messages and the trials that it gives, before it raises at a cut."""
    found = []
    with suppress(McapError, struct.error, ZstdError):
        for _, channel, message in NonSeekingReader(io.BytesIO(data)).iter_messages(
            log_time_order=False
        ):
            found.append((channel.topic, msgpack.unpackb(message.data)))
    return [m["rows"] for t, m in found if t == "kinematics"], [m for t, m in found if t == "trial"]


def test_a_file_cut_at_any_boundary_gives_all_before_it_and_says_how_much(small, tmp_path):
    result, data, starts = small
    ticks, path = result.recording.ticks(), tmp_path / "cut.mcap"
    kinds = {"Header", "Chunk", "Metadata", "DataEnd", "Channel", "ChunkIndex", "Footer"}
    assert kinds <= {kind for _, kind in starts}
    some = {kind: [at for at, k in starts if k == kind] for kind in {kind for _, kind in starts}}
    places = {
        at + within
        for own in some.values()
        for at in own[:2] + own[-2:]
        for within in (0, 1, 9, 12)
    }
    for at in sorted(places | {0, 3, len(data) - 1}):
        for zeros in (0, 4096):  # which a power cut may leave
            path.write_bytes(data[:at] + bytes(zeros))
            if at < starts[2][0]:
                with pytest.raises(InputError, match=r"before its first message|not a reachloop"):
                    Recording(path)
                continue
            recording, (batches, trials) = Recording(path), by_the_reference_reader(data[:at])
            assert recording.topic("trial") == trials
            assert recording.ticks().tobytes() == ticks.tobytes()[: sum(map(len, batches))]
            assert (
                recording.state == "cut short"
                and f"of its {at + zeros:,} bytes" in recording.shortfall
            )


@settings(max_examples=60)
@given(st.floats(0.02, 0.97), st.binary(min_size=1, max_size=40))
def test_damage_is_never_taken_for_data(small, tmp_path, share, noise):
    result, data, _ = small
    at, path = int(share * len(data)), tmp_path / "damaged.mcap"
    path.write_bytes(data[:at] + noise + data[at + len(noise) :])
    recording, whole = Recording(path), result.recording.ticks().tobytes()
    ticks = recording.ticks().tobytes()
    assert whole.startswith(ticks) and len(ticks) >= sum(
        map(len, by_the_reference_reader(data[:at])[0])
    )
    assert ticks == whole or recording.state == "damaged"


def test_a_wrong_length_in_a_killed_file_is_damage_and_hides_the_later_trials(small, tmp_path):
    _, data, starts = small
    chunks = [at for at, kind in starts if kind == "Chunk"]
    for at, flipped in ((chunks[2] + 3, 0x40), (chunks[2] + 90, 1)):
        spoilt = bytearray(data[: chunks[-1]])
        spoilt[at] ^= flipped
        (tmp_path / "x.mcap").write_bytes(spoilt)
        with pytest.warns(UserWarning, match="is damaged"):
            samples, trials = load(tmp_path / "x.mcap")
        assert set(trials.trial) <= set(samples.trial)


def test_verify_passes_a_cut_file_but_not_a_damaged_one_and_resume_refuses_that(small, tmp_path):
    _, data, _ = small
    half = len(data) // 2
    for name, spoilt, status in (
        ("cut", data[:half], 0),
        ("hole", data[:half] + bytes(99) + data[half + 99 :], 1),
    ):
        (path := tmp_path / name / "x.mcap").parent.mkdir()
        path.write_bytes(spoilt)
        done = here("replay", path, "--verify")
        assert done.returncode == status and re.search(r"bytes \(\d+\.\d%\), up to \d", done.stderr)
    with pytest.raises(InputError, match="cannot be resumed"):
        resumption(Recording(path), tmp_path)


@pytest.mark.parametrize(
    "options", [{"use_chunking": False}, {"compression": CompressionType.NONE}]
)
def test_a_recording_that_another_tool_rewrote_is_the_same(small, tmp_path, options):
    result, data, _ = small
    with (tmp_path / "x.mcap").open("wb") as file:
        writer, channels = Writer(file, chunk_size=20_000, **options), {}
        writer.start("reachloop")
        for _, channel, message in make_reader(io.BytesIO(data)).iter_messages(
            log_time_order=False
        ):
            if channel.topic not in channels:
                channels[channel.topic] = writer.register_channel(channel.topic, "msgpack", 0)
            writer.add_message(channels[channel.topic], message.log_time, message.data, 0)
        writer.finish()
    again = Recording(tmp_path / "x.mcap")
    assert again.topic("trial") == result.recording.topic("trial") and verify([again]).trials == 3


def test_somebody_elses_mcap_file_is_named(tmp_path):
    with (tmp_path / "x.mcap").open("wb") as file:
        (writer := Writer(file)).start("ros2")
        writer.add_message(writer.register_channel("session", "json", 0), 0, b"{}", 0)
        writer.finish()
    with pytest.raises(InputError, match="is an MCAP file, but not a reachloop recording"):
        Recording(tmp_path / "x.mcap")


def test_a_slow_disk_sync_does_not_hold_up_the_writing(small, tmp_path, monkeypatch):
    done = threading.Event()
    monkeypatch.setattr(os, "fsync", lambda _: done.wait())
    recorder, count = Recorder(tmp_path / "x.mcap"), small[0].summary["ticks"]
    try:
        for topic, message in small[0].recording.messages():
            recorder.write(topic, message)
            if topic in ("session", "trial"):
                recorder.wait_until_written()
        wait_for(lambda: len(Recording(recorder.path).ticks()) == count)
    finally:
        done.set()
        recorder.close()


def test_a_session_that_would_not_fit_is_refused_beforehand(tmp_path, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=50e6))
    with pytest.raises(
        InputError, match=r"has 50 MB of free space, and this session may need 1.. MB"
    ):
        simulate(tmp_path, "haith2008")
    assert not list(tmp_path.iterdir()) and simulate(tmp_path, "haith2008", trials=1).recording


@pytest.mark.parametrize(("off_n", "passes"), [(1e-9, True), (1e-4, False)])
def test_from_another_platform_verify_holds_its_tolerance_and_says_so(
    small, tmp_path, off_n, passes
):
    def elsewhere(topic, message):
        if topic == "session":
            message["platform"] = "macOS-15-arm64"
        elif topic == "kinematics":
            message["rows"]["fx_n"][message["rows"]["tick"] == 700] += off_n

    done = here("replay", rewritten(small[0], tmp_path / "x.mcap", elsewhere), "--verify")
    assert "macOS-15-arm64), so values may differ by 1e-06" in done.stderr
    assert "to within 1e-06" in done.stdout if passes else "tick 700 " in done.stderr
    assert done.returncode == (not passes)


def test_an_existing_file_is_never_overwritten(demo):
    with pytest.raises(FileExistsError):
        Recorder(demo.path)


def test_a_newer_format_is_named(demo, tmp_path):
    path = rewritten(demo, tmp_path / "new.mcap", lambda _, message: message.update(format=99))
    with pytest.raises(InputError, match="has format 99"):
        Recording(path)


def test_a_recording_verifies(demo):
    verdict = verify([demo.recording])
    assert (verdict.difference, verdict.ticks, verdict.trials) == (None, demo.summary["ticks"], 7)


@pytest.mark.parametrize(("column", "named"), [("fx_n", "fx_n"), ("elbow_turns", "x_m")])
def test_verify_names_the_first_tick_that_is_off_by_one_bit(demo, tmp_path, column, named):
    def nudge(topic, message):
        if topic == "kinematics":
            values, there = message["rows"][column], message["rows"]["tick"] == 33_333
            values[there] = np.nextafter(values[there], 99)

    difference = verify([Recording(rewritten(demo, tmp_path / "x.mcap", nudge))]).difference
    assert difference.startswith("tick 33333 (trial ") and f"{named} was recorded" in difference


@pytest.mark.parametrize(
    ("topic", "change", "named"),
    [
        (
            "belief",
            lambda m: m.update(r_y_m=np.nextafter(m["r_y_m"], 1).item()),
            "trial 3 (bayesian)",
        ),
        ("command", lambda m: m.update(field_gain_n_s_m=11.0), "gain_n_s_m"),
        ("command", lambda m: "drop", "command is missing"),
        ("belief", lambda m: "drop", "trial 3: results are missing"),
        ("event", lambda m: "drop", "message is missing"),
    ],
)
def test_verify_notices_a_changed_or_missing_message(demo, tmp_path, topic, change, named):
    def in_trial_3(name, message):
        return change(message) if name == topic and message["trial"] == 3 else None

    assert named in verify([Recording(rewritten(demo, tmp_path / "x.mcap", in_trial_3))]).difference


def test_the_recorders_memory_does_not_grow_with_its_chunks(tmp_path):
    recorder, held = Recorder(tmp_path / "long.mcap"), []
    for _ in range(2):
        for seq in range(500):  # each trial starts a chunk
            recorder.write("trial", {"t_ns": seq, "seq": seq})
        recorder.wait_until_written()
        held.append(sum(type(thing) is ChunkIndex for thing in gc.get_objects()))
    recorder.close()
    assert held[1] <= held[0]
    with recorder.path.open("rb") as file:
        assert len(make_reader(file).get_summary().chunk_indexes) >= 1000
