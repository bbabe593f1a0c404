"""A real-time session, started as a user starts it."""

import json
import subprocess
import time
from collections import defaultdict

import msgpack
import psutil
import zmq
from harness import HANG_S, REACHLOOP, Result
from reachloop.rt.replay.verify import verify


class Running:
    """A session, and a subscriber that uses none of our code."""

    def __init__(self, folder, arguments, wrapper=(), **how):
        self.folder, self.endpoint = folder, f"ipc://@{folder}"[:90]
        options = ["--json", "--out", folder, "--stream", self.endpoint]
        options += [] if {"--seed", "--resume"} & set(arguments) else ["--seed", 1]
        self.process = psutil.Popen(
            [*wrapper, REACHLOOP, "run", *map(str, [*arguments, *options])],
            **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            | how,
            text=True,
            start_new_session=True,
        )
        self.subscriber, self.heard = self.subscribe(""), defaultdict(list)

    def subscribe(self, topic):
        subscriber = zmq.Context.instance().socket(zmq.SUB)
        subscriber.rcvhwm, subscriber.rcvtimeo, subscriber.linger = 0, 1000 * HANG_S, 0
        subscriber.connect(self.endpoint)
        subscriber.subscribe(topic)
        return subscriber

    def until(self, wanted, condition=lambda message: True):
        deadline = time.monotonic() + HANG_S
        while True:
            assert time.monotonic() < deadline, "It never happened"
            topic, packed = self.subscriber.recv_multipart()
            self.heard[topic.decode()].append(message := msgpack.unpackb(packed))
            if topic.decode() == wanted and condition(message):
                return message

    def until_pushing(self):
        self.until("kinematics", lambda message: min(message["fx_n"]) < -5)

    def until_shown(self, *cues):
        return self.until("event", lambda event: event["kind"] == "shown" and event["cue"] in cues)

    def until_event(self, kind):
        return self.until("event", lambda event: event["kind"] == kind)

    def close(self):
        self.subscriber.close()
        if self.process.poll() is None:
            self.process.kill()
            self.process.communicate()

    def child(self, name):
        return next(
            c for c in self.process.children() if c.status() != "zombie" and name in c.cmdline()[3]
        )

    def finish(self, status):
        children = self.process.children()
        stdout, self.stderr = self.process.communicate(timeout=HANG_S)
        assert self.process.returncode == status, self.stderr
        assert not any(child.is_running() for child in children)
        result = Result(json.loads(stdout))
        assert verify([result.recording]).difference is None and result.recording.whole
        return result
