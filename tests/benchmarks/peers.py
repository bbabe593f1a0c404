"""Other programs' loops. `python peers.py NAME SECONDS [PERIOD_NS]` runs one, and prints JSON."""

import json
import os
import subprocess
import sys
import tempfile
import time
import tty
from pathlib import Path
from select import select

import msgpack
import numpy as np
import zmq
from reachloop.devices.scheduling import SERVO_PRIORITY, become_real_time, cores_awake

PERIOD_NS = 1_000_000
LINE = b"x" * 100
CHANNELS = 18  # as many as our `kinematics` has columns
LSL_ON_LOOPBACK_ONLY = """
[ports]
IPv6 = disable
[multicast]
ResolveScope = machine
ListenAddress = 127.0.0.1
MachineAddresses = {127.0.0.1}
AddressesOverride = {127.0.0.1}
[log]
level = -3
"""


def cyclictest(seconds, period_ns=PERIOD_NS):
    """With our servo's priority and core, and locked memory."""
    with tempfile.NamedTemporaryFile() as report:
        core = max(os.sched_getaffinity(0))
        options = f"-q -m -p 80 -i {period_ns // 1000} -h 200000 -a {core} -D {seconds}"
        command = ["cyclictest", *options.split(), f"--json={report.name}"]
        subprocess.run(command, capture_output=True, check=True)
        histogram = json.load(report)["thread"]["0"]["histogram"]
    return np.repeat([int(us) for us in histogram], list(histogram.values()))


def terminal(seconds):
    """The link alone: a line over a pseudo-terminal and its echo, at our priorities and core.

    A period without its echo counts as one slept through.
    """
    # Here, since they load Numba, which the other peers do without.
    from reachloop.rt.servo.pace import GRACE_PERIODS
    from reachloop.rt.session.emulator_process import PRIORITY

    grace_s = GRACE_PERIODS * PERIOD_NS / 1e9
    ours, theirs = os.openpty()
    tty.setraw(theirs)
    core, late_us = str(max(os.sched_getaffinity(0))), []
    echo = ["taskset", "-c", core, "chrt", str(PRIORITY), "cat"]
    with subprocess.Popen(echo, stdin=theirs, stdout=theirs) as answering:
        become_real_time(SERVO_PRIORITY, int(core))
        for tick, late_ns in enumerate(_ticks(seconds)):
            is_answered = tick > 0 and select([ours], [], [], grace_s)[0] and os.read(ours, 4096)
            os.write(ours, LINE)
            late_us.append((late_ns + (0 if is_answered else PERIOD_NS)) / 1000)
        answering.kill()
    return late_us


def plain_python(seconds):
    """What a lab would first write: sleep to the next tick, work out a force, publish it."""
    publisher = zmq.Context().socket(zmq.PUB)
    publisher.bind("tcp://127.0.0.1:*")
    late_us, y_m = [], 0.0
    for late_ns in _ticks(seconds):
        late_us.append(late_ns / 1000)
        before_m, y_m = y_m, np.sin(len(late_us) / 500)
        publisher.send(msgpack.packb({"fx_n": float(-30_000 * (y_m - before_m))}))
    return late_us


def lsl(seconds):
    """From just before `push_sample` in one process to the sample in another."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ["LSLAPICFG"] = config = f"{folder}/lsl_api.cfg"
        Path(config).write_text(LSL_ON_LOOPBACK_ONLY)
        import pylsl

        with subprocess.Popen(
            [sys.executable, __file__, "lsl_outlet", str(seconds)], stdout=subprocess.DEVNULL
        ):
            inlet = pylsl.StreamInlet(pylsl.resolve_byprop("name", "benchmark", timeout=20)[0])
            inlet.open_stream()
            return [
                (-inlet.pull_sample(timeout=10)[0][0] + time.monotonic_ns()) / 1000
                for _ in range(seconds * 950)
            ]


def lsl_outlet(seconds):
    import pylsl

    info = pylsl.StreamInfo("benchmark", "mocap", CHANNELS, 1000, "double64", "benchmark")
    outlet = pylsl.StreamOutlet(info)
    outlet.wait_for_consumers(20)
    for _ in _ticks(seconds + 1):
        outlet.push_sample([time.monotonic_ns()] * CHANNELS)
    return [0]


def zeromq(seconds):
    """The transport alone: a map like ours, from just before it is packed to another process."""
    subscriber = zmq.Context().socket(zmq.SUB)
    subscriber.subscribe("")
    port = subscriber.bind_to_random_port("tcp://127.0.0.1")
    command = [sys.executable, __file__, "zeromq_outlet", str(seconds)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | {"PORT": str(port)}):
        delays_us = []
        for _ in range(seconds * 950):
            _topic, packed = subscriber.recv(), subscriber.recv()
            sent_ns = msgpack.unpackb(packed)["t_ns"]
            delays_us.append((time.monotonic_ns() - sent_ns) / 1000)
    return delays_us


def zeromq_outlet(seconds):
    publisher = zmq.Context().socket(zmq.PUB)
    publisher.connect(f"tcp://127.0.0.1:{os.environ['PORT']}")
    columns = {f"column_{number}": [0.1] for number in range(CHANNELS)}
    for _ in _ticks(seconds + 1):
        packed = msgpack.packb(columns | {"t_ns": time.monotonic_ns()})
        publisher.send(b"kinematics", zmq.SNDMORE)
        publisher.send(packed)
    return [0]


def _ticks(seconds):
    """As many as are due in that time, however many are missed, since a reader counts on them."""
    deadline_ns = time.monotonic_ns() + PERIOD_NS
    for _ in range(seconds * 10**9 // PERIOD_NS):
        time.sleep(max(0, deadline_ns - time.monotonic_ns()) / 1e9)
        late_ns = time.monotonic_ns() - deadline_ns
        yield late_ns
        deadline_ns += (late_ns // PERIOD_NS + 1) * PERIOD_NS


if __name__ == "__main__":
    name, seconds, *given = sys.argv[1], *map(int, sys.argv[2:])
    period_ns = given[0] if given else PERIOD_NS
    before = os.times()
    with cores_awake():
        late_us = np.array(globals()[name](seconds, *given))
    p50, p99, p999 = np.percentile(late_us, [50, 99, 99.9])
    missed = np.mean(late_us * 1000 // period_ns)  # whole periods slept through
    cpu = (sum(os.times()[:4]) - sum(before[:4])) / seconds
    print(json.dumps({"p50": p50, "p99": p99, "p999": p999, "cpu": cpu, "missed": missed}))
