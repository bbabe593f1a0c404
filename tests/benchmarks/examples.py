"""Every example in the manual, run as it is printed."""

import json
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from desktop import Desktop
from harness import HANG_S, REACHLOOP
from rows import Row, duration

DOCS = Path(__file__).parents[2] / "docs"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PROGRAMS = ("reachloop", "openssl")  # ssh needs a second machine


def every_example(options):
    """Each page's examples run in order, in a folder that has the files that they name. `LAB_PC` is
    this machine, and the SSH tunnel is left out. Whatever waits for a person or runs in real time
    is stopped once it has started. A run with the mouse is then done by the simulated participant.
    """
    with closing(Desktop(options.out)) as desktop:
        for page in sorted(DOCS.glob("*.md")):
            if blocks := BLOCK.findall(page.read_text()):
                reader = Reader(options.out / page.stem, desktop.env)
                began_s = time.monotonic()
                for language, text in blocks:
                    getattr(reader, language)(text)
                took = duration(time.monotonic() - began_s)
                yield Row(
                    f"[{page.stem}]({page.name})", f"{reader.count} ran, in {took}", "all run"
                )


class Reader:
    """It has a method for each language. An example that fails raises."""

    def __init__(self, folder, env):
        self._folder, self._env, self.count = folder, env, 0
        folder.mkdir()
        self._run("reachloop run --fast --seed 1 --out recordings")
        next(folder.glob("recordings/*.mcap")).rename(folder / "recordings" / "FILE.mcap")
        _their_table(folder.name).to_csv(folder / "theirs.csv", index=False)

    def sh(self, text):
        for line in text.replace("LAB_PC", "127.0.0.1").splitlines():
            line = line.partition("  #")[0].strip()
            if line.startswith("cd "):
                self._folder /= line.removeprefix("cd ")
            elif line.startswith(PROGRAMS):
                self._command(line)
                self.count += 1

    def python(self, text):
        command = shlex.join([sys.executable, "-u", "-c", text])
        if "while True" in text:
            with self._started(command) as listener, self._started("reachloop run"):
                assert "r_y_m" in listener.stdout.readline()
        else:
            self._run(command)
        self.count += 1

    def toml(self, text):
        """A whole rig file, or else a line for the tutorial's protocol."""
        if "[emulator]" in text:
            (self._folder / "example.toml").write_text(text)
            self._run("reachloop run --fast --trials 1 --rig example.toml")
        else:
            protocol = self._folder / "protocol.toml"
            old, count = re.subn(r'(?m)^field = \{ kind = "curl".*\n', text, protocol.read_text())
            assert count == 1
            protocol.write_text(old)
        self.count += 1

    def json(self, text):
        """A calibration, with which the real rig's path runs against `emulate`."""
        with self._started("reachloop emulate --json") as emulator:
            ports = json.loads(emulator.stdout.readline())
            rig = "".join(f"[{name}]\nport = '{port}'\n" for name, port in ports.items())
            (self._folder / "lab.toml").write_text(rig)
            (self._folder / "lab.calibration.json").write_text(text)
            self._run("yes '' | reachloop run --rig lab.toml --participant me --trials 1")
        self.count += 1

    def _command(self, line):
        if not re.match(r"reachloop (run|dashboard|replay)", line) or "--fast" in line:
            self._run(line)
            return
        with self._started(line.replace("--rig mouse", "--rig mouse --out tried")) as process:
            while not re.search("(on tcp|^https?)://", said := process.stdout.readline()):
                assert said, line
        if "--rig mouse" in line:
            self._run(line.replace("--rig mouse", "--fast"))

    def _run(self, line):
        done = subprocess.run(line, **self._how(), timeout=HANG_S, check=False)
        assert done.returncode == 0, (line, done.stdout)

    def _started(self, line):
        return _Interrupted(f"exec {line}", **self._how())

    def _how(self):
        env = self._env | {"PATH": f"{Path(REACHLOOP).parent}:{self._env['PATH']}"}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        return {"shell": True, "cwd": self._folder, "env": env, **output}


class _Interrupted(subprocess.Popen):
    def __exit__(self, *_):
        self.send_signal(signal.SIGINT)
        said, _ = self.communicate(timeout=HANG_S)
        assert self.returncode in (130, -signal.SIGINT), (self.args, said)


def _their_table(page):
    """Made-up data in another lab's columns: trials for the models' page, and else samples."""
    if page == "models":
        rotation_deg = np.repeat([0, 30], 40)
        learnt = 1 - 0.85 ** np.maximum(np.arange(80) - 40, 0)
        hand_deg = -0.8 * rotation_deg * learnt + np.random.default_rng(1).normal(0, 2, 80)
        return pd.DataFrame({"perturbation_deg": rotation_deg, "hand_deg": hand_deg})
    t_ms = np.arange(0, 700, 5)
    y_cm = 6 * (1 - np.cos(np.pi * t_ms / 700))
    return pd.DataFrame({"trial": 1, "Time": t_ms, "X": 0, "Y": y_cm})
