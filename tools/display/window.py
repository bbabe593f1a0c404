"""The window, and figures drawn in it to scale."""

import cmath
import math
import os
from functools import lru_cache
from typing import Any

import pygame

from ...config.rig import Rig
from ...config.screen import apply, inverse
from .figures import Disc, Figure, Words

UNSEEN_DRIVERS = ("dummy", "offscreen")
WINDOW_SHARE, TEXT_SHARE = 0.85, 0.9  # of the desktop, and of the window
LINE_PX = 2


class Window:
    """Raises pygame.error if it cannot open."""

    def __init__(self, rig: Rig, text_height_m: float) -> None:
        self._surface = _open(rig)
        self._size = width_px, height_px = self._surface.get_size()
        self._to_workspace = rig.screen_to_workspace(width_px / height_px)
        self._to_shares = inverse(self._to_workspace)
        right_px, down_px = (self._pixel(step) - self._pixel(0j) for step in (1 + 0j, -1j))
        self._px_per_m = math.sqrt(abs((right_px.conjugate() * down_px).imag))
        self._is_mirrored = (down_px / right_px).imag < 0
        self._turn_deg = -90 * round(math.degrees(cmath.phase(right_px)) / 90)
        self._up_px = -down_px / abs(down_px)
        self._font = rig.screen.font
        self._text_px = max(round(text_height_m * self._px_per_m), 8)
        self._drawn: dict[Figure, pygame.Rect] = {}
        self._lettering = lru_cache(maxsize=32)(self._letter)
        self._lettering("", "white")  # a font that is missing shows now
        self.repaint()

    def describe(self) -> dict[str, Any]:
        driver = pygame.display.get_driver()
        return {
            "driver": driver,
            "is_visible": driver not in UNSEEN_DRIVERS,
            "size_px": self._size,
            "refresh_hz": pygame.display.get_current_refresh_rate(),
            "screen_to_workspace": self._to_workspace,
        }

    def position_m(self, pixel: tuple[float, float]) -> complex:
        x_px, y_px = pixel
        width_px, height_px = self._size
        return complex(
            *apply(self._to_workspace, ((x_px + 0.5) / width_px, (y_px + 0.5) / height_px))
        )

    def show(self, figures: list[Figure]) -> None:
        """Only what has changed is sent to the screen, which takes far less time than all of it."""
        if figures == list(self._drawn):
            return
        before = self._drawn
        for area in before.values():
            self._surface.fill("black", area)
        self._drawn = {figure: self._draw(figure) for figure in figures}
        areas = before | self._drawn
        pygame.display.update([areas[figure] for figure in before.keys() ^ self._drawn.keys()])

    def repaint(self) -> None:
        pygame.display.flip()

    def _pixel(self, point_m: complex) -> complex:
        across, down = apply(self._to_shares, (point_m.real, point_m.imag))
        width_px, height_px = self._size
        return complex(across * width_px - 0.5, down * height_px - 0.5)

    def _draw(self, figure: Figure) -> pygame.Rect:
        return self._disc(figure) if isinstance(figure, Disc) else self._words(figure)

    def _disc(self, disc: Disc) -> pygame.Rect:
        centre = self._pixel(disc.centre_m)
        radius_px = disc.radius_m * self._px_per_m
        at = (round(centre.real), round(centre.imag))
        width_px = LINE_PX if disc.is_hollow else 0
        return pygame.draw.aacircle(self._surface, disc.colour, at, round(radius_px), width_px)

    def _words(self, words: Words) -> pygame.Rect:
        picture = self._lettering(words.text, words.colour)
        room = self._surface.get_rect()
        centre = complex(*room.center) if words.centre_m is None else self._pixel(words.centre_m)
        centre += self._up_px * max(self._size) * words.at_top
        area = picture.get_rect(center=(round(centre.real), round(centre.imag)))
        return self._surface.blit(picture, area.clamp(room.inflate(-self._text_px, -self._text_px)))

    def _letter(self, text: str, colour: str) -> pygame.Surface:
        """Upright to the participant, and smaller than was asked if it would not fit."""
        width_px, height_px = self._size[::-1] if self._turn_deg % 180 else self._size
        for size_px in range(self._text_px, 4, -1):
            font = pygame.font.Font(self._font, size_px)
            font.align = pygame.FONT_CENTER
            picture = font.render(text.strip(), True, colour, wraplength=int(TEXT_SHARE * width_px))
            if picture.get_height() <= TEXT_SHARE * height_px:
                break
        inked = picture.subsurface(picture.get_bounding_rect())
        return pygame.transform.rotate(
            pygame.transform.flip(inked, False, self._is_mirrored), self._turn_deg
        )


def _open(rig: Rig) -> pygame.Surface:
    pygame.display.init()
    pygame.font.init()
    driver, desktops = pygame.display.get_driver(), pygame.display.get_desktop_sizes()
    if driver in UNSEEN_DRIVERS and driver != os.environ.get("SDL_VIDEODRIVER"):
        raise pygame.error("there is no screen to open it on")
    if rig.screen.monitor > len(desktops):
        raise pygame.error(
            f"the rig's screen.monitor is {rig.screen.monitor}, but this PC has {len(desktops)}"
        )
    if driver == "x11":  # through OpenGL, SDL would send the whole picture for every change
        os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"
    size_px = desktops[rig.screen.monitor - 1]
    flags = pygame.FULLSCREEN
    if not (rig.is_hardware or rig.screen.full_screen):
        (across_m, _, _), (_, down_m, _) = rig.screen_to_workspace()
        width_m = abs(across_m)
        height_m = abs(down_m)
        width_px, height_px = size_px
        px_per_m = WINDOW_SHARE * min(width_px / width_m, height_px / height_m)
        size_px = (round(width_m * px_per_m), round(height_m * px_per_m))
        flags = 0
    pygame.display.set_caption("reachloop")
    surface = pygame.display.set_mode(size_px, flags, display=rig.screen.monitor - 1)
    pygame.mouse.set_visible(False)
    return surface
