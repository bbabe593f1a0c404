"""`init` and `check`, and the tutorial's way from an empty folder to a trial table."""

import json
import re
from importlib.resources import files

import pandas as pd
import pytest
from harness import command_result, here
from reachloop.config.check import check_protocol
from reachloop.config.loader import load_protocol
from reachloop.config.sense import doubts

TEMPLATE = files("reachloop.config") / "study"


def test_from_an_empty_folder_to_a_trial_table(tmp_path):
    study = tmp_path / "my study"
    assert here("init", study).returncode == 0
    assert "exists already" in here("init", study).stderr
    checked = here(
        "check", "protocol.toml", "--rig", "rig.toml", "--plot", "s.svg", "--json", cwd=study
    )
    report = json.loads(checked.stdout)
    assert "adaptation" in (study / "s.svg").read_text() and not report["warnings"]
    result = command_result(
        "run",
        study / "protocol.toml",
        "--fast",
        "--seed",
        1,
        "--participant",
        "007",
        "--out",
        study,
    )
    assert here("export", result.path, "--out", study / "tables").returncode == 0
    trials = pd.read_csv(study / "tables/trials.csv", dtype={"participant": str})
    planned = pd.DataFrame(report["schedule"])
    assert trials.trial.tolist() == list(range(1, 31)) and set(trials.participant) == {"007"}
    assert trials.field.tolist() == planned.field[planned.trial > 0].tolist()
    samples = result.samples()
    assert set(samples.trial) >= {-1, -2, -3}
    assert report["duration_s"] == pytest.approx(result.summary["duration_s"], rel=0.2)
    in_field = samples[samples.gain_n_s_m > 0]
    assert report["peak_force_n"] == pytest.approx(
        (in_field.fx_n**2 + in_field.fy_n**2).max() ** 0.5, rel=0.15
    )


def test_every_suggestion_in_the_template_works(tmp_path, rig):
    text = (TEMPLATE / "protocol.toml").read_text()
    (tmp_path / "trials.csv").write_text((TEMPLATE / "trials.csv").read_text())
    suggestions = re.findall(r"^(?:# \[\[.*\n(?:# \w+ = .*\n)+|# \w+ = .*\n)", text, re.MULTILINE)
    assert len(suggestions) == 12
    for lines in suggestions:
        own = text.replace('field = { kind = "curl"', "#") if "field =" in lines else text
        (tmp_path / "p.toml").write_text(own.replace(lines, re.sub("(?m)^# ", "", lines)))
        protocol = load_protocol(str(tmp_path / "p.toml"))
        check_protocol(protocol, rig, "p.toml")
        assert not doubts(protocol)


def test_check_points_out_a_gain_in_the_wrong_unit(tmp_path):
    text = (TEMPLATE / "protocol.toml").read_text().replace("gain_n_s_m = 20", "gain_n_s_m = 0.3")
    (tmp_path / "p.toml").write_text(text)
    assert (
        "blocks[3]: gain_n_s_m = 0.3 is too weak to feel. If that is N per cm/s, write 30."
        in here("check", tmp_path / "p.toml").stdout
    )
