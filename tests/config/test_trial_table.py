"""Trial tables as people save them."""

import openpyxl
import pytest
from reachloop.config.errors import InputError
from reachloop.config.loader import load_protocol
from reachloop.config.protocol import Protocol
from reachloop.config.schedule import schedule

CLEAN = """trial,block,field,gain_n_s_m,rotation_deg,target_x_m,target_y_m
1,007,none,0,,0,0.15
2,007,curl,12.5,,0.05,0.1
3,block,channel,,,,
4,block,,-7.25,22.5,-0.05,0.1
"""


def trials_of(tmp_path, text, name="t.csv"):
    (tmp_path / name).write_bytes(text.encode())
    return schedule(load_protocol(str(tmp_path / name)), seed=1)


def workbook(tmp_path, change=lambda book: None):
    book = openpyxl.Workbook()
    book.active.append(["Pilot 3"])
    book.active.append([])
    for row in (line.split(",") for line in CLEAN.splitlines()):
        book.active.append(
            [None] + [float(c) if "." in c else int(c) if c.isdigit() else c or None for c in row]
        )
    for cell in ("C4", "C5"):
        book.active[cell].number_format = "000"
    book.create_sheet("notes").append(["made on Monday"])
    change(book)
    book.save(tmp_path / "t.xlsx")
    return str(tmp_path / "t.xlsx")


def test_each_row_is_a_trial(tmp_path):
    assert [
        (
            t.block,
            t.perturbation.field.kind,
            t.perturbation.gain_n_s_m,
            t.perturbation.rotation_deg,
            t.target_m,
        )
        for t in trials_of(tmp_path, CLEAN)
    ] == [
        ("007", "none", 0, 0, (0, 0.15)),
        ("007", "curl", 12.5, 0, (0.05, 0.1)),
        ("block", "channel", 0, 0, (0, 0.15)),
        ("block", "outward", -7.25, 22.5, (-0.05, 0.1)),
    ]


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("gain_n_s_m", "Gain (N·s/m)")
        .replace("curl", " Curl")
        .replace("trial", "TRIAL"),
        "Trial list for the block with a field, rotation_deg, and feedback\n\n"
        + CLEAN.replace("\n", "\n,,,\n\n"),
        "".join(f",{line},\n" for line in CLEAN.splitlines()),
    ],
)
def test_however_it_was_saved(tmp_path, saved):
    assert trials_of(tmp_path, saved) == trials_of(tmp_path, CLEAN)


def test_a_workbook(tmp_path):
    assert schedule(load_protocol(workbook(tmp_path)), seed=1) == trials_of(tmp_path, CLEAN)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda book: book.active.cell(5, 5, "=25/2"), "E5 has a formula, but no result"),
        (lambda book: book.active.merge_cells("D4:D5"), "D4:D5 are merged"),
        (lambda book: book.copy_worksheet(book.active), "both hold a table"),
        (lambda book: book.active.cell(5, 5, "#REF!"), "line 5: 'gain_n_s_m' is '#REF!'"),
    ],
)
def test_a_workbook_that_is_unclear(tmp_path, change, message):
    with pytest.raises(InputError, match=message):
        load_protocol(workbook(tmp_path, change))


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("gain_n_s_m", "gain", "unknown column 'gain'. Did you mean 'gain_n_s_m'"),
        ("rotation_deg", "", "line 5: column 5 has a value, but no name"),
        ("3,block", "5,block", "line 4: trial 5 follows trial 2"),
        ("3,block", "#3,block", "line 4: .*may be a comment or a row"),
        ("none,0", "none,5", "line 2: the field 'none' has no gain_n_s_m"),
        ("curl,12.5", "curl,", "line 3: field.curl.gain_n_s_m: is missing"),
        ("curl", "twirl", "line 3: .*'curl'"),
        ("0.05,0.1\n3", ",0.1\n3", "line 3: needs both target_x_m and target_y_m"),
        ("22.5", "22.5°", "line 5: 'rotation_deg' is '22.5°'"),
        ("2,007", '2,"007', "quotation marks"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, right, wrong, message):
    with pytest.raises(InputError, match=message):
        trials_of(tmp_path, CLEAN.replace(right, wrong))


def test_rows_change_their_blocks_field_and_are_stored_with_the_protocol(tmp_path):
    (tmp_path / "rows.csv").write_text("gain_n_s_m,note\n5,\n,as the block\n")
    text = """steps = [{ kind = "reach", target_m = [0, 0.1] }]
    blocks = [{ table = "rows.csv", repeats = 2, field = { kind = "curl", gain_n_s_m = 9 } }]"""
    trials = trials_of(tmp_path, text, "p.toml")
    assert [(t.perturbation.field.kind, t.perturbation.gain_n_s_m) for t in trials] == [
        ("curl", 5),
        ("curl", 9),
    ] * 2
    stored = load_protocol(str(tmp_path / "p.toml")).model_dump(mode="json", exclude_none=True)
    assert schedule(Protocol.model_validate(stored), seed=1) == trials


def test_too_many_trials_are_refused_before_any_is_made(tmp_path, monkeypatch):
    monkeypatch.setattr("reachloop.config.loader._row", None)
    with pytest.raises(InputError, match="more than the 100000 rows"):
        trials_of(tmp_path, "gain_n_s_m\n" + "1\n" * 100_001)


def test_practice_holds_for_its_block_and_the_protocols_break_comes_once(tmp_path):
    (tmp_path / "rows.csv").write_text("block,practice,gain_n_s_m\np,yes,0\n,,0\nA,,5\n")
    text = """steps = [{ kind = "reach", target_m = [0, 0.1] }]
    blocks = [{ name = "first", trials = 1 }, { table = "rows.csv", break_s = 60 }]"""
    assert [(t.number, t.break_s) for t in trials_of(tmp_path, text, "p.toml")] == [
        (1, 0),
        (-1, 60),
        (-2, 0),
        (2, 0),
    ]
