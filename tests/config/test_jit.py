import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest
import reachloop.devices.system
from reachloop.config.jit import jit, methods

PROGRAM = """
import sys
from reachloop.config.compiling import progress
from reachloop.estimators.reach import *
progress.is_shown = True
measures, samples = Measures.new(), np.array([Sample.new(x_m=1.0, outward=True)])
add_samples(measures, Line.between((0, 0), (0, 1)), samples)
print(measures.error_m, sum(add_samples.stats.cache_hits.values()))
print("numba.np.arraymath" in sys.modules)
"""


def test_the_cache_is_used_until_any_compiled_source_changes(tmp_path):
    installed = Path(reachloop.devices.system.__file__).parents[1]
    shutil.copytree(installed, tmp_path / "reachloop")
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "PYTHONPATH": str(tmp_path)}

    def run():
        """The result, the cache's hits, whether it loaded the compiler, and whether it said so."""
        command = [sys.executable, "-c", PROGRAM]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
        return *done.stdout.split(), "Compiling" in done.stderr

    assert [run(), run()] == [("1.0", "0", "True", True), ("1.0", "1", "False", False)]
    with (tmp_path / "reachloop/rt/servo/safety.py").open("a") as another_file:
        another_file.write("# an edit\n")
    assert run() == ("1.0", "0", "True", True)


def test_code_outside_the_digest_is_not_compiled():
    with pytest.raises(TypeError, match="COMPILED_PACKAGES"):
        jit(lambda: 0)


def test_two_devices_cannot_share_a_name():
    class FileLink(NamedTuple):
        fd: int

    with pytest.raises(TypeError, match="FileLink is taken"):
        methods(FileLink)
