import msgpack
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mcap.reader import make_reader
from reachloop.config.errors import InputError
from reachloop.rt.recording.reader import Recording
from reachloop.rt.recording.writer import Recorder
from reachloop.rt.replay.verify import verify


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


@settings(max_examples=15)
@given(st.floats(0.01, 0.999), st.booleans())
def test_a_cut_or_damaged_file_gives_what_precedes_the_damage(demo, tmp_path, share, cut):
    data, path = demo.path.read_bytes(), tmp_path / "damaged.mcap"
    at = int(share * len(data))
    path.write_bytes(data[:at] + (b"" if cut else bytes(64) + data[at + 64 :]))
    recording = Recording(path)
    ticks = recording.ticks().tobytes()
    assert demo.recording.ticks().tobytes().startswith(ticks)
    assert not recording.whole or len(ticks) == demo.recording.ticks().nbytes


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
