import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reachloop.estimators.adaptation.bank import MEMBERS, Bank
from reachloop.rt.live.fold import Fold, GapError
from reachloop.rt.live.follower import TOPICS, Follower
from reachloop.rt.stream.messages import pack, unpack


@pytest.fixture(scope="module")
def stream(demo):
    """The demo's messages as they come over the wire, in small batches."""
    messages = []
    for topic, message in demo.recording.messages():
        if topic == "kinematics":
            batches = np.split(message["rows"], range(37, len(message["rows"]), 37))
            messages += [(topic, message | {"rows": rows}) for rows in batches]
        elif topic in TOPICS:
            messages.append((topic, message))
    return [(topic, unpack(topic, pack(message))) for topic, message in messages]


def assert_as_recorded(results, demo):
    for topic in ("trial", "belief"):
        recorded = {(m["trial"], m.get("model")): m for m in demo.recording.topic(topic)}
        found = [result for name, result in results if name == topic]
        assert {(m["trial"], m.get("model")) for m in found} == set(recorded)
        assert all(m.items() <= recorded[m["trial"], m.get("model")].items() for m in found)


def test_the_wire_gives_the_recorded_results_to_the_last_bit(demo, stream):
    fold = Fold(demo.recording.session)
    assert_as_recorded([result for message in stream for result in fold.feed(*message)], demo)


@pytest.mark.parametrize("lost", ["kinematics", "event"])
def test_the_fold_never_computes_across_a_hole(demo, stream, lost):
    hole = [place for place, (topic, _) in enumerate(stream) if topic == lost][5]
    fold = Fold(demo.recording.session)
    with pytest.raises(GapError):
        for message in stream[:hole] + stream[hole + 1 :]:
            assert fold.feed(*message) == []


@settings(max_examples=8)
@given(st.integers(0, 1000), st.sets(st.integers(0, 80), max_size=3), st.integers(0, 1400))
def test_a_late_start_and_lost_messages_are_made_good_from_the_recording(
    demo, stream, start, lost_events, lost_run
):
    follower, results = Follower(demo.path), []
    for place, (topic, message) in enumerate(stream):
        is_lost = 0 <= place - lost_run < 50 or (topic == "event" and message["seq"] in lost_events)
        if place >= start and not is_lost:
            results += follower.feed(topic, message)
    assert_as_recorded(results, demo)


@pytest.mark.parametrize(("outcome", "has_work_left"), [("ok", False), ("too_slow", True)])
def test_looking_ahead_leaves_no_bank_to_the_trials_end_and_a_wrong_guess_changes_nothing(
    demo, stream, monkeypatch, outcome, has_work_left
):
    sizes, update = [], Bank.update
    monkeypatch.setattr(Bank, "update", lambda *a: sizes.append(len(a[0].members)) or update(*a))
    plain, follower = Fold(demo.recording.session), Follower(demo.path)
    for topic, message in stream:
        is_end = message.get("kind") == "trial_end"
        message = message | {"outcome": outcome} if is_end else message
        expected = plain.feed(topic, message)
        sizes.clear()
        assert follower.feed(topic, message) == expected
        assert not is_end or (MEMBERS in sizes) == has_work_left
