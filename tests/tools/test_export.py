import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow.parquet
import pytest
from harness import changed, reaches, simulate
from reachloop.config.errors import InputError
from reachloop.config.faults import parse_fault
from reachloop.rt.recording import tables
from reachloop.rt.recording.reader import Recording
from reachloop.rt.session.operator import Request, Unattended
from reachloop.tools.export import csv_format
from reachloop.tools.export.folder import export
from scipy.io import loadmat

FORMATS = ["csv", "parquet", "mat", "bids", "xlsx"]
SAMPLES = (
    "tick t_s trial phase x_m y_m vx_m_s vy_m_s gain_n_s_m field_x_n field_y_n fx_n fy_n late_us"
)
TRIALS = """participant block trial attempt gain_n_s_m delivered_gain_n_s_m cursor_shift_m outcome
    limited reach_error_m visual_bias_m proprio_bias_m visual_bias_y_m proprio_bias_y_m
    r_v_m r_p_m r_y_m r_v_sd_m r_p_sd_m r_y_sd_m"""
NOTE = '=SUM(A1), "he said"'


def from_mat(path):
    stored = loadmat(path, squeeze_me=True)
    table = {n: v for n, v in stored.items() if np.shape(v) == np.shape(stored["trial"])}
    if "phase" in table:
        table["phase"] = stored["phase_words"][table["phase"].astype(int) - 1]
    return pd.DataFrame(table).assign(source=stored["source"])


READERS = {
    "csv": lambda p: pd.read_csv(p, engine="pyarrow"),
    "parquet": pd.read_parquet,
    "mat": from_mat,
}


@pytest.fixture(scope="module")
def untidy(tmp_path_factory, rig):
    """With practice, a repeat, a note and a stop, by somebody whose ID is no word."""

    notes = [Request("note", NOTE)]

    class Noting(Unattended):
        def requests(self):
            return [notes.pop()] if notes else []

    protocol = reaches({"trials": 1, "practice": True}, {"name": "@b", "trials": 5})
    lapsing = changed(rig, emulator={"person": {"lapses": [("false-start", 1)]}})
    how = {
        "rig": lapsing,
        "operator": Noting(),
        "fault": parse_fault("motor-fault@7"),
        "participant": "=../Zoë\t7",
    }
    return simulate(tmp_path_factory.mktemp("untidy"), protocol, **how)


@pytest.mark.parametrize("form", [*READERS, "python"])
def test_the_tables_hold_the_recording_to_the_last_bit(demo, tmp_path, form, monkeypatch):
    monkeypatch.setattr(tables.sample_batches, "__defaults__", (9000,))
    if form == "python":
        samples, trials = tables.load(demo.path)
    else:
        export([demo.recording], form, tmp_path)
        samples, trials = (
            READERS[form](tmp_path / f"{name}.{form}") for name in ("samples", "trials")
        )
    for table, recorded, columns in (
        (samples, demo.samples(), SAMPLES),
        (trials, demo.table("trial"), TRIALS),
    ):
        for column in columns.split():
            assert table[column].tolist() == recorded[column].tolist()
        assert set(table.source) == {"simulated"}
    assert set(demo.table("trial")) - set(tables.load_trials(demo.path)) == {
        "version",
        "session",
        "seq",
        "t_ns",
        "path_x_m",
        "path_y_m",
    }


def test_the_fingertip_and_the_description_come_along(demo, tmp_path):
    export([demo.recording], "parquet", tmp_path)
    assert (
        pd.read_parquet(tmp_path / "fingertip.parquet").x_m.tolist()
        == demo.table("fingertip").x_m.sum()
    )
    about = json.loads(
        pyarrow.parquet.read_schema(tmp_path / "samples.parquet").metadata[b"reachloop"]
    )
    assert (about["seed"], about["protocol"]["name"], about["simulated"]) == (1, "demo", True)


def test_bids_is_valid_for_several_sessions_in_one_dataset(demo, untidy, tmp_path):
    *_, motion, _, channels, _, events, _, _, _ = export([demo.recording], "bids", tmp_path)
    own = next(
        p for p in export([untidy.recording], "bids", tmp_path) if p.name.endswith("events.tsv")
    )
    validator = Path(sys.executable).with_name("bids-validator-deno")
    done = subprocess.run([validator, tmp_path, "--json"], capture_output=True, check=False)
    report = json.loads(done.stdout)
    assert [issue for issue in report["issues"]["issues"] if issue["severity"] == "error"] == []
    assert len(report["summary"]["subjects"]) == 2 and "acq-simulated" in motion.name
    samples = pd.read_csv(
        motion, sep="\t", names=pd.read_csv(channels, sep="\t").name.tolist(), engine="pyarrow"
    )
    assert samples.y_m.tolist() == demo.samples().y_m.tolist()
    for path, result in ((events, demo), (own, untidy)):
        rows, recorded = pd.read_csv(path, sep="\t"), result.table("event").query("trial > 0")
        assert rows.onset.tolist() == pytest.approx(recorded.t_s[recorded.kind == "trial_start"])
        assert (rows.onset + rows.duration).tolist() == pytest.approx(
            recorded.t_s[recorded.kind == "trial_end"]
        )


@pytest.mark.parametrize("form", FORMATS)
def test_nothing_is_overwritten_and_a_session_with_no_tick_still_exports(untidy, tmp_path, form):
    data = untidy.path.read_bytes()
    first_chunk_end = data.index(b"\x28\xb5\x2f\xfd", data.index(b"\x28\xb5\x2f\xfd") + 1)
    (tmp_path / "early.mcap").write_bytes(data[:first_chunk_end])
    mine, *others = export([Recording(tmp_path / "early.mcap")], form, tmp_path / "out")
    for path in others:
        path.unlink()
    mine.write_text("mine")
    with pytest.raises(InputError, match=f"{mine.name}: exists already"):
        export([untidy.recording], form, tmp_path / "out")
    assert [path.read_text() for path in (tmp_path / "out").rglob("*") if path.is_file()] == [
        "mine"
    ]


def test_an_export_that_fails_leaves_nothing(demo, tmp_path, monkeypatch):
    def full(*_, **__):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(csv_format, "write_numbers", full)
    with pytest.raises(InputError, match="No space left"):
        export([demo.recording], "csv", tmp_path)
    assert not list(tmp_path.iterdir())


def test_users_text_stays_text(untidy, tmp_path):
    assert untidy.path.parent.name.startswith("untidy") and untidy.path.name.startswith("Zo-7_")
    for form in ("csv", "xlsx"):
        export([untidy.recording], form, tmp_path)
    trials, events = (
        [*csv.DictReader((tmp_path / n).read_text().splitlines())]
        for n in ("trials.csv", "events.csv")
    )
    assert {(row["participant"], row["block"]) for row in trials} == {("'=../Zoë\t7", "'@b")}
    assert [row["text"] for row in events if row["detail"] == "note"] == ["'" + NOTE]
    book = openpyxl.load_workbook(tmp_path / "trials.xlsx")
    assert (book["trials"]["A2"].value, book["trials"]["A2"].data_type) == ("=../Zoë\t7", "s")
    assert [cell.data_type for cell in book["events"]["F"] if cell.value == NOTE] == ["s"]


def test_loading_a_cut_file_warns(demo, tmp_path):
    (tmp_path / "cut.mcap").write_bytes(demo.path.read_bytes()[:2_000_000])
    with pytest.warns(UserWarning, match="is cut short.*of its 2,000,000 bytes"):
        assert 0 < len(tables.load(tmp_path / "cut.mcap").samples) < demo.summary["ticks"]
