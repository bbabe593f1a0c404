from collections import Counter
from importlib.resources import files

import pytest
from harness import changed
from reachloop.config.check import check_protocol
from reachloop.config.errors import InputError
from reachloop.config.loader import load_protocol, load_rig
from reachloop.config.rig import Rig
from reachloop.config.schedule import schedule
from reachloop.devices.fitness import check_fitness

HAITH = (files("reachloop.config") / "protocols" / "haith2008.toml").read_text()


def load_text(tmp_path, text, load=load_protocol):
    path = tmp_path / "mine.toml"
    path.write_bytes(text.encode())
    return load(str(path))


def test_haith2008_has_the_published_gains():
    gains = [
        trial.perturbation.gain_n_s_m for trial in schedule(load_protocol("haith2008"), seed=3)
    ]
    assert gains == [0] * 25 + [30 * (n - 25) / 50 for n in range(26, 76)] + [30] * 25


@pytest.mark.parametrize("seed", range(5))
def test_each_position_comes_once_in_five_trials(seed):
    trials = schedule(load_protocol("haith2008"), seed)
    orders = [[trial.probes[step][1] for trial in trials] for step in (0, 1)]
    for order in orders:
        assert all(len(Counter(order[at : at + 5])) == 5 for at in range(0, 100, 5))
        assert order[:5] * 20 != order
    assert orders[0] != orders[1]


def test_the_built_in_rig_spells_out_the_defaults(rig):
    assert rig == Rig(name="emulator", emulator={})


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + HAITH,
        HAITH.replace("\n", "\r\n"),
        HAITH.replace("[[steps]]", "[[Steps]]").replace('"reach"', '"Reach"'),
        HAITH.replace("trials =", "TRIALS ="),
    ],
)
def test_a_file_as_people_save_it_is_the_same_protocol(tmp_path, saved):
    assert load_text(tmp_path, saved) == load_protocol("haith2008")


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("gain_n_s_m", "gian_n_s_m", r"blocks\[2\].field.*gian_n_s_m: .* 'gain_n_s_m'\?"),
        ("move_s", "moves_s", r"steps\[3\].*moves_s: unknown key. Did you mean 'move_s'"),
        ("hold_s = 0.5", "zzz = 1", "The keys here are: target_m, .*hold_s"),
        ("hold_s = 0.5", "hold_s = nan", "hold_s: should be a finite number"),
        ("hold_s = 0.5", "hold_s = true", "hold_s: should be a valid number, not True"),
        ("hold_s = 0.5", "hold_s = 0,5", "not valid TOML.*line"),
        ("hold_s = 0.5", "hold_s = 1\nHOLD_S = 2", "given twice"),
        ("trials = 50", "trials = 1000000000000", "more than the 100000"),
        ('"localise_hand"', '"localize_hand"', "localise_hand"),
        ('"localise_target"', '"localise_hand"', "each kind of step only once"),
        ("target_m = [0.0, 0.15]", "", r"blocks\[1\]: has no target"),
        ("target_m = [0.0, 0.15]", "target_m = [0, 0]", "at least 0.02 m from start_m"),
    ],
)
def test_a_mistake_is_named_with_its_file_and_place(tmp_path, right, wrong, message):
    with pytest.raises(InputError, match=f"mine.toml: .*{message}"):
        load_text(tmp_path, HAITH.replace(right, wrong, 1))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[limits]\nmax_forse_n = 3", "Did you mean 'max_force_n'"),
        ("[limits]\nmin_y_m = -0.5", "its links work from"),
        ("[limits]\nmin_x_m = 0.3", "is empty"),
        ("[drives]\nelbow_id = 1", "must differ"),
        ("[drives]\nport = '/dev/ttyACM0'", "both drives.port and tracker.port"),
        ("[linkage]\nkind = 'five-bar'", "second_base_m"),
        ("[linkage]\ndock_m = [0, -0.2]", "dock_m must lie inside"),
        ("[tracker]\nhome_m = [0, 0]", "outside the workspace"),
        ("[control]\npassive_damping_n_s_m = 5", "at least 30"),
    ],
)
def test_a_rig_that_cannot_work_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        load_text(tmp_path, f"[emulator]\n{text}", load_rig)


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("= 30 }", "= -61 }", "-61 N·s/m is past the limit"),
        ("[0.0, 0.15]\n", "[0, 15]\n", "workspace"),
        ("[[-0.08, 0.13]", "[[-8, 13]", "workspace"),
        (
            'name = "baseline"',
            'name = "baseline"\nfield = {kind="channel", stiffness_n_m=20000}',
            "stably",
        ),
        (
            '"outward", gain_n_s_m = 30',
            '"spring", stiffness_n_m = 300',
            "Lower stiffness_n_m to 266",
        ),
        (
            "start_m = [0.0, 0.0]",
            "[[blocks]]\nname='b'\ntrials=1\nrotation_deg=180",
            "the hand, with",
        ),
        ("move_s = 1.2", "move_s = 0.3", "Allow at least 0.58 s"),
    ],
)
def test_a_protocol_past_the_rigs_limits_is_refused(tmp_path, rig, right, wrong, message):
    with pytest.raises(InputError, match=message):
        check_protocol(load_text(tmp_path, HAITH.replace(right, wrong)), rig, "mine.toml")


@pytest.mark.parametrize(
    ("limits", "message"),
    [
        ({"max_force_n": 19}, "Lower gain_n_s_m to 29"),
        ({"max_torque_nm": 8}, "N·m at a joint"),
        ({"min_dexterity": 0.9}, "singular"),
    ],
)
def test_a_field_that_would_hit_a_limit_at_ordinary_speeds_is_refused(rig, limits, message):
    with pytest.raises(InputError, match=message):
        check_fitness(load_protocol("haith2008"), changed(rig, limits=limits), "mine.toml")


def test_a_ramp_starts_from_the_block_before():
    field = {"kind": "outward", "gain_n_s_m": 12}
    blocks = [
        {"name": "on", "trials": 1, "field": field},
        {"name": "off", "trials": 3, "ramp": True},
    ]
    trials = schedule(changed(load_protocol("demo"), blocks=blocks), seed=0)
    assert [trial.perturbation.gain_n_s_m for trial in trials] == [12, 8, 4, 0]
