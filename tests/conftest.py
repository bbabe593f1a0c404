import gc
import os
import shutil
from contextlib import closing
from itertools import islice

import pytest
from desktop import Desktop
from harness import PATIENT, REAL_REACHES, need, simulate
from hypothesis import HealthCheck, settings
from hypothesis.internal.conjecture import providers
from reachloop.config.loader import load_rig
from viewer import chromium

for screen in ("DISPLAY", "WAYLAND_DISPLAY", "SDL_VIDEODRIVER"):  # no test opens on your desktop
    os.environ.pop(screen, None)

gc.set_threshold(50_000)  # a worker imports everything, and would sweep all of it too often

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# It would also draw on the numbers in whichever modules a worker has imported, which no seed fixes.
providers._get_local_constants = lambda: providers._local_constants


def pytest_collection_modifyitems(items):
    """Each worker begins with its share of the end-to-end tests, so that short ones fill the end.

    `--dist worksteal` cuts the list into equal runs, and an idle worker takes from a run's tail.
    """
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", 1))
    long = [item for item in items if item.path.parent.name == "end_to_end"]
    short = (item for item in items if item.path.parent.name != "end_to_end")
    dealt = []
    for worker in range(workers):
        share = (len(items) - len(dealt)) // (workers - worker)
        own = long[workers - 1 - worker :: workers]  # like the runs, the last are the longer
        dealt += [*own, *islice(short, max(share - len(own), 0))]
    items[:] = [*dealt, *short]


def pytest_sessionfinish():
    gc.freeze()  # as the commands do, for a quick exit


@pytest.fixture(scope="session")
def rig():
    return load_rig("emulator")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """One `demo` session in virtual time, for tests that only read it."""
    return simulate(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def real_reaches():
    need(REAL_REACHES.exists(), f"the data set {REAL_REACHES}")
    return REAL_REACHES


@pytest.fixture
def browser():
    need(shutil.which("chromium"), "Chromium")
    with chromium() as browser:
        yield browser


@pytest.fixture
def desktop(tmp_path):
    need(shutil.which("Xvfb") and shutil.which("xdotool"), "Xvfb and xdotool")
    with closing(Desktop(tmp_path)) as desktop:
        yield desktop


@pytest.fixture
def patient_rig(tmp_path):
    """A rig file whose time limits no slow machine will reach."""
    path = tmp_path / "patient.toml"
    path.write_text(PATIENT + "[emulator]\n")
    return path
