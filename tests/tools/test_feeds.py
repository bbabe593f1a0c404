"""The dashboard's server side, fed by a real publisher with a recorded session's messages."""

import subprocess
import sys
import time
from contextlib import closing

import pytest
from harness import HANG_S, wait_for
from reachloop.rt.recording.writer import Recorder
from reachloop.rt.session.outlet import Outlet
from reachloop.rt.stream.sockets import Publisher
from reachloop.tools.dashboard.live import TOPICS, Live

STAMPS = ("version", "session", "seq", "t_ns")


@pytest.fixture
def wired(demo, tmp_path):
    with (
        closing(Publisher(f"ipc://@{tmp_path}"[:90])) as publisher,
        closing(Recorder(tmp_path / "x")) as recorder,
    ):
        description = {k: v for k, v in demo.recording.session.items() if k not in STAMPS}
        outlet = Outlet("id", description | {"virtual_time": False}, recorder, publisher)
        outlet.open(0)
        feed = Live(publisher.endpoint, None)
        wait_for(lambda: outlet.welcome(0) or len(publisher.prefixes) == len(TOPICS))
        wait_for(lambda: outlet.welcome(0) or feed.news().get("about"))
        yield outlet, publisher, feed


def test_a_forgotten_feed_does_not_hang_the_garbage_collector(tmp_path):
    program = """
import gc, sys
from reachloop.tools.dashboard.live import Live
feed = Live(sys.argv[1], None)
feed.cycle = feed
del feed
gc.collect()
"""
    command = [sys.executable, "-c", program, f"ipc://@{tmp_path}"[:90]]
    assert subprocess.run(command, timeout=HANG_S).returncode == 0


def test_a_lost_belief_is_fetched_again(demo, wired, monkeypatch):
    (outlet, publisher, feed), send = wired, wired[1].send
    monkeypatch.setattr(
        publisher, "send", lambda t, m: (t, m.get("trial")) != ("belief", 3) and send(t, m)
    )
    for topic, message in demo.recording.messages():
        if topic in ("trial", "belief"):
            outlet.emit_result(topic, message)
    wait_for(lambda: outlet.welcome(0) or (feed.news() and len(feed.everything()["points"]) == 7))
    points, beliefs = feed.everything()["points"], demo.table("belief").query("model == 'mle'")
    assert [point["mle_r_y"] for point in points] == (1000 * beliefs.r_y_m).tolist()


def test_samples_that_sat_in_a_queue_are_old_when_they_arrive(demo, wired):
    (outlet, _, feed), ticks = wired, demo.recording.ticks()
    for first, waited_s in ((0, 0), (10, 1000)):
        outlet.emit(
            "kinematics",
            time.monotonic_ns() - waited_s * 10**9,
            {"rows": ticks[first : first + 10]},
        )
        news = wait_for(lambda: (news := feed.news())["trace"] and news)
    assert news["age_s"] > 500


def test_a_message_of_another_version_or_program_is_passed_over(wired):
    outlet, publisher, feed = wired
    with pytest.warns(UserWarning, match="cannot read"):
        for message in ({"version": 2}, {"version": 1, "session": "other"}):
            publisher.send("session", message)
        outlet.emit("scene", 0, {"cue": "paused"})
        wait_for(lambda: feed.news().get("rig", {}).get("state") == "PAUSED")
