"""Programs that keep a machine busy."""

import subprocess
import sys
from contextlib import ExitStack, contextmanager

CPU = "while True: pass"
DISK = """
import os
block = os.urandom(2**20)
while True:
    with open("hog", "wb") as file:
        for _ in range(256):
            file.write(block)
        os.fsync(file.fileno())
"""


@contextmanager
def hogs(scripts, folder):
    with ExitStack() as stack:
        for script in scripts:
            hog = stack.enter_context(subprocess.Popen([sys.executable, "-c", script], cwd=folder))
            stack.callback(hog.kill)
        yield
