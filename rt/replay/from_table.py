"""Somebody's reaches as trials to play: smoothed if need be, aimed, and placed on the rig."""

from pathlib import Path

import numpy as np

from ...config.conditions import Perturbation
from ...config.fields import Outward
from ...config.rig import Limits
from ...config.schedule import Trial
from ...config.sense import MIN_REACH_M
from ...config.steps import Reach
from ...config.struct import Floats
from ...devices.emulator.playback import Spline
from ...estimators import sensor
from ...estimators.sensor import Points
from .reaches import MIN_SAMPLES, Played, Playlist, fits, motion_flaw, sampling_flaw
from .tracks import Form, Track, read_tracks, usual_step_s

FIELD = Perturbation(Outward(gain_n_s_m=30.0))
AGREE_DEG, AGREE_SHARE, SLIP_SHARE, ROUND_DEG, NEAR_ROUND_DEG = 30, 0.7, 0.05, 45, 15


def from_table(path: Path, form: Form, limits: Limits) -> Playlist:
    """The reaches in the order of the file, numbered from 1."""
    playlist = Playlist([], [], [])
    sound = _sound(read_tracks(path, form, playlist.notes), playlist)
    if not sound:
        return playlist
    starts_m = np.array([track.points_m[0] for track in sound.values()])
    origin_m = np.round(complex(np.median(starts_m.real), np.median(starts_m.imag)), 2)
    directions_deg = _directions_deg([*sound.values()], form, playlist.notes)
    for (number, track), direction_deg in zip(sound.items(), directions_deg, strict=True):
        points_m = _placed_m(track.points_m - origin_m, limits)
        ahead = np.round(np.exp(1j * np.radians(direction_deg)), 15)
        length_m = float(((points_m - points_m[0]) / ahead).real.max())
        spline = Spline.through(track.t_s, points_m)
        short = f"goes only {length_m:.3g} m ahead, and a reach needs {MIN_REACH_M} m"
        if cause := short if length_m < MIN_REACH_M else motion_flaw(spline, limits):
            playlist.left_out.append(f"{track.place} {cause}")
            continue
        start_m = complex(points_m[0])
        target_m = complex(start_m + ahead * length_m)
        ends_m = (start_m.real, start_m.imag), (target_m.real, target_m.imag)
        trial = Trial(0, number, "replay", FIELD, *ends_m, Reach())
        playlist.reaches.append(Played(track.place, trial, spline, {}))
    return playlist


def _sound(tracks: list[Track], playlist: Playlist) -> dict[int, Track]:
    """By their numbers, those that were sampled well; smoothed if the sensor's noise demands it."""
    whole = [track for track in tracks if len(track.t_s) >= MIN_SAMPLES]
    noise_m = float(np.median([sensor.noise_m(track.t_s, track.points_m) for track in whole]))
    if width_s := sensor.smoothing_s(noise_m, usual_step_s(whole)):
        playlist.notes.append(
            f"The samples have {1000 * noise_m:.2f} mm of noise, which no handle could follow at "
            f"their rate. They were smoothed over {1000 * width_s:.0f} ms (a Gaussian's SD)."
        )
    sound = {}
    for number, (place, t_s, points_m) in enumerate(tracks, 1):
        if cause := sampling_flaw(t_s, points_m, noise_m):
            playlist.left_out.append(f"{place} {cause}")
        else:
            sound[number] = Track(
                place, *sensor.smoothed(t_s, points_m, width_s) if width_s else (t_s, points_m)
            )
    return sound


def _directions_deg(tracks: list[Track], form: Form, notes: list[str]) -> Floats:
    """A table names no target. Reaches that mostly agree share one direction, as under a field."""
    if form.direction_deg is not None:
        return np.full(len(tracks), form.direction_deg)
    reaches_m = np.array([track.reach_m or 1j for track in tracks])
    units = reaches_m / np.abs(reaches_m)
    common = complex(np.median(units.real), np.median(units.imag)) or 1j
    off_deg = np.abs(np.angle(units / common, deg=True))
    set_off_deg = np.abs(
        np.angle(np.array([track.setting_off_m for track in tracks]) / common, deg=True)
    )
    shares = np.minimum(off_deg, set_off_deg) < AGREE_DEG
    shares |= (off_deg < 90) & (np.mean(~shares) < SLIP_SHARE)  # rare strays are slips, not targets
    shares &= np.mean(off_deg < AGREE_DEG) >= AGREE_SHARE
    found_deg = np.angle(np.where(shares, common, units), deg=True)
    round_deg = ROUND_DEG * np.round(found_deg / ROUND_DEG)
    found_deg = (
        np.where(np.abs(found_deg - round_deg) <= NEAR_ROUND_DEG, round_deg, found_deg) % 360
    )
    if (kinds := set(found_deg.round().tolist())) != {90}:
        listed = ", ".join(f"{kind:g}°" for kind in sorted(kinds)[:8])
        if len(kinds) > 8:
            listed += " and more"
        notes.append(
            f"The field is turned with each reach, to {listed}. --direction-deg overrides that."
        )
    return np.asarray(found_deg)


def _placed_m(points_m: Points, limits: Limits) -> Points:
    """One that would leave the workspace is moved to its middle, by whole centimetres."""
    if fits(points_m, limits):
        return points_m
    x_m = (limits.min_x_m + limits.max_x_m - points_m.real.min() - points_m.real.max()) / 2
    y_m = (limits.min_y_m + limits.max_y_m - points_m.imag.min() - points_m.imag.max()) / 2
    return points_m + complex(round(x_m, 2), round(y_m, 2))
