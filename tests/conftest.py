import os

import pytest
from harness import REAL_REACHES, simulate
from hypothesis import HealthCheck, settings
from reachloop.config.loader import load_rig

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def rig():
    return load_rig("emulator")


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """One `demo` session in virtual time, for tests that only read it."""
    return simulate(tmp_path_factory.mktemp("demo"))


@pytest.fixture
def real_reaches():
    if not REAL_REACHES.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs the data set {REAL_REACHES}")
    return REAL_REACHES


@pytest.fixture
def patient_rig(tmp_path):
    """A rig file whose time limits no slow machine will reach."""
    path = tmp_path / "patient.toml"
    path.write_text("[drives]\nwatchdog_s = 5\n[limits]\nlost_after_s = 5\n[emulator]\n")
    return path
