"""What earlier versions stored must open in this one. Never make these files again.

format-1.mcap is two simulated trials: a curl field and a channel, each with a visual localisation.
live-bank.mcap is one simulated trial of `demo`, whose beliefs come from a bank of trackers.
"""

import shutil
from pathlib import Path

import pytest
from harness import command_result, here
from reachloop.rt.recording.layout import FORMAT
from reachloop.rt.recording.tables import load

KEPT = Path(__file__).parents[1] / "recordings"


def test_format_1_has_the_values_that_it_was_stored_with():
    samples, trials = load(KEPT / "format-1.mcap")
    assert (len(samples), samples.y_m.max()) == (5708, 0.062069694290171284)
    assert samples.fx_n.min() == -8.49200608555493
    assert trials.participant.tolist() == ["007", "007"]
    assert trials.r_y_m.tolist() == [-0.0026022011741980954, -0.003028467136385883]
    assert trials.adaptation_index[1] == 0.17528657508359335


def test_the_beliefs_of_a_bank_verify():
    """A change to the bank's constants must leave recordings that were made before it theirs."""
    done = here("replay", KEPT / "live-bank.mcap", "--verify")
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_every_format_verifies_exports_replays_and_resumes(tmp_path, number):
    path = Path(shutil.copy(KEPT / f"format-{number}.mcap", tmp_path))
    assert here("replay", path, "--verify").returncode == 0
    assert here("export", path).returncode == 0
    assert command_result("replay", path, "--fast", "--out", tmp_path).summary["trials"] == 2
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 3 // 4])
    assert command_result("run", "--resume", path, "--fast").summary["trials"] == 2
