"""The picture by which `calibrate` aligns the screen, in the very window that sessions use."""

import multiprocessing
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from multiprocessing.connection import Connection

import pygame

from ...config.errors import InputError
from ...config.rig import Rig
from ...config.schema import Point
from .figures import GREY, WHITE, Disc, Figure, Words
from .window import Window

DOT_M, RING_M, TEXT_M = 0.001, 0.008, 0.014


@contextmanager
def marks_shown(rig: Rig, shares: Sequence[Point]) -> Iterator[None]:
    """In a process of its own, because this one waits for the operator's keys."""
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    process = context.Process(target=_show, args=(rig, shares, theirs), daemon=True)
    process.start()
    theirs.close()
    try:
        if problem := ours.recv():
            raise InputError(f"The participant's display cannot open: {problem}.")
        yield
    finally:
        process.kill()
        process.join()


def _show(rig: Rig, shares: Sequence[Point], parent: Connection) -> None:
    try:
        window = Window(rig, TEXT_M)
    except (pygame.error, OSError) as error:
        parent.send(str(error))
        return
    width_px, height_px = window.describe()["size_px"]
    figures = list[Figure]()
    for number, (across, down) in enumerate(shares, 1):
        at_m = window.position_m((across * width_px - 0.5, down * height_px - 0.5))
        label = Words(str(number), GREY, at_m + 2 * RING_M * (1 + 1j))
        figures += [Disc(at_m, DOT_M, WHITE), Disc(at_m, RING_M, WHITE, True), label]
    window.show(figures)
    parent.send(None)
    while not parent.poll():  # which also notices that the parent has gone
        pygame.event.clear()
        window.repaint()
        time.sleep(0.1)
