"""The display's process: it draws the newest sample, and tells the session what it showed when."""

import gc
import signal
import time
from typing import Any, NoReturn

import msgpack
import pygame

from ...config.protocol import Look
from ...config.rig import Rig
from ...config.scene import Scene
from ...config.tasks import ODD_OF
from ...rt.session.children import Child
from ...rt.session.operator import KEYS
from ...rt.stream.sockets import Socket, has_message
from . import figures
from .window import Window

REPORT_NS = 50_000_000
STALE_NS = 100_000_000  # a cursor that stood still would be a lie about the hand

ARROWS = {pygame.K_LEFT: 0, pygame.K_RIGHT: 1}
DIGITS = {first + place: place for first in (pygame.K_1, pygame.K_KP1) for place in range(ODD_OF)}

Answers = list[tuple[str, Any]]


class Show:
    def __init__(self, window: Window, rig: Rig, look: Look, stream: Socket) -> None:
        self._window = window
        self._has_mouse = rig.has_mouse
        self._look = look
        self._stream = stream
        self._scene: Scene | None = None
        self._scene_seq = self._shown_seq = -1
        self._hand_m, self._sampled_ns = 0j, 0
        self._mouse_m: complex | None = None
        self._is_minimised, self._report_ns = False, 0
        self._frames: dict[str, list[int]] = {"swap_ns": [], "age_us": []}

    def frame(self) -> Answers:
        answers = self._take_input()
        self._take_messages()
        if not self._scene or self._is_minimised:  # silence pauses the session
            return []
        now_ns = time.monotonic_ns()
        scene = self._scene
        is_fresh = now_ns - self._sampled_ns < STALE_NS
        hand = figures.hand(scene, self._look, self._hand_m) if is_fresh else []
        pointer = figures.pointer(scene, self._mouse_m, self._hand_m) if self._has_mouse else []
        self._window.show(figures.scenery(scene, self._look, now_ns) + pointer + hand)
        return answers + self._report(scene, time.monotonic_ns(), bool(hand))

    def _report(self, scene: Scene, swap_ns: int, has_cursor: bool) -> Answers:
        answers: Answers = []
        if self._shown_seq != self._scene_seq:
            self._shown_seq = self._scene_seq
            about = {"trial": scene.trial, "cue": scene.cue, "scene": self._scene_seq}
            answers += [("shown", about | {"swap_ns": swap_ns}), *self._mouse(clicked=False)]
        if has_cursor:
            self._frames["swap_ns"].append(swap_ns)
            self._frames["age_us"].append((swap_ns - self._sampled_ns) // 1000)
        if swap_ns >= self._report_ns:
            answers.append(("frames", self._frames))
            self._frames = {"swap_ns": [], "age_us": []}
            self._report_ns = swap_ns + REPORT_NS
        return answers

    def _take_messages(self) -> None:
        """Of the samples that have piled up, only the last is unpacked."""
        newest = None
        while has_message(self._stream):
            topic, packed = self._stream.recv(), self._stream.recv()
            if topic == b"kinematics":
                newest = packed
                continue
            message = msgpack.unpackb(packed)
            scene = message["scene"] if topic == b"session" else message
            if scene and scene["seq"] > self._scene_seq:
                self._scene = Scene.of(scene)
                self._scene_seq = scene["seq"]
                self._stream.unsubscribe("session")  # which was only to catch up
        if newest:
            samples = msgpack.unpackb(newest)
            self._hand_m = complex(samples["x_m"][-1], samples["y_m"][-1])
            self._sampled_ns = samples["t_ns"]

    def _take_input(self) -> Answers:
        """The operator's keys work here too, since the window may have the keyboard."""
        answers: Answers = []
        has_moved = False
        for event in pygame.event.get():
            if event.type == pygame.QUIT or (
                event.type == pygame.KEYDOWN and event.key == pygame.K_ESCAPE
            ):
                answers.append(("key", {"action": "stop"}))
            elif event.type == pygame.KEYDOWN and (action := KEYS.get(event.unicode.lower())):
                answers.append(("key", {"action": action}))
            elif event.type == pygame.KEYDOWN and self._scene and self._scene.question:
                keys = DIGITS if self._scene.question == "odd" else ARROWS
                if event.key in keys:
                    answers.append(
                        ("choice", {"trial": self._scene.trial, "choice": keys[event.key]})
                    )
            elif event.type in (pygame.WINDOWMINIMIZED, pygame.WINDOWRESTORED):
                self._is_minimised = event.type == pygame.WINDOWMINIMIZED
            elif event.type == pygame.WINDOWEXPOSED:
                self._window.repaint()
            elif self._has_mouse and event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN):
                self._mouse_m = self._window.position_m(event.pos)
                has_moved = True
                if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
                    answers += self._click()
        return answers + (self._mouse(clicked=False) if has_moved else [])

    def _click(self) -> Answers:
        if self._scene and self._scene.cue in figures.INTERLUDES:
            return [("key", {"action": "resume"})]
        return self._mouse(clicked=True)

    def _mouse(self, clicked: bool) -> Answers:
        at_m = self._mouse_m
        return (
            []
            if at_m is None
            else [("mouse", {"at_m": (at_m.real, at_m.imag), "clicked": clicked})]
        )


def main() -> NoReturn:
    child = Child()
    rig, look = child.task
    try:
        window = Window(rig, look.text_height_m)
    except (pygame.error, OSError) as error:
        child.answer([("window", {"problem": str(error), "is_visible": False})])
        with child.subscribe("display"):
            signal.pause()  # the session decides whether it can do without
            raise SystemExit from error
    child.answer([("window", window.describe() | {"problem": None})])
    show = Show(window, rig, look, child.subscribe("display", "kinematics", "scene", "session"))
    gc.freeze()
    period_s = 1 / rig.screen.frame_hz
    while True:
        if answers := show.frame():
            child.answer(answers)
        time.sleep(period_s - time.monotonic() % period_s)


if __name__ == "__main__":
    main()
