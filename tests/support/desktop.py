"""A virtual X screen with a mouse, and somebody who does an experiment with it."""

import os
import struct
import subprocess

import numpy as np
from harness import HANG_S
from scipy import ndimage


class Desktop:
    def __init__(self, folder, size_px=(1000, 800)):
        self.size_px, self._picture = size_px, folder / "Xvfb_screen0"
        command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-fbdir", str(folder)]
        command += ["-screen", "0", "{}x{}x24".format(*size_px)]
        self._server = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self.env = os.environ | {"DISPLAY": f":{int(self._server.stdout.readline())}"}

    def close(self):
        self._server.terminate()
        self._server.communicate()

    def do(self, *words):
        subprocess.run(["xdotool", *map(str, words)], env=self.env, check=True, timeout=HANG_S)

    def screenshot(self):
        """Rows of red, green and blue, from the server's own memory."""
        dump, (width_px, height_px) = self._picture.read_bytes(), self.size_px
        (header_bytes,), (colours,) = (struct.unpack_from(">I", dump, at) for at in (0, 76))
        pixels = np.frombuffer(
            dump, np.uint8, 4 * width_px * height_px, header_bytes + 12 * colours
        )
        return pixels.reshape(height_px, width_px, 4)[..., 2::-1]

    def centre_px(self, colour):
        """Of whatever has just this colour, as x + iy."""
        found = (self.screenshot() == colour).all(axis=2)
        return complex(*ndimage.center_of_mass(found)[::-1]) if found.any() else None


class Pilot:
    """With the mouse rig in full screen, which shows 0.5 by 0.4 m around (0, 0.1)."""

    def __init__(self, desktop, running, look=lambda cue: None):
        self._desktop, self._running, self._look = desktop, running, look

    def _to(self, at_m):
        width_px, height_px = self._desktop.size_px
        px_per_m = min(width_px / 0.5, height_px / 0.4)
        across_px, down_px = at_m.real * px_per_m, (0.1 - at_m.imag) * px_per_m
        return "mousemove", round(width_px / 2 + across_px), round(height_px / 2 + down_px)

    def glide(self, from_m, to_m, seconds=0.6):
        share = np.linspace(0, 1, round(seconds / 0.01))
        path_m = from_m + (to_m - from_m) * (10 * share**3 - 15 * share**4 + 6 * share**5)
        self._desktop.do(*(word for at_m in path_m for word in (*self._to(at_m), "sleep", 0.01)))

    def take_part(self, answer_m=0.03 + 0.1j):
        """Follows the scenes until the end."""
        while True:
            shown = self._running.until("event", lambda e: e["kind"] in ("shown", "session_end"))
            if shown["kind"] == "session_end":
                return
            scenes = {scene["seq"]: scene for scene in self._running.heard["scene"]}
            scene = scenes.get(shown["scene"], {})
            self._look(shown["cue"])
            match shown["cue"]:
                case "instructions":
                    self._desktop.do(*self._to(-0.03j), "click", 1)
                case "hold":
                    self._desktop.do(*self._to(0.001), *self._to(0j))
                case "reach":
                    self.glide(0j, complex(*scene["target_m"]))
                    self._look("at the target")
                    self.glide(complex(*scene["target_m"]), 0j)
                case "choose":
                    self._desktop.do("key", "2" if scene["question"] == "odd" else "Right")
                case "point_to_target" | "point_to_hand" | "point_to_cloud":
                    self._desktop.do(*self._to(answer_m), "click", 1)
