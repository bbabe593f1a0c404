"""Pictures, drawn with SDL's dummy driver."""

import numpy as np
import pygame
import pytest
from harness import changed
from reachloop.config.protocol import Look
from reachloop.config.scene import Scene
from reachloop.tools.display import figures
from reachloop.tools.display.figures import Disc, Words
from reachloop.tools.display.window import Window
from scipy import ndimage

REACH = {"trial": 1, "cue": "reach", "start_m": (0, 0), "target_m": (0, 0.1), "cursor": "shown"}


@pytest.fixture
def draw(monkeypatch, rig):
    """On 1024 by 768 pixels. Returns the brightness, by x and y."""
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")

    def draw(*frames, affine=None, **screen):
        found = {
            "date": "",
            "mechanics": {},
            "directions": (1, 1),
            "force_scale": 1,
            "residuals": {},
        }
        found |= {"screen_to_workspace": affine, "tracker_to_workspace": affine}
        own = changed(rig, screen={"full_screen": True} | screen, calibration=affine and found)
        window = Window(own, 0.02)
        for frame in frames:
            window.show(frame)
        return pygame.surfarray.array3d(pygame.display.get_surface()).max(axis=2) / 255

    yield draw
    pygame.quit()


@pytest.mark.parametrize(
    ("how", "expected_px"),
    [
        ({}, (512 + 192, 384 - 96)),
        ({"mirror": "left-right"}, (512 - 192, 384 - 96)),
        ({"mirror": "top-bottom"}, (512 + 192, 384 + 96)),
        ({"affine": ((0, 0.4, -0.2), (0.4 * 4 / 3, 0, -0.1))}, (480, 576)),
    ],
)
def test_a_disc_has_its_place_and_size_in_millimetres(draw, how, expected_px):
    picture = draw([Disc(0j, 0.02, "white")], [Disc(0.1 + 0.15j, 0.01, "white")], **how)
    assert np.add(ndimage.center_of_mass(picture), 0.5) == pytest.approx(expected_px, abs=0.8)
    assert np.sqrt(picture.sum() / np.pi) / 1920 == pytest.approx(0.01, abs=0.0005)


@pytest.mark.parametrize(("mirror", "axis"), [("left-right", 0), ("top-bottom", 1)])
def test_text_reads_rightly_in_the_mirror(draw, mirror, axis):
    frame = [Words("Too fast", "white", None, at_top=True)]
    plain, mirrored = draw(frame), np.flip(draw(frame, mirror=mirror), axis)
    (box,), (mirrored_box,) = (ndimage.find_objects((p > 0).astype(int)) for p in (plain, mirrored))
    assert box[1].stop < 80 and mirrored_box[1].stop < 80
    assert np.array_equal(plain[box], mirrored[mirrored_box])


def test_long_instructions_stay_on_the_screen(draw):
    picture = draw([Words("line\n" * 40 + "word " * 150, "white", None)])
    assert picture.any() and not (
        picture[:, :5].any() or picture[:, -5:].any() or picture[-5:].any()
    )


def test_nothing_in_a_localisation_depends_on_where_the_hand_is(demo):
    scenes = map(Scene.of, demo.recording.topic("scene"))
    unseen = [scene for scene in scenes if scene.cue not in ("hold", "reach", "return")]
    assert {"relax", "point_to_hand", "point_to_target", "finger_home"} <= {s.cue for s in unseen}
    assert not any(figures.hand(scene, Look(), at_m) for scene in unseen for at_m in (0j, 0.15j))


@pytest.mark.parametrize(
    ("rule", "hand_m", "cursor_m"),
    [
        ({"rotation_deg": 90}, 0.05j, -0.05),
        ({"cursor_shift_m": 0.02}, 0.08j, 0.02 + 0.08j),
        ({"cursor_shift_m": 0.02}, 0j, 0j),
        ({"clamp_deg": -30}, -0.06 + 0.08j, 0.05 + 0.0866025j),
    ],
)
def test_the_cursors_rules(rule, hand_m, cursor_m):
    (disc,) = figures.hand(Scene(**REACH, **rule), Look(), hand_m)
    assert disc.centre_m == pytest.approx(cursor_m, abs=1e-7)


def test_the_way_back_to_the_start_shows_distance_but_no_direction():
    scene = Scene(trial=1, cue="hold", start_m=(0, 0), cursor="near_start")
    assert figures.hand(scene, Look(), 0.1j) == figures.hand(scene, Look(), -0.1 + 0j) != []
